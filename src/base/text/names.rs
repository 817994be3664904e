//! Finds names that cannot be guessed or reworded: identifiers, file names, ids and hashes.

use super::blocks::{BLOCK, first_block, within};
use wide::u8x16;

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const UNDERSCORE: u8 = 8;
const DOT: u8 = 16;
const DASH: u8 = 32;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b'_' => UNDERSCORE,
            b'.' => DOT,
            b'-' => DASH,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

const LENGTHS: std::ops::RangeInclusive<usize> = 5..=80;

fn class(byte: u8) -> u8 {
    CLASSES[byte as usize]
}

/// Whether a word is more than a dictionary word, a plain number or a hyphenated phrase.
fn is_name(word: &[u8], classes: u8) -> bool {
    let letters = classes & (LOWER | UPPER) != 0;
    match letters {
        false => classes == DIGIT && word.len() >= 7,
        true if classes & (UNDERSCORE | DIGIT) != 0 => true,
        true => word.array_windows().any(|&[first, second]| {
            let (first, second) = (class(first), class(second));
            first == LOWER && second == UPPER || first == DOT && second & (LOWER | UPPER) != 0
        }),
    }
}

/// The place of the next capital, digit, underscore or dot. Every name has one, and most words have none.
fn next_mark(bytes: &[u8], mut at: usize) -> Option<usize> {
    while at < bytes.len() {
        let block = first_block(&bytes[at..]);
        let is = |byte: u8| block.simd_eq(u8x16::splat(byte));
        match (within(block, b'A', b'Z') | within(block, b'0', b'9') | is(b'_') | is(b'.')).to_bitmask() {
            0 => at += BLOCK,
            marks => return Some(at + marks.trailing_zeros() as usize),
        }
    }
    None
}

pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let (mut start, mut classes) = (next_mark(bytes, at)?, 0);
            at = start;
            while start > 0 && class(bytes[start - 1]) != 0 {
                start -= 1;
                classes |= class(bytes[start]);
            }
            while at < bytes.len() && class(bytes[at]) != 0 {
                classes |= class(bytes[at]);
                at += 1;
            }
            // In escaped text, `\nLDAP` is a line break and a name.
            if let [b'\\', b'n' | b'r' | b't', b'A'..=b'Z', ..] = bytes[start.saturating_sub(1)..] {
                start += 1;
                classes = bytes[start..at].iter().fold(0, |all, &byte| all | class(byte));
            }
            if at - start < *LENGTHS.start() {
                continue;
            }
            let mut word = &text[start..at];
            if (class(bytes[start]) | class(bytes[at - 1])) & (DOT | DASH) != 0 {
                word = word.trim_matches(['.', '-']);
                classes = word.bytes().fold(0, |all, byte| all | class(byte));
            }
            if LENGTHS.contains(&word.len()) && is_name(word.as_bytes(), classes) {
                return Some(word);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_names_and_skips_words() {
        let text = "Refund order 88213407 (JG7FMM) via src/pay_out.rs: call parseConfig. Well-known words stay.";
        assert_eq!(super::names(text).collect::<Vec<_>>(), ["88213407", "JG7FMM", "pay_out.rs", "parseConfig"]);
    }

    #[test]
    fn an_escape_is_no_part_of_a_name() {
        assert_eq!(super::names(r"done.\nUsing\tSHA256 in C:\temp_dir").collect::<Vec<_>>(), ["SHA256", "temp_dir"]);
    }
}
