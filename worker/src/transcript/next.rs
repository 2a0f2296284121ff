//! Where a turn stands, and from that what a worker does next.

use std::mem;

use stell_proto::Problem;
use stell_proto::v1::{Mode, Stop, ToolCall, ToolFailure, ToolResult};

use super::Transcript;
use crate::habits::{Flaw, Habits, is_call_markup};

#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub(crate) mode: Mode,
    /// Compactions since the last reply.
    pub(crate) compactions: usize,
    pub(super) step: Step,
    pub(super) habits: Habits,
    /// The text of replies that were cut off, which the answer continues.
    pub(super) begun: String,
    pub(super) has_prompt: bool,
    pub(super) wants_compaction: bool,
    /// What a turn that was started only to compact has to say.
    pub(super) compaction_report: Option<String>,
}

#[derive(Debug, Default)]
pub(super) enum Step {
    /// The turn has had no request.
    #[default]
    Fresh,
    /// A request is out, or was when the last worker ended. Calls that only read may already run.
    Streaming { calls: Vec<ToolCall>, early: Vec<(u64, ToolResult, Option<ToolFailure>)> },
    /// The calls of the last reply that have no result.
    Calling(Vec<ToolCall>),
    /// The last reply held no call.
    Said { text: String, stop: Stop },
}

#[derive(Debug, PartialEq)]
pub(crate) enum Next {
    Generate,
    Run(Vec<ToolCall>),
    Nudge(&'static str),
    Compact,
    End(Result<String, Problem>),
}

impl Turn {
    pub(super) fn new(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }

    /// Goes on to the step that a reply begins.
    pub(super) fn take_reply(&mut self, text: &str, calls: Vec<ToolCall>, stop: Stop) {
        (self.compactions, self.compaction_report) = (0, None);
        let whole = mem::take(&mut self.begun) + text;
        let flaw = match stop {
            Stop::Truncated if calls.is_empty() => Some(Flaw::CutOff),
            Stop::Truncated => Some(Flaw::CutOffCall),
            _ if !calls.is_empty() => None,
            _ if is_call_markup(text) => Some(Flaw::Markup),
            Stop::Refused => None,
            _ => whole.trim().is_empty().then_some(Flaw::Empty),
        };
        if flaw == Some(Flaw::CutOff) {
            self.begun.clone_from(&whole);
        }
        self.habits.begin_step(flaw);
        self.step =
            if calls.is_empty() { Step::Said { text: whole, stop } } else { Step::Calling(calls) };
    }
}

impl Transcript {
    pub(crate) fn next(&self) -> Next {
        let turn = &self.turn;
        match (turn.habits.advice(), &turn.step) {
            (_, Step::Calling(open)) if !open.is_empty() => Next::Run(open.clone()),
            _ if turn.wants_compaction => Next::Compact,
            (Err(problem), _) => Next::End(Err(problem)),
            (Ok(Some(nudge)), _) => Next::Nudge(nudge),
            _ if let Some(report) = turn.compaction_report.clone().filter(|_| !turn.has_prompt) => {
                Next::End(Ok(report))
            }
            _ if self.inbox.iter().any(|entry| !entry.is_memory) => Next::Generate,
            (_, Step::Said { text, stop: Stop::Refused }) => Next::End(Err(Problem::failed(
                format!("the model refused to answer. {text}").trim_end(),
            ))),
            (_, Step::Said { text, .. }) => Next::End(Ok(text.clone())),
            _ if self.conversation.awaits_reply() => Next::Generate,
            _ => Next::End(Err(Problem::failed("the turn has no prompt to answer")
                .hint("send one with `stell exec --session`"))),
        }
    }
}
