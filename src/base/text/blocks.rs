//! Sixteen bytes at a time. In a module that is built for size, the compiler vectorises no loop by itself.

use wide::u8x16;

pub const BLOCK: usize = 16;

/// The first bytes of a text, filled up with zeros.
#[inline(always)]
pub fn first_block(bytes: &[u8]) -> u8x16 {
    u8x16::from_array(bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; BLOCK];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    }))
}

/// All ones for each byte from `first` to `last`.
#[inline(always)]
pub fn within(block: u8x16, first: u8, last: u8) -> u8x16 {
    (block - u8x16::splat(first)).simd_le(u8x16::splat(last - first))
}
