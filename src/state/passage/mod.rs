//! Text that we have written, kept as our own few words and pointers into the caller's history.
//!
//! So the state stays small, and writing a record out again takes no reading of the history and always gives the same text.

mod item;
mod packing;

pub use item::{Item, Margin, Ranks, Segment, Span, Topic};

use crate::base::hash::Hash;
use crate::history::Transcript;
use packing::{Packed, Step};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// A list of items. It stays packed, since most turns only load it, write it out and store it again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Passage(Rc<Packed>);

impl Item {
    pub fn stored_bytes(&self) -> usize {
        Packed::of(std::slice::from_ref(self)).stored_bytes()
    }
}

impl Passage {
    pub fn of(items: &[Item]) -> Passage {
        Passage(Rc::new(Packed::of(items)))
    }

    pub fn items(&self, is_wanted: &dyn Fn(Topic) -> bool) -> Vec<Item> {
        let mut items = Vec::new();
        for (head, steps) in self.0.items().filter(|(head, _)| is_wanted(head.topic)) {
            let mut item = Item { is_silent: head.is_silent, ..Item::new(head.topic, head.entry) };
            for step in steps {
                match step {
                    Step::Words(words) => item.segments.push(Segment::Words(words.into())),
                    Step::Quote(span) => item.segments.push(Segment::Quote(span)),
                    Step::Name(span) => item.segments.extend([Segment::Words(" ".into()), Segment::Quote(span)]),
                }
            }
            items.push(item);
        }
        items
    }

    pub fn has(&self, wanted: Topic) -> bool {
        self.0.items().any(|(head, _)| head.topic == wanted)
    }

    /// What it quotes in the prompt and, `with_silent`, in the report alone.
    pub fn spans(&self, with_silent: bool) -> impl Iterator<Item = Span> {
        let items = self.0.items().filter(move |(head, _)| with_silent || !head.is_silent);
        items.flat_map(|(_, steps)| steps).filter_map(|step| match step {
            Step::Words(_) => None,
            Step::Quote(span) | Step::Name(span) => Some(span),
        })
    }

    pub fn write(&self, transcript: &Transcript, out: &mut String) {
        let mut ranks = Ranks::of(transcript);
        for (_, steps) in self.0.items().filter(|(head, _)| !head.is_silent) {
            for step in steps {
                match step {
                    Step::Words(words) => out.push_str(words),
                    Step::Quote(span) => span.write(&mut ranks, out),
                    Step::Name(span) => {
                        out.push(' ');
                        span.write(&mut ranks, out);
                    }
                }
            }
        }
    }

    pub fn stored_bytes(&self) -> usize {
        self.0.stored_bytes()
    }

    pub fn fingerprint(&self) -> Hash {
        self.0.fingerprint()
    }

    /// The items of some lists, without their bullets.
    pub fn lists<const N: usize>(&self, topics: [Topic; N], transcript: &Transcript) -> [Vec<String>; N] {
        let (mut ranks, items) = (Ranks::of(transcript), self.items(&|topic| topics.contains(&topic)));
        topics.map(|topic| {
            let lines = items.iter().filter(|item| item.topic == topic).map(|item| item.text(&mut ranks));
            lines.map(|line| line.trim_start_matches("- ").trim_end().to_owned()).collect()
        })
    }

    /// Follows the entries to their new places. An item that quotes one that is gone goes too.
    pub fn follow(&mut self, moved: impl Fn(usize) -> Option<usize>) {
        let mut items = self.items(&|_| true);
        items.retain_mut(|item| {
            item.entry = moved(item.entry).unwrap_or(0);
            item.segments.iter_mut().all(|segment| match segment {
                Segment::Words(_) => true,
                Segment::Quote(span) => moved(span.entry).inspect(|&entry| span.entry = entry).is_some(),
            })
        });
        *self = Passage::of(&items);
    }
}
