//! Tasks as a model or a workflow writes them, and their way onto a board. A graph goes on whole or
//! not at all.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;
use stell_proto::Problem;
use stell_proto::v1::{AgentRole, Overrides, TaskCreated, TaskKind};

use super::check::own::{self, OwnCheck};
use super::roles;
use crate::pods::choice;
use crate::session::{Board, State};
use crate::setup::Setup;
use crate::words::{shorten, some_of};

/// In one graph, whatever `agents.max_count` says.
const MAX_TASKS: usize = 4096;
const MAX_ID_BYTES: usize = 64;
/// Mail uses these.
const RESERVED: [&str; 4] = ["lead", "all", "user", "stell"];

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Draft {
    #[serde(default)]
    #[schemars(!default)]
    pub(crate) prompt: String,
    pub(crate) id: Option<String>,
    pub(crate) depends_on: Option<Vec<String>>,
    /// A command that must pass for it to be merged.
    pub(crate) verify: Option<String>,
    pub(crate) agent: Option<String>,
    pub(crate) model: Option<String>,
    /// It inherits your conversation.
    pub(crate) fork: Option<bool>,
    /// Return at once; a message brings the report.
    pub(crate) background: Option<bool>,
    /// none: it only reads your files.
    pub(crate) isolation: Option<Isolation>,
    /// Where it runs.
    pub(crate) runner: Option<String>,
    /// Loaded at its start, for a workflow.
    #[schemars(skip)]
    pub(crate) skills: Option<Vec<String>>,
    /// In place of `verify`. No text sets it.
    #[serde(skip)]
    pub(crate) own_check: Option<OwnCheck>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Isolation {
    Worktree,
    None,
}

/// Who puts tasks on the board.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin<'a> {
    pub(crate) call_id: &'a str,
    pub(crate) kind: TaskKind,
    /// How many of them are there already, after a crash.
    pub(crate) logged: usize,
}

/// Models write an empty string for a field that they mean to leave out.
pub(crate) fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl Draft {
    fn needs(&self) -> impl Iterator<Item = &str> {
        self.depends_on.iter().flatten().map(|id| id.trim()).filter(|id| !id.is_empty())
    }
}

/// The events for a graph, each task after those that it depends on.
pub(crate) fn enter(
    drafts: Vec<Draft>,
    origin: Origin<'_>,
    state: &State,
    setup: &Setup,
    flags: &Overrides,
) -> Result<Vec<TaskCreated>, Problem> {
    let (board, mut entered) = (&state.board, Vec::<TaskCreated>::new());
    let (order, mut numbers) = (order(&drafts).map_err(Problem::invalid)?, HashMap::new());
    let taken: HashSet<_> = drafts.iter().filter_map(|draft| given(&draft.id)).collect();
    for index in order.into_iter().skip(origin.logged) {
        let (draft, task) = (&drafts[index], (board.tasks().len() + entered.len() + 1) as u32);
        let is_free = |id: &String| !taken.contains(&**id) && board.named(id).is_none();
        let spare = || (1..).map(|n| format!("{}{task}", "t".repeat(n))).find(is_free);
        let id = given(&draft.id).map(str::to_owned).or_else(spare).unwrap_or_default();
        if board.named(&id).is_some_and(|earlier| earlier.is_live()) {
            return Err(Problem::invalid(format!(
                "The id {id:?} is taken by a task that has not ended."
            )));
        }
        let number = |id: &str| numbers.get(id).copied().map_or_else(|| number_of(board, id), Ok);
        let depends_on = draft.needs().map(number).collect::<Result<_, _>>()?;
        let (mut role, roles_model) =
            roles::find(setup, given(&draft.agent).unwrap_or(roles::GENERAL))?;
        role.read_only |= draft.isolation == Some(Isolation::None);
        role.skills.extend(draft.skills.iter().flatten().cloned());
        role.runner = runner(draft, &role, origin, state, setup)?;
        // In a pod even a reader needs a copy of the files, of which nothing is merged.
        role.scratch |= role.read_only && !role.runner.is_empty();
        let model = given(&draft.model).map(|name| model(setup, flags, name)).transpose()?;
        let kind = match origin.kind {
            TaskKind::Unspecified if draft.background == Some(true) => TaskKind::Background,
            kind => kind,
        };
        let verify = match &draft.own_check {
            Some(check) => check.to_string(),
            None => own::command(given(&draft.verify).unwrap_or_default())?,
        };
        numbers.insert(id.clone(), task);
        entered.push(TaskCreated {
            task,
            id,
            kind: kind.into(),
            call_id: origin.call_id.to_owned(),
            index: index as u32,
            prompt: draft.prompt.clone(),
            depends_on,
            verify,
            role: Some(role),
            model: model.or(roles_model).unwrap_or_default(),
            fork_seq: if draft.fork == Some(true) { state.summary.session.seq } else { 0 },
        });
    }
    Ok(entered)
}

