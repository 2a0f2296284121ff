//! Talking to MCP servers.

mod foreign;
mod settings;
mod variables;

pub use self::settings::{Confinement, OAuthSettings, ServerSettings, Transport};
pub use self::variables::UnsetVariable;
