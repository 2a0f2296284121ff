//! The servers' prompts, as slash commands.

use std::sync::Arc;

use serde_json::{Map, Value};
use stell_mcp::{Nobody, Prompt};
use stell_proto::Problem;
use stell_proto::v1::{Command, CommandKind};

use super::{Server, explain, full_name, server_of};
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::words::{shorten, some_of};

/// As far as they are known without waiting.
pub(crate) async fn prompts(supervisor: &Arc<Supervisor>, setup: &Arc<Setup>) -> Vec<Command> {
    let mut commands = Vec::new();
    for server in supervisor.mcp.declared(setup).iter().filter(|it| !it.settings.disabled) {
        commands.extend(server.inventory().unwrap_or_default().prompts.iter().map(|prompt| {
            Command {
                name: full_name(server, &prompt.name),
                description: shorten(prompt.description.as_deref().unwrap_or_default(), 300),
                argument_hint: usage(prompt),
                kind: CommandKind::Prompt.into(),
                origin: format!("the MCP server {}", server.settings.name),
            }
        }));
    }
    commands
}

/// The text of the prompt `/name arguments`, whose name begins with `mcp__`.
pub(crate) async fn expand(
    supervisor: &Arc<Supervisor>,
    setup: &Arc<Setup>,
    name: &str,
    arguments: &str,
) -> Result<String, Problem> {
    let server = supervisor.mcp.usable(setup, server_of(name))?;
    let failed = |error| Problem::failed(explain(&server, &error));
    server.forgive();
    let link = server.connect(supervisor, setup).await.map_err(failed)?;
    let prompt = find(&server, name)?;
    let values = assign(&prompt, arguments).map_err(|why| {
        Problem::invalid(format!("/{name} {why}")).hint(format!("write /{name} {}", usage(&prompt)))
    })?;
    let limit = server.settings.call_timeout();
    let content =
        link.connection.get_prompt(&prompt.name, values, limit, &Nobody).await.map_err(failed)?;
    let text = Some(content.text).filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| Problem::failed(format!("the prompt /{name} has no text")))
}

fn find(server: &Server, name: &str) -> Result<Prompt, Problem> {
    let inventory = server.inventory().unwrap_or_default();
    let named = || inventory.prompts.iter().map(|prompt| (full_name(server, &prompt.name), prompt));
    named().find(|(known, _)| known == name).map(|(_, prompt)| prompt.clone()).ok_or_else(|| {
        let known = some_of(named().map(|(name, _)| format!("/{name}")), 20);
        Problem::invalid(format!("there is no prompt /{}", shorten(name, 200)))
            .hint(format!("that server has {}", if known.is_empty() { "none" } else { &known }))
    })
}

fn usage(prompt: &Prompt) -> String {
    let word = |it: &stell_mcp::PromptArgument| match it.required {
        true => format!("<{}>", it.name),
        false => format!("[{}]", it.name),
    };
    Vec::from_iter(prompt.arguments.iter().map(word)).join(" ")
}

/// One word or one quotation for each argument, and all that is left for the last.
fn assign(prompt: &Prompt, text: &str) -> Result<Map<String, Value>, String> {
    let (mut values, mut rest) = (Map::new(), text.trim());
    for (at, argument) in prompt.arguments.iter().enumerate() {
        let quoted = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let is_last = at + 1 == prompt.arguments.len();
        let (value, after) = match quoted {
            _ if rest.is_empty() && argument.required => {
                return Err(format!("needs its {}", argument.name));
            }
            _ if rest.is_empty() => continue,
            Some((value, after)) if !is_last || after.is_empty() => (value, after),
            _ if is_last => (rest, ""),
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        values.insert(argument.name.clone(), value.into());
        rest = after.trim_start();
    }
    if rest.is_empty() { Ok(values) } else { Err("takes no arguments".to_owned()) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_go_in_order_and_the_last_takes_the_rest() {
        let arguments = json!([{ "name": "a", "required": true }, { "name": "b" }]);
        let prompt =
            serde_json::from_value(json!({ "name": "p", "arguments": arguments })).unwrap();
        for (text, values) in [
            ("one", json!({ "a": "one" })),
            (" one  it's \"all\" this ", json!({ "a": "one", "b": "it's \"all\" this" })),
            (r#""one two" "three""#, json!({ "a": "one two", "b": "three" })),
        ] {
            assert_eq!(json!(assign(&prompt, text).unwrap()), values);
        }
        assert_eq!(assign(&prompt, " "), Err("needs its a".to_owned()));
    }
}
