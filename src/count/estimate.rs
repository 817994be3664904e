//! Estimates o200k token counts without a vocabulary.
//!
//! Each character costs a fraction of a token that depends on the two before it: little inside `the`, most of a
//! token inside `qzx`. So one pass tells prose from base64, and the estimates of parts add up to that of the whole.

mod table;

use table::{Class, UNIT};

/// About how many o200k tokens `text` has. Zero only for the empty string.
pub fn estimate(text: &str) -> u32 {
    let mut context = Context::start();
    let units: i64 = text.chars().map(|char| i64::from(context.advance(char))).sum();
    let tokens = (units + i64::from(UNIT / 2)) / i64::from(UNIT);
    // Some weights are negative, so a repeated pattern could otherwise cost nothing.
    let fewest = text.len().div_ceil(64) as i64;
    u32::try_from(tokens.max(fewest)).unwrap_or(u32::MAX)
}

/// What the cost of the next character depends on.
struct Context {
    before_last: u32,
    last: u32,
    last_class: Class,
    /// How many more digits the last token has room for.
    digit_room: u32,
}

impl Context {
    fn start() -> Self {
        let newline = u32::from('\n');
        Self { before_last: newline, last: u32::from(' '), last_class: Class::of_ascii(newline), digit_room: 0 }
    }

    /// Steps over `char` and returns its cost.
    #[inline(always)]
    fn advance(&mut self, char: char) -> i32 {
        if char.is_ascii_digit() {
            return self.advance_digit();
        }
        self.digit_room = 0;
        let code = u32::from(char);
        let in_run = (code ^ self.last) | (code ^ self.before_last) == 0;
        let (class, own_cost) = if char.is_ascii() {
            (Class::of_ascii(code), table::triple_cost(self.before_last, self.last, code))
        } else if table::is_common(code) {
            let is_latin = matches!(code, ..0x250 | 0x1e00..0x1f00);
            (if is_latin { Class::LATIN } else { Class::WIDE }, table::common_cost(self.last, code))
        } else {
            return table::rare_cost(code) + self.push(code, Class::RARE);
        };
        let cost = own_cost + self.push(code, class);
        if in_run { table::run_cost(code) } else { cost }
    }

    /// Every number of up to three digits is a token, so which digit it is does not matter.
    #[inline(always)]
    fn advance_digit(&mut self) -> i32 {
        let code = u32::from('0');
        let class = if self.digit_room == 0 { Class::DIGIT } else { Class::LATER_DIGIT };
        self.digit_room = self.digit_room.checked_sub(1).unwrap_or(2);
        table::triple_cost(self.before_last, self.last, code) + self.push(code, class)
    }

    /// Returns the cost of `class` following the last character's.
    #[inline(always)]
    fn push(&mut self, code: u32, class: Class) -> i32 {
        let cost = table::pair_cost(self.last_class, class);
        (self.before_last, self.last, self.last_class) = (self.last, code, class);
        cost
    }
}
