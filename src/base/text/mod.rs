//! Cutting, scanning and writing plain text.

pub mod blocks;
pub mod names;
pub mod prose;
pub mod stem;
pub mod words;

use blocks::{BLOCK, block_at, each_bit, equal, places_of};
use std::ops::Range;

/// A line of fewer bytes says too little to tell one text from another.
pub const DISTINCT_LINE: usize = 12;

/// At most `bytes` from the start, cut between characters.
pub fn head(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    &text[..(0..=bytes).rev().find(|&at| is_clean_cut(text, at, bytes)).unwrap_or(0)]
}

/// At most `bytes` from the end, cut between characters.
pub fn tail(text: &str, bytes: usize) -> &str {
    let start = text.len().saturating_sub(bytes);
    &text[(start..text.len()).find(|&at| is_clean_cut(text, at, start)).unwrap_or(text.len())..]
}

/// Keeps joined emoji and accents whole too, unless that means straying far from `wanted`.
fn is_clean_cut(text: &str, at: usize, wanted: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else { return false };
    let attaches = |c| matches!(c, '\u{300}'..='\u{36f}' | '\u{200d}' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}');
    at == 0
        || after.is_empty()
        || at.abs_diff(wanted) > 32
        || !(before.ends_with('\u{200d}') || after.starts_with(attaches))
}

/// The two ends of a long text, saying how much is between them.
pub fn abridged(text: &str, bytes: usize) -> String {
    if text.len() <= bytes.saturating_add(40) {
        return text.into();
    }
    let (head, tail) = (head(text, bytes / 3 * 2), tail(text, bytes / 3));
    format!("{head} [… {} bytes left out …] {tail}", text.len() - head.len() - tail.len())
}

/// The text on one line of at most about `bytes`, marked if it is cut.
pub fn one_line(text: &str, bytes: usize) -> String {
    let text = text.trim();
    let kept = head(text, bytes);
    let mut line = kept.split_whitespace().collect::<Vec<_>>().join(" ");
    if kept.len() < text.len() {
        line.push_str("...");
    }
    line
}

/// Each line's range within `text`, without its ending.
pub fn line_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut breaks, mut start) = (places_of(b'\n', text.as_bytes()), 0);
    std::iter::from_fn(move || {
        let end = breaks.next().unwrap_or(text.len());
        (start <= end).then(|| std::mem::replace(&mut start, end + 1)..end)
    })
}

/// The number that a file viewer put before a line, and the line without it.
pub fn split_line_number(line: &str) -> Option<(u32, &str)> {
    let indent = line.bytes().take_while(|&byte| byte == b' ').count();
    if !line.as_bytes().get(indent)?.is_ascii_digit() {
        return None;
    }
    let padded = &line[indent..];
    let (digits, rest) = padded.split_at(padded.bytes().take_while(u8::is_ascii_digit).count());
    let number = digits.parse().ok()?;
    let text = ["\t", "→", ": ", "| "].iter().find_map(|mark| rest.strip_prefix(mark));
    Some((number, text.or_else(|| ["", ":", "|"].contains(&rest.trim_end()).then_some(""))?))
}

/// Whether a viewer numbered the lines, rather than some of them starting with a number.
pub fn has_line_numbers(text: &str) -> bool {
    let (mut lines, mut consecutive, mut expected) = (0, 0, None);
    for line in line_ranges(text.trim_ascii_end()).take(16) {
        let number = split_line_number(&text[line]).map(|(number, _)| number);
        (lines, consecutive) = (lines + 1, consecutive + usize::from(number.is_some() && number == expected));
        expected = number.and_then(|number| number.checked_add(1));
    }
    consecutive * 3 >= lines.max(4)
}

/// The stretch of `whole` from the start of one of its slices to the end of a later one.
pub fn spanning<'t>(whole: &'t str, first: &str, last: &str) -> &'t str {
    let ranges = whole.substr_range(first).zip(whole.substr_range(last));
    ranges.and_then(|(first, last)| whole.get(first.start..last.end)).unwrap_or("")
}

