//! Finds the words of a text, in any script.

use super::blocks::{BLOCK, block_at, equal, letter_bits, within};
use super::prose::is_unspaced;
use super::stem::{OPENING_LETTERS, fold, mix};
use std::sync::LazyLock;
use wide::u8x16;

const SIEVE_SIZE: usize = 8192;

/// Arabic joins its article, and the word before that, to a noun.
const ARTICLES: [&str; 4] = ["ال", "وال", "بال", "لل"];

/// Anything but spaces, punctuation and symbols, so that the vowel signs of Indic scripts stay in their words.
fn is_in_word(letter: char) -> bool {
    match letter {
        '\0'..='\u{bf}' => letter.is_ascii_alphanumeric(),
        '×' | '÷' | '\u{37e}' | '،' | '؛' | '؟' | '۔' | '।' | '॥' | '・' => false,
        '\u{2000}'..='\u{2bff}' | '\u{3000}'..='\u{3004}' | '\u{3008}'..='\u{303f}' | '\u{1f000}'..='\u{1faff}' => {
            false
        }
        '\u{fe00}'..='\u{ff65}' => letter.is_alphanumeric(),
        _ => true,
    }
}

/// For the alphabets of Europe and the Middle East, which are too common to be worked out each time.
static FOLDED: LazyLock<Vec<Letter>> = LazyLock::new(|| ('\0'..'\u{800}').map(Letter::of).collect());

#[derive(Clone, Copy, PartialEq)]
enum Letter {
    Folded(char),
    Accent,
    /// It ends a word: a space, a mark, or the start of a script without spaces.
    Other,
}

impl Letter {
    fn of(letter: char) -> Letter {
        if is_in_word(letter) && !is_unspaced(letter) {
            fold(letter).map_or(Letter::Accent, Letter::Folded)
        } else {
            Letter::Other
        }
    }
}

/// Lets through the words that may have a wanted stem. It goes by their first letters, which is far quicker than stemming.
pub struct Sieve {
    openings: Box<[bool; SIEVE_SIZE]>,
    /// A rougher test for words in ASCII, sixteen places at a time. The wanted words are dealt into eight groups, and for
    /// each letter of an opening this gives, by its low four bits, the groups that have it there. Those bits are the same
    /// in either case, and for `y` and `i`.
    groups: [[u8; BLOCK]; OPENING_LETTERS],
    admitted: u32,
}

impl Sieve {
    pub fn closed() -> Sieve {
        Sieve { openings: Box::new([false; _]), groups: [[0; _]; _], admitted: 0 }
    }

    pub fn open() -> Sieve {
        Sieve { openings: Box::new([true; _]), groups: [[u8::MAX; _]; _], admitted: 0 }
    }

    pub fn admit(&mut self, word: &str) {
        let mut opening = word.chars().filter_map(fold).take(OPENING_LETTERS);
        self.openings[Sieve::place(opening.clone().fold(0, mix))] = true;
        if opening.clone().all(|letter| letter.is_ascii_alphabetic()) {
            let group = 1 << (self.admitted % u8::BITS);
            self.admitted += 1;
            for by_bits in &mut self.groups {
                match opening.next() {
                    Some(letter) => by_bits[letter as usize % BLOCK] |= group,
                    None => by_bits.iter_mut().for_each(|groups| *groups |= group),
                }
            }
        }
    }

    #[inline(always)]
    fn place(opening: u32) -> usize {
        (opening >> (u32::BITS - SIEVE_SIZE.ilog2())) as usize
    }

    #[inline(always)]
    fn passes(&self, opening: u32) -> bool {
        self.openings[Sieve::place(opening)]
    }

    /// Gives each word that passes. A script without spaces gives each pair of characters, and each ideograph alone as well.
    pub fn each_word(&self, text: &str, found: &mut dyn FnMut(&str)) {
        let mut done = 0;
        while done < text.len() {
            let at = self.next_hint(text.as_bytes(), done);
            let letters =
                text.as_bytes()[done..at].iter().rev().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            done = self.word(text, at - letters, found).max(at);
        }
    }

    /// The next place that may be in a word that passes. A word with a digit or a wide character is always looked at.
    fn next_hint(&self, bytes: &[u8], mut at: usize) -> usize {
        let mut follows_letter = 0;
        while at < bytes.len() {
            let block = block_at(bytes, at);
            let letters = letter_bits(block);
            let groups_at =
                |nth: usize| u8x16::from_array(self.groups[nth]).shuffle(block_at(bytes, at + nth) & u8x16::splat(0xf));
            let unwanted = equal(groups_at(0) & groups_at(1) & groups_at(2), 0).to_bitmask();
            let openings = letters & !(letters << 1 | follows_letter) & !unwanted;
            match openings | (within(block, b'0', b'9') | block).to_bitmask() {
                0 => (at, follows_letter) = (at + BLOCK, letters >> (BLOCK - 1)),
                hints => return at + hints.trailing_zeros() as usize,
            }
        }
        bytes.len()
    }

