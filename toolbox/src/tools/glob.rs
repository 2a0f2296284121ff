//! `glob`: finds files by name.

use schemars::JsonSchema;
use serde::Deserialize;

use super::given;
use crate::disk::nofollow;
use crate::error::Failure;
use crate::files::Files;
use crate::text::Page;
use crate::tool::Tool;
use crate::walk::{PathPattern, Skipped, walk};
use crate::workbench::Call;
use crate::{Inspection, Output, Risk, Work};

const MAX_PATHS: usize = 1_000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Glob {
    /// Such as src/**/*.{rs,toml}. Without a slash it matches names at any depth.
    #[schemars(with = "String")]
    pattern: PathPattern,
    /// The folder to search; by default the working directory.
    path: Option<String>,
}

impl Tool for Glob {
    const NAME: &str = "glob";
    const DESCRIPTION: &str = "Find files by name, sorted. Skips what .gitignore excludes.";
    const WORK: Work = Work::Reads;

    fn inspect(&self) -> Inspection {
        let summary = format!("{} in {}", self.pattern.as_str(), self.path());
        Inspection::new(&summary, Risk::Read(vec![self.path().to_owned()]))
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        call.with_files(move |files| self.find(files)).await
    }
}

impl Glob {
    fn path(&self) -> &str {
        given(self.path.as_deref()).unwrap_or(".")
    }

    fn find(&self, files: &Files) -> Result<Output, Failure> {
        let root = files.target(self.path())?;
        nofollow::list(root).map_err(Failure::io("search", root))?;
        let (mut page, mut skipped) = (Page::new(MAX_PATHS), Skipped::default());
        for entry in walk(files, root, Some(&self.pattern)) {
            match entry {
                // The walk goes by name, so a link swapped in could have led it elsewhere.
                Ok(entry) if nofollow::probe(entry.path()).is_err() => {}
                Ok(entry) => {
                    if page.push(&files.display(entry.path()).to_string()).is_err() {
                        page.note("More files match. Narrow `pattern` or `path` to see them.");
                        break;
                    }
                }
                Err(error) => skipped.add(error),
            }
        }
        Ok(skipped.conclude(files, page)?.into())
    }
}
