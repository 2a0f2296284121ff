//! How every client puts values into words, and makes text that others wrote safe to show.

pub mod markdown;
pub mod text;
pub mod unattended;
pub mod units;
pub mod words;
