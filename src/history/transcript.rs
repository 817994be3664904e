//! Our copy of the caller's history, kept in step with it from the first changed message on.

use super::{Entry, Kind, Part, PartId, Role};
use crate::base::error::{Code, Result};
use crate::base::hash::Hash;
use crate::history::markup;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub const MAX_MESSAGES: usize = 200_000;

/// Indexes count from the first entry after the leading system messages, so that those can change freely.
#[derive(Default)]
pub struct Transcript {
    pub system: Vec<Entry>,
    pub entries: Vec<Entry>,
    /// For each entry, the fingerprint of everything up to and including it.
    chain: Vec<Hash>,
    /// The counts of parts that were last taken back, since most return unchanged.
    counts: FxHashMap<Hash, u32>,
    /// The entries that hold something lasting or a summary by the provider.
    pub lasting: Vec<usize>,
    /// The entries that are records or notes of ours.
    pub ours: Vec<usize>,
    messages: usize,
    /// Roughly the memory held.
    pub bytes: usize,
}

fn footprint(entry: &Entry) -> usize {
    let parts = entry.parts.iter().chain(&entry.reasoning);
    size_of::<Entry>() + parts.map(|part| size_of::<Part>() + part.text.len()).sum::<usize>()
}

impl Transcript {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn part(&self, id: PartId) -> Option<&Part> {
        self.entries.get(id.entry)?.parts.get(id.part)
    }

    /// The fingerprint of the first `len` entries, if there are that many.
    pub fn chain(&self, len: usize) -> Option<Hash> {
        len.checked_sub(1).map_or(Some(Hash(0)), |last| self.chain.get(last).copied())
    }

    /// Forgets the messages from index `messages` on.
    pub fn truncate(&mut self, messages: usize) {
        if messages >= self.messages {
            return;
        }
        self.counts.clear();
        for list in [&mut self.system, &mut self.entries] {
            for entry in list.drain(list.partition_point(|entry| entry.source < messages)..) {
                self.bytes -= footprint(&entry);
                let parts = entry.parts.iter().chain(&entry.reasoning);
                self.counts.extend(parts.filter_map(|part| Some((part.content, part.counted.get()?))));
            }
        }
        self.chain.truncate(self.entries.len());
        self.lasting.retain(|&index| index < self.entries.len());
        self.ours.retain(|&index| index < self.entries.len());
        self.messages = messages;
    }

    /// How many of the caller's messages it holds.
    pub fn messages(&self) -> usize {
        self.messages
    }

    /// Adds the entries of the next message.
    pub fn push(&mut self, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        if self.messages >= MAX_MESSAGES {
            return Err(Code::TooLarge.because("The history has more than 200,000 messages."));
        }
        entries.into_iter().for_each(|entry| self.add(entry));
        self.messages += 1;
        Ok(())
    }

    pub(crate) fn add(&mut self, mut entry: Entry) {
        self.bytes += footprint(&entry);
        if !self.counts.is_empty() {
            for part in entry.parts.iter().chain(&entry.reasoning) {
                part.counted.set(self.counts.get(&part.content).copied());
            }
        }
        if entry.role == Role::System && self.entries.is_empty() && entry.parts.iter().all(Part::is_text) {
            return self.system.push(entry);
        }
        if entry.role == Role::User {
            entry.ours = entry.parts.len() == 1 && markup::is_ours(entry.first_text());
        }
        self.ours.extend(entry.ours.then_some(self.entries.len()));
        if entry.has(|part| matches!(part.kind, Kind::Lasting | Kind::ServerSummary)) {
            self.lasting.push(self.entries.len());
        }
        self.chain.push(self.chain.last().copied().unwrap_or_default().then(entry.fingerprint));
        self.entries.push(entry);
    }

    pub fn parts(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = (PartId, &Part)> {
        range.flat_map(|entry| {
            self.entries[entry].parts.iter().enumerate().map(move |(part, found)| (PartId { entry, part }, found))
        })
    }
}
