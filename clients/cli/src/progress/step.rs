//! Something that has happened, as the lines that are printed once for it.

use std::time::Duration;

use console::{Style, measure_text_width};
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    CompactionCause, PlanUpdated, SessionCompacted, StepStatus, TaskEnded, TaskOutcome,
};
use stell_wording::words;

use super::judgement::{opening, word};
use crate::target::aimed_command;
use crate::terminal::output::{self, aside};
use crate::terminal::text::{Shape, clean, head};
use crate::terminal::units;

/// How many lines of a call's output are shown.
const GLIMPSE_LINES: usize = 4;
/// A call that is quicker is not worth a figure.
const NOTABLE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The model's words between calls.
    Said,
    /// A command has started. The live tree shows that by itself.
    Began,
    /// A call has its result.
    Done,
    Failed,
    /// A task is on the board, and cannot start yet.
    Planned,
    /// A subagent was given a task.
    Sent,
    /// A check has passed, or a subagent's work is in.
    Passed,
    /// Work goes back to its agent.
    Again,
    Mail,
    Delay,
    Note,
    Warning,
}

/// Its text is raw, and is cleaned as it is rendered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) kind: Kind,
    agent: Option<String>,
    text: String,
    note: Option<String>,
    details: Vec<String>,
}

impl Step {
    pub(crate) fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self { kind, agent: None, text: text.into(), note: None, details: Vec::new() }
    }

    /// For the events that need nothing else to be understood.
    pub(super) fn of_event(data: &Data) -> Option<Self> {
        let note = |text: String| Self::new(Kind::Note, text);
        Some(match data {
            Data::SessionCompacted(compacted) => note(compaction(compacted)),
            Data::PlanUpdated(plan) => {
                let done = plan.steps.iter().filter(|step| step.status() == StepStatus::Completed);
                let step = note(format!("plan: {} of {} done", done.count(), plan.steps.len()));
                Self { details: checklist(plan).collect(), ..step }
            }
            Data::JobStarted(job) => note(format!("job {} started: {}", job.job, job.command)),
            Data::JobEnded(job) => note(format!("job {} ended: {}", job.job, job.detail)),
            Data::SkillLoaded(skill) => note(format!("skill {} loaded", skill.name)),
            Data::HookCompleted(hook) if hook.blocked => {
                note(format!("a {} hook blocks: {}", hook.event, hook.reason))
            }
            Data::MemoryCandidateCreated(memory) => {
                note(format!("would remember: {}", memory.text))
                    .noting(aimed_command(&format!("stell memory accept {}", memory.id)))
            }
            Data::WorktreeSaved(saved) => {
                let step = match &saved.branches[..] {
                    [] => note("nothing is committed to a branch".to_owned()),
                    names => Self::new(Kind::Passed, format!("committed to {}", names.join(", "))),
                };
                step.with_start_of(&saved.note)
            }
            _ => return None,
        })
    }

    pub(super) fn task_ended(task: &TaskEnded) -> Self {
        let (kind, words) = outcome(task.outcome());
        let (paths, report) = match task.outcome() {
            TaskOutcome::Merged => (task.paths.join(", "), ""),
            TaskOutcome::Failed => (String::new(), task.report.as_str()),
            TaskOutcome::Rejected => (String::new(), opening(&task.evidence)),
            _ => (task.conflicts.join(", "), ""),
        };
        let mut step = Self::new(kind, format!("{words} {paths}"))
            .noting(word(task.verdict()).unwrap_or_default())
            .with_start_of(report)
            .with_start_of(&task.note);
        let kept = task.branches.iter().chain([&task.worktree]).filter(|place| !place.is_empty());
        step.details.extend(kept.map(|place| format!("its work is kept in {place}")));
        step
    }

    pub(super) fn by(self, agent: Option<String>) -> Self {
        Self { agent, ..self }
    }

    pub(super) fn noting(self, note: String) -> Self {
        Self { note: Some(note).filter(|note| !note.is_empty()), ..self }
    }

    pub(super) fn took(self, milliseconds: u64) -> Self {
        let length = Duration::from_millis(milliseconds);
        if length < NOTABLE { self } else { self.noting(units::duration(length)) }
    }

    pub(super) fn with_start_of(mut self, output: &str) -> Self {
        self.details.extend(filled_lines(output).take(GLIMPSE_LINES));
        self
    }

    pub(super) fn with_end_of(mut self, output: &str) -> Self {
        let last: Vec<_> = filled_lines(output).rev().take(GLIMPSE_LINES).collect();
        self.details.extend(last.into_iter().rev());
        self
    }

    /// Names the file that holds a result, if it went to one.
    pub(super) fn kept_in(mut self, file: &str) -> Self {
        self.details.extend((!file.is_empty()).then(|| format!("all of it is in {file}")));
        self
    }

    /// Warnings and the top agent's words are whole. All else is cut to `width`.
    pub(crate) fn render(&self, width: usize) -> String {
        match (self.kind, &self.agent) {
            (Kind::Warning, _) => return output::warning(&self.text),
            (Kind::Said, None) => return clean(&self.text, Shape::Block),
            _ => {}
        }
        let agent = self.agent.as_ref().map(|name| format!("[{name}] ")).unwrap_or_default();
        let note = self.note.as_ref().map(|note| format!(" ({})", head(note, width * 2 / 3)));
        let note = note.unwrap_or_default();
        let room = width.saturating_sub(2 + measure_text_width(&agent) + measure_text_width(&note));
        let (mark, style) = self.kind.mark();
        let (mark, text) = (style.apply_to(mark), head(&self.text, room));
        let mut lines = format!("{mark} {}{text}{}", aside(agent).cyan(), aside(note).dim());
        for detail in &self.details {
            lines += &format!("\n    {}", aside(head(detail, width.saturating_sub(4))).dim());
        }
        lines
    }
}

