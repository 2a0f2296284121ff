//! The few commands that no mode and no rule allows. The sandbox would stop most of them; this list
//! is for when it is off.

use std::path::{Path, PathBuf};

use super::listed;
use super::options::Syntax;
use crate::paths::is_disk;
use crate::shell::{Invocation, Piece, Word};

const SYSTEM_FOLDERS: &str = "/bin /boot /dev /etc /home /lib /lib64 /opt /root /sbin /usr /var \
    /Applications /Library /System /Users";

/// What the command would do, if that is a catastrophe.
pub(crate) fn of(invocation: &Invocation, home: &Path) -> Option<&'static str> {
    let (name, arguments) = invocation.program()?;
    let given = |names| Syntax::FLAGS.scan(arguments).any(|option| option.is_any(names));
    let paths = || arguments.iter().filter_map(|word| whole_of(word, invocation));
    let names_a_vital_folder = || paths().any(|path| is_vital(&path, home));
    let outputs_to_a_disk =
        |word: &Word| word.prefix().strip_prefix("of=").map(Path::new).is_some_and(is_disk);
    let formats = name.starts_with("mkfs") || listed(name, "blkdiscard mkswap shred wipefs");

    match name {
        "rm" if given("r R recursive") && names_a_vital_folder() => {
            Some("delete the system or the home folder")
        }
        "chmod" | "chown" | "chgrp" if given("R recursive") && names_a_vital_folder() => {
            Some("change every file of the system or the home folder")
        }
        "dd" if arguments.iter().any(outputs_to_a_disk) => Some("overwrite a disk"),
        _ if formats && paths().any(|path| is_disk(&path)) => Some("erase a disk"),
        "halt" | "poweroff" | "reboot" | "shutdown" => Some("stop the machine"),
        _ => None,
    }
}

/// The path that a word names, or whose whole content it names with a final `*`.
fn whole_of(word: &Word, invocation: &Invocation) -> Option<PathBuf> {
    let folder = match word.pieces() {
        [Piece::Glob('*')] => ".",
        [Piece::Text(folder), Piece::Glob('*')] if folder.ends_with('/') => folder,
        [Piece::Text(path)] => path,
        _ => return None,
    };
    Some(invocation.directory.locate(&folder.into())?.real)
}

fn is_vital(path: &Path, home: &Path) -> bool {
    home.starts_with(path) || path.to_str().is_some_and(|path| listed(path, SYSTEM_FOLDERS))
}
