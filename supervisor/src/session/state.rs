//! What the supervisor must know of a session, as a fold over its events. Whatever a crash leaves
//! unfinished can be read off it. The conversation is not here: that is the worker's.

use std::ops::RangeInclusive;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Change, CheckpointCreated, ContextSize, Event, Purpose, SessionCreated};
use stell_store::Summary;

use super::board::Board;
use super::intake::Intake;
use super::turn::Turn;
use super::work::Work;
use crate::{jobs, mcp, memory};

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
    pub(crate) wants_compaction: bool,
    /// The size of the last request.
    pub(crate) context: Option<ContextSize>,
    pub(crate) first_tree: Option<String>,
    pub(crate) last_tree: Option<String>,
    /// A merge, an undo or a rebase that has begun and not ended.
    pub(crate) writing: Option<Writing>,
    pub(crate) board: Board,
    pub(crate) work: Work,
    pub(crate) intake: Intake,
    /// The number of the last mail in its conversation.
    pub(crate) last_mail: u64,
    pub(crate) jobs: jobs::Ledger,
    pub(crate) mcp: mcp::Ledger,
    pub(crate) memory: memory::Ledger,
    /// Every subagent that it has ever started, with the id of its task.
    pub(crate) children: Vec<(String, String)>,
    pub(super) is_deleted: bool,
    /// At which event the conversation was taken to which earlier one.
    rewinds: Vec<(u64, u64)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Writing {
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) cause: Change,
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
            Data::TurnStarted(started) => self.turn = self.turn.followed_by(started),
            Data::UserMessage(message) => {
                self.message_seq = event.seq;
                if message.purpose() == Purpose::Mail {
                    self.last_mail = message.about;
                }
            }
            Data::CompactionRequested(_) => {
                (self.message_seq, self.wants_compaction) = (event.seq, true)
            }
            Data::SessionCompacted(_) => self.wants_compaction = false,
            Data::ContextBuilt(context) => self.context = context.size,
            Data::PermissionResolved(verdict) => self.grants.extend_from_slice(&verdict.granted),
            Data::TaskStarted(it) if it.after_seq == 0 => {
                self.children.push((it.child.clone(), it.id.clone()))
            }
            Data::MergeStarted(it) => self.begin(&it.from_tree, &it.to_tree, Change::Merge),
            Data::RebaseStarted(it) => self.begin(&it.from_tree, &it.to_tree, Change::Rebase),
            Data::RestoreStarted(restore) => {
                self.begin(&restore.from_tree, &restore.to_tree, Change::Restore);
                self.rewinds.extend(restore.conversation_seq.map(|to| (event.seq, to)));
            }
            Data::CheckpointCreated(point) => self.take_checkpoint(point),
            _ => {}
        }
        self.board.apply(event.seq, data);
        self.work.apply(data, self.last_tree.as_ref());
        self.intake.apply(event.seq, data);
        self.jobs.apply(data);
        self.mcp.apply(data);
        self.memory.apply(event);
        self.turn.apply(data, event.millis());
    }

    fn begin(&mut self, from: &str, to: &str, cause: Change) {
        self.writing = Some(Writing { from: from.to_owned(), to: to.to_owned(), cause });
    }

    fn take_checkpoint(&mut self, point: &CheckpointCreated) {
        if !point.tree.is_empty() {
            self.first_tree.get_or_insert_with(|| point.tree.clone());
            self.last_tree = Some(point.tree.clone());
        }
        if let Some(writing) = self.writing.take_if(|writing| writing.cause == point.cause()) {
            self.board.end_merge(point.tree == writing.to);
        }
    }
}
