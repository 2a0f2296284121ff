//! What stell remembers, and finding it again.
//!
//! A memory is a Markdown file on a `shelf`, which is the user's folder or a project's. The files
//! are the truth, and their owner may change them at any time; the `index` only follows. A
//! [`Library`] is the two shelves that one session sees. A model can but leave a [`Candidate`]
//! there, and whatever the user then does to the files is a [`Revision`] that can be taken back.

mod candidate;
mod document;
mod error;
mod folder;
mod history;
mod index;
mod library;
mod meaning;
mod memory;
mod ranking;
mod record;
mod secrets;
mod settings;
mod shelf;
mod words;

pub use candidate::{Action, Candidate, MAX_TEXT_BYTES, Proposal, Proposed, Source};
pub use error::Error;
pub use history::{Cause, Revision};
pub use library::{Cluster, Library, Listing, Shelves};
pub use meaning::Embedding;
pub use memory::{Kind, Memory, MemoryId, Scope};
pub use secrets::Secrets;
pub use settings::{ModelName, Settings};
pub use words::has_topic;

/// No lock of this crate guards a state that a panic could leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
