//! How to compact: where to cut, what to shorten, and what the record keeps of the rest.

mod checkpoint;
pub mod clip;
pub mod ledger;
pub mod plan;
pub mod quotes;
pub mod summary;
pub mod working_set;

pub use checkpoint::checkpoint;

use crate::history::markup;
use crate::history::{PartId, Transcript};

/// The record in a result that was carried forward as the history.
pub fn carried_record(transcript: &Transcript) -> Option<(PartId, &str)> {
    let entry =
        transcript.ours.iter().copied().find(|&entry| markup::is_record(transcript.entries[entry].first_text()))?;
    Some((PartId { entry, part: 0 }, transcript.entries[entry].first_text()))
}
