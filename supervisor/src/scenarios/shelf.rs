//! A project's scenarios on disk. They come with a clone, so no link among them is followed.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use nix::fcntl::OFlag;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use stell_proto::Problem;
use stell_sandbox::remove_tree;
use tonic::Code;

use super::format::{Manifest, Recording, VERSION};
use crate::setup::Project;
use crate::words::shorten;

/// In a workspace.
pub(crate) const FOLDER: &str = ".stell/scenarios";
pub(super) const MAX_FILE_BYTES: usize = 64 << 20;
const MAX_NAME_BYTES: usize = 64;

const MANIFEST: &str = "scenario.json";
const CUES: &str = "replies.jsonl";
const FACTS: &str = "events.jsonl";
const GIVEN: &str = "start.jsonl";
const MADE: &str = "end.jsonl";

#[derive(Clone, Debug)]
pub(super) struct Name(String);

impl Name {
    pub(super) fn parse(text: &str) -> Result<Self, Problem> {
        let is_plain = text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
        if is_plain && (1..=MAX_NAME_BYTES).contains(&text.len()) {
            return Ok(Self(text.to_owned()));
        }
        Err(Problem::invalid(format!("{:?} cannot be the name of a scenario", shorten(text, 80)))
            .hint(format!("use up to {MAX_NAME_BYTES} letters, digits, `-` and `_`")))
    }

    /// Its first words, or the session's id if it has none that will do.
    pub(super) fn of_title(title: &str, id: &str) -> Result<Self, Problem> {
        let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let name = words.take(6).collect::<Vec<_>>().join("-").to_lowercase();
        Self::parse(&name).or_else(|_| Self::parse(id))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug)]
pub(super) struct Shelf<'a>(&'a Path);

impl<'a> Shelf<'a> {
    pub(super) fn of(project: &'a Project) -> Self {
        Self(&project.location.root)
    }

    /// A place in the workspace, to which no link leads.
    fn place(&self, inner: &Path) -> Result<PathBuf, Problem> {
        let mut place = self.0.to_owned();
        for name in inner {
            place.push(name);
            if place.is_symlink() {
                let refusal = format!("{} is a link, which scenarios may not use", place.display());
                return Err(Problem::failed(refusal));
            }
        }
        Ok(place)
    }

    pub(super) fn folder(&self, name: &Name) -> Result<PathBuf, Problem> {
        self.place(&Path::new(FOLDER).join(&name.0))
    }

    /// What may be scenarios, in order.
    pub(super) fn names(&self) -> Result<Vec<String>, Problem> {
        let folder = self.place(FOLDER.as_ref())?;
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(cannot("list", &folder))?.flatten(),
        };
        let entries = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
        let mut names: Vec<String> =
            entries.map(|entry| entry.file_name().to_string_lossy().into()).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        Ok(names)
    }

    pub(super) fn manifest(&self, name: &Name) -> Result<Manifest, Problem> {
        let folder = self.folder(name)?;
        if !folder.exists() {
            return Err(Problem::new(Code::NotFound, format!("there is no scenario \"{name}\""))
                .hint("`stell scenario list` lists them"));
        }
        let path = folder.join(MANIFEST);
        let wrong = |why: &dyn fmt::Display| Problem::invalid(format!("{}: {why}", path.display()));
        let json: Value = serde_json::from_str(&read(&path)?).map_err(|error| wrong(&error))?;
        if json["version"] != VERSION {
            let version = shorten(&json["version"].to_string(), 20);
            return Err(wrong(&format_args!("this stell plays version {VERSION}, not {version}")));
        }
        let manifest: Manifest = serde_json::from_value(json).map_err(|error| wrong(&error))?;
        let depth = |path: &str| {
            let mut names = Path::new(path).components();
            names.try_fold(0, |depth, it| matches!(it, Component::Normal(_)).then_some(depth + 1))
        };
        if depth(&manifest.workspace) != Some(1) || depth(&manifest.directory).is_none() {
            Err(wrong(&"`workspace` must be a name, and `directory` a path below it"))
        } else if manifest.turns.is_empty() {
            Err(wrong(&"it has no turns"))
        } else {
            Ok(manifest)
        }
    }

    pub(super) fn load(&self, name: &Name) -> Result<Recording, Problem> {
        let (manifest, folder) = (self.manifest(name)?, self.folder(name)?);
        Ok(Recording {
            manifest,
            cues: read_lines(&folder.join(CUES))?,
            facts: read_lines(&folder.join(FACTS))?,
            given: read_lines(&folder.join(GIVEN))?,
            made: read_lines(&folder.join(MADE))?,
        })
    }

    /// Other files in its folder stay. An earlier scenario goes only once all is on disk.
    pub(super) fn save(&self, name: &Name, recording: &Recording) -> Result<(), Problem> {
        let manifest =
            serde_json::to_string_pretty(&recording.manifest).map_err(Problem::failed)?;
        let files = [
            (CUES, lines(&recording.cues)?),
            (FACTS, lines(&recording.facts)?),
            (GIVEN, lines(&recording.given)?),
            (MADE, lines(&recording.made)?),
            (MANIFEST, manifest + "\n"),
        ];
        if let Some((file, _)) = files.iter().find(|(_, text)| text.len() > MAX_FILE_BYTES) {
            return Err(Problem::limit(format!("the scenario's {file} would be over 64 MiB")));
        }
        let folder = self.folder(name)?;
        let draft = folder.with_file_name(format!(".{name}.{:08x}", rand::random::<u32>()));
        let write = || {
            fs::create_dir_all(&draft)?;
            files.iter().try_for_each(|(file, text)| fs::write(draft.join(file), text))?;
            fs::create_dir_all(&folder)?;
            files.iter().try_for_each(|(file, _)| fs::rename(draft.join(file), folder.join(file)))
        };
        let written = write().map_err(cannot("write", &folder));
        remove_tree(&draft);
        written
    }
}

fn lines(items: &[impl Serialize]) -> Result<String, Problem> {
    let line = |item| serde_json::to_string(item).map(|json| json + "\n");
    items.iter().map(line).collect::<Result<_, _>>().map_err(Problem::failed)
}

fn read(path: &Path) -> Result<String, Problem> {
    let read = || {
        let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
        let file = File::options().read(true).custom_flags(flags.bits()).open(path)?;
        let (facts, mut text) = (file.metadata()?, String::new());
        if !facts.is_file() || facts.len() > MAX_FILE_BYTES as u64 {
            return Err(io::Error::other("it is not a file of at most 64 MiB"));
        }
        file.take(MAX_FILE_BYTES as u64).read_to_string(&mut text)?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    };
    read().map_err(cannot("read", path))
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, Problem> {
    let parse = |(number, line): (u32, &str)| {
        serde_json::from_str(line)
            .map_err(|error| Problem::invalid(format!("{}:{number}: {error}", path.display())))
    };
    (1..).zip(read(path)?.lines()).filter(|(_, line)| !line.trim().is_empty()).map(parse).collect()
}

pub(super) fn cannot(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Problem {
    move |error| Problem::failed(format!("cannot {action} {}: {error}", path.display()))
}
