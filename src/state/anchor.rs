use crate::base::hash::Hash;
use crate::history::Transcript;
use serde::{Deserialize, Serialize};

/// The first so many entries of a history, by fingerprint. Whatever is tied to one lapses when they change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub len: usize,
    pub chain: Hash,
}

impl Anchor {
    pub fn at(transcript: &Transcript, len: usize) -> Anchor {
        let len = len.min(transcript.len());
        let chain = transcript.chain(len);
        if chain.is_none() {
            transcript.note_lack_of_chain();
        }
        Anchor { len, chain: chain.unwrap_or_default() }
    }

    pub fn holds(&self, transcript: &Transcript) -> bool {
        transcript.chain(self.len) == Some(self.chain)
    }

    /// Of two anchors in one history, the one that covers both.
    pub fn or_longer(self, other: Anchor) -> Anchor {
        if other.len > self.len { other } else { self }
    }
}
