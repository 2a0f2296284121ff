//! Remembers that borrowing is done, so that the next worker need not walk the user's cache.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::borrow;

/// Not every change to a cache shows in a few timestamps, so none is trusted for long.
const LIFETIME: Duration = Duration::from_secs(60 * 60);

/// Runs `work` unless it was lately finished for the same `inputs`.
///
/// The receipt lies in `own`, so that it goes when that folder is cleared. It is named after the
/// inputs, so that worktrees with the same lock file share one and others do not displace it.
pub(crate) fn unless_done(
    own: &Path,
    inputs: impl Hash,
    work: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    let receipts = own.join(".borrowed");
    let receipt = receipts.join(format!("{:016x}", hasher.finish()));
    if age(&receipt).is_some_and(|age| age < LIFETIME) {
        return Ok(());
    }
    work()?;
    for (old, _) in borrow::entries(&receipts) {
        if age(&old).is_some_and(|age| age >= LIFETIME) {
            fs::remove_file(old).ok();
        }
    }
    borrow::write(&receipt, io::empty())
}

pub(crate) fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

fn age(path: &Path) -> Option<Duration> {
    modified(path)?.elapsed().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(own: &Path, inputs: &str) -> bool {
        let mut ran = false;
        let work = || {
            ran = true;
            Ok(())
        };
        unless_done(own, inputs, work).unwrap();
        ran
    }

    #[test]
    fn work_is_done_once_for_each_input() {
        let own = tempfile::tempdir().unwrap();
        let ran = ["a", "a", "b", "a"].map(|inputs| runs(own.path(), inputs));
        assert_eq!(ran, [true, false, true, false]);
    }

    #[test]
    fn unfinished_work_is_done_again() {
        let own = tempfile::tempdir().unwrap();
        unless_done(own.path(), "a", || Err(io::ErrorKind::StorageFull.into())).unwrap_err();
        assert!(runs(own.path(), "a"));
    }

    #[test]
    fn old_receipts_lapse_and_are_removed() {
        let own = tempfile::tempdir().unwrap();
        let receipts = || borrow::entries(&own.path().join(".borrowed"));
        assert!(runs(own.path(), "a") && runs(own.path(), "b"));
        for (receipt, _) in receipts() {
            fs::File::open(receipt).unwrap().set_modified(SystemTime::now() - LIFETIME).unwrap();
        }
        assert!(runs(own.path(), "a"));
        assert_eq!(receipts().len(), 1);
    }
}
