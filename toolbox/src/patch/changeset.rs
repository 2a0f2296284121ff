//! Works out a whole patch in memory, then changes every file or none.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::{Action, Operation};
use crate::disk::{self, Access, Staged, nofollow};
use crate::edit::{Document, apply_hunks};
use crate::error::Failure;
use crate::files::{Files, read_whole};

/// Keyed by real path, so that two names for one file see each other's changes.
#[derive(Debug)]
pub(crate) struct Changeset<'a> {
    files: &'a Files,
    changes: BTreeMap<&'a Path, Change>,
}

#[derive(Debug)]
struct Change {
    before: Option<State>,
    after: Option<State>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct State {
    content: Vec<u8>,
    access: Access,
}

impl<'a> Changeset<'a> {
    pub(crate) fn new(files: &'a Files) -> Self {
        Self { files, changes: BTreeMap::new() }
    }

    pub(crate) fn plan(&mut self, operation: &Operation) -> Result<(), Failure> {
        let Operation { path, action, hunks, executable } = operation;
        // Its target is the file that it points to, which is not what the patch means to remove.
        if matches!(action, Action::Delete | Action::MoveTo(_))
            && self.files.bench.absolute(path).is_symlink()
        {
            return Err(Failure::edit(path, "it is a symlink; move or remove it with run_shell"));
        }
        let mut state = match action {
            Action::Add => self.vacant(path).map(|_| State::default())?,
            _ => self.state(path)?.take().ok_or_else(|| {
                Failure::edit(path, "there is no such file; check the path, or add the file")
            })?,
        };
        if !hunks.is_empty() {
            state.content = Document::new(&state.content)
                .and_then(|document| apply_hunks(&document, hunks))
                .map_err(|problem| Failure::edit(path, problem))?;
        }
        if let Some(executable) = *executable {
            state.access = with_execution(state.access, executable);
        }
        match action {
            Action::Add | Action::Update => *self.state(path)? = Some(state),
            Action::MoveTo(destination) => *self.vacant(destination)? = Some(state),
            Action::Delete if !hunks.is_empty() && !state.content.is_empty() => {
                return Err(Failure::edit(path, "it holds more than the patch would delete"));
            }
            Action::Delete => {}
        }
        Ok(())
    }

    /// Drafts all new content first, so that a full disk or a denial is met before any file has
    /// changed. If a later step still fails, the earlier ones are taken back.
    pub(crate) fn commit(self) -> Result<(), Failure> {
        let mut steps = Vec::new();
        for (&path, change) in self.changes.iter().filter(|(_, it)| it.before != it.after) {
            let after = change.after.as_ref();
            let staged =
                after.map(|it| Staged::new(path, &it.content, it.access.clone())).transpose();
            steps.push((path, staged.map_err(Failure::io("write", path))?));
        }

        let mut versions = Vec::new();
        for (path, staged) in &mut steps {
            let done = match staged {
                Some(staged) => staged.commit().map(Some).map_err(Failure::io("write", path)),
                None => {
                    nofollow::remove_file(path).map(|()| None).map_err(Failure::io("delete", path))
                }
            };
            match done {
                Ok(version) => versions.push((*path, version)),
                Err(failure) => return Err(self.take_back(versions.iter().map(|it| it.0), failure)),
            }
        }
        for (path, version) in versions {
            match version {
                Some(version) => self.files.bench.ledger.refresh(path, version),
                None => self.files.bench.ledger.forget(path),
            }
        }
        Ok(())
    }

    fn take_back<'p>(&self, done: impl Iterator<Item = &'p Path>, cause: Failure) -> Failure {
        let restore = |path: &Path| match &self.changes[path].before {
            Some(state) => disk::save(path, &state.content, state.access.clone()).map(drop),
            None => nofollow::remove_file(path),
        };
        let stuck: Vec<_> =
            done.filter(|path| restore(path).is_err()).map(|it| it.display().to_string()).collect();
        if stuck.is_empty() {
            return cause;
        }
        Failure::PartlyPatched { cause: cause.into(), changed: stuck.join(", ") }
    }

    /// The file as the operations so far have left it.
    fn state(&mut self, given: &str) -> Result<&mut Option<State>, Failure> {
        let target = self.files.target(given)?;
        let change = match self.changes.entry(target) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let before = load(self.files, target)?;
                unknown.insert(Change { after: before.clone(), before })
            }
        };
        Ok(&mut change.after)
    }

    fn vacant(&mut self, given: &str) -> Result<&mut Option<State>, Failure> {
        match self.state(given)? {
            Some(_) => {
                Err(Failure::edit(given, "it exists already; update it, or delete it first"))
            }
            vacant => Ok(vacant),
        }
    }
}

fn load(files: &Files, target: &Path) -> Result<Option<State>, Failure> {
    let Some(file) = files.open_if_present(target)? else { return Ok(None) };
    let metadata = file.metadata().map_err(Failure::io("read", target))?;
    let access = Access::Exactly(metadata.permissions());
    Ok(Some(State { content: read_whole(&file, target)?, access }))
}

/// As in git, whoever may read an executable file may run it.
fn with_execution(access: Access, executable: bool) -> Access {
    match access {
        Access::Exactly(permissions) => {
            let plain = permissions.mode() & !0o111;
            let execution = if executable { (plain & 0o444) >> 2 } else { 0 };
            Access::Exactly(Permissions::from_mode(plain | execution))
        }
        _ if executable => Access::Executable,
        _ => Access::Usual,
    }
}
