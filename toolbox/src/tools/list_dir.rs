//! `list_dir`: shows what one folder holds.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;

use nix::dir::Dir;
use nix::fcntl::{AtFlags, readlinkat};
use nix::sys::stat::{SFlag, fstatat};
use schemars::JsonSchema;
use serde::Deserialize;

use super::given;
use crate::disk::nofollow;
use crate::error::Failure;
use crate::files::Files;
use crate::text::Page;
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

const MAX_ENTRIES: usize = 1_000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListDir {
    /// By default the working directory.
    path: Option<String>,
}

impl Tool for ListDir {
    const NAME: &str = "list_dir";
    const DESCRIPTION: &str = "List one folder, ignored files included. Folders end in /.";
    const WORK: Work = Work::Reads;

    fn inspect(&self) -> Inspection {
        Inspection::reading(self.path())
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        call.with_files(move |files| self.list(files)).await
    }
}

impl ListDir {
    fn path(&self) -> &str {
        given(self.path.as_deref()).unwrap_or(".")
    }

    fn list(&self, files: &Files) -> Result<Output, Failure> {
        let target = files.target(self.path())?;
        let failure = Failure::io("list", target);
        let mut folder = nofollow::list(target).map_err(&failure)?;
        let (names, total) =
            first_names(&mut folder, |name| !files.hides(&target.join(name))).map_err(failure)?;

        let mut page = Page::new(MAX_ENTRIES);
        if names.iter().try_for_each(|name| page.push(&describe(&folder, name))).is_err()
            || names.len() < total
        {
            let shown = page.lines();
            page.note(&format!("The first {shown} of {total} entries. Find others with glob."));
        } else if total == 0 {
            page.note("The folder is empty.");
        }
        Ok(page.into())
    }
}

/// The visible names that sort first, and how many there are in all.
fn first_names(
    folder: &mut Dir,
    is_visible: impl Fn(&OsStr) -> bool,
) -> io::Result<(BTreeSet<OsString>, usize)> {
    let (mut names, mut total) = (BTreeSet::new(), 0);
    for entry in folder.iter() {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if name != "." && name != ".." && is_visible(name) {
            total += 1;
            names.insert(name.to_owned());
            if names.len() > MAX_ENTRIES {
                names.pop_last();
            }
        }
    }
    Ok((names, total))
}

fn describe(folder: &Dir, name: &OsStr) -> String {
    let kind = fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW)
        .map(|status| SFlag::from_bits_truncate(status.st_mode) & SFlag::S_IFMT);
    match kind {
        Ok(SFlag::S_IFDIR) => format!("{}/", name.display()),
        Ok(SFlag::S_IFLNK) => {
            let destination = readlinkat(folder, name).unwrap_or_default();
            format!("{} -> {}", name.display(), destination.display())
        }
        _ => name.display().to_string(),
    }
}
