//! `git_log`: commits, one a line.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Failure;
use crate::git::{self, Exclusions, Git, Revision, Words};
use crate::text::Page;
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

const DEFAULT_COMMITS: usize = 20;
/// As many as fit in a result, at the width that they are cut to.
const MAX_COMMITS: usize = 200;
const FORMAT: &str = "--format=%h %as %<(20,trunc)%an %<(120,trunc)%s";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct GitLog {
    /// Where to start, or a range such as `main..HEAD`; by default HEAD.
    revision: Option<Revision>,
    /// Only commits that change these files and folders.
    paths: Vec<String>,
    /// How many commits; by default 20, at most 200.
    limit: Option<usize>,
    /// How many to pass over first.
    skip: Option<u32>,
}

impl Tool for GitLog {
    const NAME: &str = "git_log";
    const DESCRIPTION: &str = "List git commits, newest first: hash, date, author and subject.";
    const WORK: Work = Work::Reads;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        git::reading(self.revision.as_ref(), &self.paths)
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        let limit =
            self.limit.filter(|&limit| limit > 0).unwrap_or(DEFAULT_COMMITS).min(MAX_COMMITS);
        let skip = self.skip.unwrap_or(0);
        let log = Words::of(&["log", "--no-patch", "--no-show-signature", "--no-color", FORMAT])
            .and([format!("--max-count={}", limit + 1), format!("--skip={skip}")])
            .and(self.revision.as_ref().and_then(Revision::commits))
            .paths(&self.paths);
        let printed = Git(call).look(&log, &Exclusions::default()).await?;

        let mut page = Page::new(limit);
        if printed.lines().try_for_each(|line| page.push(line.trim_end())).is_err() {
            page.note(&format!("There are more: go on with skip={}", skip as usize + page.lines()));
        } else if page.lines() == 0 {
            page.note("No commits");
        }
        Ok(page.into())
    }
}
