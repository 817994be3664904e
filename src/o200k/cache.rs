//! Remembers the counts of recent pieces, since nearly every piece of a conversation has occurred before.

use std::ops::Range;

use super::merge::count_tokens;

const SHORT_BITS: u32 = 14;
/// Four entries fill a cache line.
const WAYS: usize = 4;
const LONGEST_SHORT: usize = 15;
const LONG_BITS: u32 = 10;
const LONGEST_LONG: usize = 126;

/// Keyed by the whole piece, so a collision costs time and never gives a wrong count.
#[repr(C, align(64))]
pub struct PieceCache {
    short: [[ShortEntry; WAYS]; 1 << SHORT_BITS],
    long: [LongEntry; 1 << LONG_BITS],
}

/// Fifteen bytes of piece, then four bits of length and four of count.
type ShortEntry = [u64; 2];

#[derive(Clone, Copy)]
struct LongEntry {
    length: u8,
    count: u8,
    bytes: [u8; LONGEST_LONG],
}

/// For each length, the bits of sixteen bytes that belong to the piece.
static MASKS: [[u64; 2]; LONGEST_SHORT + 1] = {
    let mut masks = [[0; 2]; LONGEST_SHORT + 1];
    let mut length = 0;
    while length <= LONGEST_SHORT {
        let mask = (1u128 << (8 * length)) - 1;
        masks[length] = [mask as u64, (mask >> 64) as u64];
        length += 1;
    }
    masks
};

impl PieceCache {
    /// All zeros, so that it takes no room in the module and no time at start.
    pub const fn empty() -> Self {
        let unused = LongEntry { length: 0, count: 0, bytes: [0; LONGEST_LONG] };
        Self { short: [[[0; 2]; WAYS]; 1 << SHORT_BITS], long: [unused; 1 << LONG_BITS] }
    }

    #[inline(always)]
    pub fn count(&mut self, text: &[u8], piece: Range<usize>) -> u32 {
        let length = piece.end - piece.start;
        match text[piece.start..].first_chunk() {
            Some(window) if length <= LONGEST_SHORT => self.count_short(window, length),
            _ => self.count_long_or_last(&text[piece]),
        }
    }

    /// Counts the first `length` bytes of `window`.
    #[inline(always)]
    fn count_short(&mut self, window: &[u8; 16], length: usize) -> u32 {
        let (halves, _) = window.as_chunks();
        let low = u64::from_le_bytes(halves[0]) & MASKS[length][0];
        let high = u64::from_le_bytes(halves[1]) & MASKS[length][1] | (length as u64) << 56;
        let hash = (low.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ high).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let set = &mut self.short[(hash >> (64 - SHORT_BITS)) as usize];
        if !holds(set[0], low, high) {
            bring_to_front(set, low, high);
        }
        (set[0][1] >> 60) as u32
    }

    #[inline(never)]
    fn count_long_or_last(&mut self, piece: &[u8]) -> u32 {
        if piece.len() <= LONGEST_SHORT {
            let mut window = [0; 16];
            window[..piece.len()].copy_from_slice(piece);
            return self.count_short(&window, piece.len());
        }
        if piece.len() > LONGEST_LONG {
            return count_tokens(piece);
        }
        let hash = xxhash_rust::xxh3::xxh3_64(piece);
        let entry = &mut self.long[(hash >> (64 - LONG_BITS)) as usize];
        if entry.bytes[..usize::from(entry.length)] != *piece {
            entry.bytes[..piece.len()].copy_from_slice(piece);
            (entry.length, entry.count) = (piece.len() as u8, count_tokens(piece) as u8);
        }
        entry.count.into()
    }
}

#[inline(always)]
fn holds(entry: ShortEntry, low: u64, high: u64) -> bool {
    (entry[0] ^ low) | (entry[1] ^ high) << 4 == 0
}

/// Finds or counts the piece, and makes it the most recent of its set.
#[cold]
#[inline(never)]
fn bring_to_front(set: &mut [ShortEntry; WAYS], low: u64, high: u64) {
    for way in 1..WAYS {
        set.swap(0, way);
        if holds(set[0], low, high) {
            return;
        }
    }
    let bytes = (u128::from(high) << 64 | u128::from(low)).to_le_bytes();
    set[0] = [low, high | u64::from(count_tokens(&bytes[..usize::from(bytes[LONGEST_SHORT])])) << 60];
}
