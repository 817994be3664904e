//! Finds the pieces of 64 bytes of ASCII at once, with a bit for each byte. It follows the same pattern as `pieces`,
//! which mispredicts a branch or two in every piece, and leaves to it whatever is not plain.

pub const WINDOW: usize = 64;

/// A bit at the end of each leading piece of `window`, which must begin where a piece does. Zero if the first piece
/// is too long, or meets a contraction or a character beyond ASCII.
#[inline(always)]
pub fn piece_ends(window: &[u8; WINDOW]) -> u64 {
    let between = |low, high| bytes_between(window, low, high);
    let only = |byte| between(byte, byte);
    let (upper, lower, digits) = (between(b'A', b'Z'), between(b'a', b'z'), between(b'0', b'9'));
    let (letters, spaces, all_newlines) = (upper | lower, only(b' '), only(b'\n') | only(b'\r'));
    let blanks = (spaces | between(b'\t', b'\r')) & !all_newlines;
    let all_symbols = !(letters | digits | blanks | all_newlines);

    let stops = between(0x80, 0xff) | (only(b'\'') & letters << 1) | 1 << (WINDOW - 1);
    let known = !stops & (stops - 1);

    let symbol_tails = spread_forward(all_newlines & all_symbols << 1, all_newlines | only(b'/'));
    let symbol_starts = run_starts(all_symbols & !symbol_tails) & !(spaces << 1);
    let word_starts = (run_starts(letters) & !((symbol_starts | blanks) << 1)) | (upper & lower << 1);
    // Taking the unknown for newlines leaves whitespace that reaches it unsplit.
    let whitespace_starts = whitespace_starts(blanks & known, (all_newlines & !symbol_tails) | !known);
    (symbol_starts | word_starts | number_starts(digits) | whitespace_starts) & known & !1
}

fn run_starts(members: u64) -> u64 {
    members & !(members << 1)
}

/// Each seed and the rest of its run of `members`, found by letting a carry ripple through.
fn spread_forward(seeds: u64, members: u64) -> u64 {
    ((members.wrapping_add(seeds) ^ members) & members) | seeds
}

fn number_starts(digits: u64) -> u64 {
    let after_three = digits & digits << 1 & digits << 2 & digits << 3;
    let mut starts = run_starts(digits);
    let mut later = starts << 3 & after_three;
    while later != 0 {
        starts |= later;
        later = later << 3 & after_three;
    }
    starts
}

/// A run of whitespace is split after its last newline, and before its last blank.
fn whitespace_starts(blanks: u64, newlines: u64) -> u64 {
    let whitespace = blanks | newlines;
    let (mut before_newline, mut run) = (blanks & newlines >> 1, blanks);
    for distance in [1, 2, 4, 8, 16, 32] {
        before_newline |= before_newline >> distance & run;
        run &= run >> distance;
    }
    run_starts(whitespace) | (blanks & newlines << 1 & !before_newline) | (blanks & !(whitespace >> 1))
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[inline(always)]
fn bytes_between(window: &[u8; WINDOW], low: u8, high: u8) -> u64 {
    use std::arch::wasm32::{u8x16_bitmask, u8x16_le, u8x16_splat, u8x16_sub, u64x2};

    let (words, _) = window.as_chunks();
    (0..WINDOW / 16).fold(0, |mask, part| {
        let bytes = u64x2(u64::from_le_bytes(words[2 * part]), u64::from_le_bytes(words[2 * part + 1]));
        let inside = u8x16_le(u8x16_sub(bytes, u8x16_splat(low)), u8x16_splat(high - low));
        mask | u64::from(u8x16_bitmask(inside)) << (16 * part)
    })
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
fn bytes_between(window: &[u8; WINDOW], low: u8, high: u8) -> u64 {
    window.iter().rev().fold(0, |mask, byte| mask << 1 | u64::from((low..=high).contains(byte)))
}
