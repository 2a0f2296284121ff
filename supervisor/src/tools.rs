//! The tools that an agent is offered, and what a call of one would do.
//!
//! Most are the toolbox's and run in the worker. Those that only the supervisor can run are here.

mod ask_user;
mod board;
mod deferred;
mod exit_plan_mode;
mod jobs;
mod load_skill;
pub(crate) mod task;
mod team;
mod update_plan;
mod web;

use std::collections::BTreeMap;
use std::path::PathBuf;

use futures::future::BoxFuture;
use stell_permissions::{Effect, Target};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{AgentRole, ToolFailure, ToolSpec};
use stell_toolbox::{Error, Risk, Spec, Work};

pub(crate) use self::deferred::unwrap;
use crate::agent::Agent;
use crate::session::Call;
use crate::shift::Shift;
use crate::tasks::roles;
use crate::words::{shorten, title_of};
use crate::{mcp, memory};

const COORDINATOR: &str =
    "You are the coordinator, and change nothing yourself. Hand this to a subagent with `task`.";

const OWN: &[&[Tool]] = &[
    &[task::TOOL, update_plan::TOOL, ask_user::TOOL, exit_plan_mode::TOOL, load_skill::TOOL],
    board::TOOLS,
    team::TOOLS,
    web::TOOLS,
    jobs::TOOLS,
    crate::browser::TOOLS,
    memory::TOOLS,
    &[crate::wiki::tool::TOOL],
    mcp::TOOLS,
    deferred::TOOLS,
];

/// Those of them through which an agent can change its workspace.
const OWN_WRITERS: [&str; 2] = ["bg_start", task::NAME];

/// A tool of the supervisor's own.
pub(crate) struct Tool {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) schema: fn() -> String,
    /// Whether it is in the list sent to the model. If not, `tool_search` finds it.
    pub(crate) listed: bool,
    pub(crate) nature: Nature,
    pub(crate) is_offered: fn(&Agent) -> bool,
    /// The arguments in a few words, and what they would do.
    pub(crate) inspect: fn(&str) -> Result<(String, Effect), Error>,
    /// Returns the call's `tool.completed` or `tool.failed`.
    pub(crate) run: for<'a> fn(&'a Shift, &'a Call) -> BoxFuture<'a, Result<Data, Problem>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nature {
    /// It changes nothing, so it may run beside others of its kind, and before its reply has ended.
    Reads,
    /// After a crash it is reported as interrupted, and never run again.
    Acts,
    /// It only waits for others, so after a crash it is made again and rejoins them.
    Waits,
}

pub(crate) fn nature(name: &str) -> Nature {
    let reads = || work(name) == Some(Work::Reads);
    own(name).map_or_else(|| if reads() { Nature::Reads } else { Nature::Acts }, |tool| tool.nature)
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    let own = OWN.iter().copied().flatten().map(|tool| tool.name);
    stell_toolbox::specs().map(|tool| tool.name).chain(own)
}

/// `None` unless the tool is the toolbox's.
fn work(name: &str) -> Option<Work> {
    stell_toolbox::specs().find(|tool| tool.name == name).map(|tool| tool.work)
}

/// The tools that change the files which a call names.
pub(crate) fn editors() -> impl Iterator<Item = &'static str> {
    names().filter(|name| work(name) == Some(Work::Edits))
}

/// The tools by which an agent can change its workspace in any way.
pub(crate) fn writers() -> impl Iterator<Item = &'static str> {
    names().filter(|name| changes_files(name)).chain(OWN_WRITERS)
}

fn own(name: &str) -> Option<&'static Tool> {
    OWN.iter().copied().flatten().find(|tool| tool.name == name)
}

/// Whether the supervisor runs it, and not the worker.
pub(crate) fn is_own(name: &str) -> bool {
    own(name).is_some() || mcp::is_tool(name)
}

/// Runs such a call, and returns its `tool.completed` or `tool.failed`.
pub(crate) async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    match own(&call.request.tool) {
        Some(tool) => (tool.run)(shift, call).await,
        None => mcp::run(shift, call).await,
    }
}

pub(crate) fn only_leads_on(name: &str) -> bool {
    deferred::TOOLS.iter().any(|tool| tool.name == name)
}

/// Whether the pattern is the tool's name, or its beginning and `*`.
pub(crate) fn covers(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(name == pattern, |prefix| name.starts_with(prefix))
}

/// Whether the settings and the roles of the agent and of all above it let it have this tool.
pub(crate) fn is_permitted(agent: &Agent, name: &str) -> bool {
    let names = |pattern: &String| covers(pattern, name);
    let role_allows = |agent: &Agent| {
        let AgentRole { tools, denied_tools, .. } = &agent.role;

        (tools.is_empty() || tools.iter().any(names)) && !denied_tools.iter().any(names)
    };
    let mut disabled = agent.run.setup.settings.tools.disabled.iter();
    !disabled.any(|tool| names(&tool.0)) && agent.lineage().all(role_allows)
}

