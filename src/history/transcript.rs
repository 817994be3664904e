//! Our copy of the caller's history, kept in step with it from the first changed message on.

mod partial;

pub use partial::{Passed, Quotes};

use super::{Entries, Entry, Kind, Outline, Part, PartId, Role};
use crate::base::error::{Code, Result};
use crate::base::hash::Hash;
use crate::history::markup;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;

pub const MAX_MESSAGES: usize = 200_000;

/// Indexes count from the first entry after the leading system messages, so that those can change freely.
#[derive(Default)]
pub struct Transcript {
    pub system: Vec<Entry>,
    pub entries: Entries,
    pub outline: Outline,
    /// The fingerprint of the first `chain_start` entries, and then of each longer start of the history.
    chain_base: Hash,
    chain: Vec<Hash>,
    chain_start: usize,
    /// The same for some shorter starts, in order, and whether any other has been asked for.
    known_chains: Vec<(usize, Hash)>,
    lacks_chain: Cell<bool>,
    /// The entries before this one are in a store, and are taken to be as they were.
    assumed: usize,
    /// What the record quotes of entries that are not held.
    pub quotes: Quotes,
    /// The counts of parts that were last taken back, since most return unchanged.
    counts: FxHashMap<Hash, u32>,
    /// The entries that hold something lasting or a summary by the provider.
    pub lasting: Vec<usize>,
    /// The entries that are records or notes of ours.
    pub ours: Vec<usize>,
    messages: usize,
    system_messages: usize,
    /// Roughly the memory held.
    pub bytes: usize,
}

fn is_system_prompt(entry: &Entry) -> bool {
    entry.role == Role::System && entry.parts.iter().all(Part::is_text)
}

fn note_if_ours(entry: &mut Entry) {
    if entry.role == Role::User {
        entry.ours = entry.parts.len() == 1 && markup::is_ours(entry.first_text());
    }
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

    /// The fingerprint of the first `len` entries, if there are that many and it is known.
    pub fn chain(&self, len: usize) -> Option<Hash> {
        match len.checked_sub(self.chain_start) {
            Some(0) => Some(self.chain_base),
            Some(beyond) => self.chain.get(beyond - 1).copied(),
            None => self.known_chain(len),
        }
    }

    /// The message that an entry is from.
    pub fn source(&self, entry: usize) -> usize {
        self.system_messages + self.outline.message(entry)
    }

    /// How many entries come from the messages before this one.
    pub fn entries_before(&self, message: usize) -> usize {
        self.outline.first_entry(message.saturating_sub(self.system_messages)).min(self.outline.len())
    }

    /// Forgets the messages from index `messages` on.
    pub fn truncate(&mut self, messages: usize) {
        if messages >= self.messages {
            return;
        }
        self.counts.clear();
        let (system, len) =
            (self.system.partition_point(|entry| entry.source < messages), self.entries_before(messages));
        for entry in self.system.drain(system..).chain(self.entries.take_from(len)) {
            self.bytes -= entry.footprint();
            let parts = entry.parts.iter().chain(&entry.reasoning);
            self.counts.extend(parts.filter_map(|part| Some((part.content, part.counted.get()?))));
        }
        self.chain.truncate(len - self.chain_start);
        self.outline.truncate(len);
        self.lasting.retain(|&index| index < len);
        self.ours.retain(|&index| index < len);
        (self.messages, self.system_messages) = (messages, self.system_messages.min(messages));
    }

    /// How many of the caller's messages it stands for.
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
        self.bytes += entry.footprint();
        if !self.counts.is_empty() {
            for part in entry.parts.iter().chain(&entry.reasoning) {
                part.counted.set(self.counts.get(&part.content).copied());
            }
        }
        if self.entries.is_empty() {
            if is_system_prompt(&entry) {
                self.system_messages = entry.source + 1;
                return self.system.push(entry);
            }
            self.system_messages = entry.source;
        }
        note_if_ours(&mut entry);
        self.ours.extend(entry.ours.then_some(self.entries.len()));
        if entry.has(|part| matches!(part.kind, Kind::Lasting | Kind::ServerSummary)) {
            self.lasting.push(self.entries.len());
        }
        self.outline.push(&entry, self.entries.as_slice().last().is_some_and(|last| last.source == entry.source));
        self.chain.push(self.chain.last().unwrap_or(&self.chain_base).then(entry.fingerprint));
        self.entries.push(entry);
    }

    pub fn parts(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = (PartId, &Part)> {
        range.flat_map(|entry| {
            self.entries[entry].parts.iter().enumerate().map(move |(part, found)| (PartId { entry, part }, found))
        })
    }
}
