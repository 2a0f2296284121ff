//! What git already knows of the workspace, which spares the first scan from reading most files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::folders::Folders;
use crate::bench::Bench;
use crate::files::path_of;

#[derive(Debug)]
pub(crate) struct Index {
    /// The tracked files, with their blobs where git really checks them.
    files: HashMap<PathBuf, Option<String>>,
    exclude_file: PathBuf,
    list_changed: Command,
}

impl Index {
    /// `None` if the workspace is no repository, or git cannot read it.
    pub(crate) fn read(bench: &Bench) -> Option<Self> {
        let git = |arguments: &[&str]| {
            let mut git = super::command(bench, "git");
            git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
            git
        };
        let exclude_file = Folders::of(&bench.workspace)?.shared.join("info/exclude");
        // The blob of a file that goes through a filter is not the file's bytes.
        let listing = output(git(&["ls-files", "--stage", "-v", "-z", ":(attr:!filter)"]))?;
        let files = listing.split(|&byte| byte == 0).filter_map(parse).collect();
        let list_changed = git(&["diff-files", "--name-only", "-z", "--ignore-submodules"]);
        Some(Self { files, exclude_file, list_changed })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys()
    }

    pub(crate) fn exclude_file(&self) -> &Path {
        &self.exclude_file
    }

    /// The blob of each file that is now as the index has it.
    pub(crate) fn unchanged_blobs(mut self) -> HashMap<PathBuf, String> {
        let Some(changed) = output(self.list_changed) else { return HashMap::new() };
        for path in changed.split(|&byte| byte == 0) {
            self.files.remove(&path_of(path));
        }
        self.files.into_iter().filter_map(|(path, blob)| Some((path, blob?))).collect()
    }
}

fn output(mut git: Command) -> Option<Vec<u8>> {
    git.output().ok().filter(|output| output.status.success()).map(|output| output.stdout)
}

/// Reads `TAG MODE BLOB STAGE\tPATH`. Any tag but `H` means that git does not look at the file.
fn parse(line: &[u8]) -> Option<(PathBuf, Option<String>)> {
    let (facts, path) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
    let blob = match str::from_utf8(facts).ok()?.split(' ').collect::<Vec<_>>()[..] {
        [_, "160000", ..] => return None,
        ["H", _, blob, "0"] => Some(blob.to_owned()),
        _ => None,
    };
    Some((path_of(&path[1..]), blob))
}