/// Where `slice` starts, if it is a slice of `whole` rather than a copy.
pub fn offset_in(whole: &str, slice: &str) -> Option<usize> {
    whole.substr_range(slice).map(|range| range.start)
}

pub fn contains(text: &str, needle: &str) -> bool {
    find(text, needle).is_some()
}

/// As `str::split_once`, whose search goes a byte at a time.
pub fn split_once<'t>(text: &'t str, needle: &str) -> Option<(&'t str, &'t str)> {
    find(text, needle).map(|at| (&text[..at], &text[at + needle.len()..]))
}

pub fn find(text: &str, needle: &str) -> Option<usize> {
    /// Up to here, preparing a search takes longer than trying each place where the needle's two ends stand.
    const SHORT_TEXT: usize = 512;
    let (text, needle) = (text.as_bytes(), needle.as_bytes());
    let last_place = text.len().checked_sub(needle.len())?;
    let (Some(&first), Some(&last), ..=SHORT_TEXT) = (needle.first(), needle.last(), text.len()) else {
        return find_prepared(text, needle);
    };
    let mut start = 0;
    while start <= last_place {
        let ends = equal(block_at(text, start), first) & equal(block_at(text, start + needle.len() - 1), last);
        for place in each_bit(ends.to_bitmask()).map(|offset| start + offset) {
            if text.get(place..place + needle.len()) == Some(needle) {
                return Some(place);
            }
        }
        start += BLOCK;
    }
    None
}

#[inline(never)]
fn find_prepared(text: &[u8], needle: &[u8]) -> Option<usize> {
    memchr::memmem::Finder::new(needle).find(text)
}

pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)))
}

/// The bytes that the text takes in stored state.
pub fn json_len(text: &str) -> usize {
    let size = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\t' | b'\r' => 2,
        ..b' ' => 6,
        _ => 1,
    };
    text.bytes().map(size).sum()
}

/// As JavaScript would print it. This and `dollars` keep the standard float printer out of the module.
pub fn number(value: f64) -> String {
    match serde_json::Number::from_f64(value) {
        Some(_) if value.fract() == 0.0 && value.abs() < 1e15 => (value as i64).to_string(),
        Some(number) => number.to_string(),
        None => "null".into(),
    }
}

pub fn dollars(amount: f64) -> String {
    let units = (amount.max(0.0) * 10_000.0).round() as u64;
    format!("${}.{:04}", units / 10_000, units % 10_000)
}

/// With thousands separators.
pub fn grouped(count: impl Into<u64>) -> String {
    match count.into() {
        count @ 0..1000 => count.to_string(),
        count => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_keep_characters_whole() {
        let family = "ab👨‍👩‍👧cd";
        for bytes in 0..family.len() {
            assert!(["", "a", "ab", "ab👨‍👩‍👧", "ab👨‍👩‍👧c"].contains(&head(family, bytes)));
            assert!(["", "d", "cd", "👨‍👩‍👧cd", "b👨‍👩‍👧cd"].contains(&tail(family, bytes)));
        }
    }

    #[test]
    fn searches_and_lines_agree_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut sample =
            |len| (0..len).map(|_| random.choice(["a", "a", "b", "\n", "\0", "語"]).unwrap()).collect::<String>();
        for len in 0..3000 {
            let (text, needle) = (sample(if len % 9 == 0 { len } else { len % 70 }), sample(len % 7));
            assert_eq!(find(&text, &needle), text.find(&needle), "{needle:?} in {text:?}");
            assert!(line_ranges(&text).map(|line| &text[line]).eq(text.split('\n')), "{text:?}");
        }
    }

    #[test]
    fn line_numbers_come_off_and_indentation_stays() {
        assert_eq!(split_line_number("    12→\tif x {"), Some((12, "\tif x {")));
        assert_eq!(split_line_number("7:   y"), Some((7, "  y")));
        assert_eq!(split_line_number("12 apples"), None);
    }
}
