//! One agent's conversation: what is finished, and what is still going on.

use std::mem;
use std::time::{Duration, SystemTime};

use stell_proto::v1::event::Data;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{ModelCompleted, PlanStep, TaskEnded, TaskOutcome, ToolFailure};

use super::draft::Draft;
use super::{Call, Entry, Item, Progress};

/// How much of a running command's output is kept.
const LIVE_OUTPUT_BYTES: usize = 4096;
const NAMED_CANCELLATIONS: usize = 4;
/// Calls that show as what they bring about: subagents, a checklist or a proposal.
const SPEAK_FOR_THEMSELVES: [&str; 3] = ["task", "update_plan", "exit_plan_mode"];

#[derive(Debug, Default)]
pub(crate) struct Transcript {
    /// It only grows, so what has been printed stays true.
    pub(crate) items: Vec<Item>,
    pub(crate) draft: Option<Draft>,
    /// Those that are open, and those that ended before their reply did.
    pub(crate) calls: Vec<Call>,
    /// Messages that the agent reads at its next step.
    pub(crate) unread: Vec<Entry>,
    /// The checklist of this turn.
    pub(crate) plan: Vec<PlanStep>,
    /// The draft has been followed from its start, and its pieces may be given out.
    pub(super) settles: bool,
    has_replied: bool,
    /// Tasks that were cancelled and left nothing, since anything else happened.
    cancellations: usize,
}

impl Transcript {
    pub(crate) fn push(&mut self, entry: Entry) {
        let is_joined = self.items.last().is_some_and(|last| entry.joins(&last.entry));
        self.items.push(Item { entry, is_joined });
        self.cancellations = 0;
    }

    /// Interrupting a hundred agents does not print a hundred lines.
    pub(super) fn end_task(&mut self, name: String, ended: &TaskEnded) {
        let left_nothing = ended.branches.is_empty() && ended.worktree.is_empty();
        let is_bare = ended.outcome() == TaskOutcome::Cancelled && left_nothing;
        let count = if is_bare { self.cancellations + 1 } else { 0 };
        if count <= NAMED_CANCELLATIONS {
            self.push(Entry::Task { name, ended: ended.clone().into() });
        } else if count == NAMED_CANCELLATIONS + 1 {
            self.push(Entry::quiet("More were cancelled. ctrl-t lists them."));
        }
        self.cancellations = count;
    }

    fn extend(&mut self, entries: impl IntoIterator<Item = Entry>) {
        entries.into_iter().for_each(|entry| self.push(entry));
    }

    pub(crate) fn call(&self, id: &str) -> Option<&Call> {
        self.calls.iter().find(|call| call.id == id)
    }

    pub(super) fn apply(&mut self, data: &Data, time: SystemTime) {
        match data {
            Data::TurnStarted(_) => (self.plan, self.has_replied) = (Vec::new(), false),
            Data::PlanUpdated(plan) => self.plan.clone_from(&plan.steps),
            Data::UserMessage(message) if self.draft.is_some() || !self.calls.is_empty() => {
                self.unread.push(Entry::of_message(message));
            }
            Data::UserMessage(message) => {
                self.read();
                self.push(Entry::of_message(message));
            }
            Data::ContextBuilt(_) => self.read(),
            Data::ModelRequested(_) | Data::ModelWaiting(_) => {
                self.withdraw();
                self.draft = Some(Draft::default());
            }
            Data::ModelDelta(delta) => {
                let Some(draft) = &mut self.draft else { return };
                draft.reasoning += &delta.reasoning;
                draft.text += &delta.text;
                if self.settles && delta.text.contains('\n') {
                    let settled = draft.settle();
                    self.extend(settled);
                }
            }
            Data::ModelCompleted(reply) => self.finish_reply(reply),
            // The answer of a turn that only compacts would say the same again.
            Data::SessionCompacted(_) => (self.draft, self.has_replied) = (None, true),
            Data::TurnCompleted(_) | Data::TurnFailed(_) => self.finish_turn(data),
            _ => self.apply_to_call(data, time),
        }
        self.extend(Entry::of_event(data));
    }

    fn read(&mut self) {
        let unread = mem::take(&mut self.unread);
        self.extend(unread);
    }

