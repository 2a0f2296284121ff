//! Where an agent's work stands on its way through its checks and into its parent's files, as a
//! fold over its events.

use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Change, Purpose, TaskOutcome, Verdict, VerifyCompleted, WorkJudged, WorktreeReady,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Work {
    /// Set while it has a worktree.
    pub(crate) worktree: Option<WorktreeReady>,
    /// Its work is what differs from this tree.
    pub(crate) base: Option<String>,
    pub(crate) conflict: Option<Conflict>,
    /// Its last failed check, until its work passes or is merged.
    pub(crate) failed_check: Option<VerifyCompleted>,
    /// While a check has started and not ended: the tree to return to.
    pub(crate) checking: Option<String>,
    /// Those since the model last spoke.
    pub(crate) checks: Vec<VerifyCompleted>,
    /// The rest holds for one turn. This is its files before it changed any.
    pub(crate) found: Option<String>,
    has_changed_files: bool,
    /// The trees in which it has come upon files, such as the ignored ones that it was given.
    pub(crate) come_upon: Vec<String>,
    pub(crate) repairs: u32,
    pub(crate) has_heard_of_erasure: bool,
    pub(crate) has_had_conflict: bool,
    pub(crate) judged: Option<WorkJudged>,
    /// The files that it has had merged.
    pub(crate) merged: Vec<String>,
}

/// A conflict that the agent has been given to resolve.
#[derive(Clone, Debug)]
pub(crate) struct Conflict {
    /// Its work as it was before: the base, and its files.
    pub(crate) before: [String; 2],
    /// Its files with the markers in them.
    pub(crate) given: String,
    pub(crate) is_told: bool,
}

impl Work {
    pub(super) fn apply(&mut self, data: &Data, last_tree: Option<&String>) {
        match data {
            Data::TurnStarted(_) => {
                let (worktree, base) = (self.worktree.take(), self.base.take());
                let (conflict, found) = (self.conflict.take(), last_tree.cloned());
                let failed_check = self.failed_check.take();
                *self = Self { worktree, base, conflict, found, failed_check, ..Self::default() };
            }
            Data::CheckpointCreated(point) => {
                self.has_changed_files |= matches!(point.cause(), Change::Call | Change::Merge);
                if point.cause() == Change::Outside && self.worktree.is_some() {
                    self.come_upon.push(point.tree.clone());
                }
                if !self.has_changed_files {
                    self.found = last_tree.cloned();
                }
            }
            Data::WorktreeReady(ready) => {
                self.base.get_or_insert_with(|| ready.tree.clone());
                self.worktree = Some(ready.clone());
            }
            Data::WorktreeRemoved(_) => self.worktree = None,
            Data::RebaseStarted(rebase) => {
                let base = self.base.replace(rebase.base_tree.clone()).unwrap_or_default();
                self.conflict = (!rebase.conflicts.is_empty()).then(|| Conflict {
                    before: [base, rebase.from_tree.clone()],
                    given: rebase.to_tree.clone(),
                    is_told: false,
                });
                self.has_had_conflict |= self.conflict.is_some();
            }
            Data::ContextBuilt(_) => (self.checking, self.checks) = (None, Vec::new()),
            Data::VerifyStarted(check) if check.own_tree.is_empty() => {
                self.checking = Some(check.tree.clone())
            }
            Data::VerifyStarted(check) => self.checking = Some(check.own_tree.clone()),
            Data::VerifyCompleted(check) => {
                self.checking = None;
                self.checks.push(check.clone());
                if check.verdict() != Verdict::Pass {
                    self.failed_check = Some(check.clone());
                }
            }
            Data::UserMessage(message) => match (message.purpose(), &mut self.conflict) {
                (Purpose::Repair, _) => self.repairs += 1,
                (Purpose::Erasure, _) => self.has_heard_of_erasure = true,
                (Purpose::Conflict, Some(conflict)) => conflict.is_told = true,
                _ => {}
            },
            Data::WorkJudged(judged) => {
                if judged.outcome() == TaskOutcome::Unchanged {
                    self.conflict = None;
                } else if judged.outcome() == TaskOutcome::Merged {
                    (self.base, self.conflict) = (last_tree.cloned(), None);
                    self.merged.extend_from_slice(&judged.paths);
                }
                if judged.verdict() == Verdict::Pass || judged.outcome() == TaskOutcome::Merged {
                    self.failed_check = None;
                }
                self.judged = Some(judged.clone());
            }
            _ => {}
        }
    }
}
