//! Drives one engine through the recorded calls, as an agent would.

use super::Replay;
use super::meter::{Meter, Work};
use super::needs::{Needs, Sight};
use super::options::Policy;
use super::prompt::Prompt;
use super::result::Run;
use super::stand_in::summarize;
use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::base::text::grouped;
use crate::engine::{Done, Engine, Reply, Step};
use crate::request::Piece;
use crate::request::markers::Marked;
use crate::settings::Request;
use std::ops::Range;

impl Replay<'_, '_> {
    /// Fails only on bad input. A policy that cannot go on says so in its run.
    pub(super) fn run(
        &mut self,
        policy: &Policy,
        calls: Range<usize>,
        needs: &Needs,
        on_request: &mut dyn FnMut(Done),
    ) -> Result<Run> {
        let mut engine = self.engine_for(policy)?;
        // The entries are lent to the engine, and come back with all that was counted and worked out about them.
        let mut unsent = std::mem::take(&mut self.history.entries).into_vec().into_iter();
        engine.transcript.system = std::mem::take(&mut self.history.system);
        let (mut meter, mut sight) = (Meter::new(&self.options, policy), Sight::default());
        for index in calls {
            let call = &self.calls[index];
            let new_entries = call.entries - engine.transcript.len();
            unsent.by_ref().take(new_entries).for_each(|entry| engine.transcript.add(entry));
            let (mut done, mut prompt, summary_cost) = match request(&mut engine, call.at) {
                Ok(request) => request,
                Err(error) => {
                    meter.run.figures.error = Some(error.message);
                    break;
                }
            };
            if let Some(shown) = &done.shown {
                sight = Sight::of(&engine, shown);
            }
            let missing = needs.missing(index, engine.transcript.entries.as_slice(), unsent.as_slice(), &sight);
            let work = Work { cause: Some(done.cause), summary_cost, recalled: done.recalled.len(), missing };
            let usage = meter.send(&mut prompt, call, self.sizes.at(index), work);
            engine.observe_usage(&usage);
            show_billed_size(&mut done, usage.input);
            on_request(done);
        }
        self.history.system = engine.transcript.system;
        let mut entries = engine.transcript.entries.into_vec();
        entries.extend(unsent);
        self.history.entries = entries.into();
        Ok(meter.run)
    }

    pub(super) fn engine_for(&self, policy: &Policy) -> Result<Engine> {
        let mut settings = policy.settings.clone();
        if policy.compacts() {
            // A real compactor would have been given the system prompt and the tools that the recording lacks.
            settings.reserve = self.sizes.unseen_at_start();
        }
        let mut engine = Engine::new(settings, None, None)?;
        let preamble = engine.read_preamble(self.recording.system, self.recording.tools);
        preamble.map_err(|error| Code::InvalidHistory.because(error.message))?;
        Ok(engine)
    }
}

/// A viewer should see the size that was billed, not the engine's guess at it.
fn show_billed_size(done: &mut Done, billed: u32) {
    let in_words = |tokens: u32| format!(" {} tokens", grouped(tokens));
    done.reason = done.reason.replace(&in_words(done.tokens), &in_words(billed));
    if done.tokens_before == done.tokens {
        done.tokens_before = billed;
    }
    done.tokens = billed;
}

/// The engine's next request, how a cache sees it, and the USD that its summaries cost.
fn request(engine: &mut Engine, now: f64) -> Result<(Done, Prompt, f64)> {
    engine.begin(Request { now, ..Request::default() });
    let (mut prompt, mut cost) = (Prompt::default(), 0.0);
    let preamble = engine.preamble.clone();
    loop {
        let watch = |pieces: &[Piece], marked: &Marked| prompt = Prompt::of(&preamble, pieces, marked);
        let mut next = match engine.step_watched(watch)? {
            Step::Done(done) => {
                prompt.has_extended_cache |= engine.settings.extended_cache == Some(true);
                return Ok((*done, prompt, cost));
            }
            Step::Summarize(ask) => Some(ask),
            Step::Classify { .. } | Step::Wait => {
                unreachable!("a replay neither classifies nor works in the background")
            }
        };
        while let Some(ask) = next {
            let (summary, price) = summarize(&ask, &engine.settings);
            cost += price;
            next = engine.summarized(&Reply::read(&Node::Text(&summary)));
        }
    }
}
