//! The confinement that a call needs once it is allowed.

use std::collections::BTreeSet;

use super::Case;
use super::refusals::may_change_something;
use crate::act::Act;
use crate::programs::git::everyday_write;
use crate::programs::read_only::is_read_only;
use crate::shell::Directory;
use crate::{Place, Reach};

impl Case<'_> {
    pub(super) fn reach(&self) -> Reach {
        let barred = self.acts.iter().filter_map(|act| match act {
            Act::Write(file) if self.barrier(file).is_some() => Some(file.real.clone()),
            _ => None,
        });
        let paths: BTreeSet<_> = barred.collect();
        if self.escalates() {
            Reach::Unconfined
        } else if !paths.is_empty() {
            Reach::Paths(paths.into_iter().collect())
        } else if self.meets_read_only_git() && self.is_all_git() {
            Reach::Git
        } else {
            Reach::Sandbox
        }
    }

    /// Tells the model why a git write that is mixed with other work is going to fail.
    pub(super) fn git_hint(&self) -> &'static str {
        if self.meets_read_only_git() && !self.escalates() && !self.is_all_git() {
            ", but `.git` stays read-only unless git's writes have a command line to themselves"
        } else {
            ""
        }
    }

    fn meets_read_only_git(&self) -> bool {
        self.scope.git_is_read_only
            && !self.scope.read_only_sandbox
            && self.script.invocations.iter().any(|run| everyday_write(run).is_some())
    }

    /// Nothing else may write while `.git` can be written: even a redirect could follow a link.
    fn is_all_git(&self) -> bool {
        let is_inside = |directory: &Directory| {
            directory
                .expected()
                .is_some_and(|path| self.scope.places.place(path) == Place::Workspace)
        };
        self.acts.iter().all(|act| match act {
            Act::Run(run) if let Some(directory) = everyday_write(run) => is_inside(&directory),
            Act::Run(run) => is_read_only(run) && is_inside(&run.directory),
            other => !may_change_something(other),
        })
    }
}
