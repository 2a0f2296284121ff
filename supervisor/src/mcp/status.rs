//! How a server is, in words for the user.

use std::sync::Arc;

use stell_mcp::{Error, ServerSettings};
use stell_proto::Problem;
use stell_proto::v1::{McpServer, McpState};

use super::{Server, State};
use crate::setup::{Setup, masked_text, masked_words};
use crate::supervisor::Supervisor;
use crate::words::{shorten, some_of};

pub(crate) fn describe(server: &Server) -> McpServer {
    let ServerSettings { name, command, args, url, disabled, .. } = &server.settings;
    let (state, error) = match server.state() {
        _ if *disabled => (McpState::Disabled, None),
        State::Stopped => (McpState::Stopped, None),
        State::Starting => (McpState::Starting, None),
        State::Ready(_) => (McpState::Ready, None),
        State::Failed(error @ Error::Unauthorized { .. }) => (McpState::NeedsLogin, Some(error)),
        State::Failed(error) | State::Died(error) => (McpState::Failed, Some(error)),
    };
    let inventory = server.inventory().unwrap_or_default();
    McpServer {
        name: name.clone(),
        target: masked_words(url.iter().chain(command).chain(args).map(String::as_str)).join(" "),
        state: state.into(),
        problem: error.map(|error| explain(server, &error)).unwrap_or_default(),
        protocol: inventory.protocol.clone(),
        tools: inventory.tools.iter().map(|tool| tool.name.clone()).collect(),
        prompts: inventory.prompts.iter().map(|prompt| prompt.name.clone()).collect(),
    }
}

/// Markdown for `/mcp`.
pub(crate) async fn report(
    supervisor: &Arc<Supervisor>,
    setup: &Arc<Setup>,
) -> Result<String, Problem> {
    let entry = |server: &Arc<Server>| {
        let server = describe(server);
        let state = server.state().as_str_name().trim_start_matches("MCP_STATE_");
        let state = state.replace('_', " ").to_lowercase();
        let detail = match (server.problem.lines().next(), server.tools.is_empty()) {
            (Some(problem), _) => format!(": {problem}"),
            (None, false) => format!(": {}", some_of(&server.tools, 8)),
            (None, true) => String::new(),
        };
        format!("- **{}** ({state}){detail}\n", server.name)
    };
    Ok(match String::from_iter(supervisor.mcp.declared(setup).iter().map(entry)) {
        list if list.is_empty() => "There is no MCP server. `stell mcp add` adds one.".to_owned(),
        list => list + "\n`stell mcp logs NAME` shows what one has printed.",
    })
}

/// What is wrong with a server that works.
pub(crate) fn warning(server: &Server) -> Option<String> {
    let (name, inventory) = (&server.settings.name, server.inventory()?);
    let all = Some(some_of(&inventory.warnings, 3)).filter(|all| !all.is_empty())?;
    Some(format!("at the MCP server {name:?}, {all}"))
}

/// Why a server does not work, and what would help.
pub(super) fn explain(server: &Server, error: &Error) -> String {
    let ServerSettings { name, headers, .. } = &server.settings;
    let has_key = headers.keys().any(|header| header.eq_ignore_ascii_case("authorization"));
    match error {
        Error::Unauthorized { .. } if has_key => {
            format!("the MCP server {name:?} refuses the Authorization header in its settings")
        }
        Error::Unauthorized { .. } => {
            format!(
                "the MCP server {name:?} wants a login; the user can run `stell mcp login {name}`"
            )
        }
        _ => {
            let cause = shorten(&masked_text(&error.to_string()), 2_000);
            format!("the MCP server {name:?} has failed: {cause}")
        }
    }
}
