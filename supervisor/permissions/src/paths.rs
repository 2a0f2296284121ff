//! What can be said of a path without looking at the disk.

use std::path::{Component, Path, PathBuf};

/// An absolute path with its `.` and `..` worked out.
pub(crate) fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// `/dev/null` and its kin, where a write changes no file. Other descriptors are not among them:
/// `/dev/fd/3` would reopen, for writing, whatever was opened there for reading.
pub(crate) fn is_stream(path: &Path) -> bool {
    const STREAMS: [&str; 10] =
        ["null", "zero", "full", "random", "urandom", "tty", "stdout", "stderr", "fd/1", "fd/2"];
    path.strip_prefix("/dev").is_ok_and(|name| STREAMS.iter().any(|stream| name == *stream))
}

/// A whole disk or one of its partitions.
pub(crate) fn is_disk(path: &Path) -> bool {
    const DISKS: [&str; 9] =
        ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/"];
    let name = path.strip_prefix("/dev").ok().and_then(Path::to_str);
    name.is_some_and(|name| DISKS.iter().any(|disk| name.starts_with(disk)))
}
