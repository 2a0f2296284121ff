//! A scenario's files, on their way out of trees and back into them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Change, Difference, DifferenceKind};
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileChange, FileKind};
use stell_workspace::{Delta, Edit, Entry, TreeId, Trees};

use super::cast::Cast;
use super::facts::between;
use super::format::{StoredFile, StoredKind};
use super::shelf::{FOLDER, MAX_FILE_BYTES};
use crate::history::restore::kept;
use crate::paths::text;

const KINDS: [(StoredKind, FileKind); 4] = [
    (StoredKind::File, FileKind::Regular),
    (StoredKind::Executable, FileKind::Executable),
    (StoredKind::Link, FileKind::Symlink),
    (StoredKind::Removed, FileKind::Unspecified),
];

/// Which files a top session was given, and when.
#[derive(Debug)]
pub(super) struct Course {
    /// By the number of turns that had ended.
    given: BTreeMap<u32, BTreeMap<PathBuf, Option<Entry>>>,
    last: TreeId,
    /// Someone else changed files after the agent had begun to.
    pub(super) has_late_changes: bool,
}

impl Course {
    /// Follows checkpoints and the ends of turns. `None` if there is no checkpoint.
    pub(super) fn of(trees: &Trees, events: &[Data]) -> Result<Option<Self>, Problem> {
        let mut course =
            Self { given: BTreeMap::new(), last: trees.empty()?, has_late_changes: false };
        let (mut ended, mut has_changed) = (0, false);
        for data in events {
            let Data::CheckpointCreated(point) = data else {
                (ended, has_changed) = (ended + 1, false);
                continue;
            };
            let tree = kept(trees, &point.tree)?;
            let deltas = trees.deltas(course.last, tree)?;
            match point.cause() {
                _ if course.given.is_empty() => course.give(0, deltas),
                Change::Call | Change::Merge => {
                    has_changed = true;
                    if let Some(later) = course.given.get_mut(&(ended + 1)) {
                        deltas.iter().for_each(|delta| _ = later.remove(&delta.path));
                    }
                }
                _ => {
                    course.give(ended + u32::from(has_changed), deltas);
                    course.has_late_changes |= has_changed;
                }
            }
            course.last = tree;
        }
        Ok((!course.given.is_empty()).then_some(course))
    }

    /// For a session that changed nothing.
    pub(super) fn of_tree(trees: &Trees, tree: TreeId) -> Result<Self, Problem> {
        let mut course = Self { given: BTreeMap::new(), last: tree, has_late_changes: false };
        course.give(0, trees.deltas(trees.empty()?, tree)?);
        Ok(course)
    }

    fn give(&mut self, after_turn: u32, deltas: Vec<Delta>) {
        let edits = deltas.into_iter().map(|delta| (delta.path, delta.new));
        self.given.entry(after_turn).or_default().extend(edits);
    }

    /// Gives what it was given, what it made, and the paths that can be in neither.
    pub(super) fn store(
        self,
        trees: &Trees,
        cast: &Cast,
    ) -> Result<([Vec<StoredFile>; 2], Vec<String>), Problem> {
        let (mut left_out, mut bytes) = (Vec::new(), 0);
        let mut store = |after_turn, edits: Vec<Edit>| {
            let mut files = Vec::new();
            for (path, entry) in edits.into_iter().filter(|(path, _)| !path.starts_with(FOLDER)) {
                let Some(file) = stored(trees, after_turn, (path.clone(), entry)) else {
                    left_out.push(text(&path));
                    continue;
                };
                bytes += file.text.len() + file.base64.len();
                if bytes > MAX_FILE_BYTES {
                    return Err(Problem::limit("the session's files are over 64 MiB")
                        .hint("record a session in a smaller project"));
                }
                files.push(file);
            }
            Ok(files)
        };
        let (mut given, mut tree) = (Vec::new(), trees.empty()?);
        for (after_turn, edits) in self.given {
            tree = trees.update(tree, edits.clone())?;
            given.extend(store(after_turn, Vec::from_iter(edits))?);
        }
        let made = trees.deltas(tree, self.last)?.into_iter().map(|delta| (delta.path, delta.new));
        let mut made = store(0, made.collect())?;
        made.iter_mut().for_each(|file| file.text = cast.generalise(&file.text));
        Ok(([given, made], left_out))
    }
}

fn stored(trees: &Trees, after_turn: u32, (path, entry): Edit) -> Option<StoredFile> {
    let wanted = entry.map(Entry::kind).unwrap_or_default();
    let (kind, _) = KINDS.into_iter().find(|(_, kind)| *kind == wanted)?;
    let (text, base64) =
        match String::from_utf8(entry.map_or(Some(Vec::new()), |it| trees.read(it))?) {
            Ok(text) => (text, String::new()),
            Err(binary) => (String::new(), BASE64_STANDARD.encode(binary.as_bytes())),
        };
    Some(StoredFile { after_turn, path: path.to_str()?.to_owned(), kind, text, base64 })
}

/// `base` with these files. A path that leads out of it, or into `.git`, is left out.
pub(super) fn lay<'a>(
    trees: &Trees,
    base: TreeId,
    files: impl Iterator<Item = &'a StoredFile>,
) -> Result<TreeId, Problem> {
    let mut edits = Vec::new();
    for file in files {
        let mut data = BASE64_STANDARD.decode(&file.base64).map_err(|error| {
            Problem::invalid(format!("the scenario's file {:?} is damaged: {error}", file.path))
        })?;
        data.extend(file.text.as_bytes());
        let kind = KINDS.into_iter().find(|(kind, _)| *kind == file.kind).map(|(_, kind)| kind);
        edits.extend(trees.admit(FileChange {
            path: file.path.clone().into(),
            kind: kind.unwrap_or_default().into(),
            content: Some(Content::Data(data)),
            ..Default::default()
        })?);
    }
    Ok(trees.update(base, edits)?)
}

/// Of permissions, only whether a file can be run counts.
pub(super) fn compare(
    trees: &Trees,
    [expected, actual]: [TreeId; 2],
    cast: &Cast,
) -> Result<Vec<Difference>, Problem> {
    let mut differences = Vec::new();
    for Delta { path, old, new } in trees.deltas(expected, actual)? {
        let [Some(old), Some(mut new)] = [old, new].map(|it| stored(trees, 0, (path.clone(), it)))
        else {
            continue;
        };
        if old.text != new.text {
            new.text = cast.generalise(&new.text);
        }
        let is_same = (old.kind, &old.text, &old.base64) == (new.kind, &new.text, &new.base64);
        if is_same || path.starts_with(FOLDER) {
            continue;
        }
        let is_other_kind = old.kind != new.kind;
        let show = |file: StoredFile| {
            let label = match file.kind {
                StoredKind::Removed => return None,
                StoredKind::Link => "[a link to]\n",
                StoredKind::Executable if is_other_kind => "[executable]\n",
                _ => "",
            };
            let binary = if file.base64.is_empty() { "" } else { "[bytes, in Base64]\n" };
            Some([label, binary, &file.text, &file.base64].concat())
        };
        differences.push(Difference {
            kind: DifferenceKind::File.into(),
            agent: "main".to_owned(),
            subject: text(&path),
            ..between([show(old), show(new)])
        });
    }
    Ok(differences)
}
