//! Words as a search sees them, in any script: where they end, and which of them count as the same.

use super::prose::is_unspaced;

/// No stem is shorter than this, unless its word is.
const OPENING_LETTERS: usize = 3;
/// Cutting a word off here stems most languages about as well as their own rules do.
const LATIN_STEM_LETTERS: usize = 6;
const OTHER_STEM_LETTERS: usize = 5;
/// What lies beyond this in one word is ignored.
const LONGEST_WORD: usize = 40;

/// The letters from U+00E0 to U+017F without their accents.
const UNACCENTED: &[u8; 160] = b"aaaaaaaceeeeiiiidnooooo-ouuuuyty\
    aaaaaaccccccccddddeeeeeeeeeegggggggghhhhiiiiiiiiiiiijjkkkllllllllllnnnnnnnnnoooooooorrrrrrssssssssttttttuuuuuuuuuuuuwwyyyzzzzzzs";

/// Short words lose an ending only to these rules, which are for English, German, Dutch and Russian.
const ENDINGS: [&str; 12] = ["ing", "ed", "ly", "er", "en", "ом", "ов", "ам", "ах", "ем", "ами", "ть"];
const VOWELS: &str = "aeiouyаеиоуыэюяйьαεηιουω";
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

/// A character that may be a word by itself.
pub fn is_ideograph(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}')
}

/// Gives each word. Of a script without spaces it gives each pair of characters, and each ideograph alone as well.
pub fn each_word<'t>(text: &'t str, mut found: impl FnMut(&'t str)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        while at < bytes.len() && bytes[at].is_ascii_alphanumeric() {
            at += 1;
        }
        if bytes.get(at).is_some_and(|byte| !byte.is_ascii()) {
            at = wide_word(text, start, &mut found);
            continue;
        }
        if at > start {
            found(&text[start..at]);
        }
        at += 1;
    }
}

/// The slow way, for text that is not ASCII. Gives the place at which to go on.
fn wide_word<'t>(text: &'t str, start: usize, found: &mut impl FnMut(&'t str)) -> usize {
    let rest = &text[start..];
    let word = &rest[..rest.find(|letter| !is_in_word(letter) || is_unspaced(letter)).unwrap_or(rest.len())];
    if !word.is_empty() {
        let bare = ARTICLES.iter().find_map(|article| word.strip_prefix(article).filter(|noun| noun.len() > 4));
        found(bare.unwrap_or(word));
        return start + word.len();
    }
    let (mut previous, mut end) = (None, 0);
    for (at, letter) in rest.char_indices() {
        if !(is_unspaced(letter) && is_in_word(letter)) {
            return start + if at == 0 { letter.len_utf8() } else { at };
        }
        end = at + letter.len_utf8();
        if let Some(previous) = previous.replace(at) {
            found(&rest[previous..end]);
        }
        if is_ideograph(letter) {
            found(&rest[at..end]);
        }
    }
    start + end
}

/// In lower case, with no accent and at its usual width. `None` for an accent or a vowel point by itself.
fn fold(letter: char) -> Option<char> {
    let lower = match letter {
        '\0'..='\u{7f}' => return Some(letter.to_ascii_lowercase()),
        '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{652}' => return None,
        '！'..='～' => return Some(char::from((letter as u32 - 0xfee0) as u8).to_ascii_lowercase()),
        '\u{590}'..='\u{109f}' | '\u{3040}'..='\u{d7af}' => return Some(letter),
        _ => letter.to_lowercase().next()?,
    };
    Some(match lower {
        'à'..='ſ' => char::from(UNACCENTED[lower as usize - 'à' as usize]),
        'ё' => 'е',
        'ά' => 'α',
        'έ' => 'ε',
        'ή' => 'η',
        'ί' => 'ι',
        'ό' => 'ο',
        'ύ' => 'υ',
        'ώ' => 'ω',
        'σ' | 'ς' => 's',
        _ => lower,
    })
}

fn mix(key: u32, letter: char) -> u32 {
    // `stem` may turn the one into the other.
    let letter = if letter == 'y' { 'i' } else { letter };
    (key.rotate_left(7) ^ u32::from(letter)).wrapping_mul(0x9e37_79b1)
}

/// The same for all words with one stem, and far quicker to work out.
#[inline]
pub fn opening(word: &str) -> u32 {
    let start = &word.as_bytes()[..word.len().min(OPENING_LETTERS)];
    if start.is_ascii() {
        return start.iter().fold(0, |key, byte| mix(key, byte.to_ascii_lowercase().into()));
    }
    word.chars().filter_map(fold).take(OPENING_LETTERS).fold(0, mix)
}

/// A key that the forms of a word have in common. A word with a digit in it has only one form.
pub fn stem(word: &str) -> u32 {
    let (mut letters, mut len) = (['\0'; LONGEST_WORD], 0);
    for letter in word.chars().filter_map(fold).take(LONGEST_WORD) {
        letters[len] = letter;
        len += 1;
    }
    if len > OPENING_LETTERS && !letters[..len].iter().any(char::is_ascii_digit) {
        len = stem_length(&mut letters[..len]);
    }
    letters[..len].iter().copied().fold(0, mix)
}

fn stem_length(letters: &mut [char]) -> usize {
    let is_vowel = |letter: char| VOWELS.chars().any(|vowel| vowel == letter);
    let is_latin = letters[0].is_ascii();
    let mut len = letters.len() - usize::from(letters.ends_with(&['s']) && !letters.ends_with(&['s', 's']));
    for ending in ENDINGS {
        let mut before = letters[..len].iter().rev();
        let shortest = OPENING_LETTERS + usize::from(matches!(ending, "ly" | "er" | "en"));
        if ending.chars().rev().all(|letter| before.next() == Some(&letter)) && before.len() >= shortest {
            len = before.len();
        }
    }
    // "Hiking" is of "hike", where "hitting" is of "hit".
    if let [first, second, third, 'i' | 'e', _, ..] = *letters
        && len == OPENING_LETTERS
        && !is_vowel(first)
        && is_vowel(second)
        && !is_vowel(third)
        && !matches!(third, 'w' | 'x')
    {
        letters[len] = 'e';
        return len + 1;
    }
    len = len.min(if is_latin { LATIN_STEM_LETTERS } else { OTHER_STEM_LETTERS });
    // "Care" is not "car".
    while len > OPENING_LETTERS + usize::from(is_latin) && is_vowel(letters[len - 1]) {
        len -= 1;
    }
    len - usize::from(len > OPENING_LETTERS && letters[len - 1] == letters[len - 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<&str> {
        let mut all = Vec::new();
        each_word(text, |word| all.push(word));
        all
    }

    #[test]
    fn words_are_found_in_any_script() {
        assert_eq!(words("Zoë’s café—no. 12, «да» 🙂ok"), ["Zoë", "s", "café", "no", "12", "да", "ok"]);
        assert_eq!(words("猫のTama。犬"), ["猫", "猫の", "Tama", "犬"]);
        assert_eq!(words("मेरी बिल्ली। والكتاب؟"), ["मेरी", "बिल्ली", "كتاب"]);
    }

    #[test]
    fn the_forms_of_a_word_share_a_stem_and_an_opening() {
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
            let keys: Vec<_> = family.split(' ').map(|word| (stem(word), opening(word))).collect();
            assert!(keys.iter().all(|key| *key == keys[0]), "{family}");
            assert!(!stems.contains(&keys[0].0), "{family}");
            stems.push(keys[0].0);
        }
    }
}
