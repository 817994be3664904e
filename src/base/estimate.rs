//! Estimates o200k token counts without a vocabulary.
//!
//! Each character costs a fraction of a token that depends on the two before it: little inside `the`, most of a
//! token inside `qzx`. So one pass tells prose from base64, and the estimates of parts add up to that of the whole.

mod loops;
mod table;

use table::{Class, Triple, UNIT};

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
    let (words, _) = bytes.as_chunks();
    let whole = 8 * words.iter().take_while(|&&word| u64::from_le_bytes(word) & 0x8080_8080_8080_8080 == 0).count();
    &bytes[..whole + bytes[whole..].iter().take_while(|byte| byte.is_ascii()).count()]
}

/// What has been read so far, as far as it matters, and room to work in.
struct Reader {
    /// The low bits of the last two characters, followed by the span being read.
    codes: [u16; 2 + SPAN],
    triples: [Triple; SPAN],
    last_class: Class,
    digits_in_group: u32,
    certain_tokens: i64,
}

impl Reader {
    fn new() -> Self {
        let mut codes = [0; 2 + SPAN];
        codes[..2].copy_from_slice(&[b'\n'.into(), b' '.into()]);
        Self {
            codes,
            triples: [Triple::default(); SPAN],
            last_class: Class::of_ascii(b'\n'),
            digits_in_group: 0,
            certain_tokens: 0,
        }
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

    /// Three simple loops, because the first two then compile to SIMD.
    fn read_ascii(&mut self, span: &[u8]) -> i32 {
        let (codes, triples) = (&mut self.codes[..2 + span.len()], &mut self.triples[..span.len()]);
        for (code, &byte) in codes[2..].iter_mut().zip(span) {
            // Every group of digits is a token, so which digit it is does not matter.
            *code = if byte.is_ascii_digit() { b'0' } else { byte }.into();
        }
        for (at, triple) in triples.iter_mut().enumerate() {
            *triple = Triple::new(codes[at], codes[at + 1], codes[at + 2]);
        }
        let (mut cost, mut certain_tokens, mut last_class) = (0, 0, self.last_class);
        let mut add = |triple: Triple, byte: u8| {
            let class = Class::of_ascii(byte);
            let (pair_cost, certain) = table::pair(last_class, class);
            cost += triple.cost() + pair_cost;
            certain_tokens += certain;
            last_class = class;
        };
        // Unrolled, because the loop's own bookkeeping would cost as much as the look-ups.
        let ((triple_groups, last_triples), (byte_groups, last_bytes)) =
            (triples.as_chunks::<8>(), span.as_chunks::<8>());
        for (triples, bytes) in triple_groups.iter().zip(byte_groups) {
            (0..8).for_each(|at| add(triples[at], bytes[at]));
        }
        last_triples.iter().zip(last_bytes).for_each(|(&triple, &byte)| add(triple, byte));
        self.last_class = last_class;
        self.certain_tokens += i64::from(certain_tokens);
        (codes[0], codes[1]) = (codes[span.len()], codes[span.len() + 1]);
        cost + UNIT * self.split_numbers(span)
    }

    /// How many groups of digits follow another group.
    fn split_numbers(&mut self, span: &[u8]) -> i32 {
        let (mut splits, mut at) = (0, 0);
        while at < span.len() {
            // No number long enough to split starts in four bytes whose last is no digit.
            if self.digits_in_group == 0 {
                while span.get(at + 3).is_some_and(|byte| !byte.is_ascii_digit()) {
                    at += 4;
                }
            }
            let Some(byte) = span.get(at) else { break };
            self.digits_in_group = if byte.is_ascii_digit() { self.digits_in_group + 1 } else { 0 };
            if self.digits_in_group > DIGIT_GROUP {
                (self.digits_in_group, splits) = (1, splits + 1);
            }
            at += 1;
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
