//! `stell mcp`: the MCP servers that agents use.

mod add;
mod drafts;
mod forge;
mod login;
mod share;

use clap::{Args, Subcommand};
use stell_connection::Authorized;
use stell_proto::Problem;
use stell_proto::v1::mcp_service_client::McpServiceClient;
use stell_proto::v1::{
    GetMcpServerLogRequest, ListMcpServersRequest, LogOutOfMcpServerRequest, McpServer, McpState,
    RemoveMcpServerRequest, RestartMcpServerRequest,
};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::terminal::text::{Shape, clean};
use crate::terminal::units::counted;
use crate::terminal::{output, table};

type Service = McpServiceClient<Authorized>;

/// Add, check, forge and share MCP servers
#[derive(Debug, Args)]
#[command(arg_required_else_help = true)]
pub(crate) struct Mcp {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    Add(Box<add::Add>),
    /// Start the servers that a turn here would use, and say how each is
    List {
        #[command(flatten)]
        place: Place,
        /// Start none, and say how each is now
        #[arg(long)]
        no_start: bool,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Take a server out of the project's settings, or else out of yours
    Remove(Named),
    /// End a server, and start it again
    Restart(Named),
    /// Log in to a server with a browser
    ///
    /// It uses OAuth, and then tries the server.
    Login(Named),
    /// Forget a server's tokens
    Logout(Named),
    /// Print the end of what a server has printed and logged
    Logs(Named),
    Forge(Box<forge::Forge>),
    Review(drafts::Review),
    Accept(drafts::Accept),
    Discard(drafts::Discard),
    Export(share::Export),
    Import(share::Import),
}

#[derive(Debug, Args)]
struct Named {
    /// The server
    name: String,
    #[command(flatten)]
    place: Place,
}

impl Client for Mcp {
    async fn run(self) -> Outcome {
        let mut service = connect().await?.mcp();
        match self.action {
            Action::Add(add) => add.run(service).await,
            Action::Login(named) => login::run(service, named).await,
            Action::Forge(forge) => forge.run().await,
            Action::Review(review) => review.run().await,
            Action::Accept(accept) => accept.run().await,
            Action::Discard(discard) => discard.run().await,
            Action::Export(export) => export.run().await,
            Action::Import(import) => import.run().await,
            Action::List { place, no_start, json } => {
                let (caller, name) = (Some(place.caller()?), String::new());
                let request = ListMcpServersRequest { caller, start: !no_start, name };
                let listed = service.list_mcp_servers(request).await?.into_inner();
                listed.warnings.iter().for_each(|warning| output::warn(warning));
                match json {
                    true => output::json(&listed.servers)?,
                    false => print(&listed.servers)?,
                }
                drafts::mention().await
            }
            Action::Remove(Named { name, place }) => {
                let request = RemoveMcpServerRequest { caller: Some(place.caller()?), name };
                let file = service.remove_mcp_server(request).await?.into_inner().file;
                output::line(format_args!("Removed from {}.", clean(&file, Shape::Exact)))
            }
            Action::Restart(Named { name, place }) => {
                let request = RestartMcpServerRequest { caller: Some(place.caller()?), name };
                let server = service.restart_mcp_server(request).await?.into_inner().server;
                match server.unwrap_or_default() {
                    server if server.problem.is_empty() => output::line(condition(&server)),
                    server => Err(Problem::failed(server.problem).into()),
                }
            }
            Action::Logout(Named { name, place }) => {
                let request = LogOutOfMcpServerRequest { caller: Some(place.caller()?), name };
                let removed = service.log_out_of_mcp_server(request).await?.into_inner().removed;
                output::line(if removed { "Logged out." } else { "No tokens were stored." })
            }
            Action::Logs(Named { name, place }) => {
                let request = GetMcpServerLogRequest { caller: Some(place.caller()?), name };
                let text = service.get_mcp_server_log(request).await?.into_inner().text;
                text.lines().try_for_each(|line| output::line(clean(line, Shape::Block)))
            }
        }
    }
}

fn print(servers: &[McpServer]) -> Outcome {
    if servers.is_empty() {
        output::advise(
            "No MCP server counts here. `stell mcp add` adds one, and a project's need `stell trust`.",
        );
        return Ok(());
    }
    let row = |it: &McpServer| {
        [it.name.clone(), state(it).to_owned(), it.tools.len().to_string(), it.target.clone()]
    };
    table::print(["NAME", "STATE", "TOOLS", "COMMAND OR URL"], servers.iter().map(row))?;
    let problems = servers.iter().map(|server| &server.problem).filter(|it| !it.is_empty());
    problems.for_each(|problem| output::warn(problem));
    Ok(())
}

fn state(server: &McpServer) -> &'static str {
    match server.state() {
        McpState::Unspecified => "unknown",
        McpState::Stopped => "stopped",
        McpState::Starting => "starting",
        McpState::Ready => "ready",
        McpState::Failed => "failed",
        McpState::NeedsLogin => "needs login",
        McpState::Disabled => "disabled",
    }
}

fn condition(server: &McpServer) -> String {
    let (name, tools) = (clean(&server.name, Shape::Line), counted(server.tools.len(), "tool"));
    format!("{name} is {}, with {tools}.", state(server))
}

/// Starts a server that has just been set up, and says how that went.
async fn try_out(mut service: Service, place: &Place, name: String) -> Outcome {
    output::tell("Starting it…");
    let request = ListMcpServersRequest { caller: Some(place.caller()?), start: true, name };
    for server in service.list_mcp_servers(request).await?.into_inner().servers {
        match server.problem.as_str() {
            "" => output::line(condition(&server))?,
            problem => output::warn(problem),
        }
    }
    Ok(())
}
