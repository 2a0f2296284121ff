//! File operations that fail if any part of the path is a symlink.
//!
//! Permission is judged on resolved paths. A link in one of them was put there after the verdict,
//! and the kernel's refusal to follow it is what makes the verdict hold.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use nix::dir::Dir;
use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, renameat};
use nix::sys::stat::{Mode, fstatat, mkdirat};
use nix::unistd::{UnlinkatFlags, unlinkat};

/// Opens a regular file for reading.
pub(crate) fn read(path: &Path) -> io::Result<File> {
    regular_file(path, OFlag::O_RDONLY, Mode::empty())
}

/// Opens a regular file for reading and writing.
pub(crate) fn update(path: &Path) -> io::Result<File> {
    regular_file(path, OFlag::O_RDWR, Mode::empty())
}

/// Creates a file that does not exist yet.
pub(crate) fn create(path: &Path, mode: Mode) -> io::Result<File> {
    regular_file(path, OFlag::O_RDWR | OFlag::O_CREAT | OFlag::O_EXCL, mode)
}

pub(crate) fn list(path: &Path) -> io::Result<Dir> {
    Ok(Dir::from_fd(open(path, OFlag::O_RDONLY | OFlag::O_DIRECTORY, Mode::empty())?)?)
}

/// Succeeds if something is at `path`, which may itself be a link.
pub(crate) fn probe(path: &Path) -> io::Result<()> {
    let (folder, name) = parent(path)?;
    fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW)?;
    Ok(())
}

pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let (folder, name) = parent(path)?;
    Ok(mkdirat(folder, name, Mode::from_bits_truncate(0o777))?)
}

pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let ((from_folder, from_name), (to_folder, to_name)) = (parent(from)?, parent(to)?);
    Ok(renameat(from_folder, from_name, to_folder, to_name)?)
}

pub(crate) fn remove_file(path: &Path) -> io::Result<()> {
    let (folder, name) = parent(path)?;
    Ok(unlinkat(folder, name, UnlinkatFlags::NoRemoveDir)?)
}

/// Removes a folder if it is empty.
pub(crate) fn remove_folder(path: &Path) -> io::Result<()> {
    let (folder, name) = parent(path)?;
    Ok(unlinkat(folder, name, UnlinkatFlags::RemoveDir)?)
}

fn regular_file(path: &Path, flags: OFlag, mode: Mode) -> io::Result<File> {
    // Without O_NONBLOCK, opening a FIFO would wait for its other end.
    let file = File::from(open(path, flags | OFlag::O_NONBLOCK | OFlag::O_NOCTTY, mode)?);
    match file.metadata()?.file_type() {
        kind if kind.is_file() => Ok(file),
        kind if kind.is_dir() => Err(Errno::EISDIR.into()),
        _ => Err(special_file()),
    }
}

fn special_file() -> io::Error {
    io::Error::other("it is a FIFO, socket or device, not a regular file; use run_shell for it")
}

fn parent(path: &Path) -> io::Result<(OwnedFd, &OsStr)> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::EISDIR)?;
    Ok((open(folder, system::SEARCH | OFlag::O_DIRECTORY, Mode::empty())?, name))
}

fn open(path: &Path, flags: OFlag, mode: Mode) -> io::Result<OwnedFd> {
    system::open(path, flags | OFlag::O_CLOEXEC, mode).map_err(|errno| match errno {
        Errno::ELOOP => io::Error::other(
            "a symlink on the way loops, or appeared after the call was authorized",
        ),
        Errno::ENXIO => special_file(),
        errno => errno.into(),
    })
}

#[cfg(target_os = "linux")]
mod system {
    use nix::fcntl::{AT_FDCWD, OpenHow, ResolveFlag, openat2};

    use super::{Mode, OFlag, OwnedFd, Path};

    /// Needs no right to list the folder, which Landlock may withhold.
    pub(super) const SEARCH: OFlag = OFlag::O_PATH;

    pub(super) fn open(path: &Path, flags: OFlag, mode: Mode) -> nix::Result<OwnedFd> {
        let how = OpenHow::new().flags(flags).mode(mode).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
        openat2(AT_FDCWD, path, how)
    }
}

#[cfg(target_os = "macos")]
mod system {
    use super::{Mode, OFlag, OwnedFd, Path};

    pub(super) const SEARCH: OFlag = OFlag::O_RDONLY;

    pub(super) fn open(path: &Path, flags: OFlag, mode: Mode) -> nix::Result<OwnedFd> {
        nix::fcntl::open(path, flags | OFlag::from_bits_retain(nix::libc::O_NOFOLLOW_ANY), mode)
    }
}
