//! MCP servers: starting them, and offering their tools.
#![allow(unused)]

use std::sync::Arc;

use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Command, ToolFailure, ToolSpec};

use crate::agent::Agent;
use crate::session::Call;
use crate::setup::Setup;
use crate::shift::Shift;
use crate::supervisor::Supervisor;
use crate::tools::Tool;

pub(crate) const TOOLS: &[Tool] = &[];

#[derive(Debug, Default)]
pub(crate) struct Servers {}

#[derive(Debug, Default)]
pub(crate) struct Ledger {}

impl Ledger {
    pub(crate) fn apply(&mut self, data: &Data) {}
}

pub(crate) fn is_tool(name: &str) -> bool {
    name.starts_with("mcp__")
}

pub(crate) fn warm_up(agent: &Arc<Agent>) {}

pub(crate) fn listed(agent: &Agent) -> Result<Vec<ToolSpec>, Problem> {
    Ok(Vec::new())
}

pub(crate) fn overview(agent: &Agent) -> String {
    String::new()
}

pub(crate) async fn searchable(agent: &Agent) -> Vec<ToolSpec> {
    Vec::new()
}

pub(crate) fn shown(agent: &Agent, tools: &[&ToolSpec]) -> Result<(), Problem> {
    Ok(())
}

pub(crate) async fn effect(agent: &Agent, call: &Call) -> Result<Effect, (ToolFailure, String)> {
    Err((ToolFailure::UnknownTool, "There is no such tool.".to_owned()))
}

pub(crate) async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    Err(Problem::failed("there is no such tool"))
}

/// The servers' prompts, as far as they are known without waiting.
pub(crate) async fn prompts(supervisor: &Arc<Supervisor>, setup: &Arc<Setup>) -> Vec<Command> {
    Vec::new()
}

/// The text of the prompt `/name arguments`, whose name begins with `mcp__`.
pub(crate) async fn expand(
    supervisor: &Arc<Supervisor>,
    setup: &Arc<Setup>,
    name: &str,
    arguments: &str,
) -> Result<String, Problem> {
    Err(Problem::invalid("there is no such prompt"))
}

/// Markdown for `/mcp`.
pub(crate) async fn report(
    supervisor: &Arc<Supervisor>,
    setup: &Arc<Setup>,
) -> Result<String, Problem> {
    Ok(String::new())
}
