//! What a session's model is shown of the servers. That is logged, so that each request extends the
//! last whatever the servers do, and so that a call of a tool which has changed since can be refused.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use stell_mcp::{Inventory, Tool};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{McpToolsShown, ToolSpec};

use super::{Server, State, enabled, explain, full_name, is_tool, prefix};
use crate::agent::Agent;
use crate::tools::is_permitted;
use crate::walls::site::Kind;
use crate::words::{shorten, some_of};

/// Of the tools that are sent with every request.
const MAX_LISTED: usize = 40;
const MAX_LISTED_BYTES: usize = 24_000;
const MAX_DESCRIPTION_BYTES: usize = 2_000;
const MAX_INSTRUCTION_BYTES: usize = 1_000;
const MAX_OVERVIEW_BYTES: usize = 6_000;
const NAMES_IN_OVERVIEW: usize = 12;

const HEADING: &str = "# MCP servers\n\
    Those of their tools that are not in your list are found with tool_search.";

/// A fold over a session's events.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Settled by the first request at the latest.
    listing: Option<McpToolsShown>,
    digests: BTreeMap<String, String>,
    /// Tools whose new definition the model has not read yet.
    unread: BTreeSet<String>,
}

impl Ledger {
    pub(crate) fn apply(&mut self, data: &Data) {
        match data {
            Data::McpToolsShown(shown) => {
                for (name, digest) in &shown.digests {
                    let old = self.digests.insert(name.clone(), digest.clone());
                    self.unread.extend(old.is_some_and(|old| old != *digest).then(|| name.clone()));
                }
                if shown.listed {
                    self.listing = Some(shown.clone());
                }
            }
            Data::ModelRequested(_) => {
                self.listing.get_or_insert_default();
                self.unread.clear();
            }
            _ => {}
        }
    }
}

/// The tools that are sent with every request. It waits for no server.
pub(crate) fn listed(agent: &Agent) -> Result<Vec<ToolSpec>, Problem> {
    if agent.session.read(|state| state.mcp.listing.is_none()) {
        agent.session.append(listing(agent).map(Data::McpToolsShown))?;
    }
    Ok(agent
        .session
        .read(|state| state.mcp.listing.iter().flat_map(|it| it.tools.clone()).collect()))
}

/// The part of the system text that goes with [`listed`].
pub(crate) fn overview(agent: &Agent) -> String {
    agent.session.read(|state| state.mcp.listing.iter().map(|it| it.overview.as_str()).collect())
}

fn listing(agent: &Agent) -> Option<McpToolsShown> {
    let mut shown = McpToolsShown { listed: true, ..McpToolsShown::default() };
    // About a tenth of a small window.
    let small = Some(agent.models.window() as usize * 2 / 5).filter(|bytes| *bytes > 0);
    let mut room = small.unwrap_or(usize::MAX).min(MAX_LISTED_BYTES);
    let (servers, mut entries) = (enabled(agent), Vec::new());
    for server in &servers {
        let inventory = server.inventory();
        let tools: Vec<_> = inventory.iter().flat_map(|it| permitted(agent, server, it)).collect();
        let specs = (shown.tools.len() + tools.len() <= MAX_LISTED)
            .then(|| Vec::from_iter(tools.iter().map(|(name, tool)| spec(name, tool))));
        let bytes: usize =
            specs.iter().flatten().map(|it| it.description.len() + it.schema.len()).sum();
        let facts = match specs.filter(|_| bytes <= room) {
            _ if inventory.is_none() => "its tools are not known yet".to_owned(),
            _ if tools.is_empty() => continue,
            Some(specs) => {
                room -= bytes;
                shown.tools.extend(specs);
                shown.digests.extend(tools.into_iter().map(|(name, it)| (name, it.digest.clone())));
                "its tools are in your list".to_owned()
            }
            None => some_of(tools.iter().map(|(_, tool)| &tool.name), NAMES_IN_OVERVIEW),
        };
        entries.push(entry(server, &facts, inventory.as_deref()));
    }
    if agent.site.kind == Kind::Worktree && servers.iter().any(|it| it.settings.command.is_some()) {
        let checkout = agent.run.setup.project.location.root.display();
        let warning =
            format!("They work in {checkout}, not in your worktree. Change no files with them.");
        entries.insert(0, warning);
    }
    shown.overview = shorten(&format!("{HEADING}\n{}", entries.join("\n")), MAX_OVERVIEW_BYTES);
    (!entries.is_empty()).then_some(shown)
}

