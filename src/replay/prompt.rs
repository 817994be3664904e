//! A request, as far as a provider's cache is concerned.

use crate::base::hash::Hash;
use crate::formats::Preamble;
use crate::history::{Kind, Part};
use crate::request::Piece;
use crate::request::markers::Marked;

/// A message of a request, or the system prompt and tools ahead of them.
#[derive(Clone, Copy)]
pub struct Block {
    pub fingerprint: Hash,
    /// Of the request up to its end.
    pub raw: u32,
    /// Its content blocks, which are what Anthropic's look-back counts.
    pub positions: u32,
}

#[derive(Default)]
pub struct Prompt {
    pub blocks: Vec<Block>,
    /// How many of the blocks are known to be those of the request before.
    pub unchanged: usize,
    /// The blocks that have a cache marker from the recording, in order, and those that were given one.
    recorded_markers: Vec<usize>,
    pub placed_markers: Vec<usize>,
    pub has_extended_cache: bool,
}

/// A run of calls is one position, and so is a run of results.
fn positions(piece: &Piece) -> u32 {
    let is_run = |a: &Part, b: &Part| {
        matches!((&a.kind, &b.kind), (Kind::Call(_), Kind::Call(_)) | (Kind::Result(_), Kind::Result(_)))
    };
    piece.entry().map_or(1, |entry| entry.parts.chunk_by(is_run).count() + entry.reasoning.len()) as u32
}

impl Prompt {
    /// With no messages yet. Piece `n` will be block `n + 1`.
    pub fn new(preamble: &Preamble) -> Prompt {
        Prompt {
            blocks: vec![Block { fingerprint: preamble.fingerprint, raw: preamble.tokens(), positions: 1 }],
            recorded_markers: if preamble.markers.is_empty() { Vec::new() } else { vec![0] },
            ..Prompt::default()
        }
    }

    pub fn of(preamble: &Preamble, pieces: &[Piece], marked: &Marked) -> Prompt {
        let mut prompt = Prompt::new(preamble);
        prompt.extend(pieces);
        prompt.placed_markers.extend(marked.pieces.iter().map(|piece| piece + 1));
        prompt.has_extended_cache = marked.extended;
        prompt
    }

    pub fn extend(&mut self, pieces: &[Piece]) {
        self.blocks.reserve(pieces.len());
        for piece in pieces {
            if piece.entry().is_some_and(|entry| !entry.markers.is_empty()) {
                self.recorded_markers.push(self.blocks.len());
            }
            self.blocks.push(Block {
                // Fingerprints leave reasoning out, but a cache notices when it is dropped.
                fingerprint: Hash(piece.fingerprint.0 ^ u64::from(piece.reasoning_tokens)),
                raw: self.raw().saturating_add(piece.tokens),
                positions: positions(piece),
            });
        }
    }

    /// Starts the next request with the first `pieces` of this one.
    pub fn keep(&mut self, pieces: usize) {
        self.unchanged = pieces + 1;
        self.blocks.truncate(self.unchanged);
        self.recorded_markers.truncate(self.recorded_markers.partition_point(|&block| block <= pieces));
        self.placed_markers.clear();
    }

    pub fn mark_end(&mut self) {
        self.placed_markers.push(self.blocks.len() - 1);
    }

    /// A request has four markers at most, so older ones in the recording were not sent.
    pub fn markers(&self) -> impl Iterator<Item = usize> {
        self.recorded_markers.iter().rev().take(4).chain(&self.placed_markers).copied()
    }

    pub fn raw(&self) -> u32 {
        self.blocks.last().map_or(0, |last| last.raw)
    }
}
