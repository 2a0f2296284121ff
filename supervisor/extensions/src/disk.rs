//! Reads a file whose real path has been judged, so that nothing swapped in since is read instead.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::Path;

use nix::fcntl::OFlag;

/// How much of a file is wanted, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    /// All of it. A longer one is refused.
    Whole(u64),
    Head(u64),
}

impl Extent {
    pub(crate) const USUAL: Self = Self::Whole(1 << 20);

    pub(crate) fn of(self, length: u64) -> io::Result<u64> {
        match self {
            Self::Whole(limit) if length > limit => {
                Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)))
            }
            Self::Whole(limit) | Self::Head(limit) => Ok(length.min(limit)),
        }
    }
}

pub(crate) fn bytes(real: &Path, extent: Extent) -> io::Result<(Vec<u8>, Metadata)> {
    // Without O_NONBLOCK, opening a FIFO would wait for its other end.
    let flags = OFlag::O_RDONLY | OFlag::O_NONBLOCK | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
    let file = File::from(open_without_links(real, flags)?);
    let metadata = regular(file.metadata()?)?;
    // Stopping at the stated length also keeps out the files of /proc, which state none.
    let length = extent.of(metadata.len())?;
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut bytes)?;
    Ok((bytes, metadata))
}

/// The text has LF line endings and no byte-order mark.
pub(crate) fn text(real: &Path, extent: Extent) -> io::Result<(String, Metadata)> {
    let (bytes, metadata) = bytes(real, extent)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok((text.replace("\r\n", "\n").replace('\r', "\n"), metadata))
}

pub(crate) fn regular(metadata: Metadata) -> io::Result<Metadata> {
    if metadata.is_file() {
        Ok(metadata)
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

#[cfg(target_os = "linux")]
fn open_without_links(path: &Path, flags: OFlag) -> nix::Result<OwnedFd> {
    use nix::fcntl::{AT_FDCWD, OpenHow, ResolveFlag, openat2};

    openat2(AT_FDCWD, path, OpenHow::new().flags(flags).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS))
}

#[cfg(target_os = "macos")]
fn open_without_links(path: &Path, flags: OFlag) -> nix::Result<OwnedFd> {
    let flags = flags | OFlag::from_bits_retain(nix::libc::O_NOFOLLOW_ANY);
    nix::fcntl::open(path, flags, nix::sys::stat::Mode::empty())
}
