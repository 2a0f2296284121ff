//! Finds and reads files within limits, through the cache, and keeps a list of what it left out.

use std::any::Any;
use std::collections::{HashSet, VecDeque};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::disk::{self, Extent};
use crate::{Cache, Level, Origin, Skipped};

const MAX_ENTRIES: usize = 5_000;
const MAX_DEPTH: usize = 6;
const MAX_PROJECT_BYTES: u64 = 64 << 20;

pub(crate) struct Reader<'a> {
    may_read: &'a dyn Fn(&Path) -> bool,
    cache: &'a Cache,
    project_bytes: u64,
    pub(crate) skipped: Vec<Skipped>,
}

pub(crate) struct Document<'a> {
    pub(crate) real: &'a Path,
    pub(crate) text: &'a str,
    pub(crate) is_cut: bool,
}

/// What a folder is searched for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Skills,
    Markdown,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(may_read: &'a dyn Fn(&Path) -> bool, cache: &'a Cache) -> Self {
        Self { may_read, cache, project_bytes: 0, skipped: Vec::new() }
    }

    /// `None` if there is no such file, or if it had to be skipped.
    pub(crate) fn read<T: Any + Clone + Send>(
        &mut self,
        origin: &Origin,
        extent: Extent,
        parse: impl FnOnce(Document<'_>) -> Result<T, String>,
    ) -> Option<T> {
        let reason = match self.try_read(origin, extent, parse) {
            Ok(Ok(value)) => return Some(value),
            Ok(Err(reason)) => reason,
            Err(error) if is_absent(&error, &origin.path) => return None,
            Err(error) => error.to_string(),
        };
        self.skipped.push(origin.warning(reason));
        None
    }

    /// `parse` may depend on the origin and the document alone, as its result is cached.
    pub(crate) fn try_read<T: Any + Clone + Send>(
        &mut self,
        origin: &Origin,
        extent: Extent,
        parse: impl FnOnce(Document<'_>) -> T,
    ) -> io::Result<T> {
        let metadata = disk::regular(fs::metadata(&origin.path)?)?;
        self.charge(&origin.level, extent.of(metadata.len())?)?;
        if let Some((value, real)) = self.cache.get(origin, &metadata)
            && self.judge(&origin.level, &real).is_ok()
        {
            return Ok(value);
        }
        let real = origin.path.canonicalize()?;
        self.judge(&origin.level, &real)?;
        let (text, metadata) = disk::text(&real, extent)?;
        let is_cut = extent.of(metadata.len())? < metadata.len();
        let value = parse(Document { real: &real, text: &text, is_cut });
        self.cache.put(origin, &metadata, real, value.clone());
        Ok(value)
    }

    /// The wanted files below a folder, shallow ones first and then by name.
    pub(crate) fn find(&mut self, root: &Origin, wanted: Wanted) -> Vec<Origin> {
        let mut found = Vec::new();
        let mut room = MAX_ENTRIES;
        let mut visited = HashSet::new();
        let mut folders = VecDeque::from([(root.clone(), 0)]);
        while let Some((folder, depth)) = folders.pop_front() {
            let paths = self.list(&folder, &mut visited, &mut room).unwrap_or_else(|error| {
                if !is_absent(&error, &folder.path) {
                    self.skipped.push(folder.warning(error.to_string()));
                }
                Vec::new()
            });
            for path in paths {
                if let Some(file) = wanted.file_at(&path) {
                    found.push(root.level.at(file));
                } else if path.is_dir() && depth < MAX_DEPTH {
                    folders.push_back((root.level.at(path), depth + 1));
                } else if path.is_dir() {
                    let reason = format!("it lies more than {MAX_DEPTH} folders deep");
                    self.skipped.push(root.level.at(path).note(reason));
                } else if !path.exists() {
                    self.skipped.push(root.level.at(path).warning("it is a link to nothing"));
                }
            }
        }
        found
    }

    fn list(
        &self,
        folder: &Origin,
        visited: &mut HashSet<PathBuf>,
        room: &mut usize,
    ) -> io::Result<Vec<PathBuf>> {
        let real = folder.path.canonicalize()?;
        self.judge(&folder.level, &real)?;
        if *room == 0 || !visited.insert(real.clone()) {
            return Ok(Vec::new());
        }
        let names = fs::read_dir(real)?.take(*room).map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        *room -= names.len();
        if *room == 0 {
            // Which entries came first is up to the file system, so none of them is used.
            let reason = format!("the search stopped here, at {MAX_ENTRIES} files and folders");
            return Err(io::Error::other(reason));
        }
        names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
        names.sort();
        Ok(names.iter().map(|name| folder.path.join(name)).collect())
    }

    fn judge(&self, level: &Level, real: &Path) -> io::Result<()> {
        if *level == Level::Project && !(self.may_read)(real) {
            return Err(io::Error::other("it is, or leads to, a hidden path"));
        }
        Ok(())
    }

    fn charge(&mut self, level: &Level, bytes: u64) -> io::Result<()> {
        if *level == Level::Project {
            self.project_bytes += bytes;
            if self.project_bytes > MAX_PROJECT_BYTES {
                let limit = MAX_PROJECT_BYTES >> 20;
                return Err(io::Error::other(format!("the project's files exceed {limit} MiB")));
            }
        }
        Ok(())
    }
}

impl Wanted {
    pub(crate) fn file_at(self, path: &Path) -> Option<PathBuf> {
        match self {
            Self::Skills => {
                let files = ["SKILL.md", "skill.md"].into_iter().map(|name| path.join(name));
                files.into_iter().find(|file| file.symlink_metadata().is_ok())
            }
            Self::Markdown => {
                let is_markdown = path.extension()?.eq_ignore_ascii_case("md");
                (is_markdown && path.file_stem()? != "README").then(|| path.to_owned())
            }
        }
    }
}

/// A link to nothing is not absent: somebody meant a file to be there.
fn is_absent(error: &io::Error, path: &Path) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) && !path.is_symlink()
}
