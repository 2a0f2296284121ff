//! What stell remembers, and finding it again.

mod settings;

pub use settings::{ModelName, Settings};
