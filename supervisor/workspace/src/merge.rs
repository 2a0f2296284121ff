//! The one merge: carrying the change between two trees over to a third. A subagent's work goes
//! forward this way, and an undo backward.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::IndexEntry;

use crate::{Delta, Entry, Error, TreeId, Trees};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replay {
    /// All of the change but for the paths below, which stay as they were.
    pub tree: TreeId,
    pub conflicts: BTreeSet<PathBuf>,
    /// Files that the change touches and whose bytes the store does not have.
    pub uncovered: BTreeSet<PathBuf>,
}

impl Trees {
    /// Merges the change `from` → `to` into `onto`, three-way and following renames.
    pub fn replay(&self, onto: TreeId, from: TreeId, to: TreeId) -> Result<Replay, Error> {
        let (theirs, uncovered): (Vec<_>, Vec<_>) =
            self.deltas(from, to)?.into_iter().partition(Delta::is_covered);
        let uncovered = uncovered.into_iter().map(|delta| delta.path).collect();
        let ours = self.deltas(from, onto)?;
        self.adopt_all(&theirs)?;

        // A rename matters only if the other side has touched one of its two ends.
        let touched: BTreeSet<_> = theirs.iter().map(|delta| delta.path.clone()).collect();
        if !ours.iter().any(|delta| overlaps(&touched, &delta.path)) {
            let tree = self.update(onto, theirs.into_iter().map(|it| (it.path, it.new)))?;
            return Ok(Replay { tree, conflicts: BTreeSet::new(), uncovered });
        }

        // libgit2 visits every file, so it is shown only those that either side has changed.
        let base = ours
            .iter()
            .chain(&theirs)
            .map(|delta| (masked(&delta.path), delta.old.map(Entry::as_in_git)));
        let base = self.update(self.empty()?, base)?;
        let side = |deltas: &[Delta]| {
            self.update(
                base,
                deltas.iter().map(|delta| (masked(&delta.path), delta.new.map(Entry::as_in_git))),
            )
        };
        let (our_side, their_side) = (side(&ours)?, side(&theirs)?);
        self.adopt_all(&ours)?;
        let [base, ours_tree, theirs_tree] =
            [base, our_side, their_side].map(|tree| self.own.find_tree(tree.0));
        let index = self.own.merge_trees(&base?, &ours_tree?, &theirs_tree?, None)?;

        let mut conflicts = BTreeSet::new();
        let mut edits = BTreeMap::new();
        for delta in self.deltas(our_side, self.empty()?)? {
            edits.insert(unmasked(&delta.path), None);
        }
        // libgit2 has not seen the permissions. Theirs count where they changed them.
        let (mut modes, mode) =
            (HashMap::new(), |entry: Option<Entry>| entry.map(|entry| entry.mode));
        modes.extend(theirs.iter().map(|delta| (&delta.path, mode(delta.new))));
        modes.extend(ours.iter().map(|delta| (&delta.path, mode(delta.new))));
        let changed = theirs.iter().filter(|delta| mode(delta.old) != mode(delta.new));
        modes.extend(changed.map(|delta| (&delta.path, mode(delta.new))));
        for entry in index.iter() {
            let path = unmasked(OsStr::from_bytes(&entry.path).as_ref());
            if is_conflict(&entry) {
                conflicts.insert(path);
            } else {
                let merged = Entry { mode: entry.mode as i32, id: entry.id };
                let exact =
                    modes.get(&path).copied().flatten().map(|mode| Entry { mode, ..merged });
                edits.insert(
                    path,
                    exact.filter(|exact| exact.as_in_git() == merged).or(Some(merged)),
                );
            }
        }
        edits.retain(|path, _| !overlaps(&conflicts, path));
        Ok(Replay { tree: self.update(onto, edits)?, conflicts, uncovered })
    }

    /// `tree`, with these paths as they are in `source`.
    pub fn take(
        &self,
        tree: TreeId,
        source: TreeId,
        paths: &BTreeSet<PathBuf>,
    ) -> Result<TreeId, Error> {
        let edits = paths.iter().map(|path| Ok((path.clone(), self.file(source, path)?)));
        self.update(tree, edits.collect::<Result<Vec<_>, Error>>()?)
    }
}

/// libgit2's index refuses names that could pass for `.git` on Windows, such as `git~1`.
fn masked(path: &Path) -> PathBuf {
    path.iter().map(|name| [OsStr::new("_"), name].join(OsStr::new(""))).collect()
}

fn unmasked(path: &Path) -> PathBuf {
    path.iter().map(|name| OsStr::from_bytes(&name.as_bytes()[1..])).collect()
}

fn is_conflict(entry: &IndexEntry) -> bool {
    const STAGE_BITS: u16 = 0x3000;
    entry.flags & STAGE_BITS != 0
}

