//! What the agent has written, as a checkpoint holds it.

use std::path::Path;

use stell_package::{File, MAX_BYTES, Package, is_left_out};
use stell_proto::Problem;
use stell_proto::worker::v1::FileKind;
use stell_workspace::{TreeId, Trees};

use super::SCAFFOLD;
use super::stand_in::{self, Script};

#[derive(Debug)]
pub(super) struct Work {
    pub(super) package: Package,
    pub(super) script: Script,
}

impl Work {
    /// An error is for the agent to mend.
    pub(super) fn read(trees: &Trees, tree: TreeId) -> Result<Self, Problem> {
        let (mut files, mut script, mut room) = (Vec::new(), Script::default(), MAX_BYTES as u64);
        for delta in trees.deltas(trees.empty()?, tree)? {
            let wrong = |fault: &str| Problem::invalid(format!("{:?} {fault}", delta.path));
            let path = delta.path.to_str().ok_or_else(|| wrong("has a name that is not UTF-8"))?;
            let is_wanted = !Path::new(path).starts_with(SCAFFOLD) && !is_left_out(path);
            let Some(entry) = delta.new.filter(|_| is_wanted || path == stand_in::FILE) else {
                continue;
            };
            if entry.kind() == FileKind::Symlink {
                return Err(wrong("is a link, which a package cannot hold"));
            }
            let too_large = || wrong(&format!("takes the files over {} MiB", MAX_BYTES >> 20));
            room =
                trees.size(entry).and_then(|size| room.checked_sub(size)).ok_or_else(too_large)?;
            let content = trees.read(entry).ok_or_else(|| wrong("is not in the checkpoint"))?;
            if is_wanted {
                let is_executable = entry.kind() == FileKind::Executable;
                files.push(File { path: path.to_owned(), content, is_executable });
            } else {
                script = Script::parse(&content)?;
            }
        }
        Ok(Self { package: Package::new(files)?, script })
    }
}
