//! Trying all that a turn needs of a model, one thing at a time, to tell which is at fault.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use serde_json::json;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{
    Finding, Health, Message, ModelRequest, Part, Role, ToolCall, ToolResult, ToolSpec,
};

use crate::error::setting;
use crate::json::is_object;
use crate::route::Target;
use crate::{Error, ErrorKind, Gateway, Progress, ProviderSettings, Reply, Route};

const CONNECTION: &str = "connection";
const KEY: &str = "key";
const STREAMING: &str = "streaming";
const TOOL_CALL: &str = "tool call";
const TOOL_RESULT: &str = "tool result";

/// Somebody is waiting, and the prompts are short. This still leaves time to load a local model.
const SILENCE_S: u32 = 120;
/// The name, the description and the one argument of each. A turn too has a choice of tools.
const TOOLS: [(&str, &str, &str); 2] =
    [("run_shell", "Runs a shell command.", "command"), ("read_file", "Reads a file.", "path")];

/// How the checks came out. They end at the first that is broken.
#[derive(Debug, Default)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    /// What to do about the broken one.
    pub advice: Option<String>,
}

/// Tries the connection, the key, streaming, a tool call and its result. No tool is run.
pub async fn probe(route: &Route) -> Result<Diagnosis, Error> {
    let Target::Server(server) = &route.target else {
        let message = format!("{} is a script, and has no server to test", route.name());
        return Err(Error::settings(message).with_hint("`stell exec PROMPT` plays it"));
    };
    let mut probe = Probe { gateway: Gateway::new(), route: impatient(route), findings: vec![] };
    let advice = probe.run(server.base_url.as_str()).await.err().map(|(check, error)| {
        probe.note(check, Health::Broken, &error);
        error.hint().map_or_else(|| remedy(check, route), str::to_owned)
    });
    Ok(Diagnosis { findings: probe.findings, advice })
}

