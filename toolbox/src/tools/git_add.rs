//! `git_add`: stages files, but no hidden one.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use crate::error::Failure;
use crate::git::{Git, Words};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

#[derive(Deserialize, JsonSchema)]
pub(super) struct GitAdd {
    /// Files and folders, not globs; `.` is the working directory.
    #[serde(deserialize_with = "at_least_one")]
    paths: Vec<String>,
}

/// With exclusions alone, git would stage all the rest.
fn at_least_one<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let paths = Vec::<String>::deserialize(input)?;
    match paths.iter().all(String::is_empty) {
        true => Err(de::Error::custom("name at least one file or folder")),
        false => Ok(paths),
    }
}

impl GitAdd {
    fn words(&self) -> Words {
        Words::of(&["add"]).paths(&self.paths)
    }
}

impl Tool for GitAdd {
    const NAME: &str = "git_add";
    const DESCRIPTION: &str = "Stage new, changed and deleted files for the next git commit.";
    const WORK: Work = Work::Runs;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        self.words().inspection()
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        let git = Git(call);
        let hidden = git.hidden_changes(&self.paths).await?;
        Ok(hidden.annotate(git.act(&self.words(), &hidden).await?, "Staged."))
    }
}
