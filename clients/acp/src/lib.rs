//! Editors, through the Agent Client Protocol (version 1).
//!
//! `dispatch` hands each request to the task of its `session`. That follows the session's events,
//! which the pure fold in `transcript` turns into updates and into the `questions` that are open.

mod choices;
mod dispatch;
mod editor;
mod listing;
mod patch;
mod place;
mod prompt;
mod questions;
mod session;
mod tools;
mod transcript;
mod wire;

use stell_wording::markdown;

pub use crate::dispatch::serve;
