//! Tasks as a model reads of them.

use std::fmt::Write;

use stell_proto::v1::{TaskEnded, TaskKind, TaskOutcome, Verdict};

use super::schedule;
use crate::session::{Board, Stage, Task};
use crate::words::{abridge, shorten, some_of, title_of};

/// For the reports of one call together.
const REPORT_BYTES: usize = 40_000;
const MIN_REPORT_BYTES: usize = 300;
/// Of the tasks that have ended, in a list.
const MAX_LISTED: usize = 50;

pub(crate) fn word(verdict: Verdict) -> String {
    stell_proto::name_of(verdict).to_uppercase()
}

/// The whole reports, in the order in which the tasks were given.
pub(crate) fn of_tasks(board: &Board, numbers: &[u32]) -> String {
    let share = (REPORT_BYTES / numbers.len().max(1)).max(MIN_REPORT_BYTES);
    let mut tasks: Vec<_> = numbers.iter().filter_map(|number| board.get(*number)).collect();
    tasks.sort_by_key(|task| task.terms.index);
    let mut text = String::new();
    for task in tasks {
        let _ = writeln!(text, "## {}", headline(board, task));
        // A message brings the report of one in the background.
        let is_due = numbers.len() == 1 || task.terms.kind() != TaskKind::Background;
        if let Some(end) = task.end().filter(|_| is_due) {
            if !task.mail.is_empty() && !task.is_teammate() {
                text.push_str("It ended before it had read its mail.\n");
            }
            details(&mut text, end, share);
        }
    }
    text.trim_end().to_owned()
}

/// One line for each.
pub(crate) fn of_board(board: &Board) -> String {
    let ended = board.tasks().iter().filter(|task| !task.is_live()).count();
    let mut to_skip = ended.saturating_sub(MAX_LISTED);
    let is_listed = |task: &&Task| {
        task.is_live() || to_skip.checked_sub(1).map(|left| to_skip = left).is_none()
    };
    let line =
        |task: &Task| format!("- {} ({})", headline(board, task), title_of(&task.terms.prompt));
    board.tasks().iter().filter(is_listed).map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) fn headline(board: &Board, task: &Task) -> String {
    let noun = if task.terms.kind() == TaskKind::Teammate { "Teammate" } else { "Task" };
    let session = task.child().map(|child| format!(" (session {child})")).unwrap_or_default();
    let state = match &task.stage {
        Stage::Pending if schedule::is_claimable(board, task) => "can be claimed".to_owned(),
        Stage::Pending => {
            let open = board.dependencies(task).filter(|it| it.end().is_none());
            match some_of(open.map(|it| &it.terms.id), 10) {
                open if open.is_empty() => "is starting".to_owned(),
                open => format!("waits for {open}"),
            }
        }
        Stage::Claimed { by } => {
            let goes_on = if task.is_cancelled { ", who goes on until `team_stop`" } else { "" };
            format!("is claimed by {}{goes_on}", board.get(*by).map_or("", |it| &it.terms.id))
        }
        Stage::Running => "is running".to_owned(),
        Stage::Ended { end, .. } => {
            let verdict = Some(end.verdict()).filter(|it| *it != Verdict::Unspecified);
            let verdict = verdict.map(|it| format!(". Verdict: {}", word(it))).unwrap_or_default();
            let idle = match task.terms.kind() {
                TaskKind::Teammate if task.is_cancelled => ". It has been stopped",
                TaskKind::Teammate => ". It is idle until it gets mail",
                _ => "",
            };
            format!("{}{verdict}{idle}", outcome(end.outcome()))
        }
    };
    format!("{noun} {}{session} {state}", task.terms.id)
}

fn outcome(outcome: TaskOutcome) -> &'static str {
    match outcome {
        TaskOutcome::Merged => "finished, and its work is merged",
        TaskOutcome::Unchanged => "finished, and changed no file",
        TaskOutcome::Conflict => "finished, but its work was not merged because of a conflict",
        TaskOutcome::Refused | TaskOutcome::Rejected => "finished, but its work was not merged",
        TaskOutcome::PassedOver => "finished, and another attempt was merged",
        TaskOutcome::Skipped => "never started",
        TaskOutcome::Cancelled | TaskOutcome::Discarded => "was cancelled, and nothing was merged",
        TaskOutcome::Failed | TaskOutcome::Unspecified => "failed, and nothing was merged",
    }
}

fn details(text: &mut String, end: &TaskEnded, share: usize) {
    let lists = [
        ("Changed", &end.paths),
        ("In conflict", &end.conflicts),
        ("Kept on branch", &end.branches),
    ];
    for (label, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        let _ = writeln!(text, "{label}: {}", shorten(&some_of(items, 20), share));
    }
    // Output and report are quoted, so that an agent cannot write itself a verdict.
    let evidence = abridge(&end.evidence, share).replace('\n', "\n> ");
    for line in [&evidence, &end.note].into_iter().filter(|it| !it.is_empty()) {
        let _ = writeln!(text, "{line}");
    }
    let report = shorten(end.report.trim(), share);
    report.lines().for_each(|line| _ = writeln!(text, "> {line}"));
    text.push('\n');
}