/// The task's own goes before its role's.
fn runner(
    draft: &Draft,
    role: &AgentRole,
    origin: Origin<'_>,
    state: &State,
    setup: &Setup,
) -> Result<String, Problem> {
    let above = state.created.role.as_ref().map_or("", |role| role.runner.as_str());
    let usual =
        || choice::choose(setup, above, Some(role.runner.as_str()).filter(|it| !it.is_empty()));
    match given(&draft.runner) {
        // The user may have reasons of safety.
        Some(choice::LOCAL) if !origin.call_id.is_empty() && !usual()?.is_empty() => Err(
            Problem::invalid("The user has such tasks run in pods, so `runner` cannot be `local`."),
        ),
        Some(name) => choice::choose(setup, above, Some(name)),
        None => usual(),
    }
}

pub(crate) fn number_of(board: &Board, id: &str) -> Result<u32, Problem> {
    board.named(id.trim()).map(|task| task.number()).ok_or_else(|| {
        let known = some_of(board.tasks().iter().rev().map(|task| &task.terms.id), 20);
        let known = if known.is_empty() { known } else { format!(" On the board are: {known}.") };
        Problem::invalid(format!(
            "There is no task with the unknown id {:?}.{known}",
            shorten(id, 80)
        ))
    })
}

pub(crate) fn model(setup: &Setup, flags: &Overrides, name: &str) -> Result<String, Problem> {
    let name = setup.settings.agents.models.get(name).map_or(name, |model| model.as_str());
    setup.usable_routes(name, flags).map(|_| name.to_owned())
}

/// The drafts' places, in an order in which each comes after those that it depends on.
pub(crate) fn order(drafts: &[Draft]) -> Result<Vec<usize>, String> {
    if drafts.len() > MAX_TASKS {
        return Err(format!("There are more than {MAX_TASKS} tasks."));
    }
    let mut places = HashMap::new();
    for (place, draft) in drafts.iter().enumerate() {
        if draft.prompt.trim().is_empty() {
            return Err("A task's `prompt` is empty.".to_owned());
        }
        let Some(id) = given(&draft.id) else { continue };
        if id.len() > MAX_ID_BYTES || id.contains(char::is_control) || RESERVED.contains(&id) {
            let (id, reserved) = (shorten(id, 80), RESERVED.join(", "));
            return Err(format!(
                "{id:?} is no id: give one line of at most {MAX_ID_BYTES} bytes, and none of {reserved}."
            ));
        } else if places.insert(id, place).is_some() {
            return Err(format!("Two tasks have the id {id:?}."));
        }
    }
    let needs = |place: usize| drafts[place].needs().filter_map(|id| places.get(id).copied());
    let (mut lacking, mut dependents) = (vec![0; drafts.len()], vec![Vec::new(); drafts.len()]);
    for (place, lacking) in lacking.iter_mut().enumerate() {
        *lacking = needs(place).map(|needed| dependents[needed].push(place)).count();
    }
    let mut order: Vec<_> = (0..drafts.len()).filter(|place| lacking[*place] == 0).collect();
    let mut done = 0;
    while let Some(&place) = order.get(done) {
        for &dependent in &dependents[place] {
            lacking[dependent] -= 1;
            order.extend((lacking[dependent] == 0).then_some(dependent));
        }
        done += 1;
    }
    let stuck = (0..drafts.len()).filter(|place| lacking[*place] > 0);
    match some_of(stuck.filter_map(|place| given(&drafts[place].id)), 10) {
        _ if order.len() == drafts.len() => Ok(order),
        ids => Err(format!("The dependencies form a cycle, so these could never start: {ids}.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order_of(graph: &[(&str, &[&str])]) -> Result<Vec<usize>, String> {
        let draft = |(id, needs): &(&str, &[&str])| Draft {
            prompt: "work".into(),
            id: Some((*id).into()),
            depends_on: Some(needs.iter().map(|id| (*id).into()).collect()),
            ..Draft::default()
        };
        order(&graph.iter().map(draft).collect::<Vec<_>>())
    }

    #[test]
    fn a_task_comes_after_what_it_depends_on() {
        let graph =
            [("top", &["a", "b", "a", "earlier"][..]), ("a", &[]), ("b", &["a"]), ("", &[])];
        assert_eq!(order_of(&graph), Ok(vec![1, 3, 2, 0]));
    }

    #[test]
    fn a_graph_that_cannot_be_run_is_refused_with_its_cause() {
        assert!(
            order_of(&[("a", &["b"]), ("b", &["a"]), ("c", &[])])
                .unwrap_err()
                .ends_with("cycle, so these could never start: a, b.")
        );
        assert!(order_of(&[("a", &["a"])]).unwrap_err().contains("cycle"));
        assert!(order_of(&[("a", &[]), ("a", &[])]).unwrap_err().contains("Two tasks"));
        assert!(order_of(&[("lead", &[])]).unwrap_err().contains("is no id"));
    }
}
