//! A session's history as undo sees it: a fold over the log, with no I/O.
//!
//! Turns and the agent's own changes form a tree, since work can go on from an earlier point. Going
//! from one point to another is a walk through that tree. What others changed is not in it at all,
//! and so is never taken back.

use std::collections::HashMap;
use std::iter;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Author, Change, Checkpoint, CheckpointCreated, Event, RestoreStarted, UndoScope, WorktreeReady,
};

/// From one tree to the next.
pub(crate) type Step = (String, String);

#[derive(Debug, Default)]
pub(crate) struct Timeline {
    files: History,
    /// It has only the starts of turns.
    conversation: History,
    /// With where the conversation stood once each was reached.
    checkpoints: Vec<(Checkpoint, u64)>,
    /// Where each undo since the last turn came from.
    undone: Vec<Target>,
    tree: String,
    /// The last `turn.started`, and the last that had a prompt.
    started_seq: u64,
    turn_seq: u64,
    /// The summaries of running calls and tasks, by id.
    summaries: HashMap<String, String>,
    merging: String,
}

/// The events after which the files and the conversation are to stand. `None` leaves one as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) files: Option<u64>,
    pub(crate) conversation: Option<u64>,
}

#[derive(Debug, Default)]
struct History {
    nodes: Vec<Node>,
    /// After which event which node became the last, in order.
    heads: Vec<(u64, Option<usize>)>,
}

#[derive(Debug)]
struct Node {
    seq: u64,
    previous: Option<usize>,
    /// `None` for the start of a turn.
    step: Option<Step>,
}

impl History {
    fn head_after(&self, seq: u64) -> Option<usize> {
        self.heads[..self.heads.partition_point(|(at, _)| *at <= seq)]
            .last()
            .and_then(|(_, head)| *head)
    }

    fn push(&mut self, seq: u64, step: Option<Step>) {
        self.nodes.push(Node { seq, previous: self.head_after(seq), step });
        self.heads.push((seq, Some(self.nodes.len() - 1)));
    }

    fn go_back(&mut self, seq: u64, target: Option<u64>) {
        self.heads.extend(target.map(|target| (seq, self.head_after(target))));
    }

    /// What is in effect after an event, newest first.
    fn lineage(&self, seq: u64) -> impl Iterator<Item = &Node> {
        iter::successors(self.head_after(seq), |&at| self.nodes[at].previous)
            .map(|at| &self.nodes[at])
    }

    fn last_turn(&self) -> Option<u64> {
        self.lineage(u64::MAX).find(|node| node.step.is_none()).map(|node| node.seq)
    }
}

impl Timeline {
    pub(crate) fn apply(&mut self, event: &Event) {
        match &event.data {
            Some(Data::TurnStarted(_)) => {
                self.started_seq = event.seq;
                self.undone.clear();
            }
            // A turn with no words of its own resumes the one before it.
            Some(Data::UserMessage(words))
                if event.seq == self.started_seq + 1 && words.author() != Author::Stell =>
            {
                self.turn_seq = self.started_seq;
                self.files.push(self.turn_seq, None);
                self.conversation.push(self.turn_seq, None);
            }
            Some(Data::ToolStarted(call)) => {
                self.summaries
                    .insert(call.call_id.clone(), format!("{} {}", call.tool, call.summary));
            }
            Some(Data::TaskStarted(task)) => {
                drop(self.summaries.insert(task.child.clone(), format!("task {}", task.title)))
            }
            // That of `stell merge`, which is undone as a turn is.
            Some(Data::MergeStarted(merge)) if self.started_seq == 0 => {
                self.merging = format!("session {}", merge.child);
                self.files.push(event.seq, None);
            }
            Some(Data::MergeStarted(merge)) if merge.child.is_empty() => {
                self.merging = "the wiki's index".to_owned()
            }
            Some(Data::MergeStarted(merge)) => {
                self.merging = self.summaries.remove(&merge.child).unwrap_or_default()
            }
            Some(Data::WorktreeReady(ready)) => self.forget_set_up(ready),
            Some(Data::CheckpointCreated(point)) => self.take_checkpoint(event, point),
            Some(Data::ToolCompleted(_) | Data::ToolFailed(_)) => {
                // A checkpoint comes before its call's result, which belongs to it.
                let waiting =
                    self.checkpoints.iter_mut().rev().take_while(|(_, seq)| *seq == u64::MAX);
                waiting.for_each(|(_, seq)| *seq = event.seq);
            }
            Some(Data::HookCompleted(hook)) => self.name(format!("{} hook", hook.event), event.seq),
            Some(Data::SkillLoaded(skill)) => self.name(format!("skill {}", skill.name), event.seq),
            Some(Data::RestoreStarted(restore)) => self.take_restore(event.seq, restore),
            _ => {}
        }
    }

