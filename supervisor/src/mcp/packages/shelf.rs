//! Where drafts and accepted packages lie: in `STELL_HOME`, which no sandbox can write.
//!
//! A draft is one file. A package's folder is named by its digest, and appears and goes by a rename.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use stell_package::{Package, archive, check_name};
use stell_proto::v1::{McpDraft, McpDraftOrigin};
use stell_proto::versioned::Format;
use stell_proto::{Home, Problem};
use stell_sandbox::remove_tree;
use tempfile::TempDir;
use tonic::Code;

use crate::lock;

const FORMAT: Format = Format::new(1);
const MAX_DRAFTS: usize = 100;
const FILES: &str = "files";
const ARCHIVE: &str = "package.tar.gz";
/// How `tempfile` starts its names.
const TEMPORARY: &str = ".tmp";
/// No trial uses its folder for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

static CHANGING: Mutex<()> = Mutex::new(());

#[derive(Debug)]
pub(crate) struct Draft {
    pub(crate) package: Package,
    pub(crate) origin: McpDraftOrigin,
    /// The report of its trial, if it has had one.
    pub(crate) trial: String,
}

#[derive(Serialize, Deserialize)]
struct Record {
    origin: McpDraftOrigin,
    trial: String,
    /// In base64.
    archive: String,
}

#[derive(Debug)]
pub(crate) struct Shelf {
    drafts: PathBuf,
    packages: PathBuf,
    settings_file: PathBuf,
}

impl Draft {
    pub(crate) fn summary(&self) -> McpDraft {
        let manifest = self.package.manifest();
        let (name, description) = (manifest.name.clone(), manifest.description.clone());
        McpDraft { name, description, origin: self.origin.into() }
    }
}

impl Shelf {
    pub(crate) fn of(home: &Home) -> Self {
        let (drafts, packages) = (home.path().join("mcp-drafts"), home.path().join("mcp-packages"));
        Self { drafts, packages, settings_file: home.config_file() }
    }

    /// Those of the drafts, in order.
    pub(crate) fn names(&self) -> Vec<String> {
        let name =
            |path: PathBuf| Some(path.file_name()?.to_str()?.strip_suffix(".json")?.to_owned());
        let mut names: Vec<String> = entries(&self.drafts).filter_map(name).collect();
        names.retain(|name| check_name(name).is_ok());
        names.sort();
        names
    }

    pub(crate) fn has_draft(&self, name: &str) -> bool {
        self.draft_file(name).is_ok_and(|file| file.exists())
    }

    pub(crate) fn draft(&self, name: &str) -> Result<Draft, Problem> {
        let file = self.draft_file(name)?;
        let Record { origin, trial, archive } = FORMAT.read(&file)?.ok_or_else(|| unknown(name))?;
        let archive = STANDARD.decode(archive).map_err(Problem::failed);
        let unpacked =
            archive.and_then(|archive| archive::unpack(&archive)).map_err(|problem| {
                Problem::failed(format!("cannot read {}: {}", file.display(), problem.message))
                    .hint(format!("`stell mcp discard {name}` removes it"))
            })?;
        // Its file may have been renamed, or be found under a name in another case.
        Ok(Draft { package: unpacked.package.renamed(name)?, origin, trial })
    }

    /// Only a forged draft takes the place of another, and only of a forged one.
    pub(crate) fn save(&self, draft: &Draft) -> Result<(), Problem> {
        let Draft { package, origin, trial } = draft;
        let name = &package.manifest().name;
        super::settings_of(package.manifest(), &package.digest())?;
        let _changing = lock(&CHANGING);
        self.sweep();
        if self.has_draft(name) {
            let old = self.draft(name)?;
            if [old.origin, *origin] != [McpDraftOrigin::Forged; 2] {
                return if old.package == *package { Ok(()) } else { Err(taken(name)) };
            }
        } else if self.names().len() >= MAX_DRAFTS {
            return Err(Problem::limit(format!("there are {MAX_DRAFTS} drafts already"))
                .hint("`stell mcp discard` removes one"));
        }
        let archive = STANDARD.encode(archive::pack(package)?);
        let record = FORMAT.stamp(Record { origin: *origin, trial: trial.clone(), archive });
        let json = serde_json::to_vec(&record).map_err(Problem::failed)?;
        Ok(stell_store::replace_file(&self.draft_file(name)?, &json)?)
    }

    pub(crate) fn discard(&self, name: &str) -> Result<(), Problem> {
        let _changing = lock(&CHANGING);
        // A crash while it was being accepted may have left its files.
        if let Ok(draft) = self.draft(name) {
            self.remove_unless_declared(&draft.package.digest());
        }
        self.remove_draft(name)
    }

    /// Removes a draft once `register` has succeeded. Nobody can replace it meanwhile.
    pub(super) fn take<T>(
        &self,
        name: &str,
        register: impl FnOnce(&Package) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let _changing = lock(&CHANGING);
        let package = self.draft(name)?.package;
        let registered = register(&package);
        let registered =
            registered.inspect_err(|_| self.remove_unless_declared(&package.digest()))?;
        self.remove_draft(name).map(|()| registered)
    }

    /// The code of the package that a server's settings name.
    pub(crate) fn files(&self, package: &str) -> PathBuf {
        self.packages.join(package).join(FILES)
    }

    pub(super) fn install(&self, package: &Package) -> Result<(), Problem> {
        let folder = self.packages.join(package.digest());
        if folder.exists() {
            return Ok(());
        }
        let unpacked = self.unpack(package)?;
        stell_store::replace_file(&unpacked.path().join(ARCHIVE), &archive::pack(package)?)?;
        let moved = fs::rename(unpacked.path(), &folder);
        moved
            .and_then(|()| fs::File::open(&self.packages)?.sync_all())
            .map_err(cannot_write(&folder))
    }

