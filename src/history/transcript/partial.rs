//! A transcript of a history in a store, which holds only what a step has needed.

use super::{Transcript, is_system_prompt, note_if_ours};
use crate::base::hash::Hash;
use crate::history::{Entries, Entry, Outline};
use rustc_hash::FxHashMap;

/// All that a transcript needs in place of a history's first messages.
#[derive(Clone, Debug, Default)]
pub struct Passed<'a> {
    pub system_messages: usize,
    pub outline: &'a str,
    /// The fingerprint of them all, and those of some shorter starts, in order.
    pub chain: Hash,
    pub known_chains: Vec<(usize, Hash)>,
    pub lasting: &'a [usize],
    pub ours: &'a [usize],
}

/// Stretches of parts, each under a key of where it is from.
#[derive(Default)]
pub struct Quotes {
    pub text: String,
    pub starts: FxHashMap<Hash, usize>,
}

impl Transcript {
    /// It goes on with the message after those that have passed.
    pub fn after(passed: Passed) -> Transcript {
        let outline = Outline::of(passed.outline);
        let len = outline.len();
        Transcript {
            entries: Entries::starting_at(len),
            chain_base: passed.chain,
            chain_start: len,
            known_chains: passed.known_chains,
            assumed: len,
            lasting: passed.lasting.into(),
            ours: passed.ours.into(),
            messages: passed.system_messages + outline.message(len),
            system_messages: passed.system_messages,
            outline,
            ..Transcript::default()
        }
    }

    /// How many entries are taken to be as they were without having been read. Zero for an array.
    pub fn assumed(&self) -> usize {
        self.assumed
    }

    pub fn system_messages(&self) -> usize {
        self.system_messages
    }

    /// Holds a message from before the tail. False if it is not the one that was there.
    pub fn hold(&mut self, message: usize, entries: Vec<Entry>) -> bool {
        let Some(nth) = message.checked_sub(self.system_messages) else {
            let is_prompt = entries.iter().all(is_system_prompt);
            self.system.extend(entries);
            return is_prompt;
        };
        if !self.outline.matches(nth, &entries) {
            return false;
        }
        for (index, mut entry) in (self.outline.first_entry(nth)..).zip(entries) {
            if index < self.entries.tail_start() && self.entries.held(index).is_none() {
                note_if_ours(&mut entry);
                self.bytes += entry.footprint();
                self.entries.insert(index, entry);
            }
        }
        true
    }

    /// Takes the entries before `index` off the tail. Those that `stays` picks go on being held.
    pub fn release_before(&mut self, index: usize, stays: fn(&Entry) -> bool) {
        let (first, taken) = (self.entries.tail_start(), self.entries.take_before(index));
        self.release(first, taken, &|_, entry| stays(entry));
    }

    pub fn release_islands(&mut self, stays: impl Fn(usize, &Entry) -> bool) {
        for (first, island) in self.entries.take_islands() {
            self.release(first, island, &stays);
        }
    }

    fn release(&mut self, first: usize, entries: Vec<Entry>, stays: &dyn Fn(usize, &Entry) -> bool) {
        for (index, entry) in (first..).zip(entries) {
            if stays(index, &entry) {
                self.entries.insert(index, entry);
            } else {
                self.bytes -= entry.footprint();
            }
        }
    }

    pub(super) fn known_chain(&self, len: usize) -> Option<Hash> {
        let known = self.known_chains.get(self.known_chains.partition_point(|(known, _)| *known < len));
        match known {
            _ if len == 0 => Some(Hash(0)),
            Some(&(known, chain)) if known == len => Some(chain),
            _ => (len..self.chain_start)
                .rev()
                .try_fold(self.chain_base, |chain, index| Some(chain.before(self.entries.held(index)?.fingerprint))),
        }
    }

    /// For a step that needed a fingerprint which only reading the whole store can give.
    pub fn note_lack_of_chain(&self) {
        self.lacks_chain.set(true);
    }

    pub fn take_lack_of_chain(&self) -> bool {
        self.lacks_chain.take()
    }
}
