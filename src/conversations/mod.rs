//! Serves many conversations through one model, client or proxy.
//!
//! No compactor is shared. Each request makes its own from a [`Snapshot`], which is stored under the [`Fingerprint`]
//! of the whole request that left it. A later request looks up the fingerprints of its own prefixes, so it can only
//! find a state that was made from nothing but what it holds itself.
//!
//! Nothing here keeps anything between calls: snapshots are text, for the caller to store.

mod fingerprint;
mod snapshot;
pub mod wire;

pub use fingerprint::Fingerprint;
pub use snapshot::{Resumed, Saved, Snapshot, Visit};
