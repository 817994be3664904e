//! Finds names that cannot be guessed or reworded: identifiers, file names, ids and hashes.

use super::blocks::{BLOCK, block_at, equal, within};

const LENGTHS: std::ops::RangeInclusive<usize> = 5..=80;
/// This many bytes are classed at once, with a bit for each.
const WINDOW: usize = 64;

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-')
}

/// Whether a word is more than a dictionary word, a plain number or a hyphenated phrase.
fn is_name(word: &[u8]) -> bool {
    if !word.iter().any(u8::is_ascii_alphabetic) {
        return word.len() >= 7 && word.iter().all(u8::is_ascii_digit);
    }
    let is_joint = |pair: &[u8; 2]| matches!(pair, [b'a'..=b'z', b'A'..=b'Z'] | [b'.', b'a'..=b'z' | b'A'..=b'Z']);
    word.iter().any(|byte| matches!(byte, b'_' | b'0'..=b'9')) || word.array_windows().any(is_joint)
}

/// The name that a word is or has in it, if any. `before` is the text ahead of it.
fn name_in<'t>(before: &[u8], mut word: &'t str) -> Option<&'t str> {
    // In escaped text, `\nLDAP` is a line break and a name.
    if before.ends_with(b"\\") && matches!(word.as_bytes(), [b'n' | b'r' | b't', b'A'..=b'Z', ..]) {
        word = &word[1..];
    }
    Some(word.trim_matches(['.', '-'])).filter(|word| LENGTHS.contains(&word.len()) && is_name(word.as_bytes()))
}

pub fn names(text: &str) -> Names<'_> {
    Names { text, start: 0, end: 0, words: 0, signs: 0 }
}

pub struct Names<'t> {
    text: &'t str,
    /// The window, which cuts no word in two.
    start: usize,
    end: usize,
    /// Its bytes that are in words, and those that every name has one of: a digit, an underscore or a joint.
    words: u64,
    signs: u64,
}

impl Names<'_> {
    fn move_window(&mut self) {
        let (bytes, start) = (self.text.as_bytes(), self.end);
        let (mut lower, mut upper, mut marks, mut dots, mut words) = (0, 0, 0, 0, 0);
        for offset in (0..WINDOW.min(bytes.len() - start)).step_by(BLOCK) {
            let block = block_at(bytes, start + offset);
            let bits = |lanes: wide::u8x16| u64::from(lanes.to_bitmask()) << offset;
            lower |= bits(within(block, b'a', b'z'));
            upper |= bits(within(block, b'A', b'Z'));
            marks |= bits(within(block, b'0', b'9') | equal(block, b'_'));
            dots |= bits(equal(block, b'.'));
            words |= bits(equal(block, b'-'));
        }
        words |= lower | upper | marks | dots;
        let signs = marks | (lower & (upper >> 1)) | (dots & ((lower | upper) >> 1));
        (self.start, self.words) = (start, words);
        (self.end, self.signs) = match words.leading_ones() {
            // One word fills it, and may have its sign further on.
            u64::BITS => (start + bytes[start..].iter().take_while(|&&byte| is_in_word(byte)).count(), 1),
            cut => (start + WINDOW - cut as usize, signs & (u64::MAX >> cut)),
        };
    }
}

impl<'t> Iterator for Names<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        loop {
            while self.signs == 0 {
                if self.end >= self.text.len() {
                    return None;
                }
                self.move_window();
            }
            let sign = self.signs.trailing_zeros();
            let first = sign + 1 - (self.words << (u64::BITS - 1 - sign)).leading_ones();
            let after = sign + (self.words >> sign).trailing_ones();
            self.signs &= u64::MAX.unbounded_shl(after);
            let is_long = after == u64::BITS;
            let (start, end) =
                (self.start + first as usize, if is_long { self.end } else { self.start + after as usize });
            if end - start < *LENGTHS.start() {
                continue;
            }
            let (before, word) = (&self.text.as_bytes()[..start], &self.text[start..end]);
            // Most words have nothing to take off, and then their sign has settled it.
            if let [b'a'..=b'z' | b'A'..=b'Z', .., last] = word.as_bytes()
                && !(is_long || matches!(last, b'.' | b'-') || before.last() == Some(&b'\\'))
            {
                return Some(word);
            }
            if let Some(name) = name_in(before, word) {
                return Some(name);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_find_what_going_word_by_word_does() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = ["plain", "Upper", "a", "n", "7", "12345", "_", ".", "-", " ", "\\", "語", &"x".repeat(30)];
        for len in 0..3000 {
            let text: String = (0..len % 90).map(|_| random.choice(pieces).unwrap()).collect();
            let words = text.split(|letter: char| !letter.is_ascii() || !super::is_in_word(letter as u8));
            let before = |word: &str| &text.as_bytes()[..text.substr_range(word).unwrap().start];
            let expected: Vec<_> = words.filter_map(|word| super::name_in(before(word), word)).collect();
            assert_eq!(super::names(&text).collect::<Vec<_>>(), expected, "{text}");
        }
    }

    #[test]
    fn finds_names_and_skips_words() {
        let text = "Refund order 88213407 (JG7FMM) via src/pay_out.rs: call parseConfig. Well-known words stay.";
        assert_eq!(super::names(text).collect::<Vec<_>>(), ["88213407", "JG7FMM", "pay_out.rs", "parseConfig"]);
    }

    #[test]
    fn an_escape_is_no_part_of_a_name() {
        assert_eq!(super::names(r"done.\nUsing\tSHA256 in C:\temp_dir").collect::<Vec<_>>(), ["SHA256", "temp_dir"]);
    }
}
