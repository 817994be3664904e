//! What stays in the prompt, as it is, however old.

use crate::base::order;
use crate::history::{Entry, Kind, Role, Transcript};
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
    pub fn of(transcript: &Transcript) -> Opening {
        let entries = &transcript.entries;
        let is_task = |entry: &Entry| entry.is_typed() && !entry.parts.is_empty();
        let task = entries.iter().take(64 * OPENING_REACH).take_while(|entry| !entry.ours).position(is_task);
        let opens = |&task: &usize| task < OPENING_REACH && !entries[..task].iter().any(Entry::has_calls);
        let end = task.filter(opens).map_or(0, |task| {
            let adds = |entry: &&Entry| entry.role == Role::System || entry.is_typed() && !entry.has_results();
            task + 1 + entries[task + 1..].iter().take(OPENING_REACH).take_while(adds).count()
        });
        Opening { task, end }
    }

    /// The part of it that is kept whatever its size.
    pub fn required(&self) -> Range<usize> {
        self.task.map_or(0..0, |task| if self.end > 0 { 0..task + 1 } else { task..task + 1 })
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
            _ if previous.is_typed() && !previous.has_results() => false,
            role => role == Role::Tool || entry.has_results(),
        }
    };
    let start = (1..=index).rev().find(|&at| !joins_previous(at)).unwrap_or(0);
    start..(index + 1..entries.len()).find(|&at| !joins_previous(at)).unwrap_or(entries.len())
}

/// The entries that the caller pinned, by message index, and those that the provider must keep seeing.
pub fn held(transcript: &Transcript, pinned_messages: &[usize]) -> Vec<usize> {
    let entries = &transcript.entries;
    let is_lasting = |index: &usize| entries[*index].has(|part| matches!(part.kind, Kind::Lasting));
    // Each summary by the provider replaces the one before.
    let newest_summary = transcript.lasting.iter().copied().rfind(|index| !is_lasting(index));
    let of_message = |&message: &usize| {
        entries.partition_point(|entry| entry.source < message)
            ..entries.partition_point(|entry| entry.source <= message)
    };
    let lasting = transcript.lasting.iter().copied().filter(is_lasting).chain(newest_summary);
    let mut held: Vec<_> = lasting.chain(pinned_messages.iter().flat_map(of_message)).collect();
    held.retain(|&index| !entries[index].ours);
    order::sort_numbers(&mut held);
    held.dedup();
    held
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
