//! A project's store of trees: states of a workspace, byte for byte.
//!
//! A file that git already has is not copied. Its blob is borrowed from the user's repository, and
//! adopted as soon as the file changes, so that git may prune it from then on.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, fs};

use git2::{FileMode, ObjectType, Odb, Oid, Repository, TreeEntry};
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileChange, FileKind};

use crate::Error;

/// Trees are built and compared by recursion.
const MAX_DEPTH: usize = 200;

const FILE: i32 = 0o100000;

pub struct Trees {
    pub(crate) own: Repository,
    /// Never an alternate of `own`: a write would skip an object that the user may later prune.
    pub(crate) borrowed: Odb<'static>,
    /// Where that lies.
    users: Option<PathBuf>,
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

const MODES: [(FileKind, FileMode); 4] = [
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

    /// Takes in what a worker reports. `None` means that it named a blob which is not to be had.
    pub fn admit(&self, change: FileChange) -> Result<Option<Edit>, Error> {
        let kind = change.kind();
        let path = PathBuf::from(OsStr::from_bytes(&change.path));
        let Some((_, mode)) = MODES.into_iter().find(|(known, _)| *known == kind) else {
            return Ok(Some((path, None)));
        };
        let id = match change.content.unwrap_or(Content::Data(Vec::new())) {
            Content::Data(data) if kind == FileKind::Uncovered => {
                Oid::hash_object(ObjectType::Blob, &data)?
            }
            Content::Data(data) => self.own.blob(&data)?,
            Content::GitBlob(blob) => {
                let expected = Ok((blob.size as usize, ObjectType::Blob));
                let id = blob.id.parse().ok().filter(|_| blob.id.len() == 40);
                match id.filter(|id| self.borrowed.read_header(*id) == expected) {
                    Some(id) => id,
                    None => return Ok(None),
                }
            }
        };
        let exact =
            change.mode.filter(|_| matches!(kind, FileKind::Regular | FileKind::Executable));
        let mode = exact.map_or(mode.into(), |exact| FILE | (exact & 0o777) as i32);
        Ok(Some((path, Some(Entry { mode, id }))))
    }

    /// The message that makes a worker write the new side of a covered delta.
    pub fn change(&self, delta: &Delta) -> Result<FileChange, Error> {
        let path = delta.path.as_os_str().as_bytes().to_vec();
        let Some(entry) = delta.new else { return Ok(FileChange { path, ..Default::default() }) };
        self.adopt(entry)?;
        let content = Content::Data(self.own.find_blob(entry.id)?.content().to_vec());
        let mode = (entry != entry.as_in_git()).then_some(entry.mode as u32 & 0o777);
        Ok(FileChange {
            path,
            kind: entry.kind().into(),
            content: Some(content),
            mode,
            surfaced: false,
        })
    }

    /// Copies a borrowed blob into the store.
    pub fn adopt(&self, entry: Entry) -> Result<(), Error> {
        if entry.kind() != FileKind::Uncovered && !self.own.odb()?.exists(entry.id) {
            self.own.blob(self.borrowed.read(entry.id)?.data())?;
        }
        Ok(())
    }

    /// Copies a borrowed blob now if it is a file of its own, for where a command could remove the
    /// user's repository. Packs are held open, and so outlast that.
    pub fn secure(&self, entry: Entry) {
        let name = entry.id.to_string();
        let place = |git: &Path| git.join("objects").join(&name[..2]).join(&name[2..]);
        let (source, target) = (self.users.as_deref().map(place), place(self.own.path()));
        if source.is_some_and(|source| source.is_file()) && !target.exists() {
            let _ = self.adopt(entry);
        }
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
    use stell_proto::worker::v1::GitBlob;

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

    #[test]
    fn a_blob_is_borrowed_only_at_its_true_size_and_outlives_the_repository_once_adopted() {
        let (user, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let id = Repository::init_bare(user.path()).unwrap().blob(b"a\n").unwrap().to_string();
        let trees = Trees::open(store.path(), Some(user.path())).unwrap();
        let claim = |size| {
            let content = Some(Content::GitBlob(GitBlob { id: id.clone(), size }));
            let kind = FileKind::Regular.into();
            trees
                .admit(FileChange { path: "a".into(), kind, content, ..Default::default() })
                .unwrap()
        };
        assert_eq!(claim(3), None);
        let (path, new) = claim(2).unwrap();
        trees.adopt(new.unwrap()).unwrap();
        drop(user);
        let change = trees.change(&Delta { path, old: None, new }).unwrap();
        assert_eq!(change.content, Some(Content::Data(b"a\n".into())));
    }
}
