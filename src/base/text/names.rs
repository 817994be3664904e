//! Finds names that cannot be guessed or reworded: identifiers, file names, ids and hashes.

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const UNDERSCORE: u8 = 8;
const DOT: u8 = 16;
const DASH: u8 = 32;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b'_' => UNDERSCORE,
            b'.' => DOT,
            b'-' => DASH,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

const LENGTHS: std::ops::RangeInclusive<usize> = 5..=80;

fn class(byte: u8) -> u8 {
    CLASSES[byte as usize]
}

/// Whether a word is more than a dictionary word, a plain number or a hyphenated phrase.
fn is_name(word: &[u8], classes: u8) -> bool {
    let letters = classes & (LOWER | UPPER) != 0;
    match letters {
        false => classes == DIGIT && word.len() >= 7,
        true if classes & (UNDERSCORE | DIGIT) != 0 => true,
        true => word.windows(2).any(|pair| {
            let (first, second) = (class(pair[0]), class(pair[1]));
            first == LOWER && second == UPPER || first == DOT && second & (LOWER | UPPER) != 0
        }),
    }
}

pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < bytes.len() {
            let start = at;
            let mut classes = class(bytes[at]);
            at += 1;
            if classes & !(DOT | DASH) == 0 {
                continue;
            }
            while let Some(next) = bytes.get(at).map(|&byte| class(byte)).filter(|&next| next != 0) {
                classes |= next;
                at += 1;
            }
            if classes == LOWER || at - start < *LENGTHS.start() {
                continue;
            }
            let word = text[start..at].trim_end_matches(['.', '-']);
            let classes =
                if word.len() < at - start { word.bytes().fold(0, |all, byte| all | class(byte)) } else { classes };
            if LENGTHS.contains(&word.len()) && is_name(word.as_bytes(), classes) {
                return Some(word);
            }
        }
        None
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_names_and_skips_words() {
        let text = "Refund order 88213407 (JG7FMM) via src/pay_out.rs: call parseConfig. Well-known words stay.";
        assert_eq!(super::names(text).collect::<Vec<_>>(), ["88213407", "JG7FMM", "pay_out.rs", "parseConfig"]);
    }
}
