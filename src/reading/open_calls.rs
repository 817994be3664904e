//! The calls of one reply that have no result yet. Thousands of them may be answered in any order in linear time.

use crate::base::hash::Hash;
use crate::history::{Link, PartId, Side};
use rustc_hash::FxHashMap;

/// Results nearly always come in about the order of their calls, so this many are looked through first.
const NEAR: usize = 16;

pub struct Open<'t> {
    pub id: PartId,
    pub link: &'t Link,
    pub due: Option<usize>,
    pub beside: Option<usize>,
    /// It may still be answered, but the conversation has moved on without waiting.
    pub optional: bool,
}

#[derive(Default)]
pub struct OpenCalls<'t> {
    /// In order, with a hole for each that was answered. Those before `first` all were.
    slots: Vec<Option<Open<'t>>>,
    first: usize,
    /// The first `indexed` slots by their keys, and whether a key cannot tell some of them apart or they have no id.
    places: FxHashMap<Hash, usize>,
    indexed: usize,
    is_ambiguous: bool,
    /// The entry of the latest result that travels with others, and how many slots there were by then.
    bundle: Option<(usize, usize)>,
}

fn key(id: &str, side: Side) -> Hash {
    Hash::passing(id).and(usize::from(side == Side::Approval))
}

fn id_or_name(link: &Link) -> &str {
    if link.id.is_empty() { &link.name } else { &link.id }
}

impl<'t> OpenCalls<'t> {
    pub fn push(&mut self, open: Open<'t>) {
        self.slots.push(Some(open));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Open<'t>> {
        self.slots[self.first..].iter().flatten()
    }

    /// The place of a call that passes `test`, which those with this key are the likeliest to.
    fn find(&mut self, key_of_call: Hash, has_id: bool, test: &dyn Fn(&Link) -> bool) -> Option<usize> {
        for (place, open) in self.slots.iter().enumerate().skip(self.indexed) {
            if let Some(Open { link, .. }) = open {
                let is_new = *self.places.entry(key(id_or_name(link), link.side)).or_insert(place) == place;
                self.is_ambiguous |= !is_new || link.id.is_empty();
            }
        }
        self.indexed = self.slots.len();
        let passes = |place: &usize| self.slots[*place].as_ref().is_some_and(|open| test(open.link));
        let unindexed = if self.is_ambiguous || !has_id { self.first..self.slots.len() } else { 0..0 };
        self.places.get(&key_of_call).copied().into_iter().chain(unindexed).find(passes)
    }

    pub fn has_id(&mut self, id: &str) -> bool {
        self.find(key(id, Side::Client), !id.is_empty(), &|call| call.id == id).is_some()
    }

    /// Takes out the call that a result answers.
    pub fn answer(&mut self, result: &Link) -> Option<Open<'t>> {
        let waiting = &self.slots[self.first..];
        let near =
            waiting.iter().take(NEAR).position(|open| open.as_ref().is_some_and(|open| result.answers(open.link)));
        let place = match near {
            Some(offset) => self.first + offset,
            None if waiting.len() <= NEAR => return None,
            None => {
                self.find(key(id_or_name(result), result.side), !result.id.is_empty(), &|call| result.answers(call))?
            }
        };
        let open = self.slots[place].take();
        self.first += self.slots[self.first..].iter().take_while(|slot| slot.is_none()).count();
        open
    }

    /// The results of the calls that are open belong in this entry.
    pub fn note_bundle(&mut self, entry: usize) {
        self.bundle = Some((entry, self.slots.len()));
    }

    pub fn has_bundled(&self) -> bool {
        let (_, slots) = self.bundle.unwrap_or_default();
        self.slots[..slots].iter().flatten().any(|open| open.link.side == Side::Client)
    }

    /// Starts afresh if every call has its result, as is usual. Says whether that was so.
    pub fn forget_if_answered(&mut self) -> bool {
        let is_answered = self.first == self.slots.len() && self.indexed == 0;
        if is_answered {
            self.slots.clear();
            (self.first, self.bundle) = (0, None);
        }
        is_answered
    }

    /// Takes out all that are left.
    pub fn take(&mut self) -> Vec<Open<'t>> {
        let (entry, bundled) = self.bundle.take().unwrap_or_default();
        let mut left = Vec::new();
        for (place, open) in self.slots.drain(..).enumerate() {
            left.extend(open.map(|open| Open {
                beside: (place < bundled && open.link.side == Side::Client).then_some(entry),
                ..open
            }));
        }
        if self.indexed > 0 {
            *self = OpenCalls::default();
        }
        self.first = 0;
        left
    }
}
