use super::Anchor;
use crate::base::hash::Hash;
use crate::history::Transcript;
use serde::{Deserialize, Serialize};

/// The last request, as far as the next decision depends on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sent {
    pub at: u64,
    /// Of the model, the system prompt and the tools.
    pub head: Hash,
    /// Its messages after the system prompt.
    pub body: Anchor,
    /// Short fingerprints of the prefixes that end at its last few messages, and of the one that ends its opening.
    pub trail: Vec<u32>,
    pub opening: (usize, u32),
    pub raw: u32,
    /// The size of the request before it, whose usage may yet arrive late.
    pub raw_before: u32,
    /// The tokens that we expected the cache to serve.
    pub cacheable: u32,
    pub extended_cache: bool,
    pub observed: bool,
    /// The next reply may answer another request: one for the same history, or one on a branch that was returned to.
    pub has_rival: bool,
    /// Short fingerprints of the messages that lately got a cache marker from us.
    pub marked: Vec<u32>,
}

impl Sent {
    /// The lengths of its prefixes that it has short fingerprints of, with those, the longest first.
    pub fn prefixes(&self) -> impl Iterator<Item = (usize, u32)> {
        (0..self.body.len).rev().zip(self.trail.iter().copied()).chain([self.opening])
    }

    /// As much of it as the history starts with, as when a result comes back with its end changed.
    pub fn carried_in(&self, transcript: &Transcript) -> Anchor {
        let holds = |(len, short): &(usize, u32)| transcript.chain(*len).is_some_and(|chain| chain.short() == *short);
        Anchor::at(transcript, self.prefixes().find(holds).map_or(0, |(len, _)| len))
    }
}
