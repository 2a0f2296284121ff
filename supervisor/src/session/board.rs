//! A session's tasks, as a fold over its events. What is to be done about them is in `tasks::schedule`.

use std::collections::HashSet;

use stell_proto::v1::event::Data;
use stell_proto::v1::{
    MailSent, Purpose, TaskCreated, TaskEnded, TaskKind, TaskOffered, TaskOutcome, TaskStarted,
};

/// In place of a task's number: the agent whose board it is.
pub(crate) const LEAD: u32 = 0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Board {
    tasks: Vec<Task>,
    /// For the lead, and not yet in its conversation.
    pub(crate) mail: Vec<Mail>,
    /// Of all mail in this turn.
    origins: HashSet<String>,
}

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
    /// Its last merge since it started.
    pub(crate) merge: Option<Merge>,
    /// Not yet delivered.
    pub(crate) mail: Vec<Mail>,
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
        end: TaskEnded,
        is_told: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Merge {
    pub(crate) seq: u64,
    pub(crate) child_tree: String,
    /// Once it has ended: whether all of it could be written.
    pub(crate) is_whole: Option<bool>,
}

#[derive(Clone, Debug)]
pub(crate) struct Mail {
    pub(crate) number: u64,
    pub(crate) sent: MailSent,
}

impl Task {
    pub(crate) fn number(&self) -> u32 {
        self.terms.task
    }

    pub(crate) fn child(&self) -> Option<&str> {
        self.started.as_ref().map(|(_, started)| started.child.as_str())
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
}

impl Board {
    pub(crate) fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    pub(crate) fn get(&self, number: u32) -> Option<&Task> {
        self.tasks.get((number as usize).checked_sub(1)?)
    }

    pub(crate) fn named(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().rfind(|task| task.terms.id == id)
    }

    pub(crate) fn of_child(&self, child: &str) -> Option<&Task> {
        self.tasks.iter().rfind(|task| task.child() == Some(child))
    }

    pub(crate) fn dependencies(&self, task: &Task) -> impl Iterator<Item = &Task> {
        task.terms.depends_on.iter().filter_map(|number| self.get(*number))
    }

    pub(crate) fn claimed_by(&self, teammate: u32) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(move |task| task.stage == Stage::Claimed { by: teammate })
    }

    pub(crate) fn teammates(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(|task| task.is_teammate())
    }

    pub(crate) fn has_sent(&self, origin: &str) -> bool {
        self.origins.contains(origin)
    }

    pub(crate) fn apply(&mut self, seq: u64, data: &Data) {
        match data {
            Data::TurnStarted(_) => self.origins.clear(),
            Data::TaskCreated(terms) => {
                // A line that damage has taken from the log must not shift the numbers.
                let stage = Stage::Ended { end: TaskEnded::default(), is_told: true };
                let lost = Task { stage, ..Task::default() };
                self.tasks.resize((terms.task as usize).saturating_sub(1), lost);
                self.tasks.push(Task { terms: terms.clone(), created_seq: seq, ..Task::default() });
            }
            Data::TaskUpdated(update) => self.update(update.task, |task| {
                task.is_cancelled |= update.cancelled;
                if let Some(terms) = &update.terms {
                    task.terms = terms.clone();
                }
                if update.claimed_by != 0 {
                    task.stage = Stage::Claimed { by: update.claimed_by };
                }
            }),
            Data::TaskStarted(started) => self.update(started.task, |task| {
                (task.stage, task.started) = (Stage::Running, Some((seq, started.clone())));
                (task.offer, task.merge) = (None, None);
            }),
            Data::TaskOffered(offer) => self.update(offer.task, |task| {
                task.offer = (!offer.tree.is_empty()).then(|| (seq, offer.clone()));
            }),
            Data::MergeStarted(merge) => {
                let Some(number) = self.of_child(&merge.child).map(Task::number) else { return };
                let is_part = |task: &&mut Task| {
                    task.number() == number || task.stage == Stage::Claimed { by: number }
                };
                for task in self.tasks.iter_mut().filter(is_part) {
                    let child_tree = merge.child_tree.clone();
                    task.merge = Some(Merge { seq, child_tree, is_whole: None });
                }
            }
            Data::TaskEnded(end) => self.update(end.task, |task| task.take_end(end)),
            Data::MailSent(sent) => {
                self.origins.insert(sent.origin.clone());
                let mail = Mail { number: seq, sent: sent.clone() };
                match sent.to {
                    LEAD => self.mail.push(mail),
                    to => self.update(to, |task| task.mail.push(mail)),
                }
            }
            Data::MailDelivered(done) => {
                self.update(done.to, |task| task.mail.retain(|mail| mail.number > done.through));
            }
            Data::UserMessage(message) => match message.purpose() {
                Purpose::Mail => self.mail.retain(|mail| mail.number != message.about),
                Purpose::Report => self.update(message.about as u32, |task| {
                    if let Stage::Ended { is_told, .. } = &mut task.stage {
                        *is_told = true;
                    }
                }),
                _ => {}
            },
            _ => {}
        }
    }

    pub(super) fn end_merge(&mut self, is_whole: bool) {
        for merge in self.tasks.iter_mut().filter_map(|task| task.merge.as_mut()) {
            merge.is_whole.get_or_insert(is_whole);
        }
    }

    fn update(&mut self, number: u32, change: impl FnOnce(&mut Task)) {
        let at = (number as usize).checked_sub(1);
        at.and_then(|at| self.tasks.get_mut(at)).map(change);
    }
}

impl Task {
    fn take_end(&mut self, end: &TaskEnded) {
        if end.outcome() == TaskOutcome::Discarded {
            (self.stage, self.started, self.offer) = (Stage::Pending, None, None);
            return;
        }
        let is_told = match self.terms.kind() {
            TaskKind::Background | TaskKind::Teammate => false,
            // One that was claimed is in its teammate's report.
            TaskKind::Posted => self.stage != Stage::Pending,
            TaskKind::Unspecified | TaskKind::Attempt => true,
        };
        self.stage = Stage::Ended { end: end.clone(), is_told };
        if self.has_landed() == Some(false) {
            self.offer = None;
        }
    }
}