    /// The changes of a hook or a skill belong to no call, and come before the event that tells of it.
    fn name(&mut self, summary: String, seq: u64) {
        let last = self.checkpoints.iter_mut().rev();
        for (point, conversation) in
            last.take_while(|(it, at)| it.summary.is_empty() && *at == u64::MAX)
        {
            (point.summary, *conversation) = (summary.clone(), seq);
        }
    }

    fn take_checkpoint(&mut self, event: &Event, point: &CheckpointCreated) {
        let from = std::mem::replace(&mut self.tree, point.tree.clone());
        let (summary, conversation) = match point.cause() {
            Change::Start => ("the start".to_owned(), self.turn_seq.saturating_sub(1)),
            Change::Call => (self.summaries.remove(&point.call_id).unwrap_or_default(), u64::MAX),
            Change::Merge => (self.merging.clone(), u64::MAX),
            _ => return,
        };
        if point.cause() != Change::Start {
            self.files.push(event.seq, Some((from, point.tree.clone())));
        }
        let listed = Checkpoint {
            id: event.seq,
            time: event.time,
            cause: point.cause,
            summary,
            changed: point.changed,
        };
        self.checkpoints.push((listed, conversation));
    }

    /// What the set-up command has done is not the agent's work.
    fn forget_set_up(&mut self, ready: &WorktreeReady) {
        let is_set_up = |node: &mut Node| {
            node.step.as_ref().is_some_and(|(from, _)| *from == ready.parent_tree)
        };
        if ready.tree != ready.parent_tree && self.files.nodes.pop_if(is_set_up).is_some() {
            self.files.heads.pop();
            self.checkpoints.pop();
        }
    }

    fn take_restore(&mut self, seq: u64, restore: &RestoreStarted) {
        if restore.redo {
            self.undone.pop();
        } else {
            let before = |moves: Option<u64>| moves.map(|_| seq - 1);
            self.undone.push(Target {
                files: before(restore.files_seq),
                conversation: before(restore.conversation_seq),
            });
        }
        self.files.go_back(seq, restore.files_seq);
        self.conversation.go_back(seq, restore.conversation_seq);
    }

    /// Whether the session's first change to its files stands, and has not been undone.
    pub(crate) fn first_change_stands(&self) -> bool {
        let first = self.files.nodes.iter().find(|node| node.step.is_some());
        first.is_some_and(|first| self.files.lineage(u64::MAX).any(|node| node.seq == first.seq))
    }

    pub(crate) fn checkpoints(self) -> Vec<Checkpoint> {
        self.checkpoints.into_iter().map(|(checkpoint, _)| checkpoint).collect()
    }

    pub(crate) fn checkpoint(&self, id: u64) -> Result<Target, Problem> {
        let found = self.checkpoints.iter().find(|(checkpoint, _)| checkpoint.id == id);
        let (checkpoint, conversation) = found.ok_or_else(|| {
            Problem::invalid(format!("there is no checkpoint {id}"))
                .hint("`stell checkpoints` lists them")
        })?;
        let files = if checkpoint.cause() == Change::Start { *conversation } else { id };
        Ok(Target { files: Some(files), conversation: Some(*conversation) })
    }

    /// To a checkpoint, or with zero to the start of the last turn that is still in effect.
    pub(crate) fn undo(&self, to: u64, scope: UndoScope) -> Result<Target, Problem> {
        let (with_files, with_conversation) =
            (scope != UndoScope::Conversation, scope != UndoScope::Files);
        let mut target = if to > 0 {
            self.checkpoint(to)?
        } else {
            let turns = [
                self.files.last_turn().filter(|_| with_files),
                self.conversation.last_turn().filter(|_| with_conversation),
            ];
            let last = turns
                .into_iter()
                .max()
                .flatten()
                .ok_or_else(|| Problem::failed("there is no turn left to undo"))?;
            // One of the two may be further back already, and must not come forward.
            let [files, conversation] = turns.map(|turn| (turn == Some(last)).then_some(last - 1));
            Target { files, conversation }
        };
        target.files.take_if(|_| !with_files);
        target.conversation.take_if(|_| !with_conversation);
        Ok(target)
    }

    pub(crate) fn redo(&self) -> Result<Target, Problem> {
        self.undone
            .last()
            .copied()
            .ok_or_else(|| Problem::failed("there is no undo to take back since the last turn"))
    }

