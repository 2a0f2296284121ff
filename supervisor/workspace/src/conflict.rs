//! Handing a conflict to an agent, and telling whether it has been resolved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use git2::{MergeFileInput, MergeFileOptions};
use stell_proto::worker::v1::FileKind;

use crate::{Entry, Error, Replay, TreeId, Trees};

impl Trees {
    /// The tree of `replay(onto, from, to)`, with both sides of each conflict in a text file between
    /// markers. Any other file in conflict is as in `onto`.
    pub fn with_markers(&self, replay: &Replay, from: TreeId, to: TreeId) -> Result<TreeId, Error> {
        let mut edits = Vec::new();
        for path in &replay.conflicts {
            let (Some((entry, ours)), Some((_, theirs))) =
                (self.text(replay.tree, path)?, self.text(to, path)?)
            else {
                continue;
            };
            let base = self.text(from, path)?.map(|(_, text)| text).unwrap_or_default();
            let [base, ours, theirs] = [&base, &ours, &theirs].map(|text| {
                let mut input = MergeFileInput::new();
                input.content(text);
                input
            });
            let mut options = MergeFileOptions::new();
            options.our_label("merged meanwhile")?.their_label("yours")?;
            let merged = git2::merge_file(&base, &ours, &theirs, Some(&mut options))?;
            edits.push((path.clone(), Some(Entry { id: self.store(merged.content())?, ..entry })));
        }
        self.update(replay.tree, edits)
    }

    /// What is wrong with `answer` to the `conflicts` in `given`: those files that it has not
    /// changed, and any that has more markers than it had in the two `sides` together.
    pub fn unresolved(
        &self,
        conflicts: &BTreeSet<PathBuf>,
        given: TreeId,
        answer: TreeId,
        sides: [TreeId; 2],
    ) -> Result<BTreeSet<PathBuf>, Error> {
        let changed: Vec<_> = self.deltas(given, answer)?.into_iter().map(|it| it.path).collect();
        let mut unresolved = conflicts.clone();
        for path in &changed {
            path.ancestors().for_each(|above| _ = unresolved.remove(above));
        }
        for path in changed {
            // Elsewhere a line of equals signs is more likely a heading.
            let is_marker = |line: &&[u8]| {
                line.starts_with(b"<<<<<<<")
                    || line.starts_with(b">>>>>>>")
                    || (line.trim_ascii_end() == b"=======" && conflicts.contains(&path))
            };
            let count = |tree| {
                let text = self.text(tree, &path)?.map(|(_, text)| text).unwrap_or_default();
                Ok::<_, Error>(text.split(|byte| *byte == b'\n').filter(is_marker).count())
            };
            if count(answer)? > count(sides[0])? + count(sides[1])? {
                unresolved.insert(path);
            }
        }
        Ok(unresolved)
    }

    fn text(&self, tree: TreeId, path: &Path) -> Result<Option<(Entry, Vec<u8>)>, Error> {
        let is_file = |it: &Entry| matches!(it.kind(), FileKind::Regular | FileKind::Executable);
        let Some(entry) = self.file(tree, path)?.filter(is_file) else { return Ok(None) };
        self.adopt(entry)?;
        let blob = self.own.find_blob(entry.id)?;
        Ok((!blob.is_binary()).then(|| (entry, blob.content().to_vec())))
    }
}

#[cfg(test)]
mod tests {
    use crate::trees::tests::{scratch, tree};

    #[test]
    fn a_conflict_is_resolved_only_by_changing_each_file_and_leaving_no_marker() {
        let (_folder, trees) = scratch();
        let [base, ours, theirs] = ["0", "1", "2"]
            .map(|side| tree(&trees, &[("a", &format!("{side}\n")), ("b", &format!("\0{side}"))]));
        let replay = trees.replay(ours, base, theirs).unwrap();
        let given = trees.with_markers(&replay, base, theirs).unwrap();
        let marked = "<<<<<<< merged meanwhile\n1\n=======\n2\n>>>>>>> yours\n";
        assert_eq!(given, tree(&trees, &[("a", marked), ("b", "\x001")]));

        let unresolved = |files: &[(&str, &str)]| {
            let left =
                trees.unresolved(&replay.conflicts, given, tree(&trees, files), [ours, theirs]);
            left.unwrap().iter().map(|path| path.display().to_string()).collect::<String>()
        };
        assert_eq!(unresolved(&[("a", "3\n"), ("b", "\x003"), ("c", "Heading\n=======\n")]), "");
        assert_eq!(unresolved(&[("a", "3\n"), ("b", "\x001")]), "b");
        assert_eq!(unresolved(&[("a", "1\n=======\n2\n"), ("b", "\x003")]), "a");
        assert_eq!(unresolved(&[("moved", marked)]), "moved");
    }
}
