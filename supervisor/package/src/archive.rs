//! A package as one file: tar, compressed with gzip. It is unpacked in memory, never on a disk.

use std::collections::BTreeSet;
use std::io::{self, Read};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use stell_proto::Problem;
use tar::{Archive, Builder, EntryType, Header};

use crate::package::too_large;
use crate::{File, MANIFEST, MAX_BYTES, Package, paths};

/// Of an archive. It leaves room for files that do not compress.
pub const MAX_PACKED_BYTES: usize = 5 << 20;
/// Of what gzip holds: the files, their headers, and what is left out.
const MAX_TAR_BYTES: usize = 4 * MAX_BYTES;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BLOCK_BYTES: u64 = 512;
const SET_ID_BITS: u32 = 0o6000;

#[derive(Debug)]
pub struct Unpacked {
    pub package: Package,
    /// The files and folders that the archive has and no package holds.
    pub left_out: BTreeSet<String>,
}

/// One package always gives the same bytes.
pub fn pack(package: &Package) -> Result<Vec<u8>, Problem> {
    let top = top_folder(package);
    let write = || -> io::Result<Vec<u8>> {
        let mut tar = Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for File { path, content, is_executable } in package.files() {
            let mut header = Header::new_gnu();
            header.set_entry_type(EntryType::Regular);
            header.set_mode(if *is_executable { 0o755 } else { 0o644 });
            header.set_size(content.len() as u64);
            header.set_uid(0);
            header.set_gid(0);
            // GNU tar warns of a time of 0.
            header.set_mtime(1);
            tar.append_data(&mut header, format!("{top}{path}"), content.as_slice())?;
        }
        tar.into_inner()?.finish()
    };
    write().map_err(|error| Problem::failed(format!("cannot make the archive: {error}")))
}

/// The package's name and a slash, or nothing if `unpack` would not take its files from there.
fn top_folder(package: &Package) -> String {
    let top = format!("{}/", package.manifest().name);
    let fits = |file: &File| paths::check(&format!("{top}{}", file.path)).is_ok();
    if !paths::is_left_out(&top) && package.files().iter().all(fits) { top } else { String::new() }
}

/// It also takes what an ordinary `tar` makes of a package's folder, compressed or not.
pub fn unpack(archive: &[u8]) -> Result<Unpacked, Problem> {
    if archive.len() > MAX_PACKED_BYTES {
        let limit = MAX_PACKED_BYTES >> 20;
        return Err(Problem::invalid(format!("the archive has over {limit} MiB")));
    }
    let (mut files, left_out) = match archive.starts_with(&GZIP_MAGIC) {
        true => read(&inflate(archive)?)?,
        false => read(archive)?,
    };
    while strip_top_folder(&mut files) {}
    Ok(Unpacked { package: Package::new(files)?, left_out })
}

/// gzip may come in several members. `MultiGzDecoder` would refuse the zeros that bsdtar puts after them.
fn inflate(mut gzip: &[u8]) -> Result<Vec<u8>, Problem> {
    let mut tar = Vec::new();
    while gzip.starts_with(&GZIP_MAGIC) {
        let room = MAX_TAR_BYTES + 1 - tar.len();
        GzDecoder::new(&mut gzip).take(room as u64).read_to_end(&mut tar).map_err(damaged)?;
        if tar.len() > MAX_TAR_BYTES {
            return Err(too_large());
        }
    }
    Ok(tar)
}

fn read(tar: &[u8]) -> Result<(Vec<File>, BTreeSet<String>), Problem> {
    let (mut files, mut left_out) = (Vec::new(), BTreeSet::new());
    let (mut archive, mut end) = (Archive::new(tar), 0);
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        end = entry.raw_file_position().saturating_add(entry.size());
        let kind = entry.header().entry_type();
        let path = tidy(&entry.path_bytes())?;
        if kind.is_pax_global_extensions() || (kind.is_dir() && path.is_empty()) {
            continue;
        }
        paths::check(&path)?;
        if kind.is_dir() || paths::is_litter(&path) {
            continue;
        }
        if let Some(last) = path.split('/').position(paths::is_left_out) {
            left_out.insert(Vec::from_iter(path.split('/').take(last + 1)).join("/"));
            continue;
        }
        let mode = entry.header().mode().map_err(damaged)?;
        check_plain(&path, kind, mode)?;
        let mut content = Vec::new();
        entry.read_to_end(&mut content).map_err(damaged)?;
        files.push(File { path, content, is_executable: mode & 0o100 != 0 });
    }
    // `tar` takes a cut between two files for the end, which is marked by a block of zeros.
    if (tar.len() as u64).saturating_sub(end) < BLOCK_BYTES {
        return Err(damaged(io::ErrorKind::UnexpectedEof.into()));
    }
    Ok((files, left_out))
}

/// Without `./` and doubled slashes. An absolute path stays one.
fn tidy(path: &[u8]) -> Result<String, Problem> {
    let path = str::from_utf8(path)
        .map_err(|_| Problem::invalid("the archive has a path that is not UTF-8"))?;
    let parts = Vec::from_iter(path.split('/').filter(|part| !["", "."].contains(part)));
    Ok(format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/")))
}

fn check_plain(path: &str, kind: EntryType, mode: u32) -> Result<(), Problem> {
    let fault = match kind {
        EntryType::Regular | EntryType::Continuous if mode & SET_ID_BITS == 0 => return Ok(()),
        EntryType::Regular | EntryType::Continuous => "is setuid or setgid",
        EntryType::Symlink | EntryType::Link => "is a link",
        _ => "is a device, a pipe or another special file",
    };
    Err(Problem::invalid(format!("{path:?} in the archive {fault}"))
        .hint("a package holds only plain files"))
}

/// Whether all lay in one folder.
fn strip_top_folder(files: &mut [File]) -> bool {
    let manifests = files.iter().filter(|file| file.path.rsplit('/').next() == Some(MANIFEST));
    let highest = manifests.min_by_key(|file| file.path.len());
    let Some((top, _)) = highest.and_then(|file| file.path.split_once('/')) else { return false };
    let top = format!("{top}/");
    let is_shared = files.iter().all(|file| file.path.starts_with(&top));
    if is_shared {
        files.iter_mut().for_each(|file| file.path.replace_range(..top.len(), ""));
    }
    is_shared
}

/// tar's own words would quote the bytes that it has met.
fn damaged(_: io::Error) -> Problem {
    Problem::invalid("the file is not a .tar.gz or a .tar, or is damaged or cut short")
        .hint("`stell mcp export` makes one")
}
