//! MCP servers, as agents use them.
//!
//! A project's agents share each `server`, and its `link`: a confined `process`, or a `remote`.
//! The `offer` is what a session's model is told of them, and a `call` is how it uses one.
//! Those that are forged or imported are `packages`, whose HTTP is reached through a `hatch`.

mod call;
pub(crate) mod declarations;
mod folder;
mod hatch;
mod hosts;
mod link;
mod offer;
pub(crate) mod packages;
mod process;
mod prompts;
pub(crate) mod remote;
mod resources;
mod server;
mod status;
mod watch;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use futures::future::join_all;
use stell_mcp::ServerSettings;
use stell_proto::Problem;
use tokio::task::block_in_place;

pub(crate) use self::call::{effect, run};
use self::folder::Folder;
pub(crate) use self::offer::{Ledger, Searchable, listed, overview};
pub(crate) use self::prompts::{expand, prompts};
pub(crate) use self::resources::TOOLS;
pub(crate) use self::server::Server;
use self::server::State;
use self::status::explain;
pub(crate) use self::status::{describe, report, warning};
use crate::agent::Agent;
use crate::lock;
use crate::setup::{Project, Setup};
use crate::words::{shorten, some_of};

const PREFIX: &str = "mcp__";

/// Every server that a turn or a client has asked for.
#[derive(Debug, Default)]
pub(crate) struct Servers(Mutex<BTreeMap<Folder, Arc<Server>>>);

impl Servers {
    /// Of two with one prefix, the later counts.
    pub(crate) fn declared(&self, setup: &Setup) -> Vec<Arc<Server>> {
        let by_prefix = setup.mcp_servers().into_iter().map(|it| (prefix(&it.name), it));
        let server = |settings: &ServerSettings| {
            let folder = Folder::of(&setup.project, settings, &shape(settings, setup));
            let new = |folder: &Folder| Server::new(settings.clone(), folder.clone());
            lock(&self.0).entry(folder).or_insert_with_key(new).clone()
        };
        BTreeMap::from_iter(by_prefix).values().map(server).collect()
    }

    pub(crate) fn named(&self, setup: &Setup, name: &str) -> Result<Arc<Server>, Problem> {
        let servers = self.declared(setup);
        let found = servers.iter().find(|server| prefix(&server.settings.name) == prefix(name));
        found.cloned().ok_or_else(|| {
            let problem =
                Problem::invalid(format!("there is no MCP server {:?} here", shorten(name, 80)));
            match some_of(servers.iter().map(|server| &server.settings.name), 20).as_str() {
                "" => {
                    problem.hint("`stell mcp add` adds one, and a project's own need `stell trust`")
                }
                names => problem.hint(format!("the servers are: {names}")),
            }
        })
    }

    pub(crate) fn usable(&self, setup: &Setup, name: &str) -> Result<Arc<Server>, Problem> {
        let server = Some(self.named(setup, name)?).filter(|server| !server.settings.disabled);
        server.ok_or_else(|| Problem::invalid(format!("the MCP server {name:?} is disabled")))
    }

    /// Ends the project's servers of this name, whichever settings they were started with.
    pub(crate) async fn stop(&self, project: &Project, name: &str) {
        let is_it = |server: &&Arc<Server>| {
            server.settings.name == name && server.folder.path.starts_with(&project.folder)
        };
        let servers: Vec<_> = lock(&self.0).values().filter(is_it).cloned().collect();
        join_all(servers.iter().map(|server| server.stop())).await;
    }

    /// Ends a package's servers in every project, and removes its code and what they have kept.
    pub(crate) async fn uninstall(&self, project: &Project, digest: &str) {
        let is_its =
            |_: &Folder, it: &mut Arc<Server>| it.settings.package.as_deref() == Some(digest);
        let servers: Vec<_> = lock(&self.0).extract_if(.., is_its).map(|(_, it)| it).collect();
        join_all(servers.iter().map(|server| server.stop())).await;
        block_in_place(|| {
            Folder::remove_all(project, digest);
            packages::Shelf::of(&project.home).uninstall(digest);
        });
    }
}

/// All that two turns must agree on to share a server.
fn shape(settings: &ServerSettings, setup: &Setup) -> String {
    let sandbox = &setup.settings.sandbox;
    let passed = settings.allow_env.iter().chain(&sandbox.allow_env);
    let passed: Vec<_> = passed.map(|name| setup.variables().get(name)).collect();
    let confinement = settings.command.is_some().then_some((sandbox, passed));
    serde_json::json!([settings, link::expanded(settings, setup).ok(), confinement]).to_string()
}

/// What the names of a server's tools and prompts start with. It has no `__` in between.
fn prefix(server: &str) -> String {
    let words =
        server.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|it| !it.is_empty());
    format!("{PREFIX}{}__", Vec::from_iter(words).join("_"))
}

/// The name of a tool or a prompt, as models and permission rules know it.
fn full_name(server: &Server, own: &str) -> String {
    prefix(&server.settings.name)
        + &own.replace(|c: char| !c.is_alphanumeric() && !"-.".contains(c), "_")
}

/// The server's part of such a name.
fn server_of(full_name: &str) -> &str {
    let rest = full_name.strip_prefix(PREFIX).unwrap_or(full_name);
    rest.split_once("__").map_or(rest, |(server, _)| server)
}

pub(crate) fn is_tool(name: &str) -> bool {
    name.starts_with(PREFIX)
}

fn enabled(agent: &Agent) -> Vec<Arc<Server>> {
    let mut servers = agent.supervisor().mcp.declared(&agent.run.setup);
    servers.retain(|server| !server.settings.disabled);
    servers
}

/// Starts the servers in the background, and tells the user of those that fail.
pub(crate) fn warm_up(agent: &Agent) {
    if agent.parent.is_some() {
        return;
    }
    for server in enabled(agent) {
        server.hold_for(&agent.run);
        server.forgive();
        let (supervisor, setup) = (agent.supervisor().clone(), agent.run.setup.clone());
        let session = agent.session.clone();
        tokio::spawn(async move {
            let warning = match server.connect(&supervisor, &setup).await {
                Ok(_) => warning(&server),
                Err(error) => Some(explain(&server, &error)),
            };
            if let Some(warning) = warning.filter(|_| session.read(|state| state.is_active())) {
                let _ = session.warn(warning);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_prefix_ends_at_its_first_double_underscore() {
        let prefixes = ["my-files", "a__b_", "plugin:docs.v2", "文档"].map(super::prefix);
        assert_eq!(
            prefixes,
            ["mcp__my-files__", "mcp__a_b__", "mcp__plugin_docs_v2__", "mcp__文档__"]
        );
    }
}
