//! What later edits did to a file, so that no excerpt shows a line that is gone.

use crate::hash::Hash;
use crate::text;
use rustc_hash::FxHashSet;

/// Edits within a line are found by search, so only the newest few are tracked.
const MOST_FRAGMENTS: usize = 24;

/// Filled from the newest edit back, so that it always holds what happened after the text being read.
#[derive(Default)]
pub struct Changes<'t> {
    pub any: bool,
    pub overwritten: bool,
    removed: FxHashSet<Hash>,
    fragments: Vec<&'t str>,
}

impl<'t> Changes<'t> {
    pub fn note_replacement(&mut self, old: &'t str, new: &str) {
        let kept: FxHashSet<_> = new.lines().map(str::trim).collect();
        let count = old.lines().count();
        for (nth, line) in old.lines().map(str::trim).enumerate() {
            if kept.contains(line) || !line.contains(char::is_alphanumeric) {
                continue;
            }
            self.removed.insert(Hash::of(line));
            // An edit may start or end in the middle of a line.
            if (nth == 0 || nth + 1 == count) && line.len() >= 4 && self.fragments.len() < MOST_FRAGMENTS {
                self.fragments.push(line);
            }
        }
    }

    /// The fragments that occur in `text`: looking once for each is quicker than looking in every line.
    pub fn fragments_in(&self, text: &str) -> Vec<&'t str> {
        self.fragments.iter().copied().filter(|fragment| text::contains(text, fragment)).collect()
    }

    pub fn removed(&self, line: Hash) -> bool {
        !self.removed.is_empty() && self.removed.contains(&line)
    }
}
