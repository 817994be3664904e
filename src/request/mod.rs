//! Lays the request out, from its most stable part to its least, and writes it in the caller's format.

mod continuity;
mod layout;
pub mod markers;
mod output;
mod piece;

pub use continuity::Continuity;
pub use layout::{Layout, View, place_for_note};
pub use output::output;
pub use piece::{Edit, Origin, Piece};