impl Kind {
    pub(super) fn mark(self) -> (char, Style) {
        let style = Style::new().for_stderr();
        match self {
            Self::Said | Self::Note => ('·', style.dim()),
            Self::Began => ('>', style.dim()),
            Self::Done => ('•', style),
            Self::Failed => ('✗', style.red()),
            Self::Planned => ('○', style.dim()),
            Self::Again => ('↻', style.yellow()),
            Self::Mail => ('»', style.cyan()),
            Self::Sent => ('+', style.cyan()),
            Self::Passed => ('✓', style.green()),
            Self::Delay | Self::Warning => ('!', style.yellow()),
        }
    }
}

pub(super) fn outcome(outcome: TaskOutcome) -> (Kind, &'static str) {
    use TaskOutcome::*;
    match outcome {
        Merged | Unchanged => (Kind::Passed, words::outcome(outcome)),
        Conflict | Refused | Failed | Cancelled | Skipped => {
            (Kind::Failed, words::outcome(outcome))
        }
        Unspecified => (Kind::Done, words::outcome(outcome)),
        // Its verdict follows.
        Rejected => (Kind::Failed, "not merged"),
        Discarded => (Kind::Again, "discarded: the work that it built on did not hold"),
        PassedOver => (Kind::Done, "passed over for a better attempt"),
    }
}

/// A line for each step of a plan.
pub(crate) fn checklist(plan: &PlanUpdated) -> impl Iterator<Item = String> {
    plan.steps.iter().map(|step| {
        let mark = match step.status() {
            StepStatus::Completed => 'x',
            StepStatus::InProgress => '>',
            StepStatus::Pending | StepStatus::Unspecified => ' ',
        };
        format!("[{mark}] {}", step.text)
    })
}

fn compaction(compacted: &SessionCompacted) -> String {
    let [before, after] = [compacted.tokens_before, compacted.tokens_after].map(units::rounded);
    let why = match compacted.cause() {
        CompactionCause::Full => ": the window was nearly full",
        CompactionCause::Overflow => ": the provider found it too long",
        CompactionCause::Requested | CompactionCause::Unspecified => "",
    };
    format!("compacted from {before} to {after} tokens{why}")
}

fn filled_lines(text: &str) -> impl DoubleEndedIterator<Item = String> {
    text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned)
}
