//! What stays in the prompt, as it is, however old.

use super::{Inputs, Voice, is_typed, voice};
use crate::base::hash::Hash;
use crate::base::order;
use crate::history::{Counter, Entry, Gap, Kind, Part, Role, Side, Transcript, total};
use crate::settings::ToolRule;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// How far a greeting may put off the task, and how many messages may add to the task before the first reply.
const OPENING_REACH: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Opening {
    /// The first user message.
    pub task: Option<usize>,
    /// The entries before this one open the conversation. Zero if the agent acted before it had a task.
    pub end: usize,
}

impl Opening {
    pub fn of(transcript: &Transcript, gap: Gap) -> Opening {
        // What opens a history that has lost its start is not the task.
        let known = if gap.took_opening {
            0
        } else if gap.len > 0 {
            gap.at
        } else {
            transcript.len()
        };
        let (entries, known) = (&transcript.entries, known.min(transcript.len()));
        let is_task = |entry: &Entry| entry.role == Role::User && !entry.parts.is_empty();
        let task = entries.range(0..known).take(64 * OPENING_REACH).take_while(|entry| !entry.ours).position(is_task);
        let is_work = |entry: &Entry| entry.has_calls() || entry.has_results();
        let opens = |&task: &usize| task < OPENING_REACH && !entries.range(0..task + 1).any(is_work);
        let end = task.filter(opens).map_or(0, |task| {
            let adds = |entry: &&Entry| {
                entry.role == Role::System || entry.role == Role::User && !entry.ours && !entry.has_results()
            };
            task + 1 + entries.range(task + 1..known).take(OPENING_REACH).take_while(adds).count()
        });
        Opening { task, end }
    }

    /// A first message that comes after the agent's own work may be all that a store has left of the user's words. It
    /// is taken for the task only up to `most_tokens`, since a task that does not fit ends the conversation.
    pub fn unless_doubtful(self, transcript: &Transcript, counter: &Counter, most_tokens: u32) -> Opening {
        let is_doubtful = |task: usize| self.end == 0 && counter.entry(&transcript.entries[task]) > most_tokens;
        if self.task.is_some_and(is_doubtful) { Opening::default() } else { self }
    }

    /// The part of it that is pinned whatever its size.
    pub fn required(&self) -> Range<usize> {
        self.task.map_or(0..0, |task| if self.end > 0 { 0..task + 1 } else { task..task + 1 })
    }

    /// The messages between the task and the first reply.
    pub fn additions(&self) -> Range<usize> {
        self.required().end..self.end
    }
}

/// An entry with whatever it cannot be sent without: the rest of its reply, its call or its results.
pub fn step_around(transcript: &Transcript, index: usize, replies_span_messages: bool) -> Range<usize> {
    let entries = &transcript.entries;
    let joins_previous = |at: usize| {
        let (previous, entry) = (&entries[at - 1], &entries[at]);
        match entry.role {
            Role::Assistant => replies_span_messages && previous.role == Role::Assistant,
            // A result straight after the user's words belongs to no step of theirs.
            _ if is_typed(transcript, at - 1) && !previous.has_results() => false,
            role => role == Role::Tool || entry.has_results(),
        }
    };
    let start = (1..=index).rev().find(|&at| !joins_previous(at)).unwrap_or(0);
    start..(index + 1..entries.len()).find(|&at| !joins_previous(at)).unwrap_or(entries.len())
}

/// An entry and those that a store may keep with it. OpenAI runs an approved call at the start of its next reply, so
/// the approval and the call are in two steps.
pub fn with_approvals(transcript: &Transcript, index: usize) -> Range<usize> {
    let entries = &transcript.entries;
    let is_approval = |part: &Part| part.result().is_some_and(|link| link.side == Side::Approval);
    let follows_approval = |at: usize| {
        (1..entries.len()).contains(&at) && entries[at].role == Role::Assistant && entries[at - 1].has(is_approval)
    };
    let mut range = index..index + 1;
    while follows_approval(range.start) {
        range.start = step_around(transcript, range.start - 1, true).start;
    }
    while follows_approval(range.end) {
        range.end = step_around(transcript, range.end, true).end;
    }
    range
}

/// The entries that are never removed: the opening, those that the caller pins by message index, and those that the
/// provider must keep seeing. What adds to the task is among them while it takes at most `addition_tokens`.
pub fn pinned(
    transcript: &Transcript,
    opening: Opening,
    by_caller: &[usize],
    counter: &Counter,
    addition_tokens: u32,
) -> Vec<usize> {
    let entries = &transcript.entries;
    let is_lasting = |index: &usize| entries[*index].has(|part| matches!(part.kind, Kind::Lasting));
    // Each summary by the provider replaces the one before.
    let newest_summary = transcript.lasting.iter().copied().rfind(|index| !is_lasting(index));
    let mut pinned: Vec<_> =
        transcript.lasting.iter().copied().filter(is_lasting).chain(newest_summary).chain(opening.required()).collect();
    if total(opening.additions().map(|index| counter.entry(&entries[index]))) <= addition_tokens {
        pinned.extend(opening.additions());
    }
    for &message in by_caller {
        let own = transcript.entries_before(message)..transcript.entries_before(message + 1).min(transcript.len());
        pinned.extend(own.filter(|&index| !was_put_there(transcript, index)));
    }
    order::sort_numbers(&mut pinned);
    pinned.dedup();
    pinned
}

/// Whether a message is ours and stands where we put such messages. A pin that matches it would keep every record for ever.
fn was_put_there(transcript: &Transcript, index: usize) -> bool {
    let is_bridge = |index: usize| index < transcript.len() && voice(transcript, index) == Voice::Ours;
    let follows_reply = index > 0 && voice(transcript, index - 1) == Voice::Agent;
    voice(transcript, index) == Voice::Ours && (!follows_reply || is_bridge(index + 1))
}

/// Those of `candidates` that stay word for word if the ceiling allows: by the caller's `toolRules`, or because they
/// define tools. The newest come first.
pub fn kept_by_rule(inputs: &Inputs, candidates: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    let rules = &inputs.settings.tool_rules;
    let mut seen = FxHashSet::default();
    let mut is_kept = |entry: &Entry| {
        let calls = entry.parts.iter().filter_map(Part::call).filter(|call| match rules.get(&call.name) {
            Some(ToolRule::Keep) => true,
            Some(ToolRule::Latest) => seen.insert(Hash::of(&call.name)),
            _ => false,
        });
        entry.loads_tools || !rules.is_empty() && calls.count() > 0
    };
    candidates.rev().filter(|&index| is_kept(&inputs.transcript.entries[index])).collect()
}

/// The stretches before `upto` that stay so that each of `entries` can.
pub fn stretches(
    transcript: &Transcript,
    entries: &mut [usize],
    upto: usize,
    replies_span_messages: bool,
) -> Vec<Range<usize>> {
    order::sort_numbers(entries);
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for &index in entries.iter().take_while(|&&index| index < upto) {
        if stretches.last().is_some_and(|last| index < last.end) {
            continue;
        }
        let step = step_around(transcript, index, replies_span_messages);
        match stretches.last_mut() {
            Some(last) if step.start <= last.end => last.end = step.end.min(upto),
            _ => stretches.push(step.start..step.end.min(upto)),
        }
    }
    stretches
}

/// Whether any of `stretches`, which are in order, holds the entry.
pub fn covers(stretches: &[Range<usize>], entry: usize) -> bool {
    stretches
        .get(stretches.partition_point(|stretch| stretch.end <= entry))
        .is_some_and(|stretch| stretch.contains(&entry))
}
