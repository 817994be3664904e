//! Runs a recorded conversation through the engine under each policy, with no model, and prices the requests.
//!
//! `log` and `recording` read the input. `run` drives the engine through its `calls`, while `meter` plays the
//! provider and `needs` checks each prompt against what the agent really did next.

mod assumptions;
mod cache;
mod calls;
mod detect;
pub mod log;
mod meter;
mod needs;
mod options;
mod prompt;
mod recording;
mod requests;
mod result;
mod run;
mod sizes;
mod stand_in;
#[cfg(test)]
mod tests;
mod uncompacted;

pub use requests::Requests;
pub use result::{KnownModel, Replayed, Run, Turn, known_models};

use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::history::Transcript;
use calls::Call;
use needs::Needs;
use options::Options;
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
        let settings = &options.uncompacted.settings;
        for (index, message) in recording.messages.iter().enumerate() {
            history.push(
                crate::formats::read_message(settings.format, &settings.model, index, message)?.into_iter().flatten(),
            )?;
        }
        let calls = calls::find(&history, &recording);
        if calls.is_empty() {
            return Err(Code::InvalidHistory.because("There is nothing to replay: no message leads to a model call."));
        }
        let sizes = Sizes::new(&options.uncompacted.settings, recording.model);
        Ok(Replay { recording, options, history, calls, sizes })
    }
}

/// `progress` is told how many of the policies' requests are done.
pub fn replay(input: &Node, options: &Node, progress: &mut dyn FnMut(usize, usize)) -> Result<Replayed> {
    let mut replay = Replay::new(input, options)?;
    let mut runs = vec![replay.run_uncompacted()?];
    let (needs, policies, requests) = (Needs::of(&replay), replay.options.policies.clone(), replay.calls.len());
    let total = requests * policies.len();
    for (index, policy) in policies.iter().enumerate() {
        let mut done = requests * index;
        let mut run = replay.run(policy, 0..requests, &needs, &mut |_| {
            done += 1;
            progress(done, total);
        })?;
        if run.error.is_some() {
            progress(requests * (index + 1), total);
        }
        run.break_even_cache_read = run.break_even(&runs[0]);
        runs.push(run);
    }
    Ok(Replayed::new(&replay, runs))
}
