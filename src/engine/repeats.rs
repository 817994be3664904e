//! Tells calls that fetch again what a compaction removed from repeats that would have happened anyway.

use crate::base::hash::Hash;
use crate::base::text;
use crate::formats::tools::RECALL;
use crate::history::{Part, PartId};
use crate::reading::{Action, Inputs, Reading, Tool, Yield};
use crate::state::tally::Repeat;
use rustc_hash::FxHashSet;
use std::ops::Range;

const ENTRIES_SEARCHED: usize = 2000;
const ACTIONS_CHECKED: usize = 64;
/// A call and its result are this close together.
const STEP_ENTRIES: usize = 24;
/// A shorter output is a status check, not something to remember.
const WORTH_FETCHING: usize = 40;

/// Timings and chunk ids differ between two runs that say the same.
fn says_the_same(old: &str, new: &str) -> bool {
    let (old, new) = (text::head(old, 50_000), text::head(new, 50_000));
    let known: FxHashSet<_> = old.lines().map(Hash::passing).collect();
    let repeated: usize =
        new.lines().filter(|line| known.contains(&Hash::passing(line))).map(|line| line.len() + 1).sum();
    repeated * 10 >= new.len() * 9
}

/// The repeats among the actions in `new`. The entries before `upto` were condensed.
pub fn find(inputs: &Inputs, upto: usize, new: Range<usize>) -> Vec<Repeat> {
    let reading = Reading::of(inputs.transcript, new, inputs.settings);
    reading.actions.iter().take(ACTIONS_CHECKED).filter_map(|action| repeat(inputs, upto, action)).collect()
}

fn repeat(inputs: &Inputs, upto: usize, action: &Action) -> Option<Repeat> {
    let transcript = inputs.transcript;
    let (call, output) = (transcript.part(action.call)?, transcript.part(action.result?)?);
    // The same words for another purpose, as in a changed `description`, show in the same output.
    let is_same = |(_, part): &(PartId, &Part)| {
        part.content == call.content || part.content == output.content && output.text.len() >= 10 * WORTH_FETCHING
    };
    let first = action.call.entry.saturating_sub(ENTRIES_SEARCHED).max(if transcript.entries.tail_start() > 0 {
        upto
    } else {
        0
    });
    let (earlier, _) = transcript.parts(first..action.call.entry).rev().find(is_same)?;
    let unrelated = Repeat {
        tool: if action.name.is_empty() { "command" } else { text::head(action.name, 40) }.into(),
        reference: String::new(),
        lost_at: None,
    };
    if earlier.entry >= upto || inputs.is_pinned(earlier.entry) || output.text.len() < WORTH_FETCHING {
        return Some(unrelated);
    }
    // After a change, running a command again is the agent checking its work, so then all since is read.
    let is_check = action.intent.tool == Tool::Shell && action.yields != Yield::FileText;
    let end = if is_check { action.call.entry } else { action.call.entry.min(earlier.entry + STEP_ENTRIES) };
    let since = Reading::of(transcript, earlier.entry.saturating_sub(STEP_ENTRIES)..end, inputs.settings);
    let has_changed = is_check
        && since.actions[since.actions_before(earlier.entry)..]
            .iter()
            .flat_map(|later| &later.intent.touches)
            .any(|touch| touch.effect.is_change());
    let old = since
        .action(earlier)
        .filter(|old| action.name == RECALL || says_the_same(old.output, action.output) && !has_changed);
    Some(match old.and_then(|old| old.result) {
        Some(lost) => Repeat {
            reference: inputs.reference(lost.entry).to_string(),
            lost_at: Some(inputs.gap.position(lost.entry)),
            ..unrelated
        },
        None => unrelated,
    })
}
