//! Cache-aware context compaction for LLM agents.
//!
//! The core has no I/O and no clock. A request passes through `read`, `count`, `sort`, `decide`, `compact`
//! and `emit`; `engine` runs those stages, and stops to ask whenever it needs a summary or a classification.

#[cfg(all(target_arch = "wasm32", any(feature = "engine", feature = "replay")))]
pub mod boundary;
pub mod compact;
pub mod count;
pub mod decide;
pub mod emit;
pub mod engine;
pub mod error;
pub mod hash;
pub mod json;
pub mod metrics;
pub mod models;
#[cfg(feature = "o200k")]
pub mod o200k;
pub mod options;
mod order;
pub mod read;
pub mod recall;
pub mod record;
#[cfg(feature = "replay")]
pub mod replay;
pub mod scene;
pub mod sort;
pub mod state;
pub mod text;
pub mod tools;
