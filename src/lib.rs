#![doc = include_str!("api/guide.md")]

// The core has no I/O and no clock. Each module imports only those above it; `docs/development.md` walks through them.
// The hidden ones are open to this repository's benchmarks and fuzzers, and are no part of the API.
#[doc(hidden)]
pub mod base;

#[doc(hidden)]
pub mod history;

#[doc(hidden)]
pub mod formats;

#[doc(hidden)]
pub mod settings;

#[doc(hidden)]
pub mod reading;

#[doc(hidden)]
pub mod state;

#[doc(hidden)]
pub mod request;

#[doc(hidden)]
pub mod select;

#[doc(hidden)]
pub mod policy;

#[doc(hidden)]
pub mod engine;

#[doc(hidden)]
pub mod conversations;

#[cfg(feature = "replay")]
#[doc(hidden)]
pub mod replay;

#[cfg(feature = "o200k")]
#[doc(hidden)]
pub mod o200k;

#[cfg(all(target_arch = "wasm32", any(feature = "engine", feature = "replay", feature = "sharing")))]
mod bindings;

mod api;

pub use api::*;