fn is_usable(agent: &Agent, name: &str) -> bool {
    let is_known = || mcp::is_tool(name) || work(name).is_some();
    is_permitted(agent, name) && own(name).map_or_else(is_known, |tool| (tool.is_offered)(agent))
}

/// A tool of either kind, with its schema still to be made.
struct Outline {
    name: &'static str,
    description: &'static str,
    schema: fn() -> String,
}

fn outlines(listed: bool) -> impl Iterator<Item = Outline> {
    let toolbox = stell_toolbox::specs().filter(move |tool| tool.listed == listed);
    let own = OWN.iter().copied().flatten().filter(move |tool| tool.listed == listed);
    toolbox
        .map(|Spec { name, description, schema, .. }| Outline { name, description, schema })
        .chain(own.map(|&Tool { name, description, schema, .. }| Outline {
            name,
            description,
            schema,
        }))
}

fn usable_names(agent: &Agent, listed: bool) -> Vec<&'static str> {
    outlines(listed).map(|tool| tool.name).filter(|name| is_usable(agent, name)).collect()
}

fn specs(agent: &Agent, listed: bool) -> Vec<ToolSpec> {
    let usable = outlines(listed).filter(|tool| is_usable(agent, tool.name));
    let spec = |tool: Outline| ToolSpec {
        name: tool.name.to_owned(),
        description: tool.description.trim().to_owned(),
        schema: (tool.schema)(),
    };
    usable.map(spec).collect()
}

/// Generates the schemas that the first request would otherwise wait for.
pub(crate) fn warm_up() {
    outlines(true).for_each(|tool| drop((tool.schema)()));
}

/// The list that the model is sent. It depends on the settings alone, so each request extends the last.
/// A fork is sent its parent's.
pub(crate) fn offered(agent: &Agent) -> Result<Vec<ToolSpec>, Problem> {
    if let Some(parent) = &agent.parent
        && !agent.session.created().forked_from.is_empty()
    {
        return offered(parent);
    }
    let mut tools = specs(agent, true);
    if let Some(search) = tools.iter_mut().find(|tool| tool.name == deferred::SEARCH) {
        search.description += &format!(" {}.", deferred::in_brief(&usable_names(agent, false)));
    }
    task::offer_runners(agent, &mut tools);
    tools.extend(mcp::listed(agent)?);
    Ok(tools)
}

/// Whether a call of this tool can change the workspace while a worker runs it.
pub(crate) fn changes_files(name: &str) -> bool {
    work(name).is_some_and(|work| work != Work::Reads)
}

pub(crate) fn summary(name: &str, arguments: &str) -> String {
    match own(name) {
        Some(tool) => (tool.inspect)(arguments).map(|(summary, _)| summary),
        None if mcp::is_tool(name) => Ok(title_of(arguments)),
        None => stell_toolbox::inspect(name, arguments).map(|inspection| inspection.summary),
    }
    .unwrap_or_default()
}

/// What a call would do, or what the model is told is wrong with it. Of `targets`, the worker's
/// word on where each path leads, the kernel has the last.
pub(crate) async fn effect(
    agent: &Agent,
    call: &Call,
    targets: &BTreeMap<String, String>,
) -> Result<Effect, (ToolFailure, String)> {
    let effect = effect_for_anyone(agent, call, targets).await?;
    let only_directs = nature(&call.request.tool) != Nature::Acts
        || matches!(effect, Effect::Internal | Effect::Named(_) | Effect::LeavePlan { .. });
    match agent.is_coordinator() && !only_directs {
        true => Err((ToolFailure::Denied, COORDINATOR.to_owned())),
        false => Ok(effect),
    }
}

async fn effect_for_anyone(
    agent: &Agent,
    call: &Call,
    targets: &BTreeMap<String, String>,
) -> Result<Effect, (ToolFailure, String)> {
    let (name, arguments) = (&call.request.tool, &call.request.arguments);
    if !is_usable(agent, name) {
        let (name, tools) = (shorten(name, 80), usable_names(agent, true).join(", "));
        let why = match name.as_str() {
            task::NAME if !(task::TOOL.is_offered)(agent) => {
                ", at this depth of subagents (agents.max_depth)"
            }
            _ => "",
        };
        let output = format!("There is no tool {name:?} here{why}. The tools are: {tools}.");
        return Err((ToolFailure::UnknownTool, output));
    }
    let invalid = |error: Error| (ToolFailure::Invalid, error.to_string());
    if let Some(tool) = own(name) {
        return match (tool.inspect)(arguments).map_err(invalid)?.1 {
            Effect::Named(names) => Ok(named(agent, name, names)),
            _ if tool.name == crate::wiki::tool::NAME => Ok(crate::wiki::tool::effect(agent)),
            effect => web::screen(agent, &effect).await.map(|()| effect),
        };
    } else if mcp::is_tool(name) {
        return mcp::effect(agent, call).await;
    }
    let target = |path: String| {
        let given =
            stell_sandbox::absolute(&path, &agent.site.directory, &agent.run.setup.user_home);
        let real = targets.get(&path).map_or_else(|| given.clone(), PathBuf::from);
        Target { given, real: stell_sandbox::absolute(real, "/", "/") }
    };
    Ok(effect_of(stell_toolbox::inspect(name, arguments).map_err(invalid)?.risk, target))
}

