//! Tells sentences from code, logs and data by their characters alone, so that no language is favoured.

use super::blocks::{BLOCK, block_at, equal, letter_bits};
use super::{head, line_ranges};

/// A longer text is judged by its start.
const SAMPLE_BYTES: usize = 6000;
/// The least share of letters and spaces in a sentence. Code and logs seldom reach it.
const LETTER_SHARE: f32 = 0.8;

fn is_sentence(line: &str) -> bool {
    let (mut letters, mut spaces, mut wide, mut follows_space) = (0, 0, 0, 1);
    for at in (0..line.len()).step_by(BLOCK) {
        let block = block_at(line.as_bytes(), at);
        let blanks = equal(block, b' ').to_bitmask();
        letters += letter_bits(block).count_ones();
        spaces += (blanks & !(blanks << 1 | follows_space)).count_ones();
        wide += block.to_bitmask().count_ones();
        follows_space = blanks >> (BLOCK - 1);
    }
    let has_several_words = spaces >= 3 || wide >= 15;
    // A log's line opens with a level or a date, and then gives a time or a place in a file.
    let is_stamped = line.starts_with(|first: char| first == '[' || first.is_ascii_digit())
        && head(line, 60).as_bytes().windows(2).any(|pair| pair[0] == b':' && pair[1].is_ascii_digit());
    has_several_words
        && !is_stamped
        && (letters + spaces + wide) as f32 >= line.len() as f32 * LETTER_SHARE
        && !line.ends_with([';', '{', '}', '('])
}

/// The share of the text that is in sentences, from 0 to 1. A line that repeats the one before does not count as one.
pub fn prose_share(text: &str) -> f32 {
    let sample = head(text, SAMPLE_BYTES);
    let (mut prose, mut all, mut previous) = (0, 0, "");
    for line in line_ranges(sample).map(|line| sample[line].trim()) {
        all += line.len();
        if line != previous && is_sentence(line) {
            prose += line.len();
        }
        previous = line;
    }
    prose as f32 / all.max(1) as f32
}

/// Whether a character is of a script that puts no spaces between words.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// A key for each word of `shortest` letters or more: its first five in lower case, which is a rough stem in most
/// languages. Unspaced scripts give a key for each pair of characters.
pub fn word_keys(text: &str, shortest: usize, mut found: impl FnMut(u64)) {
    const STEM_LETTERS: usize = 5;
    let mix = |key: u64, letter: char| (key.rotate_left(9) ^ u64::from(letter)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (mut key, mut letters, mut unspaced) = (0, 0, None);
    for letter in text.chars().chain([' ']) {
        let is_word = if letter.is_ascii() { letter.is_ascii_alphanumeric() } else { letter.is_alphanumeric() };
        if is_word && !is_unspaced(letter) {
            if letters < STEM_LETTERS {
                key = mix(
                    key,
                    if letter.is_ascii() {
                        letter.to_ascii_lowercase()
                    } else {
                        letter.to_lowercase().next().unwrap_or(letter)
                    },
                );
            }
            (letters, unspaced) = (letters + 1, None);
            continue;
        }
        if letters >= shortest {
            found(key);
        }
        (key, letters) = (0, 0);
        if let (true, Some(before)) = (is_word, unspaced) {
            found(mix(mix(0, before), letter));
        }
        unspaced = is_word.then_some(letter);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_are_told_from_code_and_logs_in_any_script() {
        for sentence in
            ["Leave the old gate as it is.", "Не трогай старые ворота, пожалуйста.", "古い門はそのままにしてください。"]
        {
            assert_eq!(prose_share(sentence), 1.0, "{sentence}");
        }
        for other in
            ["const gate = open(north, 3);", "09:14:02 gate-3 closed in 118 ms", r#"{"gate": 3, "open": false}"#]
        {
            assert_eq!(prose_share(other), 0.0, "{other}");
        }
    }
}
