//! `git_commit`: commits what is staged.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Failure;
use crate::git::{Exclusions, Git, Words};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

#[derive(Deserialize, JsonSchema)]
pub(super) struct GitCommit {
    /// A subject line, and any body after a blank line.
    message: String,
}

impl GitCommit {
    fn words(&self) -> Words {
        Words::of(&["commit", "-m", &self.message])
    }
}

impl Tool for GitCommit {
    const NAME: &str = "git_commit";
    const DESCRIPTION: &str = "Commit what git_add has staged. The repository's hooks run.";
    const WORK: Work = Work::Runs;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        self.words().inspection()
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        Ok(Git(call).act(&self.words(), &Exclusions::default()).await?.into())
    }
}
