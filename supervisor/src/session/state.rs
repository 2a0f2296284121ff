//! What the supervisor must know of a session, as a fold over its events. Whatever a crash leaves
//! unfinished can be read off it. The conversation is not here: that is the worker's.

use std::ops::RangeInclusive;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Change, CheckpointCreated, Event, SessionCreated};
use stell_store::Summary;

use super::turn::Turn;
use crate::jobs::Ledger;

#[derive(Debug, Default)]
pub(crate) struct State {
    pub(crate) summary: Summary,
    pub(crate) created: SessionCreated,
    /// The last turn, open or not.
    pub(crate) turn: Turn,
    /// Rules that the user has allowed for the session.
    pub(crate) grants: Vec<String>,
    /// The last event that the worker must see before the turn may end.
    pub(crate) message_seq: u64,
    pub(crate) first_tree: Option<String>,
    pub(crate) last_tree: Option<String>,
    /// A merge or an undo that has begun and not ended.
    pub(crate) writing: Option<Writing>,
    pub(crate) jobs: Ledger,
    /// At which event the conversation was taken to which earlier one.
    rewinds: Vec<(u64, u64)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Writing {
    pub(crate) from: String,
    pub(crate) to: String,
    /// The subagent whose work this is. `None` for an undo.
    pub(crate) child: Option<String>,
}

impl State {
    pub(crate) fn is_active(&self) -> bool {
        self.summary.session.is_active()
    }

    /// The events that make up the conversation as it stood after `end`, without those undone.
    pub(crate) fn standing(&self, mut end: u64) -> Vec<RangeInclusive<u64>> {
        let mut ranges = Vec::new();
        for &(at, to) in self.rewinds.iter().rev() {
            if at <= end {
                ranges.push(at..=end);
                end = to;
            }
        }
        ranges.push(1..=end.max(1));
        ranges
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        self.summary.apply(event);
        let Some(data) = &event.data else { return };
        match data {
            Data::SessionCreated(created) => self.created = created.clone(),
            Data::TurnStarted(started) => {
                self.turn = Turn::new(started);
            }
            Data::UserMessage(_) | Data::CompactionRequested(_) => self.message_seq = event.seq,
            Data::PermissionResolved(verdict) => self.grants.extend_from_slice(&verdict.granted),
            Data::MergeStarted(merge) => {
                let (from, to) = (merge.from_tree.clone(), merge.to_tree.clone());
                self.writing = Some(Writing { from, to, child: Some(merge.child.clone()) });
            }
            Data::RestoreStarted(restore) => {
                let (from, to) = (restore.from_tree.clone(), restore.to_tree.clone());
                self.writing = Some(Writing { from, to, child: None });
                self.rewinds.extend(restore.conversation_seq.map(|to| (event.seq, to)));
            }
            Data::CheckpointCreated(point) => self.take_checkpoint(point),
            _ => {}
        }
        self.jobs.apply(data);
        self.turn.apply(data, event.millis());
    }

    fn take_checkpoint(&mut self, point: &CheckpointCreated) {
        if !point.tree.is_empty() {
            self.first_tree.get_or_insert_with(|| point.tree.clone());
            self.last_tree = Some(point.tree.clone());
        }
        if matches!(point.cause(), Change::Merge | Change::Restore)
            && let Some(Writing { to, child: Some(child), .. }) = self.writing.take()
            && let Some(task) = self.turn.task_mut(&child)
        {
            task.landed = Some(point.tree == to);
        }
    }
}
