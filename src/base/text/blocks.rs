//! Sixteen bytes at a time. In a module that is built for size, the compiler vectorises no loop by itself.

use wide::bytemuck::cast;
use wide::u8x16;

pub const BLOCK: usize = 16;

/// The bytes from `at` on, filled up with zeros.
#[inline(always)]
pub fn block_at(bytes: &[u8], at: usize) -> u8x16 {
    match bytes.get(at..at + BLOCK).and_then(<[u8]>::as_array) {
        Some(whole) => u8x16::from_array(*whole),
        None => last_block(bytes, at),
    }
}

/// Without copying a varying number of bytes, which in V8 is a call out of the module.
fn last_block(bytes: &[u8], at: usize) -> u8x16 {
    let rest = bytes.get(at..).unwrap_or_default();
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    let ending = |len: usize| match bytes.last_chunk() {
        Some(last) => u64::from_le_bytes(*last).unbounded_shr(64 - 8 * len as u32),
        None => word(rest),
    };
    let halves = match rest.first_chunk() {
        Some(first) => [u64::from_le_bytes(*first), ending(rest.len() - 8)],
        None => [ending(rest.len()), 0],
    };
    cast(halves.map(u64::to_le))
}

/// All ones for each byte from `first` to `last`.
#[inline(always)]
pub fn within(block: u8x16, first: u8, last: u8) -> u8x16 {
    (block - u8x16::splat(first)).simd_le(u8x16::splat(last - first))
}

/// All ones for each byte that is this one.
#[inline(always)]
pub fn equal(block: u8x16, byte: u8) -> u8x16 {
    block.simd_eq(u8x16::splat(byte))
}

/// A bit for each ASCII letter.
#[inline(always)]
pub fn letter_bits(block: u8x16) -> u32 {
    within(block | u8x16::splat(0x20), b'a', b'z').to_bitmask()
}

/// The place of each bit that is set, the lowest first.
#[inline(always)]
pub fn each_bit(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

/// The places of a byte other than zero. `memchr` starts afresh after each, which is most of the time on short lines.
pub fn places_of(byte: u8, bytes: &[u8]) -> Places<'_> {
    Places { byte, bytes, next_block: 0, found: 0 }
}

pub struct Places<'b> {
    byte: u8,
    bytes: &'b [u8],
    next_block: usize,
    /// A bit for each place in the block before that has yet to be given.
    found: u32,
}

impl Iterator for Places<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let (mut found, mut at) = (self.found, self.next_block);
        while found == 0 {
            if at >= self.bytes.len() {
                self.next_block = at;
                return None;
            }
            found = equal(block_at(self.bytes, at), self.byte).to_bitmask();
            at += BLOCK;
        }
        (self.found, self.next_block) = (found & (found - 1), at);
        Some(at - BLOCK + found.trailing_zeros() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_filled_up_with_zeros_wherever_the_text_ends() {
        let all: Vec<u8> = (1..=40).collect();
        for len in 0..all.len() {
            for at in 0..len + 3 {
                let expected = std::array::from_fn(|nth| all[..len].get(at + nth).copied().unwrap_or(0));
                assert_eq!(block_at(&all[..len], at).to_array(), expected, "{at} of {len}");
            }
        }
    }
}
