//! Where results come back as the history: which of the caller's original messages they stand for. The caller may
//! return to those, and a fact then holds only if they still have the turns that it followed.

use super::Anchor;
use crate::history::Transcript;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FedBack {
    /// The result that the history starts with, and the originals that it was made from.
    pub result: Anchor,
    pub made_from: Anchor,
    /// The originals of the whole of the last history.
    pub originals: Anchor,
}

impl FedBack {
    /// The originals of the first `len` entries. Those after the result are the caller's own.
    pub fn originals_of(&self, transcript: &Transcript, len: usize) -> Anchor {
        let added = transcript.entries.range(self.result.len..len.max(self.result.len));
        added.fold(self.made_from, |all, entry| Anchor { len: all.len + 1, chain: all.chain.then(entry.fingerprint) })
    }
}
