use super::Transcript;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The entries that the caller's store has dropped: `len` of them, before the entry that is now at `at`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    pub at: usize,
    pub len: usize,
    /// The task went with them.
    pub took_opening: bool,
}

impl Gap {
    /// Where an entry stands in the whole conversation.
    pub fn position(self, entry: usize) -> usize {
        if entry < self.at { entry } else { entry + self.len }
    }
}

/// Names an entry, as in `m12kq`: its position, then two letters of its fingerprint, so that a reference
/// from another branch of the conversation finds nothing instead of something else.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reference {
    position: usize,
    check: [u8; 2],
}

impl Reference {
    pub fn to(transcript: &Transcript, entry: usize, gap: Gap) -> Reference {
        Reference { position: gap.position(entry), check: transcript.outline.check(entry) }
    }

    pub fn parse(text: &str) -> Option<Reference> {
        let text = text.trim().trim_matches(['[', ']']).strip_prefix('m')?;
        let (digits, letters) = text.split_at_checked(text.len().checked_sub(2)?)?;
        let check: [u8; 2] = letters.as_bytes().try_into().ok()?;
        let position = digits.parse().ok()?;
        check.iter().all(u8::is_ascii_lowercase).then_some(Reference { position, check })
    }

    /// Looks in a history with this gap, and in a whole one, since a caller may keep both.
    pub fn find(self, transcript: &Transcript, gap: Gap) -> Option<usize> {
        [gap, Gap::default()].into_iter().find_map(|gap| {
            let entry = self.position.checked_sub(gap.len)?;
            (entry < transcript.len() && Reference::to(transcript, entry, gap) == self).then_some(entry)
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "m{}{}{}", self.position, self.check[0] as char, self.check[1] as char)
    }
}

impl Serialize for Reference {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
