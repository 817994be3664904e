//! Reads `table.bin`, which `build/estimator/fit.mjs` writes. Costs are in `UNIT`s of a token.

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
    let entry = i32::from(TABLE[PAIRS + usize::from(last.0) * CLASSES + usize::from(class.0)]);
    (entry & 0x7f, entry >> 7)
}

/// Where the cost of an ASCII character after two others is. Sixteen bits, so that SIMD works out eight at once.
#[derive(Clone, Copy, Default)]
pub struct Triple(u16);

impl Triple {
    #[inline(always)]
    pub fn new(before_last: u16, last: u16, code: u16) -> Self {
        let mixed = before_last
            .wrapping_mul(0x6f4b)
            .wrapping_add(last.wrapping_mul(0x2c95))
            .wrapping_add(code.wrapping_mul(0x9e37));
        let in_run = (code == last) & (code == before_last);
        Self(if in_run { RUNS as u16 + code } else { TRIPLES as u16 + (mixed >> (16 - TRIPLE_BITS)) })
    }

    pub fn cost(self) -> i32 {
        // The remainder changes nothing, and saves a bounds check.
        weight(usize::from(self.0) % ASCII_CLASSES.next_power_of_two())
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
