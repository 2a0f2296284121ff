//! A memory's new text, as it was given or as the user wrote it in their editor.

use tempfile::TempPath;
use tonic::Status;

use crate::failure::{Failure, Outcome};
use crate::terminal::output;

#[derive(Debug)]
pub(super) struct Draft {
    pub(super) text: String,
    file: Option<TempPath>,
}

impl Draft {
    pub(super) fn given(text: String) -> Self {
        Self { text, file: None }
    }

    pub(super) async fn edit(text: &str) -> Outcome<Self> {
        let (saved, file) = stell_connection::edit(&format!("{text}\n")).await?;
        Ok(Self { text: saved.trim().to_owned(), file: Some(file) })
    }

    /// Keeps the user's file if its text was not taken.
    pub(super) fn settle<T>(self, outcome: Result<T, Status>) -> Outcome<T> {
        outcome.map_err(Failure::from).inspect_err(|_| {
            if let Some(Ok(path)) = self.file.map(TempPath::keep) {
                output::warn(&format!("what you wrote is in {}", path.display()));
            }
        })
    }
}
