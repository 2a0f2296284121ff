//! A project's store of trees: states of a workspace, byte for byte.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, fs};

use git2::{FileMode, ObjectType, Odb, Oid, Repository, TreeEntry};
use stell_proto::worker::v1::FileKind;

use crate::Error;

/// Trees are built and compared by recursion.
const MAX_DEPTH: usize = 200;

pub(crate) const FILE: i32 = 0o100000;

pub struct Trees {
    pub(crate) own: Repository,
    /// Never an alternate of `own`: a write would skip an object that the user may later prune.
    pub(crate) borrowed: Odb<'static>,
    /// Where that lies.
    pub(crate) users: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TreeId(pub(crate) Oid);

/// A file in a tree. One that checkpoints leave out is held as a fingerprint, in a gitlink, so that
/// a change to it can be seen though not undone. Unlike in git, a mode may have any permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub(crate) mode: i32,
    pub(crate) id: Oid,
}

/// What is to be at a path.
pub type Edit = (PathBuf, Option<Entry>);

/// A path at which two trees differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delta {
    pub path: PathBuf,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

pub(crate) const MODES: [(FileKind, FileMode); 4] = [
    (FileKind::Regular, FileMode::Blob),
    (FileKind::Executable, FileMode::BlobExecutable),
    (FileKind::Symlink, FileMode::Link),
    (FileKind::Uncovered, FileMode::Commit),
];

type Folder = BTreeMap<Vec<u8>, Entry>;

impl Entry {
    fn of(found: &TreeEntry<'_>) -> Self {
        Self { mode: found.filemode_raw(), id: found.id() }
    }

    pub(crate) fn of_tree(tree: TreeId) -> Self {
        Self { mode: FileMode::Tree.into(), id: tree.0 }
    }

    pub fn kind(self) -> FileKind {
        let known = MODES.into_iter().find(|(_, mode)| i32::from(*mode) == self.as_in_git().mode);
        known.map_or(FileKind::Unspecified, |(kind, _)| kind)
    }

    /// With no more of its permissions than git knows.
    pub(crate) fn as_in_git(self) -> Self {
        let usual = if self.mode & 0o100 == 0 { FileMode::Blob } else { FileMode::BlobExecutable };
        Self { mode: if self.mode & !0o777 == FILE { usual.into() } else { self.mode }, ..self }
    }

    pub(crate) fn is_folder(self) -> bool {
        self.mode == i32::from(FileMode::Tree)
    }
}

impl Delta {
    /// Whether the store has the bytes on both sides.
    pub fn is_covered(&self) -> bool {
        self.old.iter().chain(&self.new).all(|entry| entry.kind() != FileKind::Uncovered)
    }
}

impl Trees {
    /// Opens or creates the store in `folder`. `git` is the user's git directory.
    pub fn open(folder: &Path, git: Option<&Path>) -> Result<Self, Error> {
        // Unlike `init`, this takes no lock, so many agents may do it at once.
        if !folder.join("HEAD").exists() {
            fs::create_dir_all(folder.join("objects"))
                .and_then(|()| fs::create_dir_all(folder.join("refs")))
                .and_then(|()| fs::write(folder.join("HEAD"), "ref: refs/heads/none\n"))
                .map_err(|source| Error::Io { path: folder.to_owned(), source })?;
        }
        let borrowed = Odb::new()?;
        if let Some(objects) = git.and_then(|git| Some(git.join("objects").to_str()?.to_owned())) {
            // Without it, workers send the bytes.
            let _ = borrowed.add_disk_alternate(&objects);
        }
        Ok(Self { own: Repository::open_bare(folder)?, borrowed, users: git.map(Path::to_owned) })
    }

    pub fn empty(&self) -> Result<TreeId, Error> {
        self.write(Folder::new()).map(TreeId)
    }

    pub fn has(&self, tree: TreeId) -> bool {
        self.own.odb().is_ok_and(|objects| objects.exists(tree.0))
    }

