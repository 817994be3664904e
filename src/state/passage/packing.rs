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
    heads: Vec<Head>,
}

/// What an item is, and where its segments are, so that it can be passed over without reading them.
#[derive(Debug)]
pub struct Head {
    pub topic: Topic,
    pub entry: usize,
    pub is_silent: bool,
    words_at: usize,
    steps_at: usize,
}

/// With the steps as base64.
#[derive(Serialize, Deserialize)]
struct Stored<'p> {
    words: Cow<'p, str>,
    steps: String,
}

pub enum Step<'p> {
    Words(&'p str),
    Quote(Span),
    /// A space, then the span.
    Name(Span),
}

/// The segments of one item. It ends early if they are damaged.
pub struct Steps<'p> {
    words: &'p str,
    steps: &'p [u8],
    last: Option<Span>,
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

fn pack_segments(item: &Item, words: &mut String, steps: &mut Vec<u8>) {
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
                let kind = span.rank << 5 | (span.margin as usize) << 3 | usize::from(span.is_unpacked) << 2 | SPAN;
                write_numbers(&[kind, span.entry, span.start, span.len], steps);
                last = Some(span);
            }
        }
    }
}

impl Packed {
    pub fn of(items: &[Item]) -> Packed {
        let mut packed = Packed::default();
        let Packed { words, steps, heads } = &mut packed;
        for item @ &Item { topic, entry, is_silent, .. } in items {
            write_numbers(&[(topic as usize) << 3 | usize::from(is_silent) << 2 | ITEM, entry], steps);
            heads.push(Head { topic, entry, is_silent, words_at: words.len(), steps_at: steps.len() });
            pack_segments(item, words, steps);
        }
        packed
    }

    pub fn stored_bytes(&self) -> usize {
        crate::base::text::json_len(&self.words) + (self.steps.len() * 4).div_ceil(3)
    }

    /// Stands for the spans, whatever the words between them.
    pub fn fingerprint(&self) -> Hash {
        Hash::of(&self.steps)
    }

    pub fn items(&self) -> impl Iterator<Item = (&Head, Steps<'_>)> {
        let steps = |head: &Head| Steps {
            words: &self.words[head.words_at..],
            steps: &self.steps[head.steps_at..],
            last: None,
        };
        self.heads.iter().map(move |head| (head, steps(head)))
    }

    /// `None` if the two do not make up whole items.
    fn from_stored(words: String, steps: Vec<u8>) -> Option<Packed> {
        let (mut rest, mut heads) = (Steps { words: &words, steps: &steps, last: None }, Vec::new());
        while !rest.steps.is_empty() {
            let kind = read_number(&mut rest.steps).filter(|kind| kind & 3 == ITEM)?;
            let (topic, entry) = (*TOPICS.get(kind >> 3)?, read_number(&mut rest.steps)?);
            let (words_at, steps_at) = (words.len() - rest.words.len(), steps.len() - rest.steps.len());
            heads.push(Head { topic, entry, is_silent: kind & 4 != 0, words_at, steps_at });
            rest.last = None;
            while rest.has_more() {
                rest.next()?;
            }
        }
        rest.words.is_empty().then_some(Packed { words, steps, heads })
    }
}

impl Steps<'_> {
    fn has_more(&self) -> bool {
        self.steps.first().is_some_and(|&byte| usize::from(byte) & 3 != ITEM)
    }
}

impl<'p> Iterator for Steps<'p> {
    type Item = Step<'p>;

    #[inline]
    fn next(&mut self) -> Option<Step<'p>> {
        if !self.has_more() {
            return None;
        }
        let mut next = || read_number(&mut self.steps);
        let kind = next()?;
        Some(match kind & 3 {
            WORDS => {
                let own;
                (own, self.words) = self.words.split_at_checked(kind >> 2)?;
                Step::Words(own)
            }
            SPAN => {
                let (entry, start, len, margin) = (next()?, next()?, next()?, MARGINS[kind >> 3 & 3]);
                let span = Span { entry, rank: kind >> 5, is_unpacked: kind & 4 != 0, start, len, margin };
                Step::Quote(*self.last.insert(span))
            }
            _ => {
                let last = self.last.as_mut()?;
                last.start = Some(last.start + last.len + (kind >> 2)).filter(|&start| start < 1 << 28)?;
                last.len = next()?;
                Step::Name(*last)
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
        let packed = STANDARD.decode(steps).ok().and_then(|steps| Packed::from_stored(words.into_owned(), steps));
        packed.ok_or_else(|| de::Error::custom("a record is damaged"))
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
