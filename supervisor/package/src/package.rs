//! A package in memory. It is small enough for a person to read.

use sha2::{Digest, Sha256};
use stell_proto::Problem;

use crate::{MANIFEST, Manifest, paths};

pub const MAX_FILES: usize = 500;
/// Of all files together.
pub const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub content: Vec<u8>,
    pub is_executable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Package {
    manifest: Manifest,
    files: Vec<File>,
}

impl Package {
    /// It drops the files that are [left out](crate::is_left_out).
    pub fn new(files: impl IntoIterator<Item = File>) -> Result<Self, Problem> {
        let wanted = files.into_iter().filter(|file| !paths::is_left_out(&file.path));
        let mut files = Vec::from_iter(wanted.take(MAX_FILES + 1));
        if files.len() > MAX_FILES {
            return Err(Problem::invalid(format!("the package has over {MAX_FILES} files")));
        }
        if files.iter().map(|file| file.content.len()).sum::<usize>() > MAX_BYTES {
            return Err(too_large());
        }
        files.sort_by_cached_key(|file| (file.path != MANIFEST, file.path.clone()));
        files.iter().try_for_each(|file| paths::check(&file.path))?;
        paths::check_apart(files.iter().map(|file| file.path.as_str()))?;
        let first = files.first().filter(|file| file.path == MANIFEST);
        let first =
            first.ok_or_else(|| Problem::invalid(format!("the package has no {MANIFEST}")))?;
        Ok(Self { manifest: Manifest::parse(&first.content)?, files })
    }

    /// The manifest takes the place of any among the files.
    pub fn with_manifest(
        manifest: &Manifest,
        files: impl IntoIterator<Item = File>,
    ) -> Result<Self, Problem> {
        let (path, content) = (MANIFEST.to_owned(), manifest.to_json()?);
        let others = files.into_iter().filter(|file| file.path != MANIFEST);
        Self::new(others.chain([File { path, content, is_executable: false }]))
    }

    pub fn renamed(self, name: &str) -> Result<Self, Problem> {
        if self.manifest.name == name {
            return Ok(self);
        }
        Self::with_manifest(&Manifest { name: name.to_owned(), ..self.manifest }, self.files)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The manifest, and then the others by their paths.
    pub fn files(&self) -> &[File] {
        &self.files
    }

    /// Changes with any file's path, content or executable bit.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        for File { path, content, is_executable } in &self.files {
            hash.update(format!("{path}\0{}\0{}\0", u8::from(*is_executable), content.len()));
            hash.update(content);
        }
        hex::encode(&hash.finalize()[..])
    }
}

pub(crate) fn too_large() -> Problem {
    Problem::invalid(format!("the package's files have over {} MiB", MAX_BYTES >> 20))
        .hint("leave out what its command can download")
}
