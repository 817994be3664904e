//! Tells the conversations that share one way in apart.
