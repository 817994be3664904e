//! What a finished call gives back.

use super::{Cause, Preparation, Record, Removal};
use crate::engine::Shown;
use serde_json::Value;

/// The next request, and how it came about.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compacted {
    /// What to send in place of the history, in the same format.
    pub messages: Vec<Value>,
    /// What was decided, and why.
    pub report: Report,
    /// With [`Options::background`](super::Options::background): a summary to write while the conversation goes on.
    pub prepare: Option<Preparation>,
}

/// What one call decided. Sizes are in the model's tokens, and include the system prompt and tools.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Whether this call rewrote the prompt. If not, the request extends the one before.
    pub compacted: bool,
    /// Why it did, or did not.
    pub cause: Cause,
    /// The decision in words and figures.
    pub reason: String,
    /// This request's input.
    pub tokens: u32,
    /// What that would have been had this call not compacted.
    pub tokens_before: u32,
    /// The ceiling in force, which is lower than the option for a while after an overflow.
    pub max_tokens: u32,
    /// The size past which a compaction is due whatever it costs.
    pub threshold: u32,
    /// Everything in the history that this request leaves out, whichever call removed it.
    pub removed: Vec<Removed>,
    /// What was brought back for the newest user message, oldest first. The text is in [`Record::reminders`].
    pub recalled: Vec<Recalled>,
    /// What stands in for the removed messages.
    pub record: Record,
    /// The indexes of the messages that were given a cache marker.
    pub markers: Vec<usize>,
    /// Each starts with a code, as in `summary_failed: …`.
    pub warnings: Vec<String>,
}

/// A message that the request leaves out, in whole or in part.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Removed {
    /// For [`Compactor::recall`](super::Compactor::recall).
    pub reference: String,
    /// Its index in the history.
    pub index: usize,
    /// What became of it.
    pub how: Removal,
}

/// A condensed message that was brought back, in whole or in part.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recalled {
    /// For [`Compactor::recall`](super::Compactor::recall).
    pub reference: String,
    /// Its index in the history.
    pub index: usize,
}

/// The engine gives these two only when they change.
pub(super) fn removed_and_record(Shown { removed, record, .. }: Shown) -> (Vec<Removed>, Record) {
    let removed =
        removed.iter().map(|left| Removed { reference: left.r#ref.to_string(), index: left.index, how: left.how });
    (removed.collect(), record)
}
