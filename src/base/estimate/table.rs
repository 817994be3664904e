//! Reads `table.bin`, which `build/estimator/fit.mjs` writes. Costs are in `UNIT`s of a token.

use wide::u16x8;

pub const UNIT: i32 = 64;

const CLASSES: usize = 64;
const TRIPLE_BITS: u32 = 12;
const WIDE_PAIR_BITS: u32 = 12;
const BLOCKS: usize = 2048;

const PAIRS: usize = 0;
const TRIPLES: usize = PAIRS + CLASSES * CLASSES;
const WIDE_PAIRS: usize = TRIPLES + (1 << TRIPLE_BITS);
const COMMON_BLOCKS: usize = WIDE_PAIRS + (1 << WIDE_PAIR_BITS);
const RUNS: usize = COMMON_BLOCKS + 512;
const ASCII_CLASSES: usize = RUNS + 256;
const RARE_QUARTERS: usize = ASCII_CLASSES + 128;
const COMMON_BITS: usize = RARE_QUARTERS + BLOCKS;

static TABLE: &[u8; COMMON_BITS + 0x10000 / 8] = include_bytes!("table.bin");

/// Characters that start a token about equally often. ASCII's other classes are in the table.
#[derive(Clone, Copy)]
pub struct Class(u8);

impl Class {
    pub const LATIN: Self = Self(2);
    pub const WIDE: Self = Self(3);
    pub const RARE: Self = Self(4);

    pub fn of_ascii(byte: u8) -> Self {
        Self(TABLE[ASCII_CLASSES + usize::from(byte)])
    }
}

fn weight(entry: usize) -> i32 {
    i32::from(TABLE[entry].cast_signed())
}

/// The cost of one class following another, and 1 if that surely means a token of its own, as a new word does.
pub fn pair(last: Class, class: Class) -> (i32, i32) {
    pair_of(TABLE[PAIRS + usize::from(last.0) * CLASSES + usize::from(class.0)])
}

#[inline(always)]
fn pair_of(entry: u8) -> (i32, i32) {
    (i32::from(entry & 0x7f), i32::from(entry >> 7))
}

/// `pair`'s entries for every two ASCII characters, which saves looking their classes up.
static ASCII_PAIRS: [u8; 128 * 128] = {
    let (mut pairs, mut at) = ([0; _], 0);
    while at < pairs.len() {
        let (last, class) = (TABLE[ASCII_CLASSES + at / 128] as usize, TABLE[ASCII_CLASSES + at % 128] as usize);
        pairs[at] = TABLE[PAIRS + last * CLASSES + class];
        at += 1;
    }
    pairs
};

/// Where the costs of eight ASCII characters are, given the two before each.
pub struct Places {
    triples: [u16; 8],
    pairs: [u16; 8],
}

impl Places {
    #[inline(always)]
    pub fn new(before_last: u16x8, last: u16x8, code: u16x8) -> Self {
        // Constants, since `splat` would be left as a loop.
        const FACTORS: [u16x8; 3] = [u16x8::splat(0x6f4b), u16x8::splat(0x2c95), u16x8::splat(0x9e37)];
        const STARTS: [u16x8; 2] = [u16x8::splat(RUNS as u16), u16x8::splat(TRIPLES as u16)];
        let mixed = before_last * FACTORS[0] + last * FACTORS[1] + code * FACTORS[2];
        let in_run = code.simd_eq(last) & code.simd_eq(before_last);
        let triples = in_run.select(STARTS[0] + code, STARTS[1] + (mixed >> (16 - TRIPLE_BITS)));
        Places { triples: triples.to_array(), pairs: (last << 7u32 | code).to_array() }
    }

    // The remainders change nothing, and save a bounds check.

    #[inline(always)]
    pub fn triple_cost(&self, nth: usize) -> i32 {
        weight(usize::from(self.triples[nth]) % ASCII_CLASSES.next_power_of_two())
    }

    /// As `pair`, if the character before is ASCII too.
    #[inline(always)]
    pub fn pair(&self, nth: usize) -> (i32, i32) {
        pair_of(ASCII_PAIRS[usize::from(self.pairs[nth]) % ASCII_PAIRS.len()])
    }
}

/// Whether the character is a token by itself.
pub fn is_common(code: u32) -> bool {
    code < 0x10000 && TABLE[COMMON_BITS + code as usize / 8] >> (code % 8) & 1 == 1
}

pub fn common_cost(last: u32, code: u32) -> i32 {
    let pair = ((last << 16) ^ code).wrapping_mul(0x9e37_79b1) >> (32 - WIDE_PAIR_BITS);
    weight(COMMON_BLOCKS + (code as usize >> 7) % 512) + weight(WIDE_PAIRS + pair as usize)
}

pub fn rare_cost(code: u32) -> i32 {
    let block = code as usize / 64;
    if block < BLOCKS { i32::from(TABLE[RARE_QUARTERS + block]) * UNIT / 4 } else { 4 * UNIT }
}

/// The cost of a common character beyond ASCII from the third time in a row. Only box drawing merges well.
pub fn wide_run_cost(code: u32) -> i32 {
    if (0x2500..0x2580).contains(&code) { weight(RUNS + 0x80 + code as usize % 0x80) } else { UNIT }
}
