//! The text that stands in for what left the prompt.

mod excerpts;
mod render;

pub use render::{Record, Written, frame};
