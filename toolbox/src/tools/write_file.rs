//! `write_file`: creates a file, or replaces all of one.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::disk::{self, Access};
use crate::error::Failure;
use crate::files::Files;
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work, document, edit, text};

#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteFile {
    path: String,
    content: String,
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";
    const DESCRIPTION: &str = "Create a file, with any missing folders, or replace all of one. To \
        change part of a file, use edit_file.";
    const WORK: Work = Work::Edits;

    fn inspect(&self) -> Inspection {
        Inspection::writing(&self.path)
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        call.with_files(move |files| self.write(files)).await
    }
}

impl WriteFile {
    fn write(&self, files: &Files) -> Result<Output, Failure> {
        let target = files.target(&self.path)?;
        if self.path.ends_with('/') {
            return Err(Failure::edit(&self.path, "that names a folder; add the file's name"));
        }
        let old = files.open_if_present(target)?;
        // What `read_file` shows of a document is not its content.
        if let Some(old) = &old
            && document::is_candidate(old).map_err(Failure::io("read", target))?
            && !document::has_signature(self.content.as_bytes())
        {
            return Err(Failure::edit(&self.path, edit::Problem::Document));
        }
        let done = if old.is_some() { "Replaced" } else { "Created" };
        let version = disk::save(target, self.content.as_bytes(), Access::Usual)
            .map_err(Failure::io("write", target))?;
        files.bench.ledger.record(target, version);
        let lines = text::count(self.content.lines().count(), "line");
        Ok(format!("{done} {} ({lines}).", self.path).into())
    }
}