    fn withdraw(&mut self) {
        if self.draft.take().is_some_and(|draft| draft.has_given()) {
            self.push(Entry::quiet("The reply broke off, and starts again."));
        }
    }

    fn finish_reply(&mut self, reply: &ModelCompleted) {
        let (mut reasoning, mut text) = (String::new(), String::new());
        for part in &reply.parts {
            match &part.kind {
                Some(Kind::Reasoning(more)) => reasoning += more,
                Some(Kind::Text(more)) => text += more,
                _ => {}
            }
        }
        let draft = self.draft.take_if(|draft| draft.agrees_with(&text)).unwrap_or_default();
        self.withdraw();
        self.has_replied = true;
        self.extend(draft.finish(reasoning, text));
        self.finish_calls();
    }

    fn finish_turn(&mut self, end: &Data) {
        let draft = self.draft.take().unwrap_or_default();
        self.extend(draft.abandon());
        for call in self.calls.iter_mut().filter(|call| call.is_open()) {
            call.progress = Progress::Failed(ToolFailure::Interrupted);
        }
        self.finish_calls();
        self.read();
        // No model leads a workflow, so its answer is in no reply.
        if let (Data::TurnCompleted(end), false) = (end, self.has_replied) {
            self.extend(Draft::default().finish(String::new(), end.answer.clone()));
        }
    }

    fn apply_to_call(&mut self, data: &Data, time: SystemTime) {
        match data {
            Data::ModelToolCallRequested(it) => {
                let call = self.open(&it.call_id, &it.tool);
                (call.summary, call.arguments) = (it.summary.clone(), it.arguments.clone());
            }
            Data::HookCompleted(it) if !it.arguments.is_empty() => {
                let calls = self.calls.iter_mut().filter(|call| call.id == it.call_id);
                calls.for_each(|call| call.arguments.clone_from(&it.arguments));
            }
            Data::PermissionRequested(it) if it.tool == "exit_plan_mode" => {
                self.push(Entry::Proposal(it.subject.clone()));
            }
            Data::ToolStarted(it) => {
                let call = self.open(&it.call_id, &it.tool);
                let is_new = call.progress == Progress::Queued;
                (call.summary, call.progress) = (it.summary.clone(), Progress::Running(time));
                if is_new && call.tool == "task" {
                    let heading = Call { progress: Progress::Done(Duration::ZERO), ..call.clone() };
                    self.push(Entry::Call(heading));
                }
            }
            Data::ToolDelta(it) => {
                for Call { output, .. } in self.calls.iter_mut().filter(|c| c.id == it.call_id) {
                    *output += &it.text;
                    let excess = output.len().saturating_sub(LIVE_OUTPUT_BYTES);
                    output.drain(..output.ceil_char_boundary(excess));
                }
            }
            Data::ToolCompleted(it) => {
                let call = self.open(&it.call_id, &it.tool);
                call.output.clone_from(&it.output);
                call.progress = Progress::Done(Duration::from_millis(it.duration_ms));
                self.finish_calls();
            }
            Data::ToolFailed(it) => {
                let call = self.open(&it.call_id, &it.tool);
                (call.output, call.progress) = (it.output.clone(), Progress::Failed(it.cause()));
                self.finish_calls();
            }
            _ => {}
        }
    }

    fn open(&mut self, id: &str, tool: &str) -> &mut Call {
        let place = self.calls.iter().position(|call| call.id == id).unwrap_or_else(|| {
            let (id, tool, progress) = (id.to_owned(), tool.to_owned(), Progress::Queued);
            let [summary, arguments, output] = Default::default();
            self.calls.push(Call { id, tool, summary, arguments, output, progress });
            self.calls.len() - 1
        });
        &mut self.calls[place]
    }

    /// A call that only reads may end before its reply does, and still belongs after it.
    fn finish_calls(&mut self) {
        if self.draft.is_some() {
            return;
        }
        let ended: Vec<_> = self.calls.extract_if(.., |call| !call.is_open()).collect();
        let is_shown = |call: &Call| {
            matches!(call.progress, Progress::Failed(_))
                || !SPEAK_FOR_THEMSELVES.contains(&call.tool.as_str())
        };
        self.extend(ended.into_iter().filter(is_shown).map(Entry::Call));
    }
}
