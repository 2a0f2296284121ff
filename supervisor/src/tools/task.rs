//! `task`: one task or a graph of them, and their reports.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{TaskKind, ToolSpec};
use stell_toolbox::Error;

use super::{Nature, Tool};
use crate::agent::Agent;
use crate::pods::choice;
use crate::session::{Call, State};
use crate::shift::Shift;
use crate::tasks::draft::{self, Draft, given};
use crate::tasks::{self, report, roles};
use crate::words::title_of;

pub(crate) const NAME: &str = "task";

pub(super) const TOOL: Tool = Tool {
    name: NAME,
    description: include_str!("task.md"),
    schema: || schema(&[]),
    listed: true,
    nature: Nature::Waits,
    is_offered: may_delegate,
    inspect: |arguments| Ok(inspect(&drafts(arguments)?)),
    run: |shift, call| Box::pin(run(shift, call)),
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten)]
    single: Draft,
    tasks: Option<Vec<Draft>>,
}

/// Every request holds the schema, so it spells a task's fields out only once.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Shown {
    prompt: Option<String>,
    tasks: Option<Vec<Draft>>,
}

/// It has `runner` only if there are any to choose from.
fn schema(runners: &[&str]) -> String {
    let mut schema: Value = stell_toolbox::schema_of::<Shown>().parse().unwrap_or_default();
    let fields = &mut schema["properties"]["tasks"]["items"]["properties"];
    match (fields, runners) {
        (Value::Object(fields), []) => drop(fields.shift_remove("runner")),
        (fields, names) => fields["runner"]["enum"] = names.into(),
    }
    schema.to_string()
}

pub(super) fn offer_runners(agent: &Agent, tools: &mut [ToolSpec]) {
    let runners: Vec<_> = choice::names(&agent.run.setup).collect();
    if let Some(tool) = tools.iter_mut().find(|tool| tool.name == NAME && !runners.is_empty()) {
        tool.schema = schema(&runners);
    }
}

fn drafts(arguments: &str) -> Result<Vec<Draft>, Error> {
    let Arguments { single, tasks } = stell_toolbox::parse_arguments(NAME, arguments)?;
    let invalid = |problem: &str| Error::Arguments { tool: NAME.into(), problem: problem.into() };
    // What stands beside a list holds for each task in it.
    let with_defaults = |task: Draft| Draft {
        verify: task.verify.or_else(|| single.verify.clone()),
        agent: task.agent.or_else(|| single.agent.clone()),
        model: task.model.or_else(|| single.model.clone()),
        fork: task.fork.or(single.fork),
        background: task.background.or(single.background),
        isolation: task.isolation.or(single.isolation),
        runner: task.runner.or_else(|| single.runner.clone()),
        depends_on: task.depends_on.or_else(|| single.depends_on.clone()),
        ..task
    };
    let listed: Vec<_> = tasks.into_iter().flatten().map(with_defaults).collect();
    let drafts = match (single.prompt.trim().is_empty(), listed.is_empty()) {
        (false, true) => vec![single],
        (true, false) => listed,
        (false, false) => return Err(invalid("give `prompt` or `tasks`, not both")),
        (true, true) => return Err(invalid("give `prompt`, or `tasks` with at least one task")),
    };
    draft::order(&drafts).map(|_| drafts).map_err(|problem| invalid(&problem))
}

/// The tasks in a few words, and the agents that rules may name.
pub(super) fn inspect(drafts: &[Draft]) -> (String, Effect) {
    let summary = match drafts {
        [draft] => title_of(&draft.prompt),
        drafts => format!("{} tasks", drafts.len()),
    };
    let agents =
        drafts.iter().map(|draft| given(&draft.agent).unwrap_or(roles::GENERAL).to_owned());
    (summary, Effect::Named(Vec::from_iter(std::collections::BTreeSet::from_iter(agents))))
}

pub(super) fn may_delegate(agent: &Agent) -> bool {
    agent.session.created().depth < agent.run.setup.settings.agents.max_depth.into()
}

pub(crate) fn is_available(agent: &Agent) -> bool {
    super::is_usable(agent, NAME)
}

async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let drafts = drafts(&call.request.arguments).map_err(Problem::failed)?;
    let numbers = match tasks::create(shift, call, drafts, TaskKind::Unspecified).await? {
        Ok(numbers) => numbers,
        Err(refusal) => return Ok(call.answered(Err(refusal))),
    };
    let have_ended = |state: &State| {
        let mut tasks = numbers.iter().filter_map(|number| state.board.get(*number));
        tasks.all(|task| task.end().is_some() || task.terms.kind() == TaskKind::Background)
    };
    tasks::wait(&shift.agent, have_ended).await;
    Ok(call
        .answered(Ok(shift.agent.session.read(|state| report::of_tasks(&state.board, &numbers)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_hears_of_runners_only_where_there_are_some() {
        assert!(!schema(&[]).contains("runner") && schema(&[]).contains("isolation"));
        assert!(schema(&["big", "small"]).contains(r#""enum":["big","small"]"#));
    }
}
