//! The providers' HTTP APIs, for a `fetch` that compacts: which requests we understand, and what their replies say.

mod reply;
mod request;
mod route;
mod summary;

pub use reply::WireReply;
pub use request::{Pass, WireRequest};
pub use route::{Api, Route};
pub use summary::summary_body;
