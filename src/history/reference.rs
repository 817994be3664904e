use crate::history::Transcript;
use std::fmt;

/// Names an entry, as in `m12kq`: its position, then two letters of its fingerprint, so that a reference
/// from another branch of the conversation finds nothing instead of something else.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reference {
    position: usize,
    check: [u8; 2],
}

impl Reference {
    pub fn to(transcript: &Transcript, entry: usize, lost: usize) -> Reference {
        let fingerprint = transcript.entries.get(entry).map_or(0, |entry| entry.fingerprint.short());
        let check = [fingerprint / 26 % 26, fingerprint % 26].map(|letter| b'a' + letter as u8);
        Reference { position: lost + entry, check }
    }

    pub fn parse(text: &str) -> Option<Reference> {
        let text = text.trim().trim_matches(['[', ']']).strip_prefix('m')?;
        let (digits, letters) = text.split_at_checked(text.len().checked_sub(2)?)?;
        let check: [u8; 2] = letters.as_bytes().try_into().ok()?;
        Some(Reference { position: digits.parse().ok()?, check }).filter(|_| check.iter().all(u8::is_ascii_lowercase))
    }

    pub fn find(self, transcript: &Transcript, lost: usize) -> Option<usize> {
        [lost, 0].into_iter().find_map(|lost| {
            let entry = self.position.checked_sub(lost).filter(|&entry| entry < transcript.len())?;
            (Reference::to(transcript, entry, lost) == self).then_some(entry)
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "m{}{}{}", self.position, self.check[0] as char, self.check[1] as char)
    }
}

impl serde::Serialize for Reference {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
