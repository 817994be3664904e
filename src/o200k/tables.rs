//! Looks things up in the tables that the build script prepared.

use super::layout::{BUCKETS, CLASS_BLOCK, PairKey, SLOT_BYTES, SLOTS, TOKEN_BITS};

static PILOTS: &[u8; BUCKETS] = include_bytes!(concat!(env!("OUT_DIR"), "/pilots"));
static MERGES: &[u8; (SLOTS - 1) * SLOT_BYTES + 8] = include_bytes!(concat!(env!("OUT_DIR"), "/slots"));
static CLASS_INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/class_index"));
static CLASS_BLOCKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/class_blocks"));

/// Above every token, so that it loses to any real merge.
pub const NO_MERGE: u32 = (1 << TOKEN_BITS) - 1;

/// The token that two neighbours join into, or `NO_MERGE`. Lower tokens are merged first.
#[inline(always)]
pub fn merged(left: u32, right: u32) -> u32 {
    let key = PairKey::new(left, right);
    let at = key.slot(PILOTS[key.bucket()]) * SLOT_BYTES;
    let slot = u64::from_le_bytes(*MERGES[at..].first_chunk().expect("the table is padded"));
    let (check, token) = ((slot >> TOKEN_BITS) as u32 & NO_MERGE, slot as u32 & NO_MERGE);
    if check == key.check && token != 0 { token } else { NO_MERGE }
}

#[inline(always)]
pub fn class_of_ascii(byte: u8) -> u8 {
    CLASS_BLOCKS[usize::from(byte)]
}

pub fn class_of(code_point: usize) -> u8 {
    CLASS_BLOCKS[usize::from(CLASS_INDEX[code_point / CLASS_BLOCK]) * CLASS_BLOCK + code_point % CLASS_BLOCK]
}
