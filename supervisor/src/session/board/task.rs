//! One task on a board.

use stell_proto::v1::{TaskCreated, TaskEnded, TaskKind, TaskOffered, TaskOutcome, TaskStarted};

use super::Mail;

#[derive(Clone, Debug, Default)]
pub(crate) struct Task {
    pub(crate) terms: TaskCreated,
    pub(crate) stage: Stage,
    pub(crate) is_cancelled: bool,
    /// The `seq` of its `task.created`.
    pub(crate) created_seq: u64,
    /// Its last start, unless that was discarded.
    pub(crate) started: Option<(u64, TaskStarted)>,
    pub(crate) offer: Option<(u64, TaskOffered)>,
    /// Its work was begun without the merges from this event on.
    pub(crate) apart_since: u64,
    /// Not yet delivered.
    pub(crate) mail: Vec<Mail>,
    /// Delivered to a speculation, and due again if that is discarded.
    pub(super) wagered_mail: Vec<Mail>,
    /// Of the tasks that a teammate has claimed. They last as long as its work is not merged.
    pub(crate) claimed_checks: Vec<String>,
    /// A teammate that has seen a claimed task through, and has heard nothing since.
    pub(crate) wants_more: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Stage {
    #[default]
    Pending,
    Claimed {
        by: u32,
    },
    Running,
    /// For a teammate, until the next mail.
    Ended {
        end: Box<TaskEnded>,
        is_told: bool,
    },
}

impl Task {
    pub(crate) fn number(&self) -> u32 {
        self.terms.task
    }

    pub(crate) fn child(&self) -> Option<&str> {
        self.started.as_ref().map(|(_, started)| started.child.as_str())
    }

    /// The one that it was given.
    pub(crate) fn check(&self) -> Option<String> {
        Some(self.terms.verify.clone()).filter(|command| !command.is_empty())
    }

    pub(crate) fn end(&self) -> Option<&TaskEnded> {
        match &self.stage {
            Stage::Ended { end, .. } => Some(end),
            _ => None,
        }
    }

    /// Whether its work is in the parent's files. `None` until it has ended.
    pub(crate) fn has_landed(&self) -> Option<bool> {
        self.end().map(|end| matches!(end.outcome(), TaskOutcome::Merged | TaskOutcome::Unchanged))
    }

    /// It has ended, and whoever waits for it can know.
    pub(crate) fn is_reported(&self) -> bool {
        matches!(self.stage, Stage::Ended { is_told: true, .. })
    }

    /// As `is_reported`, and no mail is about to start it again.
    pub(crate) fn is_quiet(&self) -> bool {
        self.is_reported() && (self.mail.is_empty() || !self.is_teammate())
    }

    /// A teammate that mail would wake, or has.
    pub(crate) fn is_teammate(&self) -> bool {
        self.terms.kind() == TaskKind::Teammate && !self.is_cancelled
    }

    /// Its id is not free, and it may yet need its worktree.
    pub(crate) fn is_live(&self) -> bool {
        self.end().is_none() || self.is_teammate()
    }

    pub(super) fn take_end(&mut self, end: &TaskEnded) {
        if end.outcome() == TaskOutcome::Discarded {
            (self.stage, self.started, self.offer) = (Stage::Pending, None, None);
            self.mail.splice(..0, self.wagered_mail.drain(..));
            return;
        }
        let is_told = match self.terms.kind() {
            TaskKind::Background | TaskKind::Teammate => false,
            // One that was claimed is in its teammate's report.
            TaskKind::Posted => self.stage != Stage::Pending,
            TaskKind::Unspecified | TaskKind::Attempt => true,
        };
        self.stage = Stage::Ended { end: end.clone().into(), is_told };
        match self.has_landed() {
            Some(true) => self.claimed_checks.clear(),
            _ => self.offer = None,
        }
    }
}