    /// `base` with these edits. A path that git could not check out, such as `..` or `.git`, is
    /// left out.
    pub fn update(
        &self,
        base: TreeId,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Result<TreeId, Error> {
        let edits: BTreeMap<_, _> = edits.into_iter().collect();
        if edits.is_empty() {
            return Ok(base);
        }
        let split = edits.iter().map(|(path, entry)| (path.iter().collect::<Vec<_>>(), *entry));
        let edits: Vec<_> = split.filter(|(names, _)| is_plain(names)).collect();
        self.rebuild(Some(base.0), &edits, 0)?.map_or_else(|| self.empty(), |id| Ok(TreeId(id)))
    }

    /// Applies sorted edits to the folder at `depth`. An empty folder is `None`.
    fn rebuild(
        &self,
        base: Option<Oid>,
        edits: &[(Vec<&OsStr>, Option<Entry>)],
        depth: usize,
    ) -> Result<Option<Oid>, Error> {
        let mut folder = self.list(base)?;
        for group in edits.chunk_by(|(a, _), (b, _)| a[depth] == b[depth]) {
            let (names, entry) = &group[0];
            let name = names[depth].as_bytes();
            let (old_folder, old_file) = split(folder.remove(name));
            let (file, below) =
                if names.len() == depth + 1 { (*entry, &group[1..]) } else { (old_file, group) };
            let inner = self.rebuild(old_folder, below, depth + 1)?;
            let inner = inner.map(|id| Entry { mode: FileMode::Tree.into(), id });
            folder.extend(inner.or(file).map(|entry| (name.to_vec(), entry)));
        }
        (!folder.is_empty()).then(|| self.write(folder)).transpose()
    }

    pub(crate) fn list(&self, folder: Option<Oid>) -> Result<Folder, Error> {
        let tree = folder.map(|id| self.own.find_tree(id)).transpose()?;
        Ok(tree
            .iter()
            .flatten()
            .map(|found| (found.name_bytes().to_vec(), Entry::of(&found)))
            .collect())
    }

    /// libgit2's own builder would refuse borrowed blobs.
    fn write(&self, folder: Folder) -> Result<Oid, Error> {
        fn git_order((name, entry): &(Vec<u8>, Entry)) -> impl Iterator<Item = &u8> {
            name.iter().chain(entry.is_folder().then_some(&b'/'))
        }
        let mut entries: Vec<_> = folder.into_iter().collect();
        entries.sort_by(|a, b| git_order(a).cmp(git_order(b)));
        let mut object = Vec::new();
        for (name, Entry { mode, id }) in entries {
            object.extend([format!("{mode:o} ").as_bytes(), &name, b"\0", id.as_bytes()].concat());
        }
        Ok(self.own.odb()?.write(ObjectType::Tree, &object)?)
    }

    /// Unlike `Repository::blob`, this makes no file for content that is there already.
    pub(crate) fn store(&self, content: &[u8]) -> Result<Oid, Error> {
        Ok(self.own.odb()?.write(ObjectType::Blob, content)?)
    }

    /// The files that differ. Folders that are the same are not entered.
    pub fn deltas(&self, from: TreeId, to: TreeId) -> Result<Vec<Delta>, Error> {
        let mut deltas = Vec::new();
        self.compare(Path::new(""), [Some(from.0), Some(to.0)], &mut deltas)?;
        Ok(deltas)
    }

    fn compare(&self, at: &Path, ids: [Option<Oid>; 2], out: &mut Vec<Delta>) -> Result<(), Error> {
        if ids[0] == ids[1] {
            return Ok(());
        }
        let (old, new) = (self.list(ids[0])?, self.list(ids[1])?);
        let differing =
            old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name));
        for name in differing.collect::<BTreeSet<_>>() {
            let path = at.join(OsStr::from_bytes(name));
            let [(old_folder, old), (new_folder, new)] =
                [&old, &new].map(|side| split(side.get(name).copied()));
            self.compare(&path, [old_folder, new_folder], out)?;
            out.extend((old != new).then_some(Delta { path, old, new }));
        }
        Ok(())
    }

    pub fn file(&self, tree: TreeId, path: &Path) -> Result<Option<Entry>, Error> {
        Ok(split(self.own.find_tree(tree.0)?.get_path(path).ok().map(|found| Entry::of(&found))).1)
    }
}

/// What is at a name, as a folder or else as a file.
fn split(entry: Option<Entry>) -> (Option<Oid>, Option<Entry>) {
    match entry {
        Some(folder) if folder.is_folder() => (Some(folder.id), None),
        file => (None, file),
    }
}

fn is_plain(names: &[&OsStr]) -> bool {
    let is_special = |name: &&OsStr| {
        ["/", ".", "..", ".git"].iter().any(|special| name.eq_ignore_ascii_case(special))
            || name.as_bytes().contains(&0)
    };
    (1..MAX_DEPTH).contains(&names.len()) && !names.iter().any(is_special)
}

impl fmt::Debug for Trees {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Trees").field(&self.own.path()).finish()
    }
}

impl fmt::Display for TreeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for TreeId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(Self(text.parse()?))
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use stell_proto::worker::v1::FileChange;
    use stell_proto::worker::v1::file_change::Content;

    use super::*;

    pub(crate) fn scratch() -> (tempfile::TempDir, Trees) {
        let folder = tempfile::tempdir().unwrap();
        let trees = Trees::open(folder.path(), None).unwrap();
        (folder, trees)
    }

    pub(crate) fn file(trees: &Trees, path: &str, kind: FileKind, text: &str) -> Edit {
        let content = Some(Content::Data(text.into()));
        let change =
            FileChange { path: path.into(), kind: kind.into(), content, ..Default::default() };
        trees.admit(change).unwrap().unwrap()
    }

    pub(crate) fn tree(trees: &Trees, files: &[(&str, &str)]) -> TreeId {
        let edits = files.iter().map(|(path, text)| file(trees, path, FileKind::Regular, text));
        trees.update(trees.empty().unwrap(), edits).unwrap()
    }

    #[test]
    fn deltas_lead_from_any_tree_to_any_other() {
        let (_folder, trees) = scratch();
        let states = [
            tree(&trees, &[]),
            tree(&trees, &[("a", "file"), ("a.b", "1")]),
            tree(&trees, &[("a/b/c", "deep"), ("a/d", "2"), ("a.b", "1")]),
            tree(&trees, &[("a/b", "file"), ("a/d", "3")]),
        ];
        for (from, to) in states.iter().flat_map(|from| states.map(|to| (*from, to))) {
            let edits = trees.deltas(from, to).unwrap().into_iter().map(|d| (d.path, d.new));
            assert_eq!(trees.update(from, edits).unwrap(), to);
        }
    }

    #[test]
    fn no_path_leads_out_of_the_tree_or_into_a_git_directory() {
        let (_folder, trees) = scratch();
        let paths = ["../x", "/x", "a/../x", ".git/config", "a/.GIT/config", "", "fine"];
        let built = tree(&trees, &paths.map(|path| (path, "text")));
        assert_eq!(built, tree(&trees, &[("fine", "text")]));
    }
}
