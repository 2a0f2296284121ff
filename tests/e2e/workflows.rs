//! Saved graphs.
