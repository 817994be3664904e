//! The shape of the tables, shared with the build script that writes them.

pub const TOKEN_BITS: u32 = 18;
pub const SLOTS: usize = 1 << TOKEN_BITS;
/// A slot holds a key's `check` above the merged token, or zero.
pub const SLOT_BYTES: usize = 5;
pub const BUCKETS: usize = SLOTS / 4;
pub const CLASS_BLOCK: usize = 256;

/// Two neighbouring tokens, as a key of the perfect hash. `check` and the slot's position together give both tokens
/// back, so a slot proves a match while storing half of the key.
#[derive(Clone, Copy)]
pub struct PairKey {
    pub check: u32,
    right: u32,
}

impl PairKey {
    pub fn new(left: u32, right: u32) -> Self {
        Self { check: left ^ (right.wrapping_mul(0x9e37_79b1) >> (32 - TOKEN_BITS)), right }
    }

    pub fn bucket(self) -> usize {
        self.check as usize % BUCKETS
    }

    pub fn slot(self, pilot: u8) -> usize {
        let seed = u64::from(self.check << 8 | u32::from(pilot)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let offset = (seed ^ (seed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> (64 - TOKEN_BITS);
        (self.right as usize ^ offset as usize) % SLOTS
    }
}

/// The kinds of character that o200k's pattern tells apart, as bits so that a set of them is a mask.
pub mod class {
    pub const UPPER: u8 = 1;
    pub const LOWER: u8 = 1 << 1;
    pub const CASELESS: u8 = 1 << 2;
    pub const MARK: u8 = 1 << 3;
    pub const NUMBER: u8 = 1 << 4;
    pub const NEWLINE: u8 = 1 << 5;
    pub const BLANK: u8 = 1 << 6;
    pub const SYMBOL: u8 = 1 << 7;
}
