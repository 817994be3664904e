//! Cache-aware context compaction for LLM agents.
//!
//! The core has no I/O and no clock. A request passes through `read`, `count`, `sort`, `decide`, `compact`
//! and `emit`; `engine` runs those stages, and stops to ask whenever it needs a summary or a classification.

pub mod api;
pub mod base;
#[cfg(all(target_arch = "wasm32", any(feature = "engine", feature = "replay")))]
pub mod bindings;
pub mod compact;
pub mod conversations;
pub mod decide;
pub mod engine;
pub mod formats;
pub mod history;
pub mod metrics;
#[cfg(feature = "o200k")]
pub mod o200k;
pub mod recall;
pub mod record;
#[cfg(feature = "replay")]
pub mod replay;
pub mod request;
pub mod scene;
pub mod settings;
pub mod sort;
pub mod state;
