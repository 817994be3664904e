//! Two letters for each entry, which say all that is needed of it while it is not loaded.
//!
//! They are the letters of its reference. The first is a capital if the entry continues the message before it, and the
//! second if it holds reasoning in a field of its message. `pkg/src/removed.ts` reads them too.

use super::{Entry, Place};
use std::ops::Range;

#[derive(Default)]
pub struct Outline {
    letters: String,
    /// Each entry that continues a message, and that message, counted from the first after the system prompt.
    splits: Vec<(usize, usize)>,
}

fn letters_of(entry: &Entry, continues: bool) -> [u8; 2] {
    let fingerprint = entry.fingerprint.short();
    let has_field = entry.reasoning.iter().any(|part| matches!(part.place, Place::Field("reasoning_content")));
    let letter = |number: u32, is_capital: bool| (number % 26) as u8 + if is_capital { b'A' } else { b'a' };
    [letter(fingerprint / 26, continues), letter(fingerprint, has_field)]
}

impl Outline {
    pub fn is_valid(letters: &str) -> bool {
        letters.len().is_multiple_of(2)
            && !letters.starts_with(|first: char| first.is_ascii_uppercase())
            && letters.bytes().fold(true, |all, letter| all & letter.is_ascii_alphabetic())
    }

    /// `letters` are valid.
    pub fn of(letters: &str) -> Outline {
        let mut outline = Outline { letters: letters.into(), splits: Vec::new() };
        if letters.bytes().fold(false, |any, letter| any | letter.is_ascii_uppercase()) {
            for (entry, [first, _]) in letters.as_bytes().as_chunks().0.iter().enumerate() {
                if first.is_ascii_uppercase() {
                    outline.note_split(entry);
                }
            }
        }
        outline
    }

    fn note_split(&mut self, entry: usize) {
        self.splits.push((entry, entry - self.splits.len() - 1));
    }

    pub fn len(&self) -> usize {
        self.letters.len() / 2
    }

    pub fn is_empty(&self) -> bool {
        self.letters.is_empty()
    }

    pub fn letters(&self, range: Range<usize>) -> &str {
        self.letters.get(2 * range.start..2 * range.end).unwrap_or("")
    }

    /// The letters of an entry's reference.
    pub fn check(&self, entry: usize) -> [u8; 2] {
        self.letters(entry..entry + 1).as_bytes().try_into().unwrap_or(*b"aa").map(|letter| letter.to_ascii_lowercase())
    }

    pub fn has_reasoning_field(&self, range: Range<usize>) -> bool {
        self.letters(range).bytes().skip(1).step_by(2).any(|letter| letter.is_ascii_uppercase())
    }

    /// Whether these are the entries that the message had, as far as the letters show.
    pub fn matches(&self, message: usize, entries: &[Entry]) -> bool {
        let known = self.first_entry(message)..self.first_entry(message + 1);
        known.len() == entries.len()
            && known
                .zip(entries)
                .all(|(index, entry)| self.check(index).eq_ignore_ascii_case(&letters_of(entry, false)))
    }

    pub fn message(&self, entry: usize) -> usize {
        entry - self.splits.partition_point(|(split, _)| *split <= entry)
    }

    pub fn first_entry(&self, message: usize) -> usize {
        message + self.splits.partition_point(|(_, split)| *split < message)
    }

    pub(super) fn push(&mut self, entry: &Entry, continues: bool) {
        if continues {
            self.note_split(self.len());
        }
        self.letters.extend(letters_of(entry, continues).map(char::from));
    }

    pub(super) fn truncate(&mut self, entries: usize) {
        self.letters.truncate(2 * entries);
        self.splits.truncate(self.splits.partition_point(|(split, _)| *split < entries));
    }
}
