//! Layers of TOML settings, each value with its origin. What the settings mean is not known here.

mod error;
mod layer;
mod stack;

pub use error::Error;
pub use layer::{Entry, Layer};
pub use stack::Stack;
