//! Splits UTF-8 into the pieces that o200k merges one by one. It matches what this pattern does, where `head` is
//! `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`, `tail` is `[\p{Ll}\p{Lm}\p{Lo}\p{M}]` and `suffix` is an English contraction:
//!
//! ```text
//! [^\r\n\p{L}\p{N}]? head* tail+ suffix?  |  [^\r\n\p{L}\p{N}]? head+ tail* suffix?
//! \p{N}{1,3}  |  [ ]?[^\s\p{L}\p{N}]+[\r\n/]*  |  \s*[\r\n]+  |  \s+(?!\S)  |  \s+
//! ```

use super::layout::class::{BLANK, CASELESS, LOWER, MARK, NEWLINE, NUMBER, SYMBOL, UPPER};
use super::tables;

const HEAD: u8 = UPPER | CASELESS | MARK;
const TAIL: u8 = LOWER | CASELESS | MARK;
const END_OF_TEXT: u8 = 0;

/// Where the piece that begins at `start` ends.
#[inline(never)]
pub fn piece_end(text: &[u8], start: usize) -> usize {
    let (first, second_at) = read(text, start);
    if first & (HEAD | TAIL) != 0 {
        return word_end(text, start);
    }
    if first == NUMBER {
        return number_end(text, second_at);
    }
    let (second, _) = read(text, second_at);
    if second & (HEAD | TAIL) != 0 && first != NEWLINE {
        word_end(text, second_at)
    } else if first == SYMBOL || (second == SYMBOL && text[start] == b' ') {
        symbols_end(text, second_at)
    } else {
        whitespace_end(text, start)
    }
}

/// The class of the character at `at`, and where the next one begins.
#[inline(always)]
fn read(text: &[u8], at: usize) -> (u8, usize) {
    match text.get(at) {
        Some(&byte) if byte.is_ascii() => (tables::class_of_ascii(byte), at + 1),
        Some(&lead) => {
            let next = at + lead.leading_ones() as usize;
            (class_of_wide(&text[at..next]), next)
        }
        None => (END_OF_TEXT, at),
    }
}

#[inline(never)]
fn class_of_wide(encoded: &[u8]) -> u8 {
    let lead_bits = usize::from(encoded[0] & (0x7f >> encoded.len()));
    tables::class_of(encoded[1..].iter().fold(lead_bits, |code, byte| code << 6 | usize::from(byte & 0x3f)))
}

#[inline(always)]
fn skip(text: &[u8], mut at: usize, classes: u8) -> usize {
    loop {
        let (class, next) = read(text, at);
        if class & classes == 0 {
            return at;
        }
        at = next;
    }
}

fn word_end(text: &[u8], mut at: usize) -> usize {
    // With no lower case to follow, the pattern backs up to the last character that can be a tail.
    let mut last_tail_end = None;
    let end = loop {
        let (class, next) = read(text, at);
        if class == LOWER {
            break skip(text, next, TAIL);
        }
        if class & HEAD == 0 {
            break last_tail_end.unwrap_or(at);
        }
        if class != UPPER {
            last_tail_end = Some(next);
        }
        at = next;
    };
    if text.get(end) == Some(&b'\'') { end + contraction_length(&text[end + 1..]) } else { end }
}

fn contraction_length(after_apostrophe: &[u8]) -> usize {
    match after_apostrophe {
        [b's' | b'S' | b't' | b'T' | b'm' | b'M' | b'd' | b'D', ..] => 2,
        [b'r' | b'R' | b'v' | b'V', b'e' | b'E', ..] | [b'l' | b'L', b'l' | b'L', ..] => 3,
        // The long s, `ſ`, matches `s` when case is ignored.
        [0xc5, 0xbf, ..] => 3,
        _ => 0,
    }
}

fn number_end(text: &[u8], mut at: usize) -> usize {
    for _ in 0..2 {
        let (NUMBER, next) = read(text, at) else { break };
        at = next;
    }
    at
}

fn symbols_end(text: &[u8], at: usize) -> usize {
    let mut end = skip(text, at, SYMBOL | MARK);
    while matches!(text.get(end), Some(b'\r' | b'\n' | b'/')) {
        end += 1;
    }
    end
}

fn whitespace_end(text: &[u8], start: usize) -> usize {
    let mut last_line_end = None;
    let (mut last_start, mut at) = (start, start);
    loop {
        let (class, next) = read(text, at);
        if class & (BLANK | NEWLINE) == 0 {
            // The last blank goes with what follows it.
            return last_line_end.unwrap_or(if class == END_OF_TEXT || last_start == start { at } else { last_start });
        }
        if class == NEWLINE {
            last_line_end = Some(next);
        }
        (last_start, at) = (at, next);
    }
}
