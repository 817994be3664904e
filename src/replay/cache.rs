//! Plays the provider's prompt cache: what it stores of each request, and what it finds again.

use super::prompt::{Block, Prompt};
use super::sizes::Scale;
use crate::base::hash::Hash;
use crate::base::models::{Cache, Storage};

/// A marker searches this many positions, its own included.
pub const LOOK_BACK: u32 = 20;

/// A prefix of the last request.
#[derive(Clone, Copy)]
struct Prefix {
    fingerprint: Hash,
    /// As counted when it was first sent.
    tokens: u32,
    /// Until when a marker has stored it. Long past, if none has.
    expires_at: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Served {
    pub read: u32,
    pub written: u32,
    /// The most that a cache which never expired could have served. Of a first request, that is all.
    pub unchanged: u32,
}

/// A recording never returns to a prompt that it has left, so only the prefixes of the last request matter.
#[derive(Default)]
pub struct ProviderCache {
    prefixes: Vec<Prefix>,
    last_used_at: f64,
}

impl ProviderCache {
    pub fn serve(&mut self, rules: Cache, prompt: &Prompt, scale: Scale, now: f64) -> Served {
        let is_first = self.prefixes.is_empty();
        let known = prompt.unchanged.min(self.prefixes.len());
        let is_same = |(prefix, block): &(&Prefix, &Block)| prefix.fingerprint == block.fingerprint;
        let shared = known + self.prefixes[known..].iter().zip(&prompt.blocks[known..]).take_while(is_same).count();
        self.prefixes.truncate(shared);
        self.prefixes.extend(prompt.blocks[shared..].iter().map(|block| Prefix {
            fingerprint: block.fingerprint,
            tokens: scale.tokens(block.raw),
            expires_at: f64::NEG_INFINITY,
        }));
        let (found, stored) = match rules.storage {
            Storage::Intervals(interval) => self.use_intervals(rules, interval, shared, now),
            Storage::Markers | Storage::Breakpoints => self.use_markers(rules, prompt, now),
        };
        self.last_used_at = now;
        let tokens = scale.tokens(prompt.raw());
        let read = found.min(tokens);
        let shared_tokens = self.prefixes[..shared].last().map_or(0, |prefix| prefix.tokens.min(tokens));
        let unchanged = if is_first { tokens } else { shared_tokens };
        Served { read, written: stored.min(tokens).saturating_sub(read), unchanged }
    }

    /// The tokens found, and the tokens stored once the request is served.
    fn use_intervals(&self, rules: Cache, interval: u32, shared: usize, now: f64) -> (u32, u32) {
        let whole_intervals = |prefixes: &[Prefix]| {
            let tokens = prefixes.last().map_or(0, |prefix| prefix.tokens / interval * interval);
            if tokens >= rules.min_tokens { tokens } else { 0 }
        };
        let alive = if now - self.last_used_at < rules.lifetime_ms { shared } else { 0 };
        (whole_intervals(&self.prefixes[..alive]), whole_intervals(&self.prefixes))
    }

    fn use_markers(&mut self, rules: Cache, prompt: &Prompt, now: f64) -> (u32, u32) {
        // OpenAI adds a breakpoint at the end, and looks back by messages.
        let is_openai = rules.storage == Storage::Breakpoints;
        let markers = || prompt.markers().chain(is_openai.then_some(prompt.blocks.len() - 1));
        let look_back = |marker: usize| {
            let mut searched = 0;
            let mut in_reach = (0..=marker).rev().take_while(|&block| {
                let is_in_reach = searched < LOOK_BACK;
                searched += if is_openai { 1 } else { prompt.blocks[block].positions };
                is_in_reach
            });
            in_reach.find(|&block| self.prefixes[block].expires_at > now)
        };
        let hit = markers().filter_map(look_back).max();
        let stored: Vec<_> = markers().filter(|&block| self.prefixes[block].tokens >= rules.min_tokens).collect();
        for &block in hit.iter().chain(&stored) {
            self.prefixes[block].expires_at = now + rules.lifetime_ms;
        }
        let tokens = |block: Option<usize>| block.map_or(0, |block| self.prefixes[block].tokens);
        (tokens(hit), tokens(stored.into_iter().max()))
    }
}
