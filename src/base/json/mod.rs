//! The caller's values, borrowed for as long as it takes to read them.

mod list;
mod node;
pub mod tape;

pub use node::{Node, Sample};
