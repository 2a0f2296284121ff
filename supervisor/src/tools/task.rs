//! `task`: its arguments, and its result as the model reads it.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::Effect;
use stell_proto::v1::{TaskEnded, TaskOutcome};
use stell_toolbox::Error;

use super::{Nature, Tool};
use crate::agent::Agent;
use crate::{shorten, some_of, tasks, turns};

pub(crate) const NAME: &str = "task";
/// For the reports of one call together.
const REPORT_BYTES: usize = 40_000;
const MIN_REPORT_BYTES: usize = 300;

pub(super) const TOOL: Tool = Tool {
    name: NAME,
    description: include_str!("task.md"),
    schema: stell_toolbox::schema_of::<Arguments>,
    listed: true,
    nature: Nature::Waits,
    is_offered: may_delegate,
    inspect: |arguments| {
        let summary = match &prompts(arguments)?[..] {
            [prompt] => turns::title_of(prompt),
            prompts => format!("{} tasks", prompts.len()),
        };
        Ok((summary, Effect::Delegate))
    },
    run: |shift, call| Box::pin(tasks::delegate(shift, call)),
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    prompt: Option<String>,
    tasks: Option<Vec<Task>>,
}

#[derive(Deserialize, JsonSchema)]
struct Task {
    prompt: String,
}

pub(crate) fn prompts(arguments: &str) -> Result<Vec<String>, Error> {
    let Arguments { prompt, tasks } = stell_toolbox::parse_arguments(NAME, arguments)?;
    let listed: Vec<_> = tasks.into_iter().flatten().map(|task| task.prompt).collect();
    let problem = match prompt.filter(|prompt| !prompt.trim().is_empty()) {
        Some(prompt) if listed.is_empty() => return Ok(vec![prompt]),
        Some(_) => "give `prompt` or `tasks`, not both",
        None if listed.is_empty() => "give `prompt`, or `tasks` with at least one task",
        None if listed.iter().any(|prompt| prompt.trim().is_empty()) => {
            "a task's `prompt` is empty"
        }
        None => return Ok(listed),
    };
    Err(Error::Arguments { tool: NAME.into(), problem: problem.into() })
}

fn may_delegate(agent: &Agent) -> bool {
    agent.session.created().depth < agent.run.setup.settings.agents.max_depth.into()
}

pub(crate) fn report(tasks: &[TaskEnded]) -> String {
    let share = (REPORT_BYTES / tasks.len().max(1)).max(MIN_REPORT_BYTES);
    let mut text = String::new();
    for task in tasks {
        let outcome = match task.outcome() {
            TaskOutcome::Merged => "finished, and its work is merged into your files",
            TaskOutcome::Unchanged => "finished, and changed no file",
            TaskOutcome::Conflict => "finished, but its work was not merged because of a conflict",
            TaskOutcome::Refused => "finished, but its work was not merged",
            TaskOutcome::Cancelled => "was cancelled, and nothing was merged",
            TaskOutcome::Failed | TaskOutcome::Unspecified => "failed, and nothing was merged",
        };
        let _ = writeln!(text, "## Task {} (session {}) {outcome}", task.index + 1, task.child);
        let lists = [
            ("Changed", &task.paths),
            ("In conflict", &task.conflicts),
            ("Kept on branch", &task.branches),
        ];
        for (label, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
            let _ = writeln!(text, "{label}: {}", shorten(&some_of(items, 20), share));
        }
        if !task.note.is_empty() {
            let _ = writeln!(text, "{}", task.note);
        }
        let _ = writeln!(text, "\n{}\n", shorten(task.report.trim(), share));
    }
    text.trim_end().to_owned()
}
