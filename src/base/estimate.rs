//! Estimates o200k token counts without its vocabulary.
//!
//! Each character costs a fraction of a token that depends on the two before it: little inside `the`, most of a
//! token inside `qzx`. So one pass tells prose from base64, and the estimates of parts add up to that of the whole.

mod loops;
mod table;

use crate::base::text::blocks::{BLOCK, block_at, within};
use table::{Class, Places, UNIT};
use wide::bytemuck::cast;
use wide::{u8x16, u16x8};

/// The most ASCII that is priced at once.
const SPAN: usize = 256;
/// o200k splits numbers into groups of this many digits.
const DIGIT_GROUP: u32 = 3;

/// About how many o200k tokens `text` has. Zero only for the empty string.
pub fn estimate(text: &str) -> u32 {
    let (mut tokens, mut rest) = (0, text);
    while let Some(found) = loops::find(rest) {
        tokens += by_table(&rest[..found.range.start]);
        tokens += by_table(&rest[found.range.clone()]).max(found.most_tokens(rest));
        rest = &rest[found.range.end..];
    }
    u32::try_from(tokens + by_table(rest)).unwrap_or(u32::MAX)
}

fn by_table(text: &str) -> u64 {
    let mut reader = Reader::new();
    let units = i64::from(UNIT / 2) + reader.read(text);
    // Errors cancel out in varied text, but add up when a pattern repeats.
    let fewest = reader.certain_tokens.max(text.len().div_ceil(64) as i64);
    (units / i64::from(UNIT)).max(fewest) as u64
}

fn ascii_prefix(bytes: &[u8]) -> &[u8] {
    let mut len = 0;
    while len < bytes.len() {
        match block_at(bytes, len).to_bitmask() {
            0 => len += BLOCK,
            high_bits => return &bytes[..len + high_bits.trailing_zeros() as usize],
        }
    }
    bytes
}

/// What has been read so far, as far as it matters, and room to work in.
struct Reader {
    /// The low bits of the last two characters, followed by the span being read.
    codes: [u16; 2 + SPAN + BLOCK],
    last_class: Class,
    digits_in_group: u32,
    certain_tokens: i64,
}

impl Reader {
    fn new() -> Self {
        let mut codes = [0; _];
        codes[..2].copy_from_slice(&[b'\n'.into(), b' '.into()]);
        Self { codes, last_class: Class::of_ascii(b'\n'), digits_in_group: 0, certain_tokens: 0 }
    }

    /// What `text` costs, in units.
    fn read(&mut self, mut text: &str) -> i64 {
        let mut units = 0;
        while let Some(first) = text.chars().next() {
            let (cost, length) = if first.is_ascii() {
                let span = ascii_prefix(&text.as_bytes()[..text.len().min(SPAN)]);
                (self.read_ascii(span), span.len())
            } else {
                (self.read_wide(first.into()), first.len_utf8())
            };
            units += i64::from(cost);
            text = &text[length..];
        }
        units
    }

    fn read_ascii(&mut self, span: &[u8]) -> i32 {
        let mut splits = 0;
        for start in (0..span.len()).step_by(BLOCK) {
            let block = block_at(span, start);
            let digits = within(block, b'0', b'9');
            // Every group of digits is a token, so which digit it is does not matter.
            let block = digits.select(u8x16::splat(b'0'), block);
            let widened: [u16; BLOCK] = cast([block.interleave_low(u8x16::ZERO), block.interleave_high(u8x16::ZERO)]);
            self.codes[2 + start..][..BLOCK].copy_from_slice(&widened);
            splits += self.split_numbers(digits.to_bitmask(), (span.len() - start).min(BLOCK) as u32);
        }
        // The character before the first may be beyond ASCII.
        let (first, as_ascii) = (table::pair(self.last_class, Class::of_ascii(span[0])), self.places(0).pair(0));
        let (mut cost, mut certain_tokens) = (first.0 - as_ascii.0, first.1 - as_ascii.1);
        let mut add = |places: &Places, nth: usize| {
            let (pair_cost, certain) = places.pair(nth);
            cost += places.triple_cost(nth) + pair_cost;
            certain_tokens += certain;
        };
        let whole = span.len() / 8 * 8;
        for start in (0..whole).step_by(8) {
            let places = self.places(start);
            // Written out, because a loop's own bookkeeping would cost as much as the look-ups.
            _ = (add(&places, 0), add(&places, 1), add(&places, 2), add(&places, 3));
            _ = (add(&places, 4), add(&places, 5), add(&places, 6), add(&places, 7));
        }
        let places = self.places(whole);
        (0..span.len() % 8).for_each(|nth| add(&places, nth));
        self.last_class = Class::of_ascii(span[span.len() - 1]);
        self.certain_tokens += i64::from(certain_tokens);
        (self.codes[0], self.codes[1]) = (self.codes[span.len()], self.codes[span.len() + 1]);
        cost + UNIT * splits as i32
    }

    /// For the eight characters of the span from `start` on.
    #[inline(always)]
    fn places(&self, start: usize) -> Places {
        let codes: &[u16; 10] = self.codes[start..].first_chunk().unwrap_or(&[0; _]);
        let from = |back: usize| u16x8::from_array(codes[2 - back..].first_chunk().copied().unwrap_or_default());
        Places::new(from(2), from(1), from(0))
    }

    /// How many groups of digits follow another group, in `len` bytes that have a bit each in `digits`.
    #[inline(always)]
    fn split_numbers(&mut self, mut digits: u32, len: u32) -> u32 {
        let (carried, mut splits) = (std::mem::take(&mut self.digits_in_group), 0);
        while digits != 0 {
            let start = digits.trailing_zeros();
            let end = start + (digits >> start).trailing_ones();
            let after_first = end - start - 1 + if start == 0 { carried } else { 0 };
            splits += after_first / DIGIT_GROUP;
            self.digits_in_group = if end == len { after_first % DIGIT_GROUP + 1 } else { 0 };
            digits &= u32::MAX << end;
        }
        splits
    }

    fn read_wide(&mut self, code: u32) -> i32 {
        let (before_last, last) = (u32::from(self.codes[0]), u32::from(self.codes[1]));
        let (class, own_cost) = if table::is_common(code) {
            let is_latin = matches!(code, ..0x250 | 0x1e00..0x1f00);
            let in_run = code == last && code == before_last;
            let cost = if in_run { table::wide_run_cost(code) } else { table::common_cost(last, code) };
            (if is_latin { Class::LATIN } else { Class::WIDE }, cost)
        } else {
            (Class::RARE, table::rare_cost(code))
        };
        let (pair_cost, _) = table::pair(self.last_class, class);
        (self.codes[0], self.codes[1]) = (self.codes[1], code as u16);
        (self.last_class, self.digits_in_group) = (class, 0);
        own_cost + pair_cost
    }
}
