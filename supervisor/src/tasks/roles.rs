//! The kinds of agent that a task can name.

use stell_extensions::{Access, Agent, AgentError};
use stell_permissions::Mode;
use stell_proto::Problem;
use stell_proto::v1::{AgentRole, ToolLimit};

use crate::setup::{Setup, Wire};
use crate::words::{shorten, some_of};
use crate::{mcp, tools};

pub(crate) const GENERAL: &str = "general";
pub(super) const REVIEW: &str = "review";

const CATALOGUE_BYTES: usize = 4_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Files {
    Read,
    Try,
    Change,
}

const BUILT_IN: [(&str, &str, Files, &str); 5] = [
    (GENERAL, "the default", Files::Change, ""),
    ("explore", "searches", Files::Read, include_str!("roles/explore.md")),
    ("plan", "designs", Files::Read, include_str!("roles/plan.md")),
    (REVIEW, "finds faults", Files::Read, include_str!("roles/review.md")),
    ("verify", "builds and tries", Files::Try, include_str!("roles/verify.md")),
];

/// The role of this name, and the model that it asks for. A declared agent comes before a built-in one.
pub(super) fn find(setup: &Setup, name: &str) -> Result<(AgentRole, Option<String>), Problem> {
    match setup.library.agent(name) {
        Ok(agent) => Ok((declared(agent), model(setup, agent.model.as_deref()))),
        Err(AgentError::Unknown { .. }) => Ok((built_in(setup, name)?, None)),
        Err(broken) => Err(Problem::invalid(broken)),
    }
}

/// What the agent that goes by this name is really called.
pub(crate) fn real_name(setup: &Setup, name: &str) -> Option<String> {
    find(setup, name).ok().map(|(role, _)| role.name)
}

/// The model that a file asks for. A short name that `agents.models` lacks, such as `sonnet`, is no
/// error: the file was written for another program.
pub(crate) fn model(setup: &Setup, name: Option<&str>) -> Option<String> {
    let known = setup.settings.agents.models.get(name?).map(|model| model.as_str());
    known.or(name.filter(|name| name.contains('/'))).map(str::to_owned)
}

fn declared(agent: &Agent) -> AgentRole {
    let [given, denied] = agent.mcp_patterns();
    let mode = agent.mode.map_or(Mode::Bypass, |mode| mode.name().parse().unwrap_or(Mode::Plan));
    let cannot_write = tools::writers().all(|tool| agent.access(tool) == Access::Denied);
    let mut role = AgentRole {
        name: agent.name.clone(),
        instructions: agent.body.clone(),
        tools: given,
        denied_tools: denied,
        read_only: cannot_write || mode == Mode::Plan,
        max_steps: agent.max_turns.unwrap_or(0),
        skills: agent.skills.clone(),
        mode: mode.to_wire(),
        runner: agent.runner.clone().unwrap_or_default(),
        ..AgentRole::default()
    };
    for tool in tools::names().map(str::to_owned) {
        match agent.access(&tool) {
            // These only lead on to other tools, which are judged in their turn.
            _ if tools::only_leads_on(&tool) => role.tools.push(tool),
            Access::Denied => role.denied_tools.push(tool),
            Access::Full => role.tools.push(tool),
            Access::Limited { only, except } => {
                let [only, except] =
                    [only, except].map(|rules| rules.into_iter().map(Into::into).collect());
                role.limits.push(ToolLimit { tool: tool.clone(), only, except });
                role.tools.push(tool);
            }
        }
    }
    // One list says it all.
    if agent.lists_tools() {
        role.denied_tools.retain(|it| mcp::is_tool(it))
    } else {
        role.tools.clear()
    }
    role
}

fn built_in(setup: &Setup, name: &str) -> Result<AgentRole, Problem> {
    // Claude Code's skills and commands know them as `Explore`, `Plan` and `general-purpose`.
    let wanted = name.strip_suffix("-purpose").unwrap_or(name);
    let Some((name, _, files, instructions)) =
        BUILT_IN.into_iter().find(|(known, ..)| known.eq_ignore_ascii_case(wanted))
    else {
        let declared = setup.library.agents().map(|agent| agent.name.as_str());
        let known = some_of(BUILT_IN.into_iter().map(|(name, ..)| name).chain(declared), 50);
        return Err(Problem::invalid(format!(
            "There is no agent {:?}. There are: {known}.",
            shorten(name, 80)
        )));
    };
    let role = AgentRole {
        name: name.to_owned(),
        instructions: instructions.to_owned(),
        denied_tools: tools::editors()
            .filter(|_| files == Files::Read)
            .map(str::to_owned)
            .collect(),
        read_only: files == Files::Read,
        scratch: files == Files::Try,
        ..AgentRole::default()
    };
    Ok(role)
}

/// For the system text.
pub(crate) fn catalogue(setup: &Setup) -> String {
    let built_in = BUILT_IN.map(|(name, description, ..)| format!("{name} ({description})"));
    let declared = setup.library.agent_catalogue(CATALOGUE_BYTES);
    format!("Agents for `task`: {}.\n{declared}", built_in.join(", "))
}