/// Whether one of `paths` is `path`, or above or below it.
fn overlaps(paths: &BTreeSet<PathBuf>, path: &Path) -> bool {
    let below = paths.range(path.to_owned()..).next().is_some_and(|next| next.starts_with(path));
    below || path.ancestors().any(|above| paths.contains(above))
}

#[cfg(test)]
mod tests {
    use stell_proto::worker::v1::FileKind;

    use super::*;
    use crate::trees::tests::{file, scratch, tree};

    type Files<'a> = &'a [(&'a str, &'a str)];

    #[track_caller]
    fn check(base: Files, ours: Files, theirs: Files, merged: Files, conflicts: &[&str]) {
        let (_folder, trees) = scratch();
        let [base, ours, theirs, merged] = [base, ours, theirs, merged].map(|f| tree(&trees, f));
        let replay = trees.replay(ours, base, theirs).unwrap();
        assert_eq!(trees.deltas(merged, replay.tree).unwrap(), []);
        assert_eq!(replay.conflicts, conflicts.iter().map(PathBuf::from).collect());
    }

    #[test]
    fn edits_to_different_lines_and_files_are_all_kept() {
        check(
            &[("a", "1\r\n2\n3\n4\n5"), ("gone", "x"), ("same", "s")],
            &[("a", "one\r\n2\n3\n4\n5"), ("gone", "x"), ("same", "s"), ("mine", "m")],
            &[("a", "1\r\n2\n3\n4\nfive"), ("same", "s"), ("dir/new", "n")],
            &[("a", "one\r\n2\n3\n4\nfive"), ("same", "s"), ("mine", "m"), ("dir/new", "n")],
            &[],
        );
    }

    #[test]
    fn a_change_apart_from_ours_needs_none_of_our_blobs() {
        let (_folder, trees) = scratch();
        let (_other_folder, elsewhere) = scratch();
        let absent = file(&elsewhere, "dir/mine", FileKind::Regular, "in another store");
        let (base, theirs) = (tree(&trees, &[("a", "1")]), tree(&trees, &[("dir/a", "1")]));
        let [ours, merged] = [base, theirs].map(|it| trees.update(it, [absent.clone()]).unwrap());
        assert_eq!(trees.replay(ours, base, theirs).unwrap().tree, merged);
    }

    #[test]
    fn an_edit_follows_a_rename() {
        let (old, new) = ("1\n2\n3\n4\n5\n", "1\n2\n3\n4\nfive\n");
        check(&[("a", old)], &[("b", old)], &[("a", new)], &[("b", new)], &[]);
    }

    #[test]
    fn a_conflict_leaves_our_file_without_markers() {
        check(
            &[("a", "0")],
            &[("a", "1")],
            &[("a", "2"), ("b", "")],
            &[("a", "1"), ("b", "")],
            &["a"],
        );
        check(&[("a", "0")], &[("a", "1")], &[], &[("a", "1")], &["a"]);
        check(&[], &[("a", "\0a")], &[("a", "\0b")], &[("a", "\0a")], &["a"]);
    }

    #[test]
    fn a_folder_does_not_replace_our_file_nor_a_file_our_folder() {
        check(&[], &[("a", "file")], &[("a/b", "inner")], &[("a", "file")], &["a"]);
        check(&[], &[("a/b", "inner")], &[("a", "file")], &[("a/b", "inner")], &["a"]);
    }

    #[test]
    fn one_sides_permissions_merge_with_the_others_edit() {
        let (_folder, trees) = scratch();
        let private = |text| {
            let (path, entry) = file(&trees, "git~1", FileKind::Regular, text);
            trees
                .update(
                    trees.empty().unwrap(),
                    [(path, Some(Entry { mode: 0o100600, ..entry.unwrap() }))],
                )
                .unwrap()
        };
        let (base, edited) = (tree(&trees, &[("git~1", "old")]), tree(&trees, &[("git~1", "new")]));
        assert_eq!(trees.replay(edited, base, private("old")).unwrap().tree, private("new"));
        assert_eq!(trees.replay(private("old"), base, edited).unwrap().tree, private("new"));
    }

    #[test]
    fn a_change_to_an_uncovered_file_is_named_and_not_carried_over() {
        let (_folder, trees) = scratch();
        let base = tree(&trees, &[("a", "small")]);
        let grown = trees.update(base, [file(&trees, "a", FileKind::Uncovered, "5 GB")]).unwrap();
        for (from, to) in [(base, grown), (grown, base)] {
            let replay = trees.replay(from, from, to).unwrap();
            assert_eq!((replay.tree, replay.uncovered), (from, ["a".into()].into()));
        }
    }
}
