//! Model providers behind one streaming interface.
//!
//! A [`Route`] says where a model is and how to be let in. The [`Gateway`] sends a request along
//! it, in four steps that each have a module: `prompt` makes the history fit to send, a `dialect`
//! words it for one API and reads the events that come back, `http` carries the bytes, and `retry`
//! decides what follows a failure. `traffic` holds what all requests to one provider share.
//!
//! `serve` is the local gateway, which takes other programs' requests in three of those APIs. It
//! and the dialects speak through the same types, in `wire`.

mod calls;
mod catalog;
mod dialect;
mod embed;
mod error;
mod fault;
mod gateway;
mod http;
mod json;
mod key;
mod preset;
mod probe;
mod prompt;
mod reply;
mod retry;
mod route;
mod script;
mod serve;
mod settings;
#[cfg(test)]
mod tests;
mod traffic;
mod wire;

pub use catalog::Model;
pub use dialect::Api;
pub use error::{Error, ErrorKind};
pub use gateway::Gateway;
pub use preset::{key_variables, presets_with_keys, provider_names};
pub use probe::{Diagnosis, probe};
pub use reply::{Progress, Reply};
pub use route::Route;
pub use serve::{Host, Listener};
pub use settings::{Effort, Prices, ProviderSettings};

/// No lock of this crate guards a state that a panic could leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
