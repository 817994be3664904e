//! Lays the request out, from its most stable part to its least, and writes it in the caller's format.

pub mod clip;
mod continuity;
mod layout;
mod limits;
pub mod markers;
mod output;
mod piece;
mod record;
pub mod roles;

pub use continuity::Continuity;
pub use layout::{Layout, View, place_for_note};
pub use limits::Limits;
pub use output::output;
pub use piece::{Edit, Origin, Piece};
pub use record::{Record, Written};
