//! Plays the provider's prompt cache: what it stores of each request, and what it finds again.

use super::sizes::Scale;
use crate::emit::markers::Marked;
use crate::emit::{Layout, Piece};
use crate::hash::Hash;
use crate::models::{Cache, Storage};
use crate::read::{Kind, Part};
use crate::scene::Scene;

/// A marker searches this many positions, its own included.
const LOOK_BACK: u32 = 20;

/// A message of a request, or the system prompt and tools ahead of them.
#[derive(Clone, Copy)]
struct Block {
    fingerprint: Hash,
    /// Of the request up to its end.
    raw: u32,
    is_marked: bool,
    /// Its content blocks, which are what Anthropic's look-back counts.
    positions: u32,
}

/// A request, as far as a cache is concerned.
#[derive(Default)]
pub struct Prompt {
    blocks: Vec<Block>,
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
    pub fn describe(&mut self, scene: &Scene, layout: &Layout, marked: &Marked) {
        let preamble = scene.preamble;
        let mut raw = preamble.tokens();
        let is_marked = !preamble.markers.is_empty();
        self.blocks.clear();
        self.blocks.push(Block { fingerprint: preamble.fingerprint, raw, is_marked, positions: 1 });
        self.blocks.extend(layout.pieces.iter().map(|piece| {
            raw = raw.saturating_add(piece.tokens);
            Block {
                // Fingerprints leave reasoning out, but a cache notices when it is dropped.
                fingerprint: Hash(piece.fingerprint.0 ^ u64::from(piece.reasoning_tokens)),
                raw,
                is_marked: piece.entry().is_some_and(|entry| !entry.markers.is_empty()),
                positions: positions(piece),
            }
        }));
        marked.pieces.iter().for_each(|piece| self.blocks[piece + 1].is_marked = true);
        self.has_extended_cache = marked.extended || scene.settings.extended_cache == Some(true);
    }

    pub fn mark_end(&mut self) {
        self.blocks.last_mut().into_iter().for_each(|last| last.is_marked = true);
    }

    pub fn raw(&self) -> u32 {
        self.blocks.last().map_or(0, |last| last.raw)
    }
}

/// A prefix of the last request.
#[derive(Clone, Copy)]
struct Prefix {
    fingerprint: Hash,
    /// As counted when it was first sent.
    tokens: u32,
    /// Until when it is stored. Long past, if it never was.
    expires_at: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Served {
    pub read: u32,
    pub written: u32,
}

/// A recording never returns to a prompt that it has left, so only the prefixes of the last request matter.
#[derive(Default)]
pub struct ProviderCache {
    prefixes: Vec<Prefix>,
}

impl ProviderCache {
    pub fn serve(&mut self, rules: Cache, prompt: &Prompt, scale: Scale, now: f64) -> Served {
        let is_same = |(prefix, block): &(&Prefix, &Block)| prefix.fingerprint == block.fingerprint;
        let shared = self.prefixes.iter().zip(&prompt.blocks).take_while(is_same).count();
        self.prefixes.truncate(shared);
        self.prefixes.extend(prompt.blocks[shared..].iter().map(|block| Prefix {
            fingerprint: block.fingerprint,
            tokens: scale.tokens(block.raw),
            expires_at: f64::NEG_INFINITY,
        }));
        let (found, stored) = match rules.storage {
            Storage::Intervals(interval) => self.use_intervals(rules, interval, now),
            Storage::Markers | Storage::Breakpoints => self.use_markers(rules, prompt, now),
        };
        let tokens = scale.tokens(prompt.raw());
        let read = found.min(tokens);
        Served { read, written: stored.min(tokens).saturating_sub(read) }
    }

    /// The tokens found, and the tokens stored once the request is served.
    fn use_intervals(&mut self, rules: Cache, interval: u32, now: f64) -> (u32, u32) {
        let whole_intervals = |prefix: Option<&Prefix>| {
            prefix
                .map(|prefix| prefix.tokens / interval * interval)
                .filter(|&tokens| tokens >= rules.min_tokens)
                .unwrap_or(0)
        };
        let found = whole_intervals(self.prefixes.iter().rfind(|prefix| prefix.expires_at > now));
        self.prefixes.iter_mut().for_each(|prefix| prefix.expires_at = now + rules.lifetime_ms);
        (found, whole_intervals(self.prefixes.last()))
    }

    fn use_markers(&mut self, rules: Cache, prompt: &Prompt, now: f64) -> (u32, u32) {
        let is_openai = rules.storage == Storage::Breakpoints;
        let (mut found, mut stored, mut reach) = (None, None, 0u32);
        for (from_end, (prefix, block)) in self.prefixes.iter_mut().zip(&prompt.blocks).rev().enumerate() {
            // OpenAI adds a breakpoint at the end, and looks back by messages.
            let is_marked = block.is_marked || is_openai && from_end == 0;
            reach = if is_marked { LOOK_BACK } else { reach };
            let is_hit = found.is_none() && reach > 0 && prefix.expires_at > now;
            let is_stored = is_marked && prefix.tokens >= rules.min_tokens;
            found = found.or(is_hit.then_some(prefix.tokens));
            stored = stored.or(is_stored.then_some(prefix.tokens));
            if is_hit || is_stored {
                prefix.expires_at = now + rules.lifetime_ms;
            }
            reach = reach.saturating_sub(if is_openai { 1 } else { block.positions });
        }
        (found.unwrap_or(0), stored.unwrap_or(0))
    }
}
