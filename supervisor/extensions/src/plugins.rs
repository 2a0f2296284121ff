//! Plugins: folders in Claude Code's layout, installed under `STELL_HOME/plugins`.

mod bundle;
mod layout;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stell_proto::versioned::Format;

use self::bundle::Bundle;
use crate::library::Loader;
use crate::{Cache, Level, Privilege, Skipped};

/// Lies in the plugin's folder, so that one rename installs both.
const RECORD: &str = ".stell-plugin.json";
const FORMAT: Format = Format::new(1);

/// What a folder holds, to be shown before it is installed.
#[derive(Clone, Debug)]
pub struct Inspection {
    pub name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    /// SHA-256 in hex, of all the files that would be installed.
    pub digest: String,
    pub skills: Vec<String>,
    pub commands: Vec<String>,
    pub agents: Vec<String>,
    /// What it would run, reach or approve.
    pub privileges: Vec<Privilege>,
    pub skipped: Vec<Skipped>,
    folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plugin {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub folder: PathBuf,
    /// The URL or folder that it came from.
    pub source: String,
    pub commit: Option<String>,
    pub digest: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("`{0}` cannot be a plugin's name: use up to 64 letters, digits, `-`, `_` and `.`")]
    Name(String),
    #[error("{} holds no skills, commands, agents, hooks or MCP servers", .0.display())]
    Empty(PathBuf),
    #[error("{} has changed since it was inspected", .0.display())]
    Changed(PathBuf),
    #[error("no plugin called `{0}` is installed")]
    NotInstalled(String),
}

/// `fallback_name` serves where the folder has no manifest that names it.
pub fn inspect(folder: &Path, fallback_name: &str) -> Result<Inspection, Error> {
    let folder = folder.canonicalize().map_err(at(folder))?;
    // First, as this refuses links that lead out.
    let digest = Bundle::list(&folder)?.digest()?;
    let cache = Cache::default();
    let manifest = layout::manifest(&mut Loader::new(&|_| true, &cache), &Level::User.at(&folder));
    let field = |key: &str| manifest[key].as_str().map(str::to_owned);
    let name = checked(&field("name").unwrap_or_else(|| fallback_name.to_owned()))?.to_owned();

    let mut loader = Loader::new(&|_| true, &cache);
    layout::add(&mut loader, &name, &folder);
    let library = loader.finish();
    let commands = library.commands().into_iter().map(|command| command.name.clone());
    let skills: Vec<_> = library.skills().map(|skill| skill.name.clone()).collect();
    let commands: Vec<_> = commands.filter(|name| !skills.contains(name)).collect();
    let agents: Vec<_> = library.agents().map(|agent| agent.name.clone()).collect();
    let (privileges, skipped) = (library.privileges(|_| true), library.skipped().to_vec());
    if skills.len() + commands.len() + agents.len() + privileges.len() + skipped.len() == 0 {
        return Err(Error::Empty(folder));
    }
    let (version, description) = (field("version"), field("description"));
    Ok(Inspection {
        name,
        version,
        description,
        digest,
        skills,
        commands,
        agents,
        privileges,
        skipped,
        folder,
    })
}

/// Installs exactly what was inspected, in place of any plugin of that name.
pub fn install(
    stell_home: &Path,
    inspected: &Inspection,
    source: &str,
    commit: Option<&str>,
) -> Result<Plugin, Error> {
    let home = stell_home.join("plugins");
    let plugin = Plugin {
        name: inspected.name.clone(),
        folder: home.join(checked(&inspected.name)?),
        source: source.to_owned(),
        commit: commit.map(str::to_owned),
        digest: inspected.digest.clone(),
    };
    fs::create_dir_all(&home).map_err(at(&home))?;
    let scratch = tempfile::tempdir_in(&home).map_err(at(&home))?;
    let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
    if Bundle::list(&inspected.folder)?.copy_to(&new)? != inspected.digest {
        return Err(Error::Changed(inspected.folder.clone()));
    }
    let record = serde_json::json!(FORMAT.stamp(&plugin));
    fs::write(new.join(RECORD), format!("{record:#}\n")).map_err(at(&new))?;

    let replaces = fs::rename(&plugin.folder, &old).is_ok();
    if let Err(cause) = fs::rename(&new, &plugin.folder) {
        if replaces {
            fs::rename(&old, &plugin.folder).map_err(at(&plugin.folder))?;
        }
        return Err(Error::File { path: plugin.folder, cause });
    }
    Ok(plugin)
}

/// The installed plugins by name, with an error for each folder that is not one.
pub fn list(stell_home: &Path) -> Vec<Result<Plugin, Error>> {
    let home = stell_home.join("plugins");
    let names = fs::read_dir(&home).and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
    });
    let mut names = match names {
        Ok(names) => names,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return vec![Err(at(&home)(error))],
    };
    names.sort();
    let names = names.iter().filter_map(|name| checked(name.to_str()?).ok());
    names.map(|name| read_record(name, &home.join(name)).map_err(at(&home.join(name)))).collect()
}

pub fn remove(stell_home: &Path, name: &str) -> Result<(), Error> {
    let home = stell_home.join("plugins");
    let folder = home.join(checked(name)?);
    if folder.symlink_metadata().is_err() {
        return Err(Error::NotInstalled(name.to_owned()));
    }
    // Moved away first, so that no session finds half of it.
    let scratch = tempfile::tempdir_in(&home).map_err(at(&home))?;
    fs::rename(&folder, scratch.path().join("old")).map_err(at(&folder))?;
    scratch.close().map_err(at(&folder))
}

pub(crate) fn add_installed(loader: &mut Loader<'_>, stell_home: &Path) {
    for plugin in list(stell_home) {
        match plugin {
            Ok(plugin) => layout::add(loader, &plugin.name, &plugin.folder),
            Err(error) => {
                let origin = Level::User.at(stell_home.join("plugins"));
                loader.reader.skipped.push(origin.warning(error.to_string()));
            }
        }
    }
}

fn read_record(name: &str, folder: &Path) -> io::Result<Plugin> {
    let bytes = fs::read(folder.join(RECORD)).map_err(|error| match error.kind() {
        ErrorKind::NotFound => io::Error::other("it was not installed by `stell plugin add`"),
        _ => error,
    })?;
    Ok(Plugin { name: name.to_owned(), folder: folder.to_owned(), ..FORMAT.decode(&bytes)? })
}

fn checked(name: &str) -> Result<&str, Error> {
    let is_fit = name.len() <= 64
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if is_fit { Ok(name) } else { Err(Error::Name(name.to_owned())) }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::File { path: path.to_owned(), cause }
}
