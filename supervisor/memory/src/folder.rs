//! The files of a shelf.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::Error;
use crate::document::with_plain_breaks;
use crate::memory::stem;

pub(crate) const MAX_FILE_BYTES: usize = 64 << 10;
const CONTENTS: &str = "MEMORY.md";
const OPENING: &str = "<!-- stell lists the memories from here; this part is rewritten -->";
const CLOSING: &str = "<!-- end of the list -->";
const MAX_NAME_BYTES: usize = 48;
/// A file's times move in ticks, so a second write this soon after the first may not show in them.
const TICK: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub(crate) struct Folder(pub(crate) PathBuf);

/// Tells whether a file has changed. A file that may yet change unseen has none.
pub(crate) type Stamp = Option<String>;

/// A file's text, whatever it was saved as.
#[derive(Debug)]
pub(crate) struct Content {
    pub(crate) text: String,
    pub(crate) is_garbled: bool,
    pub(crate) updated: SystemTime,
}

impl Folder {
    /// Where stell keeps what is not for editing.
    pub(crate) fn own(&self, name: &str) -> PathBuf {
        self.0.join(".stell").join(name)
    }

    /// Changes when a file is added, removed or replaced, and not when one is written in place.
    pub(crate) fn stamp(&self) -> Stamp {
        self.stamp_of("")
    }

    pub(crate) fn stamp_of(&self, file: &str) -> Stamp {
        stamp(&fs::metadata(self.0.join(file)).ok()?)
    }

    /// The Markdown files, without the hidden ones that editors leave about.
    pub(crate) fn scan(&self) -> Result<BTreeMap<String, Stamp>, Error> {
        let is_memory = |name: &String| {
            let name = name.to_lowercase();
            let is_markdown = name.ends_with(".md") || name.ends_with(".markdown");
            is_markdown && !name.starts_with('.') && !name.eq_ignore_ascii_case(CONTENTS)
        };
        let files = names_in(&self.0)?.into_iter().filter(is_memory);
        Ok(files.map(|file| (file.clone(), self.stamp_of(&file))).collect())
    }

    pub(crate) fn read(&self, file: &str) -> io::Result<Content> {
        let path = self.0.join(file);
        let metadata = fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        } else if metadata.len() > MAX_FILE_BYTES as u64 {
            return Err(io::Error::other("it is larger than 64 KiB"));
        }
        let (text, is_garbled) = decode(&fs::read(&path)?);
        if text.contains('\0') {
            return Err(io::Error::other("it is not text in UTF-8"));
        }
        Ok(Content { text, is_garbled, updated: metadata.modified()? })
    }

    /// Replaces a file, or with `None` removes it.
    pub(crate) fn write(&self, file: &str, content: Option<&str>) -> Result<(), Error> {
        let path = self.0.join(file);
        match content {
            // A link, say into the user's dotfiles, stays one.
            Some(content) => replace(&path.canonicalize().unwrap_or(path), content.as_bytes()),
            None => remove(&path),
        }
    }

    /// A name that no file has, from a text's first words.
    pub(crate) fn free_name(&self, text: &str) -> String {
        let text = text.to_lowercase();
        let mut name = String::new();
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            if name.is_empty() {
                name += &word[..word.floor_char_boundary(MAX_NAME_BYTES)];
            } else if name.len() + word.len() < MAX_NAME_BYTES {
                name = format!("{name}-{word}");
            } else {
                break;
            }
        }
        let name = if name.is_empty() { "note" } else { &name };
        let (mut file, mut number) = (format!("{name}.md"), 1);
        while file.eq_ignore_ascii_case(CONTENTS) || self.0.join(&file).symlink_metadata().is_ok() {
            number += 1;
            file = format!("{name}-{number}.md");
        }
        file
    }

    pub(crate) fn has_contents(&self) -> bool {
        self.0.join(CONTENTS).exists()
    }

    /// Lists files with their summaries in `MEMORY.md`, and keeps what the user wrote around that.
    pub(crate) fn write_contents(&self, files: &[(String, String)]) -> Result<(), Error> {
        let path = self.0.join(CONTENTS);
        let old = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => "# Memory\n".to_owned(),
            bytes => decode(&bytes.map_err(Error::io("read", &path))?).0,
        };
        let (above, rest) = old.split_once(OPENING).unwrap_or((&old, ""));
        // A summary may quote the mark, but never at the start of a line.
        let below = rest.split_once(&format!("\n{CLOSING}")).map_or("\n", |(_, below)| below);
        let line = |(file, summary): &(String, String)| {
            let target = if file.contains([' ', '(', ')']) { &format!("<{file}>") } else { file };
            format!("- [{}]({target}): {summary}\n", stem(file))
        };
        let list: String = files.iter().map(line).collect();
        let new = format!("{}\n\n{OPENING}\n{list}{CLOSING}{below}", above.trim_end());
        if new == old { Ok(()) } else { self.write(CONTENTS, Some(&new)) }
    }
}

fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(bytes);
    (with_plain_breaks(&text), is_garbled)
}

fn stamp(metadata: &Metadata) -> Stamp {
    let changed = Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32);
    let is_recent = (UNIX_EPOCH + changed).elapsed().is_ok_and(|age| age < TICK);
    (!is_recent).then(|| format!("{} {} {}", metadata.ino(), metadata.len(), changed.as_nanos()))
}

/// A folder that is not there is empty.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>, Error> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::io("list", folder))?,
    };
    Ok(entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect())
}

/// As [`stell_proto::replace_file`], and no power cut brings the old content back.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        stell_proto::replace_file(path, bytes)?;
        File::open(path.with_file_name("."))?.sync_all()
    };
    write().map_err(Error::io("write", path))
}

pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::io("remove", path)),
    }
}
