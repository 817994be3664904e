//! The neutral view of a history, and edits to its messages.

mod counter;
mod entries;
mod entry;
pub mod markup;
mod outline;
pub mod patch;
mod readable;
mod reference;
mod transcript;

pub use counter::{Counter, MESSAGE_OVERHEAD, Tokenizer, total};
pub use entries::Entries;
pub use entry::{Entry, Flaw, Images, Kind, Link, Marker, Part, PartId, Place, Role, Side, Size};
pub use outline::Outline;
pub use readable::{Field, Readable};
pub use reference::{Gap, Reference};
pub use transcript::{MAX_MESSAGES, Passed, Quotes, Transcript};
