//! The `script` API: replies played from a TOML file.
//!
//! The place in the script is the number of assistant messages in the request, so a session that is
//! resumed after a crash goes on where it was.

use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};
use stell_proto::v1::part::Kind;
use stell_proto::v1::{ModelRequest, Part, Role, ToolCall};
use toml::Spanned;

use crate::error::setting;
use crate::reply::{Draft, Watcher};
use crate::{Error, ErrorKind, Reply, Route, lock};

const VERSION: i64 = 1;
const BYTES_PER_TOKEN: u64 = 4;

/// The text that was played last and its meaning, since each step of each agent needs them.
#[derive(Default)]
pub(crate) struct LastScript(Mutex<Option<(String, Script)>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    version: Spanned<i64>,
    #[serde(default, rename = "agent")]
    agents: Vec<Spanned<Agent>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Agent {
    #[serde(default)]
    prompt_contains: String,
    #[serde(default, rename = "reply")]
    replies: Vec<Step>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    text: String,
    delay_ms: u64,
    calls: Vec<Call>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    tool: String,
    #[serde(default)]
    arguments: Map<String, Value>,
}

pub(crate) async fn play(
    last: &LastScript,
    path: &Path,
    route: &Route,
    request: &ModelRequest,
    watcher: Watcher<'_>,
) -> Result<Reply, Error> {
    let text = tokio::fs::read_to_string(path).await.map_err(|error| {
        Error::settings(format!("cannot read the script {}: {error}", path.display()))
            .with_hint(format!("check {}", setting(route.provider(), "script")))
    })?;
    let step = next_step(last, path, &text, request)?;
    if step.delay_ms > 0 {
        tokio::time::sleep(Duration::from_millis(step.delay_ms)).await;
    }

    let mut draft = Draft::new(request, watcher);
    step.text.split_inclusive('\n').for_each(|line| draft.text(line));
    for call in step.calls {
        let arguments = Value::Object(call.arguments).to_string();
        draft.push(Kind::Call(ToolCall { id: String::new(), tool: call.tool, arguments }), None);
    }
    // Estimates, so that limits on tokens and cost can be tried with a script.
    let history = request.messages.iter().map(|message| size(&message.parts)).sum::<u64>();
    draft.usage.input_tokens = (request.system.len() as u64 + history).div_ceil(BYTES_PER_TOKEN);
    draft.usage.output_tokens = size(&draft.parts).div_ceil(BYTES_PER_TOKEN);
    Ok(draft.finish(route.name()))
}

fn next_step(
    last: &LastScript,
    path: &Path,
    text: &str,
    request: &ModelRequest,
) -> Result<Step, Error> {
    let place = |span: Range<usize>| {
        let line = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        format!("{}:{line}", path.display())
    };
    let unreadable = |error: toml::de::Error| {
        Error::settings(format!("{}: {}", place(error.span().unwrap_or_default()), error.message()))
            .with_hint("docs/models.md describes the format of a script")
    };
    let mut last = lock(&last.0);
    let parsed = match last.take() {
        Some(parsed) if parsed.0 == text => parsed,
        _ => (text.to_owned(), toml::from_str::<Script>(text).map_err(unreadable)?),
    };
    let script = &last.insert(parsed).1;
    if *script.version.get_ref() != VERSION {
        let (place, version) = (place(script.version.span()), script.version.get_ref());
        let message = format!("{place}: this stell cannot play a script of version {version}");
        return Err(Error::settings(message).with_hint(format!("write `version = {VERSION}`")));
    }

    let from = |role| request.messages.iter().filter(move |message| message.role() == role);
    let first = from(Role::User).take(1).flat_map(|message| &message.parts);
    let prompt = first.filter_map(Part::as_text).collect::<Vec<_>>().join("\n");
    let start = script.agents.first().map(Spanned::span).unwrap_or_default();
    let mut agents = script.agents.iter();
    let agent = agents.find(|agent| prompt.contains(&agent.get_ref().prompt_contains));
    let agent = agent.ok_or_else(|| {
        let opening: String = prompt.chars().take(120).collect();
        let message = format!("{}: no [[agent]] matches the prompt {opening:?}", place(start));
        Error::new(ErrorKind::Provider, message)
            .with_hint("add one whose prompt_contains is part of that prompt, or one without it")
    })?;

    let (span, played) = (agent.span(), from(Role::Assistant).count());
    agent.get_ref().replies.get(played).cloned().ok_or_else(|| {
        let message = format!("{}: this [[agent]] has no reply number {}", place(span), played + 1);
        Error::new(ErrorKind::Provider, message)
            .with_hint("add an [[agent.reply]]; one without calls ends the turn")
    })
}

fn size(parts: &[Part]) -> u64 {
    let sizes = parts.iter().map(|part| match &part.kind {
        Some(Kind::Text(text) | Kind::Reasoning(text)) => text.len(),
        Some(Kind::Call(call)) => call.tool.len() + call.arguments.len(),
        Some(Kind::Result(result)) => result.output.len(),
        Some(Kind::Image(_)) | None => 0,
    });
    sizes.sum::<usize>() as u64
}
