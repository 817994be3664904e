//! The neutral view of a history, and edits to its messages.

mod counter;
mod entry;
pub mod markup;
pub mod patch;
mod readable;
mod reference;
mod transcript;

pub use counter::{Counter, MESSAGE_OVERHEAD, Tokenizer, total};
pub use entry::{Entry, Flaw, Images, Kind, Link, Marker, Part, PartId, Place, Role, Side};
pub use readable::{Field, Readable};
pub use reference::{Gap, Reference};
pub use transcript::{MAX_MESSAGES, Transcript};
