//! The Rust API, which takes and returns messages. `guide.md` is its manual.

#![deny(missing_docs)]

mod assemble;
mod compactor;
mod report;
mod step;

pub use crate::base::error::{Code, Error, Result};
pub use crate::base::estimate::estimate as estimate_tokens;
pub use crate::engine::{Cause, RecordReport as Record, Removal};
pub use crate::settings::{CacheOptions, CacheSpec, CallOptions, ModelSpec, Options, PolicyName, PriceSpec, ToolRule};
pub use compactor::Compactor;
pub use report::{Compacted, Recalled, Removed, Report};
pub use step::{Classify, Preparation, Prepared, Reply, Step, Summarize, Wait};
