//! The entries of a history. Of an array all are held; of a store, the newest and some islands before them.
//!
//! Reaching one that is not held gives a blank and notes the miss. The engine then discards the step, loads what was
//! missed and steps again, so no other code needs to know which kind of history it reads.

use super::{Entry, Role};
use std::cell::{OnceCell, RefCell};
use std::ops::{Index, Range};

/// More than are loaded at once.
const MOST_MISSES: usize = 8192;
/// An entry is often reached several times running.
const RECENT_MISSES: usize = 8;

#[derive(Default)]
pub struct Entries {
    /// The entries from `tail_start` on.
    tail: Vec<Entry>,
    tail_start: usize,
    /// In order, each with the index of its first entry.
    islands: Vec<(usize, Vec<Entry>)>,
    /// The history is taken to end here.
    horizon: Option<usize>,
    missed: RefCell<Vec<usize>>,
    blank: OnceCell<Box<Entry>>,
}

impl Entries {
    pub(super) fn starting_at(tail_start: usize) -> Entries {
        Entries { tail_start, ..Entries::default() }
    }

    pub fn len(&self) -> usize {
        self.horizon.unwrap_or(self.tail_start + self.tail.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> Option<&Entry> {
        (index < self.len()).then(|| &self[index])
    }

    pub fn last(&self) -> Option<&Entry> {
        self.get(self.len().wrapping_sub(1))
    }

    pub fn range(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = &Entry> + ExactSizeIterator + Clone {
        range.map(|index| &self[index])
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Entry> + ExactSizeIterator + Clone {
        self.range(0..self.len())
    }

    /// Every entry from this one on is held. Zero for an array.
    pub fn tail_start(&self) -> usize {
        self.tail_start
    }

    /// The entries from `tail_start` on, which for an array is all of them.
    pub fn as_slice(&self) -> &[Entry] {
        &self.tail
    }

    pub fn into_vec(self) -> Vec<Entry> {
        self.tail
    }

    /// An entry, without asking for it to be loaded.
    pub fn held(&self, index: usize) -> Option<&Entry> {
        self.tail.get(index.wrapping_sub(self.tail_start)).or_else(|| self.in_island(index))
    }

    #[inline(never)]
    fn in_island(&self, index: usize) -> Option<&Entry> {
        let (first, island) = self.islands[..self.islands.partition_point(|(first, _)| *first <= index)].last()?;
        island.get(index - first)
    }

    #[inline(never)]
    fn before_tail(&self, index: usize) -> &Entry {
        self.in_island(index).unwrap_or_else(|| {
            let mut missed = self.missed.borrow_mut();
            if missed.len() < MOST_MISSES && !missed.iter().rev().take(RECENT_MISSES).any(|&known| known == index) {
                missed.push(index);
            }
            self.blank.get_or_init(|| Box::new(Entry::blank(0, Role::User)))
        })
    }

    /// Notes a miss for those that are not held.
    pub fn ask_for(&self, range: Range<usize>) {
        range.take(MOST_MISSES).for_each(|index| _ = &self[index]);
    }

    pub fn has_missed(&self) -> bool {
        !self.missed.borrow().is_empty()
    }

    /// The entries that were reached and not held since this was last asked, in that order.
    pub fn take_missed(&self) -> Vec<usize> {
        self.missed.take()
    }

    pub fn set_horizon(&mut self, horizon: Option<usize>) {
        self.horizon = horizon;
    }

    pub(super) fn push(&mut self, entry: Entry) {
        self.tail.push(entry);
    }

    pub(super) fn take_from(&mut self, index: usize) -> std::vec::Drain<'_, Entry> {
        self.tail.drain(index - self.tail_start..)
    }

    /// Takes the entries before `index` off the tail.
    pub(super) fn take_before(&mut self, index: usize) -> Vec<Entry> {
        let rest = self.tail.split_off(index - self.tail_start);
        self.tail_start = index;
        std::mem::replace(&mut self.tail, rest)
    }

    /// Holds an entry from before the tail.
    pub(super) fn insert(&mut self, index: usize, entry: Entry) {
        let place = self.islands.partition_point(|(first, _)| *first <= index);
        match self.islands[..place].last_mut() {
            Some((first, island)) if *first + island.len() == index => island.push(entry),
            _ => self.islands.insert(place, (index, vec![entry])),
        }
    }

    pub(super) fn take_islands(&mut self) -> Vec<(usize, Vec<Entry>)> {
        std::mem::take(&mut self.islands)
    }
}

impl From<Vec<Entry>> for Entries {
    fn from(tail: Vec<Entry>) -> Entries {
        Entries { tail, ..Entries::default() }
    }
}

impl Index<usize> for Entries {
    type Output = Entry;

    #[inline]
    fn index(&self, index: usize) -> &Entry {
        self.tail.get(index.wrapping_sub(self.tail_start)).unwrap_or_else(|| self.before_tail(index))
    }
}
