//! What every layer uses: text, fingerprints, token estimates, models and their prices.

pub mod cost;
pub mod error;
pub mod estimate;
pub mod hash;
pub mod json;
pub mod models;
pub mod order;
pub mod text;
