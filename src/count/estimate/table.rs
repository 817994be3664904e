//! Reads `table.bin`, which `build/estimator/fit.mjs` writes. Costs are in `UNIT`s of a token.

pub const UNIT: i32 = 64;

const CLASSES: usize = 64;
const TRIPLE_BITS: u32 = 12;
const WIDE_PAIR_BITS: u32 = 11;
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
    pub const DIGIT: Self = Self(0);
    /// The second or third digit of a group of three, which o200k always joins to the first.
    pub const LATER_DIGIT: Self = Self(1);
    pub const LATIN: Self = Self(3);
    pub const WIDE: Self = Self(4);
    pub const RARE: Self = Self(5);

    pub fn of_ascii(code: u32) -> Self {
        Self(TABLE[ASCII_CLASSES + code as usize % 128])
    }
}

fn weight(entry: usize) -> i32 {
    i32::from(TABLE[entry].cast_signed())
}

fn hash(key: u32, bits: u32) -> usize {
    (key.wrapping_mul(0x9e37_79b1) >> (32 - bits)) as usize
}

pub fn pair_cost(last: Class, class: Class) -> i32 {
    weight(PAIRS + (usize::from(last.0) * CLASSES + usize::from(class.0)) % (CLASSES * CLASSES))
}

pub fn triple_cost(before_last: u32, last: u32, code: u32) -> i32 {
    weight(TRIPLES + hash((before_last << 16) ^ (last << 8) ^ code, TRIPLE_BITS))
}

/// Whether the character is a token by itself.
pub fn is_common(code: u32) -> bool {
    code < 0x10000 && TABLE[COMMON_BITS + code as usize / 8] >> (code % 8) & 1 == 1
}

pub fn common_cost(last: u32, code: u32) -> i32 {
    weight(COMMON_BLOCKS + (code as usize >> 7) % 512) + weight(WIDE_PAIRS + hash((last << 16) ^ code, WIDE_PAIR_BITS))
}

pub fn rare_cost(code: u32) -> i32 {
    let block = code as usize / 64;
    if block < BLOCKS { i32::from(TABLE[RARE_QUARTERS + block]) * UNIT / 4 } else { 4 * UNIT }
}

/// The cost of a common character from the third time in a row. It is never less than a long run really costs.
pub fn run_cost(code: u32) -> i32 {
    match code {
        0..0x80 => weight(RUNS + code as usize),
        0x2500..0x2580 => weight(RUNS + 0x80 + (code as usize - 0x2500)),
        _ => UNIT,
    }
}
