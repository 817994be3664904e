//! Text that is one short pattern over and over, as from a model that is stuck.
//!
//! The table's errors cancel out in varied text, but in a loop the same one adds up. So a loop is counted by what one
//! turn of it can cost at most.

use super::table::{self, UNIT};
use crate::base::text;
use std::ops::Range;

/// In bytes. A longer pattern is varied enough for the table.
const LONGEST_PERIOD: usize = 32;
/// Shorter loops are rulers and table borders, and too small to matter.
const SHORTEST_LOOP: usize = 128;
/// Text is only probed this often, so that ordinary text pays next to nothing.
const PROBE_EVERY: usize = 256;
/// Words that are one token each, between line breaks. `build/estimator/words.mjs` writes it.
const COMMON_WORDS: &str = include_str!("words.txt");
/// Any other word may well cost this much of the table's price.
const RARE_WORD_PERCENT: usize = 135;
/// Each of these forms one token with a line break after it.
const LINE_ENDERS: &str = ".,;:!?)}]>\"'";

pub struct Loop {
    /// Whole characters.
    pub range: Range<usize>,
    period: usize,
}

/// The first loop that is not a run of one character, which the table knows well.
pub fn find(text: &str) -> Option<Loop> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at + SHORTEST_LOOP <= bytes.len() {
        let Some(found) = probe(text, at) else {
            at += PROBE_EVERY;
            continue;
        };
        if text[found.range.clone()].chars().next().is_some_and(|first| first.len_utf8() < found.period) {
            return Some(found);
        }
        at = found.range.end;
    }
    None
}

/// The loop that goes on from `at`, if one does.
fn probe(text: &str, at: usize) -> Option<Loop> {
    let bytes = text.as_bytes();
    let window: &[u8; SHORTEST_LOOP] = bytes[at..].first_chunk()?;
    let repeats_after = |&period: &usize| {
        window[period..].first_chunk::<4>() == window.first_chunk()
            && window[period..] == window[..SHORTEST_LOOP - period]
    };
    let period = (1..LONGEST_PERIOD + 1).find(repeats_after)?;
    let breaks = |&index: &usize| bytes[index] != bytes[index + period];
    let start = (0..at).rfind(breaks).map_or(0, |index| index + 1);
    let end = (at..bytes.len() - period).find(breaks).map_or(bytes.len(), |index| index + period);
    Some(Loop { range: text.ceil_char_boundary(start)..text.floor_char_boundary(end), period })
}

impl Loop {
    /// The most tokens that it is likely to be, in the text where it was found.
    pub fn most_tokens(&self, text: &str) -> u64 {
        let looping = &text[self.range.clone()];
        // A turn is taken to start where the kind of character changes, so that no word or number is cut in two.
        let turn_start = pieces(looping).next().map_or(0, str::len);
        let turn_tokens = match looping.get(turn_start..turn_start + self.period) {
            Some(turn) if turn_start <= self.period => turn_tokens(turn, &looping[turn_start + self.period..]),
            // One endless number is exact already.
            _ if looping.starts_with(|first: char| first.is_ascii_digit()) => 0,
            _ => self.period,
        };
        (turn_tokens as u64 * looping.len() as u64).div_ceil(self.period as u64)
    }
}

/// Words, numbers, runs of spaces, line breaks and single other characters.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let run = |goes_on: fn(&u8) -> bool| 1 + text.bytes().skip(1).take_while(goes_on).count();
        let length = match first {
            'a'..='z' | 'A'..='Z' => run(u8::is_ascii_lowercase),
            '0'..='9' => run(u8::is_ascii_digit),
            ' ' => run(|&byte| byte == b' '),
            _ if text.starts_with("\r\n") => 2,
            _ => first.len_utf8(),
        };
        let (piece, rest) = text.split_at(length);
        text = rest;
        Some(piece)
    })
}

fn turn_tokens(turn: &str, following: &str) -> usize {
    let (mut tokens, mut at) = (0, 0);
    let has_one_word =
        pieces(turn).filter(|piece| piece.starts_with(|first: char| first.is_ascii_alphabetic())).count() == 1;
    for piece in pieces(turn) {
        let before = turn[..at].chars().next_back().or(turn.chars().next_back());
        at += piece.len();
        let after = turn[at..].chars().chain(following.chars()).next();
        let joins_next = after.is_some_and(|next| next.is_ascii_alphabetic() || next.is_ascii_punctuation());
        let ends_sentence = before.is_some_and(|last| LINE_ENDERS.contains(last)) && joins_next && after != Some('/');
        tokens += match piece.chars().next().unwrap_or(' ') {
            // Letters with no break between them need not form any word.
            'a'..='z' | 'A'..='Z' if !turn.contains(|other: char| !other.is_ascii_alphabetic()) => piece.len(),
            'a'..='z' | 'A'..='Z' if is_common_word(piece) => 1,
            'a'..='z' | 'A'..='Z' if has_one_word => likely_tokens(piece).max(most_tokens(piece)),
            'a'..='z' | 'A'..='Z' => likely_tokens(piece),
            '0'..='9' => piece.len().div_ceil(super::DIGIT_GROUP as usize),
            // The last space goes with what follows, and the others together.
            ' ' => usize::from(piece.len() > 1) + usize::from(!joins_next),
            '\n' | '\r' if piece != "\r" && ends_sentence => 0,
            other if other.is_ascii() || table::is_common(other.into()) => 1,
            _ => piece.len(),
        };
    }
    tokens
}

fn is_common_word(word: &str) -> bool {
    word.len() == 1 || text::contains(COMMON_WORDS, &["\n", &word.to_ascii_lowercase(), "\n"].concat())
}

/// For a word that is not common, among others whose errors make up for its own.
fn likely_tokens(word: &str) -> usize {
    let units = super::Reader::new().read(word).max(0) as usize;
    (units * RARE_WORD_PERCENT / 100).div_ceil(UNIT as usize).clamp(2, word.len())
}

/// Of 40,000 real and made-up words of 2 to 15 letters, none took more.
fn most_tokens(word: &str) -> usize {
    (1 + word.len() / 2).min(4 + word.len() / 5)
}
