//! Ranges of the history. A record quotes thousands, so a list of them is stored as base64 of small numbers:
//! each span is its distance from the one before, and its length.

use crate::base::order;
use crate::history::{PartId, Transcript};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serializer, de};
use std::ops::Range;

/// A byte range of a part's plain text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub id: PartId,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(id: PartId, range: Range<usize>) -> Span {
        Span { id, start: range.start, end: range.end }
    }

    pub fn sort(spans: &mut [Span]) {
        order::sort_by(spans, |span| [span.id.entry, span.id.part, span.start]);
    }

    pub fn text<'t>(&self, transcript: &'t Transcript) -> &'t str {
        transcript.part(self.id).and_then(|part| part.plain().get(self.start..self.end)).unwrap_or("")
    }
}

/// Seven bits to a byte, the lowest first.
fn write_number(mut number: usize, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// No position needs more than four bytes.
fn read_number(bytes: &mut &[u8]) -> Option<usize> {
    let digits = bytes.split_off(..=bytes.iter().take(4).position(|&byte| byte < 0x80)?)?;
    Some(digits.iter().rev().fold(0, |number, &byte| number << 7 | usize::from(byte & 0x7f)))
}

/// An even number is twice the gap after the last span, in the same part. An odd one is twice the entry and one,
/// and is followed by the part and the start.
fn pack(spans: &[Span]) -> Vec<u8> {
    let (mut bytes, mut last) = (Vec::new(), Span::default());
    for &span in spans {
        let moved = [span.id.entry * 2 + 1, span.id.part, span.start];
        match span.start.checked_sub(last.end).filter(|_| span.id == last.id) {
            Some(gap) => write_number(gap * 2, &mut bytes),
            None => moved.into_iter().for_each(|number| write_number(number, &mut bytes)),
        }
        write_number(span.end - span.start, &mut bytes);
        last = span;
    }
    bytes
}

fn unpack(mut bytes: &[u8]) -> Option<Vec<Span>> {
    let (mut spans, mut span) = (Vec::new(), Span::default());
    while !bytes.is_empty() {
        let mut next = || read_number(&mut bytes);
        match next()? {
            gap if gap % 2 == 0 => span.start = span.end.checked_add(gap / 2)?,
            entry => (span.id, span.start) = (PartId { entry: entry / 2, part: next()? }, next()?),
        }
        span.end = span.start.checked_add(next()?)?;
        spans.push(span);
    }
    Some(spans)
}

pub(super) fn serialize<S: Serializer>(spans: &[Span], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&STANDARD.encode(pack(spans)))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Span>, D::Error> {
    let bytes = STANDARD.decode(String::deserialize(deserializer)?).ok();
    bytes.and_then(|bytes| unpack(&bytes)).ok_or_else(|| de::Error::custom("a list of excerpts is damaged"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_come_back_in_any_order_and_a_cut_list_is_refused() {
        let span = |entry, part, range| Span::new(PartId { entry, part }, range);
        let spans = [
            span(0, 0, 0..5),
            span(0, 0, 9..300),
            span(199_999, 2, 70_000..70_001),
            span(3, 0, 4..4),
            span(3, 0, 1..2),
        ];
        let bytes = pack(&spans);
        assert_eq!(unpack(&bytes).unwrap(), spans);
        assert_eq!(unpack(&bytes[..bytes.len() - 1]), None);
    }
}