    /// The changes that lead from the agent's files after one event to those after another.
    pub(crate) fn steps(&self, from: u64, to: u64) -> Vec<Step> {
        let [mut back, mut forth] =
            [from, to].map(|seq| self.files.lineage(seq).collect::<Vec<_>>());
        while back.last().zip(forth.last()).is_some_and(|(a, b)| a.seq == b.seq) {
            back.pop();
            forth.pop();
        }
        let back =
            back.into_iter().filter_map(|node| node.step.clone()).map(|(from, to)| (to, from));
        let forth = forth.into_iter().rev().filter_map(|node| node.step.clone());
        let mut steps: Vec<Step> = Vec::new();
        for (from, to) in back.chain(forth) {
            match steps.last_mut() {
                Some((_, reached)) if *reached == from => *reached = to,
                _ => steps.push((from, to)),
            }
        }
        steps
    }
}

#[cfg(test)]
mod tests {
    use stell_proto::v1::{ToolCompleted, TurnStarted};

    use super::*;

    const NOW: u64 = u64::MAX;

    #[derive(Default)]
    struct Log {
        timeline: Timeline,
        seq: u64,
    }

    impl Log {
        fn add(&mut self, data: Data) -> &mut Self {
            self.seq += 1;
            self.timeline.apply(&Event { seq: self.seq, data: Some(data), ..Default::default() });
            self
        }

        fn turn(&mut self) -> &mut Self {
            self.add(Data::TurnStarted(TurnStarted::default()))
                .add(Data::UserMessage(Default::default()))
        }

        fn point(&mut self, cause: Change, tree: &str) -> &mut Self {
            self.add(Data::CheckpointCreated(CheckpointCreated {
                tree: tree.into(),
                cause: cause.into(),
                ..Default::default()
            }))
        }

        fn call(&mut self, tree: &str) -> &mut Self {
            self.point(Change::Call, tree).add(Data::ToolCompleted(ToolCompleted::default()))
        }

        /// Goes there, and shows the steps that it took.
        fn go(&mut self, target: Target, redo: bool) -> String {
            let steps = target.files.map(|seq| self.timeline.steps(NOW, seq)).unwrap_or_default();
            let (files_seq, conversation_seq) = (target.files, target.conversation);
            self.add(Data::RestoreStarted(RestoreStarted {
                files_seq,
                conversation_seq,
                redo,
                ..Default::default()
            }));
            if let Some((_, tree)) = steps.last() {
                self.point(Change::Restore, tree);
            }
            steps.iter().map(|(from, to)| format!("{from}>{to}")).collect::<Vec<_>>().join(" ")
        }

        fn undo(&mut self, to: u64, scope: UndoScope) -> String {
            self.go(self.timeline.undo(to, scope).unwrap(), false)
        }

        fn redo(&mut self) -> String {
            self.go(self.timeline.redo().unwrap(), true)
        }
    }

    fn two_turns() -> Log {
        let mut log = Log::default();
        log.turn().point(Change::Start, "a").call("b").call("c");
        log.turn().call("d").point(Change::Outside, "users").call("e");
        log
    }

    #[test]
    fn undo_walks_back_turn_by_turn_around_the_users_changes_and_redo_returns() {
        let mut log = two_turns();
        assert_eq!(log.undo(0, UndoScope::Unspecified), "e>users d>c");
        assert_eq!(log.undo(0, UndoScope::Unspecified), "c>a");
        assert!(log.timeline.undo(0, UndoScope::Unspecified).is_err());
        assert_eq!(log.redo(), "a>c");
        assert_eq!(log.redo(), "c>d users>e");
        assert!(log.timeline.redo().is_err());
    }

    #[test]
    fn a_checkpoint_takes_the_conversation_to_its_calls_result() {
        let log = two_turns();
        assert_eq!(
            log.timeline.checkpoint(4).unwrap(),
            Target { files: Some(4), conversation: Some(5) }
        );
        assert!(log.timeline.checkpoint(5).is_err());
    }

    #[test]
    fn a_checkpoint_that_was_undone_can_still_be_reached_after_new_work() {
        let mut log = two_turns();
        log.undo(4, UndoScope::Unspecified);
        log.turn().call("x");
        assert!(log.timeline.redo().is_err());
        assert_eq!(log.undo(6, UndoScope::Unspecified), "x>c");
    }

    #[test]
    fn files_that_are_already_further_back_do_not_come_forward() {
        let mut log = two_turns();
        log.undo(0, UndoScope::Files);
        log.undo(0, UndoScope::Files);
        let target = log.timeline.undo(0, UndoScope::Unspecified).unwrap();
        assert_eq!(target, Target { files: None, conversation: Some(7) });
    }
}
