//! Runs a recorded conversation through the engine under each policy, with no model, and prices the requests.
//!
//! `log` and `recording` read the input. `run` drives the engine through its `calls`, while `cache` plays the
//! provider and `needs` checks each prompt against what the agent really did next.

mod assumptions;
mod cache;
mod calls;
mod detect;
pub mod log;
mod needs;
mod options;
mod recording;
mod result;
mod run;
mod sizes;

pub use result::{KnownModel, Replayed, Requests, Run, Turn, known_models};

use crate::engine::Done;
use crate::error::{Code, Result};
use crate::json::Node;
use crate::read::Transcript;
use calls::Call;
use needs::Needs;
use options::{Options, Policy};
use recording::Recording;
use sizes::Sizes;

/// A recording, read and counted once for all the runs.
struct Replay<'a> {
    recording: Recording<'a>,
    options: Options,
    history: Transcript,
    calls: Vec<Call>,
    /// Learnt in the run with no compaction, which therefore comes first.
    sizes: Sizes,
}

impl<'a> Replay<'a> {
    fn new(input: &'a Node<'a>, options: &Node) -> Result<Replay<'a>> {
        let recording = Recording::of(input)?;
        let options = Options::read(options, &recording)?;
        let mut history = Transcript::default();
        for message in recording.messages {
            history.push(message, &options.uncompacted.settings)?;
        }
        let calls = calls::find(&history, &recording);
        if calls.is_empty() {
            return Err(Code::InvalidHistory.because("There is nothing to replay: no message leads to a model call."));
        }
        let sizes = Sizes::new(&options.uncompacted.settings, recording.model);
        Ok(Replay { recording, options, history, calls, sizes })
    }
}

/// `progress` is told how many of all the requests are done.
pub fn replay(input: &Node, options: &Node, progress: &mut dyn FnMut(usize, usize)) -> Result<Replayed> {
    let mut replay = Replay::new(input, options)?;
    let needs = Needs::of(&replay);
    let policies = [std::slice::from_ref(&replay.options.uncompacted), &replay.options.policies].concat();
    let (requests, mut runs) = (replay.calls.len(), Vec::<Run>::new());
    let total = requests * policies.len();
    for policy in &policies {
        let mut done = requests * runs.len();
        let mut run = replay.run(policy, &needs, &mut |_| {
            done += 1;
            progress(done, total);
        })?;
        if run.error.is_some() {
            progress(requests * (runs.len() + 1), total);
        }
        run.break_even_cache_read = runs.first().and_then(|uncompacted| run.break_even(uncompacted));
        runs.push(run);
    }
    Ok(Replayed::new(&replay, runs))
}

/// Every request of one policy's run, as the same replay makes them.
pub fn requests(input: &Node, options: &Node, policy: &Node) -> Result<Requests> {
    let mut replay = Replay::new(input, options)?;
    let (uncompacted, policy): (Policy, Policy) = (replay.options.uncompacted.clone(), replay.options.named(policy)?);
    let needs = Needs::default();
    if policy.compacts() && replay.recording.has_usage() {
        replay.run(&uncompacted, &needs, &mut |_| {})?;
    }
    let mut made: Vec<Done> = Vec::new();
    let run = replay.run(&policy, &needs, &mut |done| made.push(done))?;
    Ok(Requests { made, stopped: run.error, paths: replay.recording.paths })
}
