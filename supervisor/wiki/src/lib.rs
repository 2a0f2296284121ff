//! A project's wiki, as pure functions of the project's [`Files`].
//!
//! The wiki's folder holds a `plan`, a Markdown `document` for each page, and a `record` of each of
//! them: what it was made from, and which of its parts an agent wrote. All other parts are people's.
//!
//! A [`Wiki`] says where each page stands (`survey`), what is wrong in it (`faults`, `drift`), what is
//! to be written ([`Assignment`]) and what its `index` is. A [`Submission`] judges what an agent has written,
//! and holds its links to the code's `moves`.

mod assignment;
mod document;
mod drift;
mod faults;
mod files;
mod index;
mod link;
mod moves;
mod plan;
mod record;
mod search;
mod settings;
mod sources;
mod submission;
mod survey;
#[cfg(test)]
mod tests;
mod wiki;

pub use assignment::Assignment;
pub use files::Files;
pub use index::Edit;
pub use settings::{Folder, Settings};
pub use submission::Submission;
pub use wiki::Wiki;