    /// Looks at the word that starts here, if one does, and gives the place at which to go on.
    fn word(&self, text: &str, start: usize, found: &mut dyn FnMut(&str)) -> usize {
        let (rest, folded) = (without_article(&text[start..]), &FOLDED[..]);
        let (mut opening, mut letters, mut len) = (0, 0, 0);
        while let Some(letter) = first_letter(rest, len) {
            match folded.get(letter as usize).copied().unwrap_or_else(|| Letter::of(letter)) {
                Letter::Folded(letter) if letters < OPENING_LETTERS => {
                    (opening, letters) = (mix(opening, letter), letters + 1)
                }
                Letter::Folded(_) | Letter::Accent => {}
                Letter::Other if len == 0 => {
                    return text.len() - rest.len() + self.unspaced(rest, found).max(letter.len_utf8());
                }
                Letter::Other => break,
            }
            len += letter.len_utf8();
        }
        if self.passes(opening) && len > 0 {
            found(&rest[..len]);
        }
        text.len() - rest.len() + len
    }

    /// Gives the length of the run that `text` starts with.
    fn unspaced(&self, text: &str, found: &mut dyn FnMut(&str)) -> usize {
        const WIDTH: usize = 3;
        let (mut len, mut previous) = (0, 0);
        while let Some(letter) = first_letter(text, len) {
            let is_ideograph = matches!(letter, '\u{3400}'..='\u{9fff}');
            if !(is_ideograph || is_unspaced(letter) && is_in_word(letter)) {
                break;
            }
            if self.passes(mix(previous, letter)) && len > 0 {
                found(&text[len - WIDTH..len + WIDTH]);
            }
            previous = mix(0, letter);
            if self.passes(previous) && is_ideograph {
                found(&text[len..len + WIDTH]);
            }
            len += WIDTH;
        }
        len
    }
}

/// The character at a byte. In a build for size, `chars` is a call for each one, and takes most of a search's time.
#[inline(always)]
fn first_letter(text: &str, at: usize) -> Option<char> {
    let low = |byte: u8| u32::from(byte & 0x3f);
    match *text.as_bytes().get(at..)? {
        [first @ ..0x80, ..] => Some(first.into()),
        [first @ ..0xe0, second, ..] => char::from_u32(low(first) << 6 | low(second)),
        [first @ ..0xf0, second, third, ..] => {
            char::from_u32(u32::from(first & 0xf) << 12 | low(second) << 6 | low(third))
        }
        _ => text[at..].chars().next(),
    }
}

fn without_article(word: &str) -> &str {
    const SHORTEST_NOUN_BYTES: usize = 6;
    if !matches!(word.as_bytes(), [0xd8 | 0xd9, ..]) {
        return word;
    }
    let is_noun = |rest: &&str| {
        rest.bytes().take(SHORTEST_NOUN_BYTES).filter(|byte| !byte.is_ascii()).count() == SHORTEST_NOUN_BYTES
    };
    ARTICLES.iter().find_map(|article| word.strip_prefix(article).filter(is_noun)).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::text::stem::stem;

    fn words(text: &str) -> Vec<String> {
        let mut all = Vec::new();
        Sieve::open().each_word(text, &mut |word| all.push(word.into()));
        all
    }

    #[test]
    fn words_are_found_in_any_script() {
        assert_eq!(words("Zoë’s café—no. 12, «да» 🙂ok"), ["Zoë", "s", "café", "no", "12", "да", "ok"]);
        assert_eq!(words("猫のTama。犬"), ["猫", "猫の", "Tama", "犬"]);
        assert_eq!(words("मेरी बिल्ली। والكتاب؟"), ["मेरी", "बिल्ली", "كتاب"]);
    }

    #[test]
    fn a_sieve_misses_none_of_its_words() {
        let mut random = fastrand::Rng::with_seed(1);
        let letters: Vec<char> = "abYiq .é7語のж🙂\u{301}ال".chars().collect();
        for round in 0..6000 {
            // Only a long run of ASCII is passed over in whole blocks.
            let (letters, longest) = if round % 2 == 0 { (&letters[..], 16) } else { (&letters[..7], 80) };
            let text: String = (0..random.usize(..longest)).map(|_| letters[random.usize(..letters.len())]).collect();
            for word in words(&text).iter().filter(|word| word.chars().filter_map(fold).count() > 1) {
                let (mut sieve, mut is_found) = (Sieve::closed(), false);
                sieve.admit(word);
                sieve.each_word(&text, &mut |found| is_found |= found == word);
                assert!(is_found, "{word} in {text}");
            }
        }
    }

    #[test]
    fn the_forms_of_a_word_share_a_stem_and_pass_one_sieve() {
        let families = [
            "hike Hiking hiked hikes",
            "run running runs",
            "city cities",
            "try tried",
            "dress dresses",
            "car cars",
            "care caring",
            "garden gardens gardening",
            "travel travelled",
            "café CAFE cafe\u{301} ｃａｆｅ",
            "casa casas",
            "Wohnung Wohnungen",
            "книга Книгами книгу",
            "дом домом дома",
            "Łódź lodz",
            "σκύλος σκύλο",
            "ab1234567",
            "ab1234568",
        ];
        let mut stems = Vec::new();
        for family in families {
            let (first, mut sieve, mut found) = (family.split(' ').next().unwrap(), Sieve::closed(), Vec::new());
            sieve.admit(first);
            sieve.each_word(family, &mut |word| found.push(stem(word)));
            assert_eq!(found, vec![stem(first); family.split(' ').count()], "{family}");
            assert!(!stems.contains(&stem(first)), "{family}");
            stems.push(stem(first));
        }
    }
}
