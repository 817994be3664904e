//! Items in the form in which they are held and stored: all our own words as one string, and small numbers that say how
//! to put them together. As plain JSON, a record's thousand or so spans would take four times the state's allowance.

use super::item::{Item, Margin, Segment, Span, Topic};
use crate::base::hash::Hash;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::borrow::Cow;

/// In the order of their numbers.
const TOPICS: [Topic; 7] =
    [Topic::Frame, Topic::File, Topic::Output, Topic::Changed, Topic::Examined, Topic::Action, Topic::Said];
const MARGINS: [Margin; 4] = [Margin::None, Margin::LineNumber, Margin::Sign, Margin::Ours];

/// The lowest two bits of a number say what starts with it.
const ITEM: usize = 0;
const WORDS: usize = 1;
const SPAN: usize = 2;
/// A space, then a span a little further on in the part of the last one. Outlines have hundreds of these.
const NEXT_NAME: usize = 3;
const FARTHEST_NAME: usize = 1 << 26;

#[derive(Debug, Default)]
pub struct Packed {
    words: String,
    steps: Vec<u8>,
}

/// With the steps as base64.
#[derive(Serialize, Deserialize)]
struct Stored<'p> {
    words: Cow<'p, str>,
    steps: String,
}

pub enum Step<'p> {
    /// The start of one, with no segments.
    Item {
        topic: Topic,
        entry: usize,
        is_silent: bool,
    },
    Words(&'p str),
    Quote(Span),
}

/// It ends early if the steps are damaged.
pub struct Steps<'p> {
    words: &'p str,
    steps: &'p [u8],
    last: Option<Span>,
    /// The space before a name has been given, and the name, which is `last`, has not.
    owes_name: bool,
}

/// Seven bits to a byte, the lowest first.
fn write_numbers(numbers: &[usize], bytes: &mut Vec<u8>) {
    for mut number in numbers.iter().copied() {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
}

/// No position needs more than four bytes.
#[inline(always)]
fn read_number(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let byte = *bytes.split_off_first()?;
        number |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// How far `span` starts after `last`, if both are alike and in one part.
fn distance(last: &Span, span: &Span) -> Option<usize> {
    let is_alike = Span { start: span.start, len: span.len, ..*last } == *span;
    span.start.checked_sub(last.start + last.len).filter(|&bytes| is_alike && bytes < FARTHEST_NAME)
}

fn pack_item(item: &Item, words: &mut String, steps: &mut Vec<u8>) {
    write_numbers(&[(item.topic as usize) << 3 | usize::from(item.is_silent) << 2 | ITEM, item.entry], steps);
    let (mut segments, mut last) = (&item.segments[..], None);
    while let [segment, rest @ ..] = segments {
        segments = rest;
        match (segment, rest) {
            (Segment::Words(own), [Segment::Quote(span), after @ ..])
                if own == " " && last.and_then(|last| distance(last, span)).is_some() =>
            {
                write_numbers(
                    &[last.and_then(|last| distance(last, span)).unwrap_or(0) << 2 | NEXT_NAME, span.len],
                    steps,
                );
                (segments, last) = (after, Some(span));
            }
            (Segment::Words(own), _) => {
                write_numbers(&[own.len() << 2 | WORDS], steps);
                words.push_str(own);
            }
            (Segment::Quote(span), _) => {
                let head = span.rank << 5 | (span.margin as usize) << 3 | usize::from(span.is_unpacked) << 2 | SPAN;
                write_numbers(&[head, span.entry, span.start, span.len], steps);
                last = Some(span);
            }
        }
    }
}

impl Packed {
    pub fn of(items: &[Item]) -> Packed {
        let mut packed = Packed::default();
        items.iter().for_each(|item| pack_item(item, &mut packed.words, &mut packed.steps));
        packed
    }

    pub fn stored_bytes(&self) -> usize {
        crate::base::text::json_len(&self.words) + (self.steps.len() * 4).div_ceil(3)
    }

    /// Stands for the spans, whatever the words between them.
    pub fn fingerprint(&self) -> Hash {
        Hash::of(&self.steps)
    }

    pub fn steps(&self) -> Steps<'_> {
        Steps { words: &self.words, steps: &self.steps, last: None, owes_name: false }
    }

    fn is_whole(&self) -> bool {
        let mut steps = self.steps();
        while !steps.steps.is_empty() {
            if steps.next().is_none() {
                return false;
            }
        }
        steps.words.is_empty() && matches!(self.steps().next(), None | Some(Step::Item { .. }))
    }
}

impl<'p> Iterator for Steps<'p> {
    type Item = Step<'p>;

    fn next(&mut self) -> Option<Step<'p>> {
        if std::mem::take(&mut self.owes_name) {
            return self.last.map(Step::Quote);
        }
        let mut next = || read_number(&mut self.steps);
        let head = next()?;
        let flag = head & 4 != 0;
        Some(match head & 3 {
            ITEM => Step::Item { topic: *TOPICS.get(head >> 3)?, entry: next()?, is_silent: flag },
            WORDS => {
                let own;
                (own, self.words) = self.words.split_at_checked(head >> 2)?;
                Step::Words(own)
            }
            SPAN => {
                let (entry, start, len, margin) = (next()?, next()?, next()?, MARGINS[head >> 3 & 3]);
                Step::Quote(*self.last.insert(Span { entry, rank: head >> 5, is_unpacked: flag, start, len, margin }))
            }
            _ => {
                let last = self.last?;
                let start = Some(last.start + last.len + (head >> 2)).filter(|&start| start < 1 << 28)?;
                (self.last, self.owes_name) = (Some(Span { start, len: next()?, ..last }), true);
                Step::Words(" ")
            }
        })
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { words: Cow::Borrowed(&self.words), steps: STANDARD.encode(&self.steps) }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Packed, D::Error> {
        let Stored { words, steps } = Stored::deserialize(deserializer)?;
        let packed = STANDARD.decode(steps).ok().map(|steps| Packed { words: words.into_owned(), steps });
        packed.filter(Packed::is_whole).ok_or_else(|| de::Error::custom("a record is damaged"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Passage;

    #[test]
    fn a_passage_comes_back_whole_and_a_cut_one_is_refused() {
        let span = Span { entry: 199_999, rank: 300, is_unpacked: true, start: 70_000, len: 5, margin: Margin::Sign };
        let mut file = Item::of_words(Topic::File, 7, "語 ".into());
        let next = Span { start: 70_020, ..span };
        file.segments.extend([Segment::Quote(span), Segment::Words(" ".into()), Segment::Quote(next)]);
        let items = [file, Item { is_silent: true, ..Item::of_words(Topic::Said, 0, "a".into()) }];
        let mut stored = serde_json::to_value(Passage::of(&items)).unwrap();
        assert_eq!(Passage::deserialize(&stored).unwrap().items(&|_| true), items);
        stored["words"] = "語 ".into();
        assert!(Passage::deserialize(&stored).is_err());
    }
}