/// The check that failed, and why.
type Broken = (&'static str, Error);

struct Probe {
    /// One of its own: it remembers no key, waits behind no agent, and trips no agent's breaker.
    gateway: Gateway,
    route: Route,
    findings: Vec<Finding>,
}

impl Probe {
    async fn run(&mut self, address: &str) -> Result<(), Broken> {
        self.gateway.keys.get(&self.route).await.map_err(|error| (KEY, error))?;
        self.greet(address).await?;
        self.use_tool().await
    }

    /// One request serves three checks, since the kind of its failure tells how far it came.
    async fn greet(&mut self, address: &str) -> Result<(), Broken> {
        let (began, pieces) = (Instant::now(), AtomicUsize::new(0));
        let count = |progress| {
            if matches!(progress, Progress::Text(_) | Progress::Reasoning(_)) {
                pieces.fetch_add(1, Ordering::Relaxed);
            }
        };
        let request = request("Say hello.", Vec::new());
        let outcome = self.gateway.generate(self.routes(), &request, &count).await;
        let unless = |check, kinds: &[ErrorKind]| match &outcome {
            Err(error) if kinds.contains(&error.kind()) => Err((check, error.clone())),
            _ => Ok(()),
        };

        unless(CONNECTION, &[ErrorKind::Connection, ErrorKind::Settings])?;
        self.note(CONNECTION, Health::Good, format!("reached {address}"));
        unless(KEY, &[ErrorKind::Key])?;
        self.note(KEY, Health::Good, self.route.key.acceptance());
        outcome.map_err(|error| (STREAMING, error))?;
        let seconds = began.elapsed().as_secs_f64();
        let shape = match pieces.into_inner() {
            0 => return Err(shortfall(STREAMING, "the stream held no text")),
            1 => "one piece".to_owned(),
            pieces => format!("{pieces} pieces"),
        };
        self.note(STREAMING, Health::Good, format!("a reply came in {shape}, in {seconds:.1} s"));
        Ok(())
    }

    async fn use_tool(&mut self) -> Result<(), Broken> {
        let mut request = request("Run the command pwd", TOOLS.map(tool).into());
        let reply = self.ask(TOOL_CALL, &request).await?;
        let calls = Vec::from_iter(reply.parts.iter().filter_map(Part::as_call));
        if calls.is_empty() {
            return Err(shortfall(TOOL_CALL, "the model was asked to call a tool, and did not"));
        } else if !calls.iter().all(|call| is_object(&call.arguments)) {
            return Err(shortfall(TOOL_CALL, "the arguments of the call are not a JSON object"));
        } else if calls.iter().all(|call| request.tools.iter().any(|tool| tool.name == call.tool)) {
            self.note(TOOL_CALL, Health::Good, "the model called a tool that it was offered");
        } else {
            self.note(
                TOOL_CALL,
                Health::Limited,
                "the model called a tool that it was not offered",
            );
        }

        let results = message(Role::User, calls.into_iter().map(made_up_result).collect());
        request.messages.extend([message(Role::Assistant, reply.parts), results]);
        self.ask(TOOL_RESULT, &request).await?;
        self.note(TOOL_RESULT, Health::Good, "the provider took the result, and replied");
        Ok(())
    }

    async fn ask(&self, check: &'static str, request: &ModelRequest) -> Result<Reply, Broken> {
        let outcome = self.gateway.generate(self.routes(), request, &|_| ()).await;
        outcome.map_err(|error| (check, error))
    }

    fn routes(&self) -> &[Route] {
        std::slice::from_ref(&self.route)
    }

    fn note(&mut self, check: &str, health: Health, detail: impl ToString) {
        let (name, detail) = (check.to_owned(), detail.to_string());
        self.findings.push(Finding { name, health: health.into(), detail });
    }
}

/// The same route without retries, which would only hide a failure or put it off.
fn impatient(route: &Route) -> Route {
    let settings = ProviderSettings {
        max_retries: Some(0),
        first_byte_timeout_s: route.settings.first_byte_timeout_s.or(Some(SILENCE_S)),
        idle_timeout_s: route.settings.idle_timeout_s.or(Some(SILENCE_S)),
        ..ProviderSettings::clone(&route.settings)
    };
    let mut route = route.clone();
    route.settings = settings.into();
    route
}

fn request(prompt: &str, tools: Vec<ToolSpec>) -> ModelRequest {
    let messages = vec![message(Role::User, vec![Kind::Text(prompt.to_owned()).into()])];
    ModelRequest { messages, tools, ..Default::default() }
}

fn tool((name, description, argument): (&str, &str, &str)) -> ToolSpec {
    let properties = json!({ argument: { "type": "string" } });
    let schema = json!({ "type": "object", "properties": properties, "required": [argument] });
    ToolSpec { name: name.into(), description: description.into(), schema: schema.to_string() }
}

fn message(role: Role, parts: Vec<Part>) -> Message {
    Message { role: role.into(), parts }
}

fn made_up_result(call: &ToolCall) -> Part {
    let (call_id, tool, output) = (call.id.clone(), call.tool.clone(), "/project".to_owned());
    Kind::Result(ToolResult { call_id, tool, output, ..Default::default() }).into()
}

fn shortfall(check: &'static str, what: &str) -> Broken {
    (check, Error::new(ErrorKind::Provider, what))
}

/// For a failure that brings no hint of its own.
fn remedy(check: &str, route: &Route) -> String {
    match check {
        TOOL_CALL => "use a model that is trained to call tools, and turn them on in its server: \
                      --jinja for llama.cpp, --enable-auto-tool-choice for vLLM"
            .to_owned(),
        TOOL_RESULT => "give the server a chat template that takes the results of tools".to_owned(),
        _ => format!(
            "try again; if it stays so, check that the server streams, and speaks the API in {}",
            setting(route.provider(), "api")
        ),
    }
}
