//! A passage in stored state: all its own words as one string, and base64 of small numbers that say how to put it
//! together. As plain JSON, the thousand or so spans of a record would take four times the state's whole allowance.

use super::{Item, Margin, Passage, Segment, Span, Topic};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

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

#[derive(Serialize, Deserialize)]
struct Packed {
    words: String,
    steps: String,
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
fn read_number(bytes: &mut &[u8]) -> Option<usize> {
    let digits = bytes.split_off(..=bytes.iter().take(4).position(|&byte| byte < 0x80)?)?;
    Some(digits.iter().rev().fold(0, |number, &byte| number << 7 | usize::from(byte & 0x7f)))
}

/// How far `span` starts after `last`, if both are alike and in one part.
fn distance(last: &Span, span: &Span) -> Option<usize> {
    let is_alike = Span { start: span.start, len: span.len, ..*last } == *span;
    if is_alike { span.start.checked_sub(last.start + last.len) } else { None }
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

/// What items take in stored state.
pub fn stored_bytes(items: &[Item]) -> usize {
    let (mut words, mut steps) = (String::new(), Vec::new());
    items.iter().for_each(|item| pack_item(item, &mut words, &mut steps));
    crate::base::text::json_len(&words) + (steps.len() * 4).div_ceil(3)
}

fn pack(passage: &Passage) -> Packed {
    let (mut words, mut steps) = (String::new(), Vec::new());
    passage.items.iter().for_each(|item| pack_item(item, &mut words, &mut steps));
    Packed { words, steps: STANDARD.encode(steps) }
}

fn unpack(packed: &Packed) -> Option<Passage> {
    let steps = STANDARD.decode(&packed.steps).ok()?;
    let (mut steps, mut words, mut items) = (&steps[..], &packed.words[..], Vec::<Item>::new());
    let mut last: Option<Span> = None;
    while !steps.is_empty() {
        let mut next = || read_number(&mut steps);
        let head = next()?;
        let flag = head & 4 != 0;
        match head & 3 {
            ITEM => items.push(Item { is_silent: flag, ..Item::new(*TOPICS.get(head >> 3)?, next()?) }),
            WORDS => {
                let own;
                (own, words) = words.split_at_checked(head >> 2)?;
                items.last_mut()?.segments.push(Segment::Words(own.into()));
            }
            SPAN => {
                let (entry, start, len) = (next()?, next()?, next()?);
                let span =
                    Span { entry, rank: head >> 5, is_unpacked: flag, start, len, margin: MARGINS[head >> 3 & 3] };
                items.last_mut()?.segments.push(Segment::Quote(span));
                last = Some(span);
            }
            _ => {
                let span = Span {
                    start: (last?.start + last?.len).checked_add(head >> 2).filter(|&start| start < 1 << 28)?,
                    len: next()?,
                    ..last?
                };
                items.last_mut()?.segments.extend([Segment::Words(" ".into()), Segment::Quote(span)]);
                last = Some(span);
            }
        }
    }
    words.is_empty().then_some(Passage { items })
}

impl Serialize for Passage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        pack(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Passage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Passage, D::Error> {
        unpack(&Packed::deserialize(deserializer)?).ok_or_else(|| de::Error::custom("a record is damaged"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_comes_back_whole_and_a_cut_one_is_refused() {
        let span = Span { entry: 199_999, rank: 300, is_unpacked: true, start: 70_000, len: 5, margin: Margin::Sign };
        let mut file = Item::of_words(Topic::File, 7, "語 ".into());
        let next = Span { start: 70_020, ..span };
        file.segments.extend([Segment::Quote(span), Segment::Words(" ".into()), Segment::Quote(next)]);
        let passage =
            Passage { items: vec![file, Item { is_silent: true, ..Item::of_words(Topic::Said, 0, "a".into()) }] };
        let mut packed = pack(&passage);
        assert_eq!(unpack(&packed), Some(passage));
        packed.words.pop();
        assert_eq!(unpack(&packed), None);
    }
}
