//! What later edits did to a file, so that no excerpt shows a line that is gone.

use super::pool::bare;
use crate::base::hash::{Hash, Set};
use crate::base::text;
use memchr::memmem::Finder;

/// Edits within a line are found by search, so only the newest few are tracked.
const MOST_FRAGMENTS: usize = 24;
/// A shorter line may well stand elsewhere in the file too, so it is gone only beside the same neighbour.
const UNIQUE_LINE: usize = 28;

/// Filled from the newest edit back, so that it always holds what happened after the text being read.
#[derive(Default)]
pub struct Changes<'t> {
    pub overwritten: bool,
    pub restored: bool,
    removed: Set,
    fragments: Vec<Finder<'t>>,
}

fn filled_lines(text: &str) -> impl Iterator<Item = &str> {
    text::line_ranges(text).map(|line| bare(&text[line], false)).filter(|line| !line.is_empty())
}

impl<'t> Changes<'t> {
    pub fn lines_of(texts: &mut dyn Iterator<Item = &'t str>) -> Set {
        texts.flat_map(filled_lines).map(Hash::passing).collect()
    }

    /// `kept` is the lines of the text that replaced it.
    pub fn note_replacement(&mut self, old: &'t str, kept: &Set) {
        let lines: Vec<_> = filled_lines(old).map(|line| (line, Hash::passing(line))).collect();
        for (nth, &(line, hash)) in lines.iter().enumerate() {
            if kept.has(hash) || !line.contains(char::is_alphanumeric) {
                continue;
            }
            let (before, after) = (lines.get(nth.wrapping_sub(1)), lines.get(nth + 1));
            let is_unique = line.len() >= UNIQUE_LINE || lines.len() == 1;
            let keys =
                [is_unique.then_some(hash), before.map(|line| line.1.then(hash)), after.map(|line| hash.then(line.1))];
            self.removed.extend(keys.into_iter().flatten());
            // An edit may start or end in the middle of a line.
            let is_end = before.is_none() || after.is_none();
            if is_end && line.len() >= if is_unique { 4 } else { 12 } && self.fragments.len() < MOST_FRAGMENTS {
                self.fragments.push(Finder::new(line));
            }
        }
    }

    /// The fragments that occur in `text`: looking once for each is quicker than looking in every line.
    pub fn fragments_in(&self, text: &str) -> Vec<&Finder<'t>> {
        self.fragments.iter().filter(|fragment| fragment.find(text.as_bytes()).is_some()).collect()
    }

    pub fn removed(&self, line: Hash, [before, after]: [Hash; 2]) -> bool {
        !self.removed.is_empty() && [line, before.then(line), line.then(after)].iter().any(|key| self.removed.has(*key))
    }
}
