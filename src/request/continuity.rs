//! How much of a request repeats the one before. That decides what the cache serves and which reasoning is still valid.

use super::{Layout, Piece};
use crate::base::cost::CostModel;
use crate::base::hash::Hash;
use crate::history::total;
use crate::reading::Inputs;
use crate::state::{Anchor, Sent, State};

const TRAIL: usize = 32;

pub struct Continuity {
    head: Hash,
    /// The fingerprint of each prefix of the body, from the empty one on.
    prefixes: Vec<Hash>,
    /// How many pieces of the body the opening takes.
    pub opening: usize,
    /// How many pieces of the body are known to be as they were sent.
    pub shared: usize,
    pub extends: bool,
    pub head_changed: bool,
    has_rival: bool,
}

impl Continuity {
    pub fn of(inputs: &Inputs, state: &State, layout: &Layout) -> Continuity {
        let (system, body) = layout.pieces.split_at(layout.body);
        let head = system
            .iter()
            .fold(inputs.preamble.fingerprint.then(state.learnt.model), |hash, piece| hash.then(piece.fingerprint));
        let mut prefixes = Vec::with_capacity(body.len() + 1);
        prefixes.push(Hash(0));
        body.iter().for_each(|piece| prefixes.push(prefixes[prefixes.len() - 1].then(piece.fingerprint)));
        let opening = body.iter().take_while(|piece| piece.at < inputs.opening.end).count();
        let mut continuity =
            Continuity { head, prefixes, opening, shared: 0, extends: true, head_changed: false, has_rival: false };
        if let Some(sent) = &state.sent {
            continuity.compare(sent);
        }
        continuity
    }

    /// With no request known, the cache is taken to be warm.
    pub fn is_cache_lost(&self, state: &State, costs: &CostModel, now: f64) -> bool {
        state.last_request().is_some_and(|sent| costs.has_expired(now - sent.at as f64) || self.head_changed)
    }

    fn compare(&mut self, sent: &Sent) {
        (self.head_changed, self.has_rival) = (sent.head != self.head, sent.has_rival);
        let Anchor { len, chain: hash } = sent.body;
        self.extends = !self.head_changed && self.prefixes.get(len) == Some(&hash);
        let is_shared =
            |(len, short): &(usize, u32)| self.prefixes.get(*len).is_some_and(|hash| hash.short() == *short);
        self.shared = if self.extends {
            len
        } else if self.head_changed {
            0
        } else {
            sent.prefixes().find(is_shared).map_or(0, |(len, _)| len)
        };
    }

    pub fn is_repeat(&self) -> bool {
        self.extends && self.shared + 1 == self.prefixes.len()
    }

    /// Whether some of Claude's reasoning now follows anything but what it was written after.
    pub fn strands_reasoning(&self, layout: &Layout) -> bool {
        let unshared = &layout.pieces[layout.body + self.shared..];
        let is_verbatim = |piece: &&Piece| piece.entry().is_some_and(|entry| entry.fingerprint == piece.fingerprint);
        let verbatim = unshared.iter().take_while(is_verbatim).count();
        // A result that was added or shortened comes after the reasoning in its own message.
        let lacks_nothing = |piece: &&Piece| piece.edit.as_ref().is_none_or(|edit| edit.omitted.is_empty());
        let trusted = if self.extends && !self.has_rival {
            verbatim + unshared.get(verbatim).filter(lacks_nothing).iter().len()
        } else {
            0
        };
        unshared[trusted..].iter().any(Piece::has_claude_reasoning)
    }

    /// Fingerprints leave reasoning out, so they do not show that stripping it changed what was sent.
    pub fn break_at_stripped_reasoning(&mut self, unstripped: &Layout) {
        let first = unstripped.pieces[unstripped.body..].iter().position(Piece::has_claude_reasoning);
        if let Some(first) = first.filter(|&first| first < self.shared) {
            (self.shared, self.extends) = (first, false);
        }
    }

    /// The raw tokens of the first `pieces` of the body, with all that comes before it.
    pub fn tokens_before(inputs: &Inputs, layout: &Layout, pieces: usize) -> u32 {
        inputs.preamble.tokens() + total(layout.pieces[..layout.body + pieces].iter().map(|piece| piece.tokens))
    }

    /// What the next request will be compared with.
    pub fn sent(&self) -> Sent {
        let len = self.prefixes.len() - 1;
        Sent {
            head: self.head,
            body: Anchor { len, chain: self.prefixes[len] },
            trail: self.prefixes[..len].iter().rev().take(TRAIL).map(|hash| hash.short()).collect(),
            opening: (self.opening, self.prefixes[self.opening].short()),
            ..Sent::default()
        }
    }
}
