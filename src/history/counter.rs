//! The one place that counts tokens. Its figures are raw: `Gauge` turns them into the provider's.

use crate::base::estimate::estimate;
use crate::history::{Entry, Images, Part, Size};
use std::cell::Cell;

pub const MESSAGE_OVERHEAD: u32 = 4;
/// The id and the framing of a call or a result.
const LINK_OVERHEAD: u32 = 3;

/// `None` if it could not count the text.
pub type Tokenizer = Box<dyn Fn(&str) -> Option<u32>>;

#[derive(Default)]
pub struct Counter {
    tokenizer: Option<Tokenizer>,
    failed: Cell<bool>,
}

impl Counter {
    pub fn new(tokenizer: Option<Tokenizer>) -> Counter {
        Counter { tokenizer, failed: Cell::new(false) }
    }

    pub fn text(&self, text: &str) -> u32 {
        let Some(tokenizer) = self.tokenizer.as_ref().filter(|_| !text.is_empty()) else { return estimate(text) };
        tokenizer(text).unwrap_or_else(|| {
            self.failed.set(true);
            estimate(text)
        })
    }

    /// Whether the tokenizer has failed since this was last asked.
    pub fn take_failure(&self) -> bool {
        self.failed.take()
    }

    /// The part's text alone, counted once.
    pub fn text_of(&self, part: &Part) -> u32 {
        part.counted.get().unwrap_or_else(|| {
            let tokens = self.text(&part.text);
            part.counted.set(Some(tokens));
            tokens
        })
    }

    pub fn part(&self, part: &Part) -> u32 {
        let framing = part.call().map_or(0, |call| LINK_OVERHEAD + call.name.len() as u32 / 5);
        self.text_of(part).saturating_add(part.unseen_tokens).saturating_add(framing)
    }

    pub fn parts(&self, parts: &[Part]) -> u32 {
        total(parts.iter().map(|part| self.part(part)))
    }

    /// Worked out once, since every request lays all its live entries out.
    #[inline]
    pub fn size(&self, entry: &Entry) -> Size {
        entry.size.get().unwrap_or_else(|| self.measure(entry))
    }

    fn measure(&self, entry: &Entry) -> Size {
        let reasoning_tokens = self.parts(&entry.reasoning);
        let size = Size {
            tokens: self.entry(entry) + reasoning_tokens,
            reasoning_tokens,
            bytes: entry.parts.iter().chain(&entry.reasoning).map(Part::bytes).fold(0, usize::saturating_add),
            images: entry.parts.iter().fold(Images::default(), |all, part| all + part.images),
        };
        entry.size.set(Some(size));
        size
    }

    /// Reasoning aside.
    pub fn entry(&self, entry: &Entry) -> u32 {
        MESSAGE_OVERHEAD + self.parts(&entry.parts)
    }
}

/// A sum that stays far enough from overflow to be added to a few others.
pub fn total(counts: impl IntoIterator<Item = u32>) -> u32 {
    counts.into_iter().map(u64::from).sum::<u64>().min(500_000_000) as u32
}
