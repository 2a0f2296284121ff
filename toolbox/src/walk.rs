//! The files under a folder that a search looks at, in the order of their names.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use ignore::{DirEntry, WalkBuilder};
use serde::Deserialize;

use crate::error::Failure;
use crate::files::Files;
use crate::text::{self, Page};

/// A glob on paths relative to the folder searched. One without a `/` matches names at any depth.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct PathPattern {
    matcher: GlobMatcher,
    /// How deep a match can lie, if there is a limit.
    depth: Option<usize>,
}

impl TryFrom<String> for PathPattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        if ["/", "~/", "../"].iter().any(|start| pattern.starts_with(start)) {
            return Err("a glob is relative to `path`; give the folder there".to_owned());
        }
        let glob = match pattern.as_str() {
            "" => "**".to_owned(),
            name if !name.contains('/') => format!("**/{name}"),
            path => path.trim_start_matches("./").to_owned(),
        };
        let depth = (!glob.contains("**")).then(|| glob.split('/').count());
        let glob = GlobBuilder::new(&glob).literal_separator(true).empty_alternates(true).build();
        Ok(Self {
            matcher: glob.map_err(|error| error.kind().to_string())?.compile_matcher(),
            depth,
        })
    }
}

impl PathPattern {
    pub(crate) fn as_str(&self) -> &str {
        self.matcher.glob().glob()
    }
}

/// All under `root` but folders, less `.git` and what is ignored or hidden. Links are not followed.
pub(crate) fn walk<'a>(
    files: &Files,
    root: &'a Path,
    pattern: Option<&'a PathPattern>,
) -> impl Iterator<Item = Result<DirEntry, ignore::Error>> + use<'a> {
    let files = files.clone();
    ignoring(root, &files.bench.workspace)
        .max_depth(pattern.and_then(|pattern| pattern.depth))
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| {
            files.still_wanted().is_ok()
                && entry.file_name() != ".git"
                && !files.hides(entry.path())
        })
        .build()
        .filter(move |entry| match entry {
            Ok(entry) => {
                let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
                entry.file_type().is_some_and(|kind| !kind.is_dir())
                    && pattern.is_none_or(|pattern| pattern.matcher.is_match(relative))
            }
            // The rest are bad lines in ignore files, which git passes over too.
            Err(error) => error.is_io(),
        })
}

/// A walk under the ignore rules of the repository or, if there is none, of the workspace. Rules
/// from further up, such as the `*` of a home folder that is kept in git, are about other files.
fn ignoring(root: &Path, workspace: &Path) -> WalkBuilder {
    let is_near = |folder: &&Path| folder.starts_with(workspace) || !root.starts_with(workspace);
    let in_repository = root.ancestors().take_while(is_near).any(|it| it.join(".git").exists());
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).git_ignore(true).git_exclude(true);
    walk.require_git(in_repository).parents(in_repository);
    if !in_repository {
        let above: Vec<_> =
            root.ancestors().skip(1).take_while(|folder| folder.starts_with(workspace)).collect();
        for folder in above.into_iter().rev() {
            walk.current_dir(folder).add_ignore(folder.join(".gitignore"));
        }
    }
    walk
}

/// What a search could not look at. Without this, "no matches" would claim too much.
#[derive(Debug, Default)]
pub(crate) struct Skipped {
    count: usize,
    first: Option<String>,
}

impl Skipped {
    pub(crate) fn add(&mut self, reason: impl ToString) {
        self.count += 1;
        self.first.get_or_insert_with(|| reason.to_string());
    }

    /// Ends a search's page with what it did not find or look at.
    pub(crate) fn conclude(self, files: &Files, mut page: Page) -> Result<Page, Failure> {
        files.still_wanted()?;
        if page.lines() == 0 {
            page.note("No matches. To search what .gitignore excludes, give it as `path`.");
        }
        if let Some(first) = self.first {
            let (paths, first) = (text::count(self.count, "path"), text::abridge(&first, 400));
            page.note(&format!("{paths} could not be searched. The first: {first}"));
        }
        Ok(page)
    }
}
