//! The neutral view of a history, and edits to its messages.

pub mod action;
mod counter;
mod entry;
pub mod markup;
pub mod patch;
mod reference;
mod transcript;

pub use counter::{Counter, MESSAGE_OVERHEAD, Tokenizer, total};
pub use entry::{Entry, Flaw, Images, Kind, Link, Marker, Part, PartId, Place, Role, Side};
pub use reference::Reference;
pub use transcript::{MAX_MESSAGES, MOST_PARALLEL, Transcript};
