//! Drives one engine through the recorded calls, as an agent would, standing in for the provider and the summariser.

use super::Replay;
use super::cache::{Prompt, ProviderCache, Served};
use super::needs::{Needs, Sight};
use super::options::Policy;
use super::result::{Run, Turn};
use crate::compact::summary::Reply;
use crate::count::estimate::estimate;
use crate::decide::cost::CostModel;
use crate::emit::Layout;
use crate::emit::markers::Marked;
use crate::engine::{Ask, Done, Engine, Step};
use crate::error::Result;
use crate::json::Node;
use crate::models::Prices;
use crate::options::{Request, Settings};
use crate::read::usage::Usage;
use crate::scene::Scene;

const STAND_IN: &str = "This text stands in for a summary, since a replay calls no model. ";

impl Replay<'_> {
    /// Fails only on bad input. A policy that cannot go on says so in its run.
    pub(super) fn run(&mut self, policy: &Policy, needs: &Needs, on_request: &mut dyn FnMut(Done)) -> Result<Run> {
        let mut engine = self.engine_for(policy)?;
        // The entries are lent to the engine, and come back with all that was counted and worked out about them.
        let mut unsent = std::mem::take(&mut self.history.entries).into_iter();
        engine.transcript.system = std::mem::take(&mut self.history.system);
        let (mut run, mut cache) = (Run::new(policy.name), ProviderCache::default());
        let (mut prompt, mut sight, mut stored) = (Prompt::default(), Sight::default(), 0);
        for (index, call) in self.calls.iter().enumerate() {
            let new_entries = call.entries - engine.transcript.len();
            unsent.by_ref().take(new_entries).for_each(|entry| engine.transcript.add(entry));
            let (done, summaries_cost) = match request(&mut engine, call.at, &mut prompt) {
                Ok(request) => request,
                Err(error) => {
                    run.error = Some(error.message);
                    break;
                }
            };
            if !policy.compacts() {
                self.sizes.learn(prompt.raw(), call.recorded_tokens);
            }
            if self.options.assumes_marker {
                prompt.mark_end();
            }
            let (scale, costs) =
                (self.sizes.at(index), CostModel::new(&policy.settings.model, prompt.has_extended_cache));
            let tokens = scale.tokens(prompt.raw());
            let Served { read, written } =
                costs.cache.map(|rules| cache.serve(rules, &prompt, scale, call.at)).unwrap_or_default();
            let extended_cache = prompt.has_extended_cache;
            engine.observe_usage(&Usage {
                input: tokens,
                read: Some(read),
                written: Some(written),
                output: 0,
                extended_cache,
            });
            if let Some(shown) = &done.shown {
                sight = Sight::of(&engine.scene(), shown);
            }
            let turn = Turn {
                up_to: call.up_to,
                tokens,
                cached_tokens: read,
                cost: costs.bill(tokens, read, Some(written)) + summaries_cost,
                compacted: done.compacted,
                cache_miss: f64::from(read) < f64::from(stored) * 0.9,
                blind: policy.compacts() && needs.is_blind(index, call.entries, &sight),
                cause: policy.compacts().then_some(done.cause),
            };
            run.add(turn, reads_alone(costs).bill(tokens, read, None), costs.prices.read, self.options.ceiling);
            stored = read + written;
            on_request(done);
        }
        self.history.system = engine.transcript.system;
        self.history.entries = engine.transcript.entries;
        self.history.entries.extend(unsent);
        Ok(run)
    }

    fn engine_for(&self, policy: &Policy) -> Result<Engine> {
        let mut settings = policy.settings.clone();
        if policy.compacts() {
            // A real compactor would have been given the system prompt and the tools that the recording lacks.
            settings.reserve = self.sizes.unseen_at_start();
        }
        let mut engine = Engine::new(settings, None, None)?;
        engine.read_preamble(self.recording.system, self.recording.tools)?;
        engine.state.max_bytes = (!policy.compacts()).then_some(usize::MAX);
        Ok(engine)
    }
}

/// The engine's next request, also described in `prompt`, and the USD that its summaries cost.
fn request(engine: &mut Engine, now: f64, prompt: &mut Prompt) -> Result<(Done, f64)> {
    engine.begin(Request { now, ..Request::default() });
    let mut cost = 0.0;
    loop {
        let watch = |scene: &Scene, layout: &Layout, marked: &Marked| prompt.describe(scene, layout, marked);
        let mut next = match engine.step_watched(watch)? {
            Step::Done(done) => return Ok((*done, cost)),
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

/// A summary that takes half of the room given, but no more than a fifth of what it summarises, and its price.
fn summarize(ask: &Ask, settings: &Settings) -> (String, f64) {
    let asked = estimate(&ask.prompt);
    let sentences = (ask.max_tokens / 2).min(asked / 5) / estimate(STAND_IN);
    let summary = STAND_IN.repeat(sentences.max(1) as usize);
    let Settings { model, summary_model, .. } = settings;
    let is_own_model = summary_model.name.is_empty();
    let ratio = if is_own_model { model.token_ratio } else { summary_model.token_ratio };
    let costs = CostModel::new(if summary_model.prices.is_some() { summary_model } else { model }, false);
    let tokens = |raw: u32| (f64::from(raw) * ratio) as u32;
    let price = costs.call(tokens(asked), tokens(estimate(&summary)));
    (summary, price)
}

/// Bills cache reads at one dollar a million and all else at nothing, which gives a bill's slope in the read price.
fn reads_alone(mut costs: CostModel) -> CostModel {
    costs.prices = Prices { input: 0.0, read: 1.0, write: 0.0, output: 0.0 };
    costs
}
