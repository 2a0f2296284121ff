//! The difference between two trees as a patch that `git apply` takes.

use git2::{DiffFormat, DiffOptions};

use crate::{Delta, Entry, Error, TreeId, Trees};

impl Trees {
    /// Hands the patch to `write` line by line, for as long as that returns true.
    pub fn patch(
        &self,
        from: TreeId,
        to: TreeId,
        mut write: impl FnMut(&[u8]) -> bool,
    ) -> Result<(), Error> {
        let mut deltas = self.deltas(from, to)?;
        deltas.retain(Delta::is_covered);
        self.adopt_all(&deltas)?;
        let old = self.update(
            self.empty()?,
            deltas.iter().map(|d| (d.path.clone(), d.old.map(Entry::as_in_git))),
        )?;
        let new = self.update(
            self.empty()?,
            deltas.into_iter().map(|d| (d.path, d.new.map(Entry::as_in_git))),
        )?;
        let (old, new) = (self.own.find_tree(old.0)?, self.own.find_tree(new.0)?);

        // The prefixes are given because the user's git configuration could change them.
        let mut options = DiffOptions::new();
        options.show_binary(true).id_abbrev(40).old_prefix("a/")?.new_prefix("b/")?;
        let diff = self.own.diff_tree_to_tree(Some(&old), Some(&new), Some(&mut options))?;
        Ok(diff.print(DiffFormat::Patch, |_, _, line| {
            let marked = matches!(line.origin(), '+' | '-' | ' ');
            (!marked || write(&[line.origin() as u8])) && write(line.content())
        })?)
    }
}
