//! Follows `cd`, so that a relative path can be placed.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Word;
use crate::Target;
use crate::paths::normalise;

/// A longer directory counts as unknown, or each `cd` of a chain would cost more than the last.
const MAX_PATH_BYTES: usize = 1024;

/// The working directory at some point of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Directory {
    /// Where the shell is if every `cd` worked, unless that is known only at run time.
    expected: Option<Rc<Path>>,
    /// Where it is if those failed whose failure would not have stopped the line.
    fallback: Rc<Path>,
}

impl Directory {
    pub(super) fn new(start: &Path) -> Self {
        Self { expected: Some(start.into()), fallback: start.into() }
    }

    /// The file that `word` names from here. Its `real` path assumes that every `cd` worked and its
    /// `given` path does not, so that a `cd` meant to fail cannot hide a file from a denial.
    pub(crate) fn locate(&self, word: &Word) -> Option<Target> {
        let path = Path::new(word.literal()?);
        if path.is_absolute() {
            return Some(Target::plain(normalise(path)));
        }
        let real = normalise(&self.expected.as_ref()?.join(path));
        Some(Target { given: normalise(&self.fallback.join(path)), real })
    }

    pub(crate) fn expected(&self) -> Option<&Path> {
        self.expected.as_deref()
    }

    pub(crate) fn change_to(&mut self, word: &Word) {
        let short = |path: &PathBuf| path.as_os_str().len() <= MAX_PATH_BYTES;
        self.expected = self.locate(word).map(|target| target.real).filter(short).map(Rc::from);
    }

    pub(super) fn forget(&mut self) {
        self.expected = None;
    }

    /// After code that may or may not have run, a change is no longer known.
    pub(super) fn merge(&mut self, before: &Self) {
        if self.expected != before.expected {
            self.forget();
        }
    }

    /// After `&&`, the step that started in `before` is known to have worked.
    pub(super) fn confirm(&mut self, before: &Self) {
        if let Some(expected) = &self.expected
            && before.expected() == Some(&before.fallback)
        {
            self.fallback = expected.clone();
        }
    }

    /// Past the end of an `&&` chain, its steps may have failed after all.
    pub(super) fn unconfirm(&mut self, before: &Self) {
        self.fallback = before.fallback.clone();
    }
}
