//! Where drafts lie, each as one file in `STELL_HOME`, which no sandbox can write.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use stell_package::{Package, archive, check_name};
use stell_proto::v1::{McpDraft, McpDraftOrigin};
use stell_proto::versioned::Format;
use stell_proto::{Home, Problem};
use stell_sandbox::remove_tree;
use tonic::Code;

use super::depot::{Depot, entries, is_temporary};
use crate::lock;

const FORMAT: Format = Format::new(1);
const MAX_DRAFTS: usize = 100;

/// Held for each change to the drafts, and to the accepted packages in the depot.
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
    depot: Depot,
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
        Self { drafts: home.path().join("mcp-drafts"), depot: Depot::of(home) }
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
        super::check(package)?;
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
            self.depot.remove_unless_declared(&draft.package.digest());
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
            registered.inspect_err(|_| self.depot.remove_unless_declared(&package.digest()))?;
        self.remove_draft(name).map(|()| registered)
    }

    /// Removes a package's files, unless the user's settings still name it.
    pub(crate) fn uninstall(&self, digest: &str) {
        let _changing = lock(&CHANGING);
        self.depot.remove_unless_declared(digest);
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

    /// Removes what a crash has left half written.
    fn sweep(&self) {
        for path in entries(&self.drafts).filter(|path| is_temporary(path)) {
            remove_tree(&path);
        }
        self.depot.sweep();
    }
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
            shelf.depot.install(package)?;
            assert_eq!(&shelf.depot.installed(&package.digest())?, package);
            Err::<(), _>(Problem::failed("the disk is full"))
        });

        assert_eq!(failed, Err(Problem::failed("the disk is full")));
        assert_eq!(shelf.names(), ["a"]);
        assert_eq!(fs::read_dir(home.path().join("mcp-packages")).unwrap().count(), 0);
        shelf.discard("a").unwrap();
        assert_eq!(entries(&shelf.drafts).count(), 0);
    }
}
