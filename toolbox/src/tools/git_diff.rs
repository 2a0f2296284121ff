//! `git_diff`: what has changed, but for hidden files.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Failure;
use crate::git::{self, Git, Revision, Words};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

/// Overrides the settings that would run a program, or show files under other paths than theirs.
const DIFF: &[&str] =
    &["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--submodule=short"];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct GitDiff {
    /// A commit to compare the files with, or a range: `main...HEAD`, `abc123^..abc123`.
    revision: Option<Revision>,
    /// Show what is staged.
    staged: bool,
    /// Only these files and folders.
    paths: Vec<String>,
    /// Only count the changed lines of each file.
    stat: bool,
}

impl Tool for GitDiff {
    const NAME: &str = "git_diff";
    const DESCRIPTION: &str = "Show git changes as a unified diff; by default those that are not \
        staged. Untracked files are not shown. For a long diff, ask for `stat`, then for `paths`.";
    const WORK: Work = Work::Reads;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        git::reading(self.revision.as_ref(), &self.paths)
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        let diff = |form: &[&str]| {
            let words = Words::of(DIFF).and(form.iter().copied());
            let commits = self.revision.as_ref().and_then(Revision::commits);
            words.and(self.staged.then_some("--cached")).and(commits).paths(&self.paths)
        };
        let git = Git(call);
        // Given a path outside, git would compare two folders, with whatever is hidden in them.
        git.require_inside(&self.paths).await?;
        let hidden = git.hidden_among(&diff(&["--name-only", "-z", "--no-renames"])).await?;
        let form = if self.stat { "--stat=200" } else { "--patch" };
        Ok(hidden.annotate(git.look(&diff(&[form]), &hidden).await?, "No changes."))
    }
}
