//! A session's tasks, as a fold over its events. What is to be done about them is in `tasks::schedule`.

mod task;

use std::collections::HashSet;

use stell_proto::v1::event::Data;
use stell_proto::v1::{
    MailSent, MergeStarted, Purpose, TaskEnded, TaskKind, TaskStarted, TaskUpdated,
};

pub(crate) use self::task::{Stage, Task};

/// In place of a task's number: the agent whose board it is.
pub(crate) const LEAD: u32 = 0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Board {
    tasks: Vec<Task>,
    /// For the lead, and not yet in its conversation.
    pub(crate) mail: Vec<Mail>,
    /// Of all mail.
    origins: HashSet<String>,
    /// Oldest first.
    pub(crate) merges: Vec<Merge>,
    /// The lead's conversation has the report of a turn that no model leads.
    pub(crate) is_summed_up: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Merge {
    pub(crate) seq: u64,
    pub(crate) task: u32,
    pub(crate) child_tree: String,
    /// Those that its work has passed.
    pub(crate) checks: Vec<String>,
    /// Once it has ended: whether all of it could be written.
    pub(crate) is_whole: Option<bool>,
}

#[derive(Clone, Debug)]
pub(crate) struct Mail {
    pub(crate) number: u64,
    pub(crate) sent: MailSent,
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

    /// A task's last merge since it started.
    pub(crate) fn merge_of(&self, task: &Task) -> Option<&Merge> {
        let (started, _) = task.started.as_ref()?;
        let mut since = self.merges.iter().rev().take_while(|merge| merge.seq > *started);
        since.find(|merge| merge.task == task.number())
    }

    pub(crate) fn has_sent(&self, origin: &str) -> bool {
        self.origins.contains(origin)
    }

    pub(crate) fn apply(&mut self, seq: u64, data: &Data) {
        match data {
            Data::TurnStarted(_) => self.is_summed_up = false,
            Data::TaskCreated(terms) => {
                // A line that damage has taken from the log must not shift the numbers.
                let stage = Stage::Ended { end: Box::default(), is_told: true };
                let lost = Task { stage, ..Task::default() };
                self.tasks.resize((terms.task as usize).saturating_sub(1), lost);
                self.tasks.push(Task { terms: terms.clone(), created_seq: seq, ..Task::default() });
            }
            Data::TaskUpdated(update) => self.take_update(update),
            Data::TaskStarted(started) => self.take_start(seq, started),
            Data::TaskOffered(offer) => self.update(offer.task, |task| {
                task.offer = (!offer.tree.is_empty()).then(|| (seq, offer.clone()));
            }),
            Data::MergeStarted(merge) => self.take_merge(seq, merge),
            Data::TaskEnded(end) => self.take_end(end),
            Data::ToolCompleted(result) => self.take_result(&result.call_id),
            Data::MailSent(sent) => {
                self.origins.insert(sent.origin.clone());
                let mail = Mail { number: seq, sent: sent.clone() };
                match sent.to {
                    LEAD => self.mail.push(mail),
                    to => self.update(to, |task| {
                        task.wants_more = false;
                        task.mail.push(mail);
                    }),
                }
            }
            Data::MailDelivered(done) => self.update(done.to, |task| {
                let is_bet = task.started.as_ref().is_some_and(|(_, it)| !it.bets.is_empty());
                let delivered = task.mail.extract_if(.., |mail| mail.number <= done.through);
                task.wagered_mail.extend(delivered.filter(|_| is_bet));
            }),
            Data::UserMessage(message) => match message.purpose() {
                Purpose::Mail => self.mail.retain(|mail| mail.number != message.about),
                Purpose::Report if message.about == u64::from(LEAD) => self.is_summed_up = true,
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
        if let Some(merge) = self.merges.last_mut() {
            merge.is_whole.get_or_insert(is_whole);
        }
    }

    fn take_update(&mut self, update: &TaskUpdated) {
        let mut check = None;
        self.update(update.task, |task| {
            task.is_cancelled |= update.cancelled;
            if let Some(terms) = &update.terms {
                task.terms = terms.clone();
            }
            if update.claimed_by != LEAD {
                task.stage = Stage::Claimed { by: update.claimed_by };
                check = task.check();
            }
        });
        self.update(update.claimed_by, |teammate| teammate.claimed_checks.extend(check));
    }

    fn take_start(&mut self, seq: u64, started: &TaskStarted) {
        let under_way = self.merges.last().filter(|merge| merge.is_whole.is_none());
        let since = under_way.map_or(seq, |merge| merge.seq);
        self.update(started.task, |task| {
            // A teammate goes on with the work that its last turn has left unmerged.
            if task.started.is_none() || task.has_landed() == Some(true) {
                task.apart_since = since;
            }
            (task.stage, task.started) = (Stage::Running, Some((seq, started.clone())));
            task.offer = None;
        });
    }

    fn take_merge(&mut self, seq: u64, merge: &MergeStarted) {
        let Some(task) = self.of_child(&merge.child) else { return };
        let checks = merge.checks.clone();
        let (task, child_tree) = (task.number(), merge.child_tree.clone());
        self.merges.push(Merge { seq, task, child_tree, checks, is_whole: None });
    }

    fn take_end(&mut self, end: &TaskEnded) {
        if let Some(&Stage::Claimed { by }) = self.get(end.task).map(|task| &task.stage) {
            self.update(by, |teammate| teammate.wants_more = teammate.has_landed() == Some(true));
        }
        self.update(end.task, |task| task.take_end(end));
    }

    /// A call gives up on a task that waits for a claim. A message must then bring its report.
    fn take_result(&mut self, call_id: &str) {
        let is_left = |task: &&mut Task| {
            let is_awaited = task.terms.kind() == TaskKind::Unspecified;
            is_awaited && task.end().is_none() && task.terms.call_id == call_id
        };
        for task in self.tasks.iter_mut().filter(is_left) {
            task.terms.set_kind(TaskKind::Background);
        }
    }

    fn update(&mut self, number: u32, change: impl FnOnce(&mut Task)) {
        let at = (number as usize).checked_sub(1);
        at.and_then(|at| self.tasks.get_mut(at)).map(change);
    }
}