    /// As it was accepted.
    pub(super) fn installed(&self, digest: &str) -> Result<Package, Problem> {
        let file = self.packages.join(digest).join(ARCHIVE);
        let bytes = fs::read(&file)
            .map_err(|error| Problem::failed(format!("cannot read {}: {error}", file.display())))?;
        Ok(archive::unpack(&bytes)?.package)
    }

    /// Removes a package's files, unless the user's settings still name it.
    pub(crate) fn uninstall(&self, digest: &str) {
        let _changing = lock(&CHANGING);
        self.remove_unless_declared(digest);
    }

    /// Into a temporary folder, whose name can stand for a digest.
    pub(super) fn unpack(&self, package: &Package) -> Result<TempDir, Problem> {
        let write = || -> io::Result<TempDir> {
            fs::create_dir_all(&self.packages)?;
            let folder = tempfile::tempdir_in(&self.packages)?;
            for file in package.files() {
                let path = folder.path().join(FILES).join(&file.path);
                fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
                let mode = if file.is_executable { 0o500 } else { 0o400 };
                let mut new =
                    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
                new.write_all(&file.content)?;
                new.sync_data()?;
            }
            Ok(folder)
        };
        write().map_err(cannot_write(&self.packages))
    }

    fn draft_file(&self, name: &str) -> Result<PathBuf, Problem> {
        check_name(name).map(|()| self.drafts.join(format!("{name}.json")))
    }

    fn remove_draft(&self, name: &str) -> Result<(), Problem> {
        let file = self.draft_file(name)?;
        self.sweep();
        fs::remove_file(&file).map_err(|error| match error.kind() {
            ErrorKind::NotFound => unknown(name),
            _ => Problem::failed(format!("cannot remove {}: {error}", file.display())),
        })
    }

    fn remove_unless_declared(&self, digest: &str) {
        let is_declared = match fs::read_to_string(&self.settings_file) {
            Ok(settings) => settings.contains(digest),
            Err(error) => error.kind() != ErrorKind::NotFound,
        };
        if !is_declared && let Ok(bin) = tempfile::tempdir_in(&self.packages) {
            let _ = fs::rename(self.packages.join(digest), bin.path().join(digest));
        }
    }

    /// Removes what a crash has left half written.
    fn sweep(&self) {
        let is_temporary = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TEMPORARY))
        };
        let age = |path: &Path| path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok();
        let abandoned = entries(&self.packages).filter(|path| age(path) > Some(ABANDONED_AFTER));
        for path in entries(&self.drafts).chain(abandoned).filter(is_temporary) {
            remove_tree(&path);
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Problem {
    move |error| Problem::failed(format!("cannot write {}: {error}", path.display()))
}

fn unknown(name: &str) -> Problem {
    Problem::not_found(format!("there is no draft {name:?}")).hint("`stell mcp list` names them")
}

pub(super) fn taken(name: &str) -> Problem {
    Problem::new(Code::AlreadyExists, format!("there is another draft {name:?} already"))
        .hint(format!("remove it with `stell mcp discard {name}`, or choose another with --name"))
}

#[cfg(test)]
mod tests {
    use stell_package::Manifest;

    use super::*;

    fn draft(command: &str, origin: McpDraftOrigin) -> Draft {
        let manifest = Manifest { command: Some(command.into()), ..Manifest::named("a".into()) };
        let package = Package::with_manifest(&manifest, []).unwrap();
        Draft { package, origin, trial: String::new() }
    }

    #[test]
    fn only_a_forged_draft_replaces_one_and_a_newer_file_stays() {
        let home = tempfile::tempdir().unwrap();
        let shelf = Shelf::of(&Home::at(home.path().into()));
        let save = |command, origin| shelf.save(&draft(command, origin)).map_err(|it| it.code);

        assert_eq!(save("first", McpDraftOrigin::Forged), Ok(()));
        assert_eq!(save("second", McpDraftOrigin::Forged), Ok(()));
        assert_eq!(save("second", McpDraftOrigin::Imported), Ok(()));
        assert_eq!(save("third", McpDraftOrigin::Imported), Err(Code::AlreadyExists));
        assert_eq!(shelf.draft("a").unwrap().package.manifest().command.as_deref(), Some("second"));

        let file = shelf.draft_file("a").unwrap();
        fs::write(&file, r#"{"v":2}"#).unwrap();
        assert_eq!(save("fourth", McpDraftOrigin::Forged), Err(Code::FailedPrecondition));
        assert_eq!(fs::read_to_string(file).unwrap(), r#"{"v":2}"#);
    }

    #[test]
    fn a_failure_to_register_keeps_the_draft_and_none_of_its_files() {
        let home = tempfile::tempdir().unwrap();
        let shelf = Shelf::of(&Home::at(home.path().into()));
        shelf.save(&draft("run", McpDraftOrigin::Imported)).unwrap();
        fs::write(shelf.drafts.join(".tmpLeft"), "half").unwrap();

        let failed = shelf.take("a", |package| {
            shelf.install(package)?;
            assert_eq!(&shelf.installed(&package.digest())?, package);
            Err::<(), _>(Problem::failed("the disk is full"))
        });

        assert_eq!(failed, Err(Problem::failed("the disk is full")));
        assert_eq!((shelf.names(), entries(&shelf.packages).count()), (vec!["a".to_owned()], 0));
        shelf.discard("a").unwrap();
        assert_eq!(entries(&shelf.drafts).count(), 0);
    }
}
