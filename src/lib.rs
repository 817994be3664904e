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

thread_local! { pub static TUNE: std::cell::RefCell<Vec<f32>> = std::cell::RefCell::new(vec![0.00003, 0.5, 0.5, 1.0, 0.5, 3000.0, 2.0, 20000.0, 2.0, 1.0, 0.0, 1.5, 0.02, 0.0]); }
pub fn tune(index: usize) -> f32 {
    TUNE.with_borrow(|tune| tune[index])
}
