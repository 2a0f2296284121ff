//! Writes that the sandbox would stop, and the rules that are specific enough to let them through.

use std::path::Path;

use super::Case;
use crate::excerpt::excerpt;
use crate::{Place, Rule, Target};

/// Why a write needs more than the ordinary sandbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Barrier {
    Protected,
    Outside,
    ReadOnlySandbox,
}

impl Barrier {
    pub(super) fn explain(self, file: &Target) -> String {
        let path = excerpt(file.real.display());
        match self {
            Self::Protected => format!("{path} is protected, and changed only with approval"),
            Self::Outside => format!("{path} is outside the workspace"),
            Self::ReadOnlySandbox => format!("{path} is in a workspace whose sandbox is read-only"),
        }
    }
}

impl<'a> Case<'a> {
    pub(super) fn barrier(&self, file: &Target) -> Option<Barrier> {
        match self.scope.places.place(&file.real) {
            // Whatever a protected link points at is read in its place.
            _ if self.is_protected(&file.given) => Some(Barrier::Protected),
            Place::Protected | Place::Hidden => Some(Barrier::Protected),
            Place::Outside => Some(Barrier::Outside),
            Place::Workspace => self.scope.read_only_sandbox.then_some(Barrier::ReadOnlySandbox),
            Place::Scratch => None,
        }
    }

    /// The rule that lifts `barrier` for `path`. One as wide as `write_file(**)` was not written
    /// with git's hooks in mind, so it must spell out the file, or a folder that is all protected.
    pub(super) fn lifting(&self, barrier: Barrier, path: &Path) -> Option<&'a Rule> {
        self.allowances().find(|rule| {
            let stem = rule.written_paths().and_then(|paths| paths.stem_covering(path, self.scope));
            stem.is_some_and(|stem| match barrier {
                Barrier::Outside => true,
                Barrier::Protected => {
                    stem == path
                        || (path.starts_with(&stem) && self.is_protected(&stem.join("any")))
                }
                Barrier::ReadOnlySandbox => stem == path,
            })
        })
    }

    fn is_protected(&self, path: &Path) -> bool {
        self.scope.places.place(path) == Place::Protected
    }
}
