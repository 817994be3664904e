//! Runs a recorded conversation through the engine under each policy, with no model, and prices the requests.
//!
//! `log` and `recording` read the input. `run` drives the engine through its `calls`, while `meter` plays the
//! provider and `needs` checks each prompt against what the agent really did next. Each run is
//! measured against the `baseline`.

mod assumptions;
mod baseline;
mod cache;
mod calls;
mod detect;
mod figures;
pub mod log;
mod luck;
mod meter;
mod needs;
mod options;
mod prompt;
mod quotes;
mod recording;
mod requests;
mod result;
mod run;
mod sizes;
mod stand_in;
mod sweep;
#[cfg(test)]
mod tests;
mod uncompacted;

pub use figures::Total;
pub use requests::Requests;
pub use result::{KnownModel, Replayed, Run, Turn, known_models};

use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::history::Transcript;
use calls::Call;
use luck::Luck;
use needs::Needs;
use options::{Options, Policy};
use recording::Recording;
use serde_json::Value;
use sizes::Sizes;
use std::collections::BTreeSet;
use sweep::Point;

/// A recording, read and counted once for all the runs.
struct Replay<'n, 'a> {
    recording: Recording<'n, 'a>,
    options: Options,
    history: Transcript,
    calls: Vec<Call>,
    /// These three are learnt in the run with no compaction, which therefore comes first.
    sizes: Sizes,
    mended: BTreeSet<usize>,
    has_extended_cache: bool,
}

impl<'n, 'a> Replay<'n, 'a> {
    fn new(input: &'n Node<'a>, options: &Value) -> Result<Replay<'n, 'a>> {
        let recording = Recording::of(input)?;
        let options = Options::read(options, &recording)?;
        let mut history = Transcript::default();
        let settings = &options.uncompacted.settings;
        for (index, message) in recording.messages.iter().enumerate() {
            history.push(
                crate::formats::read_message(settings.format, &settings.model, index, message)?.into_iter().flatten(),
            )?;
        }
        let mut calls = calls::find(&history, &recording);
        if calls.is_empty() {
            return Err(Code::InvalidHistory.because("There is nothing to replay: no message leads to a model call."));
        }
        if let Some(rules) = options.recorded_cache {
            for index in 0..calls.len() {
                calls[index].luck = Luck::of(&calls[index], calls[..index].last(), rules);
            }
        }
        let sizes = Sizes::new(&options.uncompacted.settings, recording.model);
        Ok(Replay { recording, options, history, calls, sizes, mended: BTreeSet::new(), has_extended_cache: false })
    }
}

/// `progress` is told how many of the policies' requests are done.
pub fn replay(input: &Node, options: &Value, progress: &mut dyn FnMut(usize, usize)) -> Result<Replayed> {
    let mut replay = Replay::new(input, options)?;
    let uncompacted = replay.run_uncompacted()?;
    let needs = Needs::of(&replay);
    let baseline = replay.baseline(&uncompacted, &needs)?;
    let (policies, swept) = (replay.options.policies.clone(), replay.options.swept());
    let requests = replay.calls.len();
    let (total, mut finished) = (requests * (policies.len() + swept.len()), 0);
    let mut run = |policy: &Policy| -> Result<Run> {
        let mut done = finished;
        finished += requests;
        let run = replay.run(policy, 0..requests, &needs, &mut |_| {
            done += 1;
            progress(done, total);
        })?;
        if done < finished {
            progress(finished, total);
        }
        Ok(run)
    };
    let runs = [Ok(uncompacted)].into_iter().chain(policies.iter().map(&mut run)).collect::<Result<_>>()?;
    let point = |policy: &Policy| Ok(Point { retention: policy.settings.retention, figures: run(policy)?.figures });
    let sweep = swept.iter().map(point).collect::<Result<_>>()?;
    Ok(Replayed::new(&replay, baseline, runs, sweep))
}
