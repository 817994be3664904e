//! The agent's calls to our own tools. They are read from the history, so they hold on whichever branch has them.

use super::{Outcome, Reading};
use crate::formats::tools::{COMPACT, REMEMBER};
use crate::history::{Entry, Transcript};
use crate::settings::Settings;
use std::ops::Range;

/// The result of `compact_context`.
pub const WILL_COMPACT: &str =
    "Earlier turns will be condensed before your next step, if there is enough to gain. Carry on.";
/// A result is this close to its call.
const REACH: usize = 64;

pub struct OwnCall<'t> {
    pub entry: usize,
    /// For `remember_fact`. Otherwise it is a call to `compact_context`.
    pub fact: Option<&'t str>,
    /// The result says that it was carried out. One that a person refused was not.
    pub was_accepted: bool,
}

fn is_own(name: &str) -> bool {
    name == REMEMBER || name == COMPACT
}

pub fn has_own_call(entry: &Entry) -> bool {
    entry.has(|part| part.call().is_some_and(|call| is_own(&call.name)))
}

/// The calls that were made or answered in `new`.
pub fn own_calls<'t>(transcript: &'t Transcript, new: Range<usize>, settings: &Settings) -> Vec<OwnCall<'t>> {
    // A call that ended the last history has its result only now.
    let start = new.start.saturating_sub(1);
    let mut found = Vec::new();
    for index in start..new.end {
        // Of a store, those that can matter are held.
        if !transcript.entries.held(index).is_some_and(has_own_call) {
            continue;
        }
        let next_speaker = (index + 1..new.end).take(REACH).find(|&next| transcript.entries[next].has_text());
        let reading =
            Reading::of(transcript, index..next_speaker.map_or(new.end.min(index + REACH), |next| next + 1), settings);
        for action in reading.actions.iter().filter(|action| action.call.entry == index && is_own(action.name)) {
            let fact =
                action.intent.arguments.iter().find(|field| field.key == "fact" && !field.value.trim().is_empty());
            let was_accepted = action.outcome == Outcome::Worked || action.output.contains(WILL_COMPACT);
            if fact.is_some() == (action.name == REMEMBER) {
                found.push(OwnCall { entry: index, fact: fact.map(|field| field.value), was_accepted });
            }
        }
    }
    found
}
