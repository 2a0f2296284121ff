//! Copying the ignored files that `.worktreeinclude` names into a new worktree.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use stell_proto::Problem;
use tokio::task::spawn_blocking;

use crate::bench::Bench;
use crate::files::path_of;

const FILE_NAME: &str = ".worktreeinclude";
const MAX_LIST_BYTES: u64 = 64 << 10;
const MAX_FILES: usize = 20_000;
const MAX_GIB: u64 = 1;

pub(super) async fn copy(bench: &Bench, source: &Path, git_dir: &Path) -> Result<(), Problem> {
    let list = source.join(FILE_NAME);
    match list.metadata() {
        Ok(file) if file.is_file() && file.len() > MAX_LIST_BYTES => {
            return Err(Problem::failed(format!(
                "{FILE_NAME} is over {} KiB",
                MAX_LIST_BYTES >> 10
            )));
        }
        Ok(file) if file.is_file() => {}
        _ => return Ok(()),
    }
    let patterns = git_dir.join("worktreeinclude");
    fs::read(list)
        .and_then(|bytes| fs::write(&patterns, &*encoding_rs::UTF_8.decode(&bytes).0))
        .map_err(|error| Problem::failed(format!("cannot read {FILE_NAME}: {error}")))?;

    let untracked = async |flags: &[&OsStr]| {
        // The new repository looks at the parent's files, which may have none of their own.
        let mut git = super::command(bench, "git");
        git.current_dir(source).env("GIT_DIR", git_dir).env("GIT_WORK_TREE", source);
        git.args(["-c", "core.fsmonitor=false", "ls-files", "--others", "-z"]).args(flags);
        let names = super::run(git).await?;
        let names = names.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok::<_, Problem>(names.map(path_of).collect::<BTreeSet<_>>())
    };
    let named =
        untracked(&["--ignored".as_ref(), "--exclude-from".as_ref(), patterns.as_ref()]).await?;
    let mut paths = &named - &untracked(&["--exclude-standard".as_ref()]).await?;
    let roots = [source, &bench.workspace].map(Path::to_owned);
    paths.retain(|path| !roots.iter().any(|root| bench.hidden.contains(&root.join(path))));

    let exclude_file = git_dir.join("info/exclude");
    spawn_blocking(move || copy_all(paths, &roots, &exclude_file)).await.map_err(Problem::failed)?
}

fn copy_all(
    mut paths: BTreeSet<PathBuf>,
    [source, target]: &[PathBuf; 2],
    exclude_file: &Path,
) -> Result<(), Problem> {
    let mut bytes = 0;
    paths.retain(|path| {
        let file = source.join(path).symlink_metadata().ok();
        let file =
            file.filter(|file| (file.is_file() || file.is_symlink()) && is_free(target, path));
        file.inspect(|file| bytes += file.len()).is_some()
    });
    if paths.len() > MAX_FILES || bytes > MAX_GIB << 30 {
        return Err(Problem::failed(format!(
            "{FILE_NAME} names {} file(s) of {} MiB, and the most is {MAX_FILES} files or \
             {MAX_GIB} GiB. Let worktrees.setup make the large ones",
            paths.len(),
            bytes >> 20
        )));
    }
    // They stay ignored, and so out of merges and commits, whatever becomes of `.gitignore`.
    let lines: Vec<u8> = paths.iter().flat_map(|path| pattern_for(path)).collect();
    fs::create_dir_all(exclude_file.with_file_name(""))
        .and_then(|()| OpenOptions::new().create(true).append(true).open(exclude_file))
        .and_then(|mut file| file.write_all(&[b"\n", &lines[..]].concat()))
        .map_err(Problem::failed)?;
    paths.iter().try_for_each(|path| {
        copy_one(&source.join(path), &target.join(path)).map_err(|error| {
            let path = path.display();
            Problem::failed(format!("cannot copy {path}, which {FILE_NAME} names: {error}"))
        })
    })
}

/// Whether the checkout has nothing at this path, and only folders on the way to it.
fn is_free(root: &Path, path: &Path) -> bool {
    path.ancestors().all(|part| match root.join(part).symlink_metadata() {
        Ok(found) => found.is_dir() && part != path,
        Err(_) => true,
    })
}

fn copy_one(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.with_file_name(""))?;
    if from.is_symlink() { symlink(fs::read_link(from)?, to) } else { fs::copy(from, to).map(drop) }
}

/// A line of an ignore file that matches this path.
fn pattern_for(path: &Path) -> Vec<u8> {
    let mut line = vec![b'/'];
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b'\n' | b'\r' => line.push(b'?'),
            b'*' | b'?' | b'[' | b']' | b'{' | b'}' | b'\\' | b' ' => line.extend([b'\\', byte]),
            _ => line.push(byte),
        }
    }
    line.push(b'\n');
    line
}
