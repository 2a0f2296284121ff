//! Having the user write a text in their own editor.

use std::process::Command;
use std::{env, fs, io};

use stell_proto::Problem;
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

    pub(super) fn edit(text: &str) -> Outcome<Self> {
        let named = |name| env::var(name).ok().filter(|editor| !editor.trim().is_empty());
        let editor = named("VISUAL").or_else(|| named("EDITOR")).unwrap_or_else(|| "vi".into());
        let edit = || {
            let file = tempfile::NamedTempFile::with_suffix(".md")?.into_temp_path();
            fs::write(&file, format!("{text}\n"))?;
            // As git does, so that the variable may hold arguments.
            let line = format!("{editor} \"$1\"");
            let status = Command::new("sh").args(["-c", &line, "sh"]).arg(&file).status()?;
            if !status.success() {
                return Err(io::Error::other(status.to_string()));
            }
            let saved = String::from_utf8_lossy(&fs::read(&file)?).replace("\r\n", "\n");
            Ok(Self { text: saved.trim_start_matches('\u{feff}').trim().into(), file: Some(file) })
        };
        edit().map_err(|error: io::Error| {
            let problem = Problem::failed(format!("the editor {editor:?} failed: {error}"));
            problem.hint("nothing has changed; set VISUAL or EDITOR to choose another").into()
        })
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
