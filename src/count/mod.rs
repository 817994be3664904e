//! Token counts: estimated or exact, then corrected by the provider's reports.

mod calibration;
mod counter;
pub mod estimate;

pub use calibration::{Calibration, Gauge};
pub use counter::{Counter, MESSAGE_OVERHEAD, Tokenizer, total};
