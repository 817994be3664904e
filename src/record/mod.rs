//! The text that stands in for what left the prompt.

mod excerpts;
pub mod markup;
mod reference;
mod render;

pub use reference::Reference;
pub use render::{Record, Written, frame};
