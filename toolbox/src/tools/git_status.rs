//! `git_status`: the branch, and what is staged, changed or untracked.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Failure;
use crate::git::{self, Git, Words};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

#[derive(Deserialize, JsonSchema)]
pub(super) struct GitStatus {
    /// Only these files and folders.
    #[serde(default)]
    paths: Vec<String>,
}

impl Tool for GitStatus {
    const NAME: &str = "git_status";
    const DESCRIPTION: &str = "Show the git branch and the changed files, in git's short form: \
        the first column is staged, the second is not, and ?? is untracked.";
    const WORK: Work = Work::Reads;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        git::reading(None, &self.paths)
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        let git = Git(call);
        let hidden = git.hidden_changes(&self.paths).await?;
        let status = Words::of(&["status", "--short", "--branch", "--untracked-files=normal"]);
        let mut printed = git.look(&status.paths(&self.paths), &hidden).await?;
        if printed.lines().count() == 1 {
            printed.push_str("No changes.\n");
        }
        Ok(hidden.annotate(printed, ""))
    }
}
