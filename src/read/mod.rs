//! Turns what callers and providers hand us into one neutral view.

pub mod action;
mod entry;
pub mod formats;
pub mod media;
pub mod overflow;
mod preamble;
mod reader;
mod transcript;
pub mod usage;

pub use entry::{Entry, Flaw, Kind, Link, Marker, Part, PartId, Place, Role, Side};
pub use preamble::Preamble;
pub use reader::Reader;
pub use transcript::{MAX_MESSAGES, MOST_PARALLEL, Transcript};
