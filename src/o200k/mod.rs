//! Exact o200k token counts.
//!
//! Tokenizer libraries build their tables when they start, which takes longer than a short request may run. This
//! only counts, over tables that `build.rs` prepares from tiktoken-rs.

#[cfg(target_arch = "wasm32")]
mod boundary;
mod cache;
mod layout;
mod merge;
mod pieces;
mod tables;
mod window;

use std::sync::{Mutex, PoisonError};

use cache::PieceCache;

static CACHE: Mutex<PieceCache> = Mutex::new(PieceCache::empty());

/// How many o200k tokens `text` has. The spelling of a special token, such as `<|endoftext|>`, is ordinary text.
pub fn count(text: &str) -> u32 {
    count_utf8(text.as_bytes())
}

fn count_utf8(text: &[u8]) -> u32 {
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut tokens, mut start) = (0, 0);
    while start < text.len() {
        let base = start;
        let mut ends = match text[start..].first_chunk() {
            Some(window) if window[..2].is_ascii() => window::piece_ends(window),
            _ => 0,
        };
        if ends == 0 {
            start = pieces::piece_end(text, base);
            tokens += cache.count(text, base..start);
        }
        while ends != 0 {
            let end = base + ends.trailing_zeros() as usize;
            tokens += cache.count(text, start..end);
            (start, ends) = (end, ends & (ends - 1));
        }
    }
    tokens
}
