//! `tool_search` and `call_tool`, by which rare tools stay out of every request.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{ToolCall, ToolFailure, ToolSpec};
use stell_toolbox::Error;

use super::{Nature, Tool};
use crate::mcp::{self, Searchable};
use crate::session::Call;
use crate::shift::Shift;
use crate::words::{some_of, title_of};

pub(super) const SEARCH: &str = "tool_search";
const CALL: &str = "call_tool";
const MAX_MATCHES: usize = 6;
const MAX_NAMES: usize = 80;
/// So many tools whose names begin with one word are named together, as in `git_*`.
const SMALLEST_FAMILY: usize = 3;

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: SEARCH,
        description: "Gives the schemas of more tools, by name or keywords. They are:",
        schema: stell_toolbox::schema_of::<Search>,
        listed: true,
        nature: Nature::Reads,
        is_offered: |_| true,
        inspect: |arguments| {
            let Search { query } = stell_toolbox::parse_arguments(SEARCH, arguments)?;
            Ok((title_of(&query), Effect::Internal))
        },
        run: |shift, call| Box::pin(search(shift, call)),
    },
    // A call that is well formed never gets here: it is logged as one of the tool that it names.
    Tool {
        name: CALL,
        description: "Runs a tool that tool_search has found.",
        schema: || {
            r#"{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name","arguments"]}"#.into()
        },
        listed: true,
        nature: Nature::Acts,
        is_offered: |_| true,
        inspect: |_| Err(Error::Arguments { tool: CALL.into(), problem: MALFORMED.into() }),
        run: |_, call| Box::pin(async { Ok(call.failed(ToolFailure::Invalid, MALFORMED)) }),
    },
];

const MALFORMED: &str = "give another tool's `name`, and its `arguments` as an object";

#[derive(Deserialize, JsonSchema)]
struct Search {
    query: String,
}

/// The tool and the arguments that a `call_tool` stands for.
pub(crate) fn unwrap(call: &ToolCall) -> Option<(String, String)> {
    let json: Value = serde_json::from_str(&call.arguments).ok().filter(|_| call.tool == CALL)?;
    let arguments = match &json["arguments"] {
        Value::Null => "{}".to_owned(),
        // Some providers can pass an object of free form only as text.
        Value::String(text) => text.clone(),
        object => object.to_string(),
    };
    Some((json["name"].as_str()?.to_owned(), arguments))
}

fn family(name: &str) -> &str {
    name.split_once('_').map_or(name, |(family, _)| family)
}

/// Names the tools in few bytes, which every request pays for.
pub(super) fn in_brief(names: &[&str]) -> String {
    let size = |of: &str| names.iter().filter(|name| family(name) == of).count();
    let mut brief = Vec::new();
    for &name in names {
        let word = match size(family(name)) >= SMALLEST_FAMILY {
            true => format!("{}_*", family(name)),
            false => name.to_owned(),
        };
        if !brief.contains(&word) {
            brief.push(word);
        }
    }
    brief.join(", ")
}

async fn search(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let Search { query } = call.arguments()?;
    let (own, servers) =
        (super::specs(&shift.agent, false), Searchable::gather(&shift.agent).await);
    let tools = own.iter().chain(&servers.tools);
    let show = |tool: &ToolSpec| format!("## {}\n{}\n{}", tool.name, tool.description, tool.schema);
    let found = matches(tools.clone(), &query);
    servers.show(&shift.agent, &found)?;
    let found: Vec<_> = found.into_iter().map(show).collect();
    let mut output = match found.is_empty() {
        true => {
            format!("Nothing matches. There are: {}.", some_of(tools.map(|it| &it.name), MAX_NAMES))
        }
        false => format!("Run these with {CALL}.\n\n{}", found.join("\n\n")),
    };
    output.extend(servers.outages.iter().map(|outage| format!("\n[stell: {outage}]")));
    Ok(call.completed(output, Vec::new()))
}

/// The best first. A word counts for more in a name than in a description, and one that names a
/// family of stell's own tools finds all of it.
fn matches<'a>(tools: impl Iterator<Item = &'a ToolSpec>, query: &str) -> Vec<&'a ToolSpec> {
    let query = query.to_lowercase();
    let words: Vec<_> = query
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        // The name of a server's tool may have `-` and `.` in it.
        .chain(query.split([' ', ',', ':']).filter(|word| word.contains(['-', '.'])))
        .filter(|word| word.len() > 1)
        .collect();
    let score = |tool: &ToolSpec| {
        let (name, description) = (tool.name.to_lowercase(), tool.description.to_lowercase());
        let of_word = |word: &&str| match word {
            _ if name == *word => 20,
            _ if name.contains(word) => 5,
            _ => usize::from(word.len() > 3 && description.contains(word)),
        };
        words.iter().map(of_word).sum::<usize>()
    };
    let mut scored: Vec<_> =
        tools.map(|tool| (score(tool), tool)).filter(|(score, _)| *score > 0).collect();
    scored.sort_by_key(|(score, _)| Reverse(*score));
    let is_called_for = |tool: &ToolSpec| {
        let is_its_family = |word: &&str| word.trim_end_matches('_') == family(&tool.name);
        !mcp::is_tool(&tool.name) && words.iter().any(is_its_family)
    };
    let ranked = scored.into_iter().map(|(_, tool)| tool).enumerate();
    let shown = ranked.filter(|&(rank, tool)| rank < MAX_MATCHES || is_called_for(tool));
    shown.map(|(_, tool)| tool).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_of_tools_is_named_once() {
        let names = ["git_add", "web_fetch", "git_log", "web_search", "remember", "git_diff"];
        assert_eq!(in_brief(&names), "git_*, web_fetch, web_search, remember");
    }

    #[test]
    fn the_name_of_a_family_finds_all_of_it_unless_it_is_a_servers() {
        let tool = |name| ToolSpec { name, ..ToolSpec::default() };
        let tools: Vec<_> = (0..9)
            .flat_map(|n| [format!("browser_{n}"), format!("mcp__big__{n}")].map(tool))
            .collect();
        let found = |query| matches(tools.iter(), query).len();
        assert_eq!(["browser", "browser_*", "browser_3", "mcp"].map(found), [9, 9, 1, MAX_MATCHES]);
    }
}
