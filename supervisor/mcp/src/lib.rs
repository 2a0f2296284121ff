//! Talking to MCP servers, in either era of the protocol.
//!
//! [`ServerSettings`] describe a server. A [`Connection`] speaks to it, over pipes that the caller
//! supplies or to a [`Remote`], and gives its [`Inventory`]. Whatever a server asks goes to the
//! [`User`] of the call. This crate starts no process, and chooses no route through the network.

mod connection;
mod content;
mod error;
mod foreign;
mod form;
mod handler;
mod inventory;
mod log;
mod oauth;
mod pipes;
mod remote;
mod session;
mod settings;
mod sse;
#[cfg(test)]
mod tests;
mod variables;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use reqwest::{ClientBuilder, Url};

pub use self::connection::Connection;
pub use self::content::Content;
pub use self::error::Error;
pub use self::form::{Nobody, User};
pub use self::inventory::{Inventory, Prompt, PromptArgument, Tool};
pub use self::log::Log;
pub use self::oauth::Login;
pub use self::pipes::Greeting;
pub use self::remote::{Network, Remote};
pub use self::settings::{Confinement, OAuthSettings, ServerSettings, Transport};
pub use self::variables::UnsetVariable;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
