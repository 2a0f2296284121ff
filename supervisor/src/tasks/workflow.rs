//! Saved graphs of tasks: a project's in `.stell/workflows`, and the user's in `STELL_HOME`.

mod format;
mod quoting;
mod shelf;
mod template;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use stell_proto::Problem;
use stell_proto::v1::{self, ListWorkflowsResponse, Overrides, WorkflowCall, WorkflowParameter};
use stell_settings::Entry;
use toml::{Spanned, Value};

use self::format::{Parameter, Workflow};
use self::shelf::{Owner, Shelf};
use super::draft::{self, Draft, given};
use super::roles;
use crate::pods::choice;
use crate::setup::{Project, Setup};
use crate::words::{shorten, some_of};

/// The tasks of a workflow, once nothing is left that could keep them from starting.
pub(crate) fn load(setup: &Setup, call: &WorkflowCall) -> Result<Vec<Draft>, Problem> {
    // The wiki's are not known until its turn has looked at the files.
    if crate::wiki::turn::work_of(call)?.is_some() {
        return Ok(Vec::new());
    }
    let (shelves, mut unreadable) = shelves(setup);
    let Some(shelf) = shelves.iter().find(|shelf| shelf.names.contains(&call.name)) else {
        return Err(unreadable.pop().unwrap_or_else(|| unknown(&call.name, &shelves)));
    };
    let workflow = shelf.read(&call.name)?;
    if let Some((field, why)) = untrusted(setup, shelf, &workflow) {
        let cause = format!("a project's {why}, so it counts only after `stell trust`");
        return Err(workflow.source.fault(field.span().start, cause));
    }
    let drafts = workflow.drafts(&call.parameters)?;
    for (task, draft) in workflow.tasks.iter().map(Spanned::get_ref).zip(&drafts) {
        let at = |field: &Spanned<String>, Problem { code, message, hint }| Problem {
            code,
            hint,
            ..workflow.source.fault(field.span().start, message)
        };
        if let Some((field, name)) = task.agent.as_ref().zip(given(&draft.agent)) {
            roles::find(setup, name).map_err(|problem| at(field, problem))?;
        }
        if let Some((field, name)) = task.runner.as_ref().zip(given(&draft.runner)) {
            choice::choose(setup, "", Some(name)).map_err(|problem| at(field, problem))?;
        }
        if let Some((field, name)) = task.model.as_ref().zip(given(&draft.model)) {
            draft::model(setup, &Overrides::default(), name)
                .map_err(|problem| at(field, problem))?;
        }
    }
    Ok(drafts)
}

pub(crate) fn list(setup: &Setup) -> ListWorkflowsResponse {
    let (shelves, mut problems) = shelves(setup);
    let named = shelves.iter().rev().flat_map(|it| it.names.iter().map(move |name| (name, it)));
    let mut workflows = Vec::new();
    for (name, shelf) in BTreeMap::from_iter(named) {
        match shelf.read(name) {
            Ok(workflow) => {
                let needs_trust = untrusted(setup, shelf, &workflow).is_some();
                workflows.push(v1::Workflow {
                    name: name.clone(),
                    needs_trust,
                    ..describe(workflow)
                });
            }
            Err(problem) => problems.push(problem),
        }
    }
    ListWorkflowsResponse {
        workflows,
        warnings: problems.into_iter().map(|it| it.message).collect(),
    }
}

/// What in a project's workflows runs a program, or says where. One that cannot be read runs nothing.
pub(crate) fn needs_trust(project: &Project) -> Vec<Entry> {
    let Ok(Some(shelf)) = projects_shelf(project) else { return Vec::new() };
    let read = shelf.names.iter().filter_map(|name| Some(checks(name, &shelf.read(name).ok()?)));
    read.flatten().collect()
}

/// A workflow's checks and runners, and the defaults that go into them.
fn checks(name: &str, workflow: &Workflow) -> Vec<Entry> {
    let entry = |keys: &[&str], value: Value| Entry {
        path: ["workflows", name].iter().chain(keys).map(|key| (*key).to_owned()).collect(),
        value,
        origin: workflow.source.file.clone(),
    };
    let commands: Vec<_> = commands(workflow).map(|command| command.get_ref().as_str()).collect();
    let runners: Vec<_> = runners(workflow).map(|runner| runner.get_ref().as_str()).collect();
    let used: HashSet<_> =
        commands.iter().chain(&runners).flat_map(|it| template::names(it)).collect();
    let defaults = workflow.parameters.iter().filter_map(|Parameter { name, default, .. }| {
        let default = default.as_deref().filter(|_| used.contains(name.get_ref().as_str()))?;
        Some(entry(&["defaults", name.get_ref()], default.into()))
    });
    let verify = (!commands.is_empty()).then(|| entry(&["verify"], commands.clone().into()));
    let runner = (!runners.is_empty()).then(|| entry(&["runner"], runners.clone().into()));
    verify.into_iter().chain(runner).chain(defaults).collect()
}

fn commands(workflow: &Workflow) -> impl Iterator<Item = &Spanned<String>> {
    workflow.tasks.iter().filter_map(|task| task.get_ref().verify.as_ref())
}

fn runners(workflow: &Workflow) -> impl Iterator<Item = &Spanned<String>> {
    workflow.tasks.iter().filter_map(|task| task.get_ref().runner.as_ref())
}

/// The first field that lacks the trust that it needs, and why it does.
fn untrusted<'a>(
    setup: &Setup,
    shelf: &Shelf,
    workflow: &'a Workflow,
) -> Option<(&'a Spanned<String>, &'static str)> {
    let checks = commands(workflow).map(|field| (field, "check runs a program"));
    let runners = runners(workflow).map(|field| (field, "runner says where programs run"));
    checks.chain(runners).next().filter(|_| shelf.owner == Owner::Project && !setup.is_trusted)
}

/// The project's, which go first, and the user's; and why either cannot be read.
fn shelves(setup: &Setup) -> (Vec<Shelf>, Vec<Problem>) {
    let users = Shelf::open(setup.project.home.path(), Owner::User);
    let (mut shelves, mut problems) = (Vec::new(), Vec::new());
    for opened in [projects_shelf(&setup.project), users] {
        match opened {
            Ok(shelf) => shelves.extend(shelf),
            Err(problem) => problems.push(problem),
        }
    }
    (shelves, problems)
}

fn projects_shelf(project: &Project) -> Result<Option<Shelf>, Problem> {
    let folder = project.location.root.join(".stell");
    // In the home directory that folder is the user's own.
    let is_users = folder.canonicalize().ok() == project.home.path().canonicalize().ok();
    if is_users { Ok(None) } else { Shelf::open(&folder, Owner::Project) }
}

fn unknown(name: &str, shelves: &[Shelf]) -> Problem {
    let known: BTreeSet<_> = shelves.iter().flat_map(|shelf| &shelf.names).collect();
    let hint = match some_of(known, 20) {
        known if known.is_empty() => "save one as .stell/workflows/NAME.toml".to_owned(),
        known => format!("there are: {known}"),
    };
    Problem::invalid(format!("there is no workflow {:?}", shorten(name, 80))).hint(hint)
}

fn describe(Workflow { source, description, parameters, tasks }: Workflow) -> v1::Workflow {
    let parameter = |Parameter { name, description, default }| WorkflowParameter {
        name: name.into_inner(),
        description,
        default,
    };
    v1::Workflow {
        description,
        file: source.file,
        parameters: parameters.into_iter().map(parameter).collect(),
        tasks: tasks.len() as u32,
        ..Default::default()
    }
}
