//! The matching of requests to conversations, for JavaScript.
