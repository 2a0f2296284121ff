//! The finished pieces of a conversation. Their text is raw, and is cleaned as it is shown.

use std::time::{Duration, SystemTime};

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Author, PlanStep, Purpose, TaskEnded, ToolFailure, Trigger, TurnFailure, UserMessage,
    VerifyCompleted,
};

use crate::units;

/// An entry in its place.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) entry: Entry,
    /// No blank line parts it from the one before.
    pub(crate) is_joined: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    /// Opens a session, and names its directory.
    Banner(String),
    Prompt {
        text: String,
        images: usize,
    },
    /// What stell or another agent has told the agent.
    Message(String),
    /// A command that the user ran, and then its output.
    Shell(String),
    Reasoning(String),
    Reply {
        text: String,
        seam: Seam,
    },
    Call(Call),
    Checklist(Vec<PlanStep>),
    /// A plan that is put to the user.
    Proposal(String),
    Task {
        name: String,
        ended: Box<TaskEnded>,
    },
    Check(VerifyCompleted),
    /// Markdown that a command gave.
    Report(String),
    /// Lines that the user is to judge, under a heading.
    Listing(String, Vec<String>),
    Note(Tone, String),
}

/// Where in a reply a piece of it begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Seam {
    #[default]
    Start,
    Block,
    /// Within a list or a block of code.
    Line,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Quiet,
    Warning,
    Failure,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) tool: String,
    pub(crate) summary: String,
    pub(crate) arguments: String,
    /// The result, or the end of what it has printed so far.
    pub(crate) output: String,
    pub(crate) progress: Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Queued,
    Running(SystemTime),
    Done(Duration),
    Failed(ToolFailure),
}

impl Call {
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.progress, Progress::Queued | Progress::Running(_))
    }

    /// Whether it only looks around, so that its one line says enough.
    pub(crate) fn is_lookup(&self) -> bool {
        let tools = ["read_", "list_dir", "glob", "grep", "web_", "tool_search", "load_skill"];
        tools.iter().any(|start| self.tool.starts_with(start))
    }
}

impl Entry {
    pub(crate) fn quiet(text: impl Into<String>) -> Self {
        Self::Note(Tone::Quiet, text.into())
    }

    pub(crate) fn warning(text: impl Into<String>) -> Self {
        Self::Note(Tone::Warning, text.into())
    }

    pub(crate) fn failure(problem: &Problem) -> Self {
        Self::Note(Tone::Failure, problem.to_string())
    }

    /// Whether it goes right under `previous`, as one more of a kind.
    pub(super) fn joins(&self, previous: &Self) -> bool {
        match (previous, self) {
            (Self::Reply { .. }, Self::Reply { seam, .. }) => *seam == Seam::Line,
            (Self::Call(previous), Self::Call(call)) => previous.is_lookup() && call.is_lookup(),
            (Self::Call(call), Self::Task { .. }) => call.tool == "task",
            (Self::Task { .. }, Self::Task { .. }) | (Self::Note(..), Self::Note(..)) => true,
            _ => false,
        }
    }

    pub(super) fn of_message(message: &UserMessage) -> Self {
        let UserMessage { text, images, .. } = message;
        match (message.purpose(), message.author()) {
            (Purpose::Shell, _) => Self::Shell(text.clone()),
            (_, Author::Stell | Author::Agent) => Self::Message(text.clone()),
            _ => Self::Prompt { text: text.clone(), images: images.len() },
        }
    }

    /// For the events that need nothing else to be understood.
    pub(super) fn of_event(data: &Data) -> Option<Self> {
        Some(match data {
            Data::SessionCreated(it) if !it.forked_from.is_empty() => {
                Self::quiet(format!("A fork, which goes on from session {}.", it.forked_from))
            }
            Data::TurnStarted(it) => Self::quiet(cause(it.trigger.as_ref()?)),
            Data::SessionWarning(it) => Self::warning(&it.message),
            Data::SessionCompacted(it) if it.summary.is_empty() => {
                Self::quiet("There was nothing to compact.")
            }
            Data::SessionCompacted(it) => {
                let [before, after] = [it.tokens_before, it.tokens_after].map(units::rounded);
                Self::quiet(format!("Compacted from {before} to {after} tokens."))
            }
            Data::TurnFailed(it) if it.cause() == TurnFailure::Cancelled => {
                Self::warning("Interrupted.")
            }
            Data::TurnFailed(it) => {
                let problem = Problem::from(it.clone());
                Self::Note(Tone::Failure, format!("{problem}\n/retry goes on from here."))
            }
            Data::WorkerLost(it) => Self::warning(format!("A new worker took over: {}", it.cause)),
            Data::PlanUpdated(it) => Self::Checklist(it.steps.clone()),
            Data::RestoreStarted(it) => {
                let what = match (it.files_seq, it.conversation_seq) {
                    (Some(_), Some(_)) => "the files and the conversation",
                    (Some(_), None) => "the files",
                    (None, _) => "the conversation",
                };
                Self::quiet(format!("{}: {what}.", if it.redo { "Redone" } else { "Undone" }))
            }
            Data::JobStarted(it) => Self::quiet(format!("Job {} runs in the background.", it.job)),
            Data::JobEnded(it) => Self::quiet(format!("Job {} ended: {}", it.job, it.detail)),
            Data::VerifyCompleted(it) => Self::Check(it.clone()),
            Data::WorktreeSaved(it) if !it.note.is_empty() => Self::warning(&it.note),
            Data::WorktreeSaved(it) if !it.branches.is_empty() => {
                Self::quiet(format!("The work is committed on {}.", it.branches.join(", ")))
            }
            Data::SkillLoaded(it) if it.call_id.is_empty() => {
                Self::quiet(format!("Loaded the skill {}.", it.name))
            }
            Data::InstructionsLoaded(it) => Self::quiet(format!("Loaded {}.", it.path)),
            Data::HookCompleted(it) if it.blocked => {
                Self::warning(format!("A {} hook said no: {}", it.event, it.reason))
            }
            Data::MemoryCandidateCreated(it) => {
                Self::quiet(format!("Proposed for the memory (see /memory): {}", it.text))
            }
            Data::MemoryRecalled(it) if !it.ids.is_empty() => {
                Self::quiet(format!("Recalled from the memory: {}.", it.ids.join(", ")))
            }
            _ => return None,
        })
    }
}

fn cause(Trigger { schedule, goal, number, .. }: &Trigger) -> String {
    match goal.as_str() {
        "" => format!("Run {number} of a schedule, which /schedules {schedule} shows."),
        _ => format!("Round {number} of a goal, which /goals {goal} shows."),
    }
}
