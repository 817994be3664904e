//! Enough about the last history to know it again after it has lost its oldest messages.

use super::Anchor;
use crate::base::hash::Hash;
use crate::history::{Entry, Part, Transcript};
use serde::{Deserialize, Serialize};

const TRAIL_ENTRIES: usize = 1024;
const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
/// Less shared text than this could be two conversations that both say "thanks".
const DISTINCTIVE_BYTES: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Seen {
    pub anchor: Anchor,
    /// The same, less a last entry that is still waiting for a result: some formats will write it in there.
    pub settled: Anchor,
    pub first: Hash,
    /// Of the last two entries.
    ending: Hash,
    /// Two digits of each of the latest entries' fingerprints.
    trail: String,
}

/// The position and the mark of the first entry that a rewind took away.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fork(usize, u8, u8);

fn mark(entry: &Entry) -> [u8; 2] {
    [0, 6].map(|shift| DIGITS[(entry.fingerprint.0 >> shift) as usize % 64])
}

fn ending(entries: &[Entry]) -> Hash {
    entries.iter().rev().take(2).fold(Hash(0), |hash, entry| hash.then(entry.fingerprint))
}

impl Seen {
    pub fn is_plausible(&self) -> bool {
        self.trail.is_ascii() && self.trail.len() == 2 * self.anchor.0.min(TRAIL_ENTRIES)
    }

    /// The fork that a history of `len` entries makes, if it is shorter than the last one.
    pub fn fork_at(&self, len: usize) -> Option<Fork> {
        let mark = self.trail.as_bytes().rchunks(2).nth(self.anchor.0.checked_sub(len + 1)?)?;
        Some(Fork(len, mark[0], mark[1]))
    }

    /// Whether the history has grown back into what was taken away there.
    pub fn is_undone(&self, Fork(at, first, second): Fork, transcript: &Transcript) -> bool {
        at >= self.anchor.0 && transcript.entries.get(at).is_some_and(|entry| mark(entry) == [first, second])
    }

    /// Takes in the first `len` entries.
    pub fn update(&mut self, transcript: &Transcript, len: usize) {
        let entries = &transcript.entries[..len];
        let known = if self.anchor.0 <= len && self.anchor.holds(transcript) { self.anchor.0 } else { 0 };
        if known == 0 {
            self.trail.clear();
        }
        self.trail
            .extend(entries[known.max(len.saturating_sub(TRAIL_ENTRIES))..].iter().flat_map(mark).map(char::from));
        self.trail.drain(..self.trail.len().saturating_sub(2 * TRAIL_ENTRIES));
        self.anchor = Anchor::at(transcript, len);
        let waits = |entry: &Entry| {
            entry.parts.iter().filter_map(Part::call).count() > entry.parts.iter().filter_map(Part::result).count()
        };
        self.settled = Anchor::at(transcript, len - entries.last().is_some_and(waits) as usize);
        self.first = entries.first().map_or(Hash(0), |entry| entry.fingerprint);
        self.ending = ending(entries);
    }

    /// How many entries are missing from the start, if the history is otherwise the one that we saw, or longer.
    pub fn lost_entries(&self, transcript: &Transcript) -> Option<usize> {
        let entries = &transcript.entries;
        let overlap = (2..self.anchor.0.min(entries.len() + 1)).rev().find(|&overlap| {
            let shared = &entries[..overlap];
            let marks = self.trail.as_bytes().rchunks(2);
            ending(shared) == self.ending && shared.iter().rev().zip(marks).all(|(entry, seen)| mark(entry) == seen)
        })?;
        // Beyond the trail, a message deleted from the middle would look the same.
        let is_checked = overlap <= TRAIL_ENTRIES || entries[0].fingerprint != self.first;
        let size =
            |(_, part): (_, &crate::history::Part)| part.text.len() + part.link().map_or(0, |link| 4 * link.id.len());
        let is_distinctive = overlap >= 8 || transcript.parts(0..overlap).map(size).sum::<usize>() >= DISTINCTIVE_BYTES;
        (is_checked && is_distinctive).then_some(self.anchor.0 - overlap)
    }
}
