//! `edit_file`: replaces one piece of text in a file.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::edit::{self, Document, Occurrences};
use crate::error::Failure;
use crate::files::{Files, read_whole};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

#[derive(Deserialize, JsonSchema)]
pub(super) struct EditFile {
    path: String,
    /// The text as it is in the file, without line numbers, and long enough to match only once.
    old_string: String,
    new_string: String,
    /// Replace every exact match.
    #[serde(default)]
    replace_all: bool,
}

impl Tool for EditFile {
    const NAME: &str = "edit_file";
    const DESCRIPTION: &str =
        "Replace old_string with new_string in a file. All else is kept, line endings too.";
    const WORK: Work = Work::Edits;

    fn inspect(&self) -> Inspection {
        Inspection::writing(&self.path)
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        call.with_files(move |files| self.edit(files)).await
    }
}

impl EditFile {
    fn edit(&self, files: &Files) -> Result<Output, Failure> {
        let target = files.target(&self.path)?;
        let content = read_whole(&files.open_to_change(target)?, target)?;
        let occurrences = if self.replace_all { Occurrences::All } else { Occurrences::One };
        let edited = Document::new(&content)
            .and_then(|file| edit::replace(&file, &self.old_string, &self.new_string, occurrences))
            .map_err(|problem| Failure::edit(&self.path, problem))?;
        files.save_edit(target, &edited.content)?;
        Ok(format!("Edited {}: {}.", self.path, edited.place).into())
    }
}