/// A toolbox tool's risk in the terms of the permission engine.
pub(crate) fn effect_of(risk: Risk, target: impl Fn(String) -> Target) -> Effect {
    match risk {
        Risk::Read(paths) => Effect::Read(paths.into_iter().map(target).collect()),
        Risk::Write(paths) => Effect::Write(paths.into_iter().map(target).collect()),
        Risk::Convert([source, product]) => {
            Effect::Convert { source: target(source), product: target(product) }
        }
        Risk::Command { line, escalate } => Effect::Command { line, escalate },
    }
}

/// A call that uses these skills or agents. Each has several names, and a rule on the real one holds.
pub(crate) fn named(agent: &Agent, tool: &str, mut names: Vec<String>) -> Effect {
    let setup = &agent.run.setup;
    for given in names.clone() {
        let real = match tool {
            load_skill::NAME => setup.library.skill(&given).map(|skill| skill.name.clone()),
            _ => roles::real_name(setup, &given),
        };
        names.extend(real.filter(|real| *real != given));
    }
    Effect::Named(names)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use stell_extensions::claude_names;
    use stell_permissions::{Mode, Place, Places, Scope, Settings, Source, Verdict, decide};

    use super::*;

    struct AllWorkspace;

    impl Places for AllWorkspace {
        fn place(&self, _: &Path) -> Place {
            Place::Workspace
        }
    }

    /// Whether a call of the tool is refused under this one deny rule.
    fn is_denied(tool: &str, rule: &str) -> bool {
        let file = || vec![Target::plain("/w/a")];
        let effect = match work(tool) {
            Some(Work::Reads) => Effect::Read(file()),
            Some(Work::Edits) => Effect::Write(file()),
            None if tool != "bg_start" => Effect::Internal,
            Some(Work::Runs) | None => Effect::Command { line: "make".into(), escalate: None },
        };
        let rules = Settings { deny: vec![rule.parse().unwrap()], ..Settings::default() };
        let scope = Scope {
            mode: Mode::Auto,
            rules: &rules,
            grants: &[],
            workspace: Path::new("/w"),
            directory: Path::new("/w"),
            home: Path::new("/home"),
            places: &AllWorkspace,
            git_is_read_only: false,
            read_only_sandbox: false,
        };
        let call = stell_permissions::Call { tool, effect, source: Source::Model };
        decide(&call, &scope).verdict == Verdict::Deny
    }

    #[test]
    fn a_deny_rule_knows_each_tool_by_the_names_that_hooks_and_agents_do() {
        for tool in names() {
            assert!(!is_denied(tool, "Other"), "{tool}");
            for name in claude_names(tool) {
                assert!(is_denied(tool, name), "a rule on {name} misses {tool}");
            }
        }
    }

    #[test]
    fn every_tool_that_writes_has_a_name_by_which_hooks_and_agents_guard_it() {
        for tool in writers() {
            let fitting: &[&str] = match work(tool) {
                Some(Work::Edits) => &["Edit", "Write", "NotebookEdit"],
                Some(_) => &["Bash"],
                None => &["Bash", "Agent"],
            };
            let is_named = claude_names(tool).next().is_some_and(|name| fitting.contains(&name));
            assert!(is_named, "list {tool} under one of {fitting:?} in tool_names.rs");
        }
    }

    #[test]
    fn every_own_tool_that_acts_is_known_to_write_or_not_to() {
        const SPARE_THE_WORKSPACE: [&str; 8] = [
            "bg_kill",
            "bg_output",
            "exit_plan_mode",
            "http_request",
            "load_skill",
            "remember",
            "task_update",
            "update_plan",
        ];
        assert!(OWN_WRITERS.into_iter().all(|name| own(name).is_some()));
        for tool in OWN.iter().copied().flatten().filter(|tool| tool.nature == Nature::Acts) {
            let name = tool.name;
            let is_known = crate::browser::is_tool(name)
                || OWN_WRITERS.contains(&name)
                || SPARE_THE_WORKSPACE.contains(&name);
            assert!(is_known || only_leads_on(name), "if {name} writes, add it to OWN_WRITERS");
        }
    }
}
