//! All the files of a plugin: listed within limits, digested and copied.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Error, RECORD, at};
use crate::disk::{self, Extent};

const MAX_ENTRIES: usize = 20_000;
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_TOTAL_BYTES: u64 = 256 << 20;

pub(super) struct Bundle<'a> {
    /// A real path.
    root: &'a Path,
    entries: BTreeMap<PathBuf, Entry>,
}

enum Entry {
    Folder,
    File,
    /// With a target that holds wherever the plugin lies.
    Link(PathBuf),
}

impl<'a> Bundle<'a> {
    pub(super) fn list(root: &'a Path) -> Result<Self, Error> {
        let mut entries = BTreeMap::new();
        let mut bytes = 0;
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let full = root.join(&folder);
            for found in fs::read_dir(&full).map_err(at(&full))? {
                let found = found.map_err(at(&full))?;
                let path = folder.join(found.file_name());
                if is_left_out(&path) {
                    continue;
                }
                let metadata = found.metadata().map_err(at(&found.path()))?;
                let entry = if metadata.is_dir() {
                    folders.push(path.clone());
                    Entry::Folder
                } else if metadata.is_symlink() {
                    Entry::Link(link_target(root, &path).map_err(at(&found.path()))?)
                } else {
                    bytes += disk::regular(metadata).map_err(at(&found.path()))?.len();
                    Entry::File
                };
                entries.insert(path, entry);
                if entries.len() > MAX_ENTRIES || bytes > MAX_TOTAL_BYTES {
                    let size = MAX_TOTAL_BYTES >> 20;
                    let limits = format!("a plugin may hold {MAX_ENTRIES} files and {size} MiB");
                    return Err(at(root)(io::Error::other(limits)));
                }
            }
        }
        Ok(Self { root, entries })
    }

    pub(super) fn digest(&self) -> Result<String, Error> {
        self.pass(None)
    }

    /// Gives the digest of what it wrote.
    pub(super) fn copy_to(&self, folder: &Path) -> Result<String, Error> {
        fs::create_dir(folder).map_err(at(folder))?;
        self.pass(Some(folder))
    }

    fn pass(&self, destination: Option<&Path>) -> Result<String, Error> {
        let mut digest = Sha256::new();
        for (path, entry) in &self.entries {
            let source = self.root.join(path);
            let (mode, content) = match entry {
                Entry::Folder => (0o040_000_u32, Vec::new()),
                Entry::Link(target) => (0o120_000, target.as_os_str().as_encoded_bytes().to_vec()),
                Entry::File => {
                    let read = disk::bytes(&source, Extent::Whole(MAX_FILE_BYTES));
                    let (content, metadata) = read.map_err(at(&source))?;
                    let is_executable = metadata.permissions().mode() & 0o100 != 0;
                    (if is_executable { 0o755 } else { 0o644 }, content)
                }
            };
            for part in [path.as_os_str().as_encoded_bytes(), &mode.to_be_bytes(), &content] {
                digest.update((part.len() as u64).to_be_bytes());
                digest.update(part);
            }
            let Some(copy) = destination.map(|folder| folder.join(path)) else { continue };
            let written = match entry {
                Entry::Folder => fs::create_dir(&copy),
                Entry::Link(target) => symlink(target, &copy),
                Entry::File => fs::File::create_new(&copy).and_then(|mut file| {
                    io::Write::write_all(&mut file, &content)?;
                    file.set_permissions(Permissions::from_mode(mode))
                }),
            };
            written.map_err(at(&copy))?;
        }
        Ok(hex::encode(digest.finalize()))
    }
}

fn is_left_out(path: &Path) -> bool {
    path.as_os_str().eq_ignore_ascii_case(RECORD) || path.iter().any(|name| name == ".git")
}

fn link_target(root: &Path, link: &Path) -> io::Result<PathBuf> {
    let real = root.join(link).canonicalize()?;
    let inside = real.strip_prefix(root).ok().filter(|inside| !is_left_out(inside));
    let inside =
        inside.ok_or_else(|| io::Error::other("it is a link that leads out of the plugin"))?;
    let up: PathBuf = link.iter().skip(1).map(|_| "..").collect();
    Ok(Path::new(".").join(up).join(inside))
}
