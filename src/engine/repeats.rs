//! Tells calls that fetch again what a compaction removed from repeats that would have happened anyway.

use crate::base::hash::Hash;
use crate::base::text;
use crate::formats::tools::RECALL;
use crate::history::{Part, PartId, Role, Side};
use crate::reading::{Action, Inputs, Reading, Structure, Tool, Voice, Yield, voice};
use crate::state::tally::Repeat;
use crate::state::{PastCall, PastCalls};
use rustc_hash::FxHashSet;
use std::cell::OnceCell;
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

/// Each call in `range` with its result. It costs far less than a `Reading`, which most turns can do without.
fn exchanges(inputs: &Inputs, range: Range<usize>) -> Vec<(PartId, PartId)> {
    let transcript = inputs.transcript;
    let mut pairs = Structure::of(transcript, range.clone(), inputs.settings.format.rules()).pairs;
    pairs.retain(|&(call, _)| {
        transcript.part(call).and_then(Part::call).is_some_and(|call| call.side != Side::Approval)
    });
    pairs.dedup_by_key(|(call, _)| *call);
    let is_observation =
        |&entry: &usize| transcript.entries[entry].role == Role::User && voice(transcript, entry) == Voice::Tool;
    let observed = range.skip(1).filter(is_observation);
    pairs.extend(observed.map(|entry| (PartId { entry: entry - 1, part: 0 }, PartId { entry, part: 0 })));
    pairs
}

/// What a store's ledger keeps of the calls in `range`, so that a repeat is known without loading them.
pub fn past_calls(inputs: &Inputs, range: Range<usize>) -> impl Iterator<Item = PastCall> {
    let content = |id| inputs.transcript.part(id).map_or(0, |part| part.content.short());
    exchanges(inputs, range).into_iter().map(move |(call, result)| PastCall {
        call: content(call),
        output: content(result),
        entry: result.entry,
    })
}

/// The repeats among the actions in `new`. The entries before `upto` were condensed. Of a store, only `past` is known of those.
pub fn find(inputs: &Inputs, upto: usize, past: Option<&PastCalls>, new: Range<usize>) -> Vec<Repeat> {
    let (transcript, reading) = (inputs.transcript, OnceCell::new());
    let repeat = |(id, result): (PartId, PartId)| {
        let (call, output) = (transcript.part(id)?, transcript.part(result)?);
        // The same words for another purpose, as in a changed `description`, show in the same output.
        let is_telling = output.text.len() >= 10 * WORTH_FETCHING;
        let is_same =
            |(_, part): &(PartId, &Part)| part.content == call.content || part.content == output.content && is_telling;
        let action = || reading.get_or_init(|| Reading::of(transcript, new.clone(), inputs.settings)).action(id);
        let may_be_lost = |entry| entry < upto && !inputs.is_pinned(entry) && output.text.len() >= WORTH_FETCHING;
        let first = id.entry.saturating_sub(ENTRIES_SEARCHED).max(if past.is_some() { upto } else { 0 });
        let lost = match transcript.parts(first..id.entry).rev().find(is_same) {
            Some((earlier, _)) if may_be_lost(earlier.entry) => lost_result(inputs, action()?, earlier),
            Some(_) => None,
            None => {
                let (call, output) = (call.content.short(), output.content.short());
                let earlier =
                    past?.newest_first().find(|past| past.call == call || past.output == output && is_telling)?;
                (earlier.output == output && may_be_lost(earlier.entry) && !is_check(action()?))
                    .then_some(earlier.entry)
            }
        };
        Some(Repeat {
            tool: call.call().map_or("command", |call| text::head(&call.name, 40)).into(),
            reference: lost.map(|entry| inputs.reference(entry).to_string()).unwrap_or_default(),
            lost_at: lost.map(|entry| inputs.gap.position(entry)),
        })
    };
    exchanges(inputs, new.clone()).into_iter().take(ACTIONS_CHECKED).filter_map(repeat).collect()
}

/// After a change, running such a command again is the agent checking its work.
fn is_check(action: &Action) -> bool {
    action.intent.tool == Tool::Shell && action.yields != Yield::FileText
}

/// The entry with the earlier result, if the action only fetched that again.
fn lost_result(inputs: &Inputs, action: &Action, earlier: PartId) -> Option<usize> {
    let read = |from: usize| {
        Reading::of(inputs.transcript, from..action.call.entry.min(from + 2 * STEP_ENTRIES), inputs.settings)
    };
    let around = read(earlier.entry.saturating_sub(STEP_ENTRIES));
    let old = around.action(earlier)?;
    let changes = |later: &Action| later.intent.touches.iter().any(|touch| touch.effect.is_change());
    let has_changed = || {
        (earlier.entry..action.call.entry)
            .step_by(2 * STEP_ENTRIES - 1)
            .any(|from| read(from).actions.iter().any(changes))
    };
    let is_fetched_again =
        action.name == RECALL || says_the_same(old.output, action.output) && !(is_check(action) && has_changed());
    if is_fetched_again { Some(old.result?.entry) } else { None }
}
