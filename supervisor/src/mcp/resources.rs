//! `list_mcp_resources` and `read_mcp_resource`.

use futures::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_toolbox::{parse_arguments, schema_of};

use super::call::Visit;
use super::enabled;
use crate::agent::Agent;
use crate::session::Call;
use crate::tools::{Nature, Tool};
use crate::words::title_of;

const LIST: &str = "list_mcp_resources";
const READ: &str = "read_mcp_resource";

pub(crate) const TOOLS: &[Tool] = &[
    Tool {
        name: LIST,
        description: "Lists the resources of MCP servers, such as documents, and their URI templates.",
        schema: schema_of::<List>,
        listed: false,
        nature: Nature::Reads,
        is_offered: |agent| !enabled(agent).is_empty(),
        inspect: |arguments| {
            let List { server } = parse_arguments(LIST, arguments)?;
            Ok((title_of(&server.unwrap_or_default()), Effect::Internal))
        },
        run: |shift, call| Box::pin(list(&shift.agent, call)),
    },
    Tool {
        name: READ,
        description: "Reads a resource of an MCP server.",
        schema: schema_of::<Read>,
        listed: false,
        nature: Nature::Reads,
        is_offered: |agent| !enabled(agent).is_empty(),
        inspect: |arguments| {
            let Read { server, uri } = parse_arguments(READ, arguments)?;
            Ok((title_of(&format!("{server} {uri}")), Effect::Internal))
        },
        run: |shift, call| Box::pin(read(&shift.agent, call)),
    },
];

#[derive(Deserialize, JsonSchema)]
struct List {
    /// By default, all.
    server: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Read {
    server: String,
    uri: String,
}

async fn list(agent: &Agent, call: &Call) -> Result<Data, Problem> {
    let names = match call.arguments::<List>()?.server.filter(|name| !name.is_empty()) {
        Some(name) => vec![name],
        None => enabled(agent).iter().map(|server| server.settings.name.clone()).collect(),
    };
    let lists = join_all(names.iter().map(|name| list_of(name, agent, call))).await;
    let section = |(name, list): (_, Result<_, String>)| {
        format!("## {name}\n{}", list.unwrap_or_else(|why| why))
    };
    let text = Vec::from_iter(names.iter().zip(lists).map(section)).join("\n\n");
    Ok(call.completed(stell_web::mark_from("MCP servers", &text), Vec::new()))
}

async fn list_of(name: &str, agent: &Agent, call: &Call) -> Result<String, String> {
    let Visit { server, link, .. } = Visit::to(name, agent, call).await.map_err(|(_, why)| why)?;
    if !server.inventory().is_some_and(|inventory| inventory.has_resources) {
        return Ok("It has no resources.".to_owned());
    }
    let list = link.connection.list_resources(server.settings.call_timeout()).await;
    list.map(|list| list.text).map_err(|error| super::explain(&server, &error))
}

async fn read(agent: &Agent, call: &Call) -> Result<Data, Problem> {
    let Read { server, uri } = call.arguments()?;
    let visit = match Visit::to(&server, agent, call).await {
        Ok(visit) => visit,
        Err((cause, why)) => return Ok(call.failed(cause, why)),
    };
    let limit = visit.server.settings.call_timeout();
    visit.conclude(visit.link.connection.read_resource(&uri, limit, &visit).await, Vec::new()).await
}
