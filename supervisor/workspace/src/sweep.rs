//! Removing the objects that no checkpoint needs any more.

use std::collections::HashSet;
use std::fs;
use std::time::SystemTime;

use git2::{ObjectType, Oid};

use crate::{Error, TreeId, Trees};

impl Trees {
    /// Removes the objects that `keep` does not reach and that were last written before `before`,
    /// and returns their size.
    pub fn sweep(&self, keep: Vec<TreeId>, before: SystemTime) -> Result<u64, Error> {
        let objects = self.own.odb()?;
        let mut reached = HashSet::new();
        let mut folders: Vec<Oid> = keep.into_iter().map(|tree| tree.0).collect();
        while let Some(id) = folders.pop() {
            if !reached.insert(id) || !objects.exists(id) {
                continue;
            }
            for entry in &self.own.find_tree(id)? {
                match entry.kind() {
                    Some(ObjectType::Tree) => folders.push(entry.id()),
                    _ => drop(reached.insert(entry.id())),
                }
            }
        }

        let mut freed = 0;
        objects.foreach(|id| {
            let name = id.to_string();
            let file = self.own.path().join("objects").join(&name[..2]).join(&name[2..]);
            if !reached.contains(id)
                && let Ok(metadata) = fs::metadata(&file)
                && metadata.modified().is_ok_and(|time| time < before)
                && fs::remove_file(file).is_ok()
            {
                freed += metadata.len();
            }
            true
        })?;
        Ok(freed)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::trees::tests::{scratch, tree};

    #[test]
    fn only_what_is_both_old_and_unreached_goes() {
        let (folder, trees) = scratch();
        let kept = tree(&trees, &[("dir/a", "kept")]);
        let dropped = tree(&trees, &[("dir/a", "dropped")]);
        let hour = Duration::from_secs(3600);
        assert_eq!(trees.sweep(vec![kept], SystemTime::now() - hour).unwrap(), 0);
        assert!(trees.sweep(vec![kept], SystemTime::now() + hour).unwrap() > 0);

        let trees = Trees::open(folder.path(), None).unwrap();
        let deltas = trees.deltas(trees.empty().unwrap(), kept).unwrap();
        assert!(trees.change(&deltas[0]).is_ok());
        assert!(!trees.has(dropped));
    }
}
