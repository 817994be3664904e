//! Cache-aware context compaction for LLM agents.

pub mod count;
#[cfg(feature = "o200k")]
pub mod o200k;
