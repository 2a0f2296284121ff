//! Letting a new worktree share its files' blocks with its source, as XFS, Btrfs and APFS can.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use reflink_copy::reflink;
use stell_proto::Problem;
use tokio::task::spawn_blocking;

use super::{git, run, script};
use crate::bench::Bench;
use crate::files::path_of;

/// What a filter such as LFS has put in a file is not git's to check.
const LIST: &str = "git read-tree HEAD; git ls-files -z ':(attr:!filter)'";

/// Clones what the source has at HEAD's paths. Git then rewrites what is missing or differs.
pub(super) async fn share(bench: &Bench, source: &Path) -> Result<(), Problem> {
    if !can_share(source, &bench.workspace) {
        return Ok(());
    }
    // There may be no commit yet.
    let Ok(names) = run(script(bench, LIST, &[])).await else { return Ok(()) };
    let (source, target) = (source.to_owned(), bench.workspace.clone());
    let cloning = spawn_blocking(move || {
        for path in names.split(|&byte| byte == 0).map(path_of) {
            let _ = clone(&source.join(&path), &target.join(&path));
        }
    });
    cloning.await.map_err(Problem::failed)?;
    run(git(bench, &["update-index", "-q", "--refresh"])).await.map(drop)
}

fn can_share(source: &Path, target: &Path) -> bool {
    let probe = target.join("probe");
    let works = |file: &&str| reflink(source.join(file), &probe).is_ok();
    [".git/HEAD", ".git"].iter().any(works) && fs::remove_file(&probe).is_ok()
}

fn clone(from: &Path, to: &Path) -> io::Result<()> {
    let file = from.symlink_metadata()?;
    if !file.is_file() {
        return Ok(());
    }
    fs::create_dir_all(to.with_file_name(""))?;
    reflink(from, to)?;
    let is_executable = file.permissions().mode() & 0o100 != 0;
    fs::set_permissions(to, Permissions::from_mode(if is_executable { 0o755 } else { 0o644 }))
}
