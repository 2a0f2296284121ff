//! Each subagent is one card, which shows its last steps and then what came of its work.

use std::collections::VecDeque;

use agent_client_protocol::v1::schema::{ToolCall, ToolCallStatus};
use stell_proto::v1::{Event, TaskEnded, TaskOutcome, TaskStarted, Verdict};

use super::Transcript;
use super::calls::{Card, Key, id_of};
use crate::markdown::{block, span};

const LAST_STEPS: usize = 5;

#[derive(Debug)]
pub(super) struct Task {
    pub(super) name: String,
    pub(super) card: Card,
    steps: VecDeque<String>,
}

impl Transcript {
    pub(super) fn start_task(&mut self, event: &Event, task: &TaskStarted) {
        let name = if task.id.is_empty() { &task.child } else { &task.id }.clone();
        let title = format!("Subagent {name}: {}", task.title);
        let mut card = Card::new(ToolCall::new(id_of(event), title));
        self.out.push_after_reply(card.show(ToolCallStatus::InProgress, None));
        self.agent(&task.child).task = Some(Task { name, card, steps: VecDeque::new() });
    }

    /// One of an agent's cards has begun to run.
    pub(super) fn note_step(&mut self, session: &str, key: &Key) {
        let Some(agent) = self.agents.get_mut(session).filter(|_| self.is_live) else { return };
        let (Some(task), Some(step)) = (&mut agent.task, agent.cards.get(key)) else { return };
        if task.steps.len() == LAST_STEPS {
            task.steps.pop_front();
        }
        let own_name = format!("Subagent {}: ", task.name);
        task.steps.push_back(step.call.title.trim_start_matches(&own_name).to_owned());
        let steps = block(&task.steps.make_contiguous().join("\n"));
        self.out.push_after_reply(task.card.show(ToolCallStatus::InProgress, Some(steps)));
    }

    pub(super) fn end_task(&mut self, event: &Event, ended: &TaskEnded) {
        self.close_all(&ended.child);
        let never_started = || Card::new(ToolCall::new(id_of(event), format!("Task {}", ended.id)));
        let mut card =
            self.agent(&ended.child).task.take().map_or_else(never_started, |it| it.card);
        let (status, text) = outcome(ended);
        self.out.push_after_reply(card.show(status, Some(text)));
    }
}

fn outcome(task: &TaskEnded) -> (ToolCallStatus, String) {
    use ToolCallStatus::{Completed, Failed};
    let list = |names: &[String]| Vec::from_iter(names.iter().map(|it| span(it))).join(", ");
    let (status, mut summary) = match task.outcome() {
        TaskOutcome::Merged => (Completed, format!("Merged {}.", list(&task.paths))),
        TaskOutcome::Conflict => (Failed, format!("A conflict in {}.", list(&task.conflicts))),
        TaskOutcome::Unchanged => (Completed, "Done, with no changes.".into()),
        TaskOutcome::Refused => (Failed, "Its work may not be merged.".into()),
        TaskOutcome::Rejected => (Failed, "Not merged: its check did not pass.".into()),
        TaskOutcome::Failed => (Failed, "Failed.".into()),
        TaskOutcome::Cancelled => (Failed, "Cancelled.".into()),
        TaskOutcome::Skipped => (Failed, "Not started.".into()),
        TaskOutcome::Discarded => (Completed, "Discarded, to start again.".into()),
        TaskOutcome::PassedOver => (Completed, "Another attempt was better.".into()),
        TaskOutcome::Unspecified => (Completed, "Ended.".into()),
    };
    if task.verdict() == Verdict::Pass {
        summary += " Its check passed.";
    }
    if !task.branches.is_empty() {
        summary += &format!(" Its work is on {}.", list(&task.branches));
    }
    if !task.worktree.is_empty() {
        summary += &format!(" Its work is in {}.", span(&task.worktree));
    }
    let paragraphs = [summary.as_str(), &task.note, &task.report].into_iter();
    (status, Vec::from_iter(paragraphs.filter(|text| !text.is_empty())).join("\n\n"))
}