fn entry(server: &Server, facts: &str, inventory: Option<&Inventory>) -> String {
    let mut entry = format!("- {}*: {facts}.", prefix(&server.settings.name));
    if let Some(words) = inventory.map(|it| it.instructions.trim()).filter(|it| !it.is_empty()) {
        entry += &format!(" It says of itself: {:?}", shorten(words, MAX_INSTRUCTION_BYTES));
    }
    entry
}

/// With their full names.
pub(super) fn permitted<'a>(
    agent: &Agent,
    server: &Server,
    inventory: &'a Inventory,
) -> impl Iterator<Item = (String, &'a Tool)> {
    let named = inventory.tools.iter().map(|tool| (full_name(server, &tool.name), tool));
    named.filter(|(name, _)| is_permitted(agent, name))
}

pub(super) fn spec(name: &str, tool: &Tool) -> ToolSpec {
    let description = shorten(tool.description.trim(), MAX_DESCRIPTION_BYTES);
    ToolSpec { name: name.to_owned(), description, schema: tool.schema.clone() }
}

/// What a search can find, once each server is ready or has failed.
#[derive(Debug, Default)]
pub(crate) struct Searchable {
    pub(crate) tools: Vec<ToolSpec>,
    /// Why some servers have none.
    pub(crate) outages: Vec<String>,
    digests: BTreeMap<String, String>,
}

impl Searchable {
    pub(crate) async fn gather(agent: &Agent) -> Self {
        let (servers, mut found) = (enabled(agent), Self::default());
        join_all(servers.iter().map(|it| it.connect(agent.supervisor(), &agent.run.setup))).await;
        for server in &servers {
            if let State::Failed(error) = server.state() {
                found.outages.push(explain(server, &error));
                continue;
            }
            for (name, tool) in permitted(agent, server, &server.inventory().unwrap_or_default()) {
                found.tools.push(spec(&name, tool));
                found.digests.insert(name, tool.digest.clone());
            }
        }
        found
    }

    /// Logs that the model is shown these, of which any may be another's.
    pub(crate) fn show(&self, agent: &Agent, tools: &[&ToolSpec]) -> Result<(), Problem> {
        let own = tools.iter().filter(|tool| is_tool(&tool.name));
        let digests = own.filter_map(|tool| self.digests.get_key_value(&tool.name));
        note(agent, digests.map(|(name, digest)| (name.clone(), digest.clone())).collect())
    }
}

fn note(agent: &Agent, mut digests: BTreeMap<String, String>) -> Result<(), Problem> {
    agent.session.read(|state| digests.retain(|name, it| state.mcp.digests.get(name) != Some(it)));
    let shown = (!digests.is_empty()).then(|| McpToolsShown { digests, ..Default::default() });
    agent.session.append(shown.map(Data::McpToolsShown))
}

/// Whether the model has made its call for another definition than this, which it is then shown.
pub(super) fn is_stale(agent: &Agent, name: &str, tool: &Tool) -> Result<bool, Problem> {
    // A fork has been sent its parent's list.
    let known = |agent: &Agent| agent.session.read(|state| state.mcp.digests.get(name).cloned());
    let shown = agent.lineage().find_map(known);
    note(agent, BTreeMap::from([(name.to_owned(), tool.digest.clone())]))?;
    let is_unread = agent.session.read(|state| state.mcp.unread.contains(name));
    Ok(is_unread || shown.is_some_and(|digest| digest != tool.digest))
}
