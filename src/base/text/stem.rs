//! Which words count as the same. The rules are few and rough, since a stemmer for each language would not fit the module.

/// No stem is shorter than this, unless its word is.
pub(super) const OPENING_LETTERS: usize = 3;
/// Cutting a word off here stems most languages about as well as their own rules do.
const LATIN_STEM_LETTERS: usize = 6;
const OTHER_STEM_LETTERS: usize = 5;
/// What lies beyond this in one word is ignored.
const LONGEST_WORD: usize = 40;

/// The letters from U+00E0 to U+017F without their accents.
const UNACCENTED: &[u8; 160] = b"aaaaaaaceeeeiiiidnooooo-ouuuuyty\
    aaaaaaccccccccddddeeeeeeeeeegggggggghhhhiiiiiiiiiiiijjkkkllllllllllnnnnnnnnnoooooooorrrrrrssssssssttttttuuuuuuuuuuuuwwyyyzzzzzzs";

/// Short words lose an ending only to these rules, which are for English, German, Dutch and Russian.
const LATIN_ENDINGS: [&str; 5] = ["ing", "ed", "ly", "er", "en"];
const RUSSIAN_ENDINGS: [&str; 7] = ["ом", "ов", "ам", "ах", "ем", "ами", "ть"];

/// In lower case, with no accent and at its usual width. `None` for an accent or a vowel point by itself.
pub(super) fn fold(letter: char) -> Option<char> {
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

#[inline(always)]
pub(super) fn mix(key: u32, letter: char) -> u32 {
    // `stem` may turn the one into the other.
    let letter = if letter == 'y' { 'i' } else { letter };
    (key.rotate_left(7) ^ u32::from(letter)).wrapping_mul(0x9e37_79b1)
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
    let is_latin = letters[0].is_ascii();
    let mut len = letters.len() - usize::from(letters.ends_with(&['s']) && !letters.ends_with(&['s', 's']));
    for &ending in if is_latin { &LATIN_ENDINGS[..] } else { &RUSSIAN_ENDINGS[..] } {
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

#[rustfmt::skip]
fn is_vowel(letter: char) -> bool {
    matches!(letter, 'a' | 'e' | 'i' | 'o' | 'u' | 'y' | 'α' | 'ε' | 'η' | 'ι' | 'ο' | 'υ' | 'ω'
        | 'а' | 'е' | 'и' | 'о' | 'у' | 'ы' | 'э' | 'ю' | 'я' | 'й' | 'ь')
}
