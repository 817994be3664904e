//! The structure of a history: which calls pair up, where it can be cut, what is pinned, and how long each message matters.

pub mod lifetimes;
pub mod pins;
mod structure;

pub use structure::{Structure, Unanswered};
