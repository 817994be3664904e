//! Cache-aware context compaction for LLM agents.
//!
//! The core has no I/O and no clock. A request passes through `read`, `count`, `sort`, `decide`, `compact`
//! and `emit`; `engine` runs those stages, and stops to ask whenever it needs a summary or a classification.

pub mod api;
pub mod base;
#[cfg(all(target_arch = "wasm32", any(feature = "engine", feature = "replay", feature = "sharing")))]
pub mod bindings;
pub mod conversations;
pub mod engine;
pub mod formats;
pub mod history;
#[cfg(feature = "o200k")]
pub mod o200k;
pub mod policy;
pub mod reading;
#[cfg(feature = "replay")]
pub mod replay;
pub mod request;
pub mod select;
pub mod settings;
pub mod state;
