//! An editor that starts `stell acp`, writes lines to it and reads lines from it.

use std::collections::BTreeMap;
use std::io::{self, PipeWriter, Write};
use std::process::Command;

use crate::harness::*;

/// Each method, and the schema's name for what stell sends under it.
const DEFINITIONS: [(&str, &str); 13] = [
    ("initialize", "InitializeResponse"),
    ("session/new", "NewSessionResponse"),
    ("session/load", "LoadSessionResponse"),
    ("session/resume", "ResumeSessionResponse"),
    ("session/list", "ListSessionsResponse"),
    ("session/close", "CloseSessionResponse"),
    ("session/prompt", "PromptResponse"),
    ("session/set_mode", "SetSessionModeResponse"),
    ("session/set_config_option", "SetSessionConfigOptionResponse"),
    ("session/update", "SessionNotification"),
    ("session/request_permission", "RequestPermissionRequest"),
    ("elicitation/create", "CreateElicitationRequest"),
    ("$/cancel_request", "CancelRequestNotification"),
];

pub(crate) struct Editor {
    /// The session that requests are about.
    pub(super) session: Value,
    pub(super) agent: Running,
    stdin: PipeWriter,
    /// The method of each request, by its id.
    sent: Vec<String>,
    /// How many of stell's requests have been handed to the test.
    taken: usize,
}

impl Editor {
    /// One that has said nothing yet.
    pub(super) fn spawn(world: &World, flags: &[&str]) -> Self {
        let (reader, stdin) = io::pipe().unwrap();
        let agent = world.stell(["acp"]).args(flags).stdin(reader).start();
        Self { session: Value::Null, agent, stdin, sent: Vec::new(), taken: 0 }
    }

    pub(super) fn initialized(world: &World, flags: &[&str], capabilities: Value) -> Self {
        let mut editor = Self::spawn(world, flags);
        editor
            .ask("initialize", json!({ "protocolVersion": 1, "clientCapabilities": capabilities }));
        editor
    }

    /// One with no optional capability, and a new session in the project.
    pub(crate) fn start(world: &World, flags: &[&str]) -> Self {
        let mut editor = Self::initialized(world, flags, json!({}));
        editor.open(json!({ "cwd": world.project, "mcpServers": [] }));
        editor
    }

    pub(super) fn open(&mut self, params: Value) -> Value {
        let opened = self.ask("session/new", params);
        self.session = opened["sessionId"].clone();
        opened
    }

    /// A fresh editor that has loaded a session, and the response.
    pub(super) fn load(world: &World, session: &str) -> (Self, Value) {
        let mut editor = Self::initialized(world, &[], json!({}));
        editor.session = session.into();
        let loaded = editor.ask("session/load", json!({ "cwd": world.project, "mcpServers": [] }));
        (editor, loaded)
    }

    pub(crate) fn id(&self) -> &str {
        self.session.as_str().unwrap()
    }

    pub(super) fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.stdin.write_all(&[bytes.as_ref(), b"\n"].concat()).unwrap();
    }

    /// Sends a request, about the session unless it names one, and gives its id.
    pub(crate) fn send(&mut self, method: &str, mut params: Value) -> usize {
        if params.get("sessionId").is_none() && !self.session.is_null() {
            params["sessionId"] = self.session.clone();
        }
        let id = self.sent.len();
        self.sent.push(method.to_owned());
        self.write(
            json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string(),
        );
        id
    }

    pub(super) fn send_prompt(&mut self, text: &str) -> usize {
        self.send("session/prompt", json!({ "prompt": [{ "type": "text", "text": text }] }))
    }

    pub(super) fn cancel(&mut self) {
        let params = json!({ "sessionId": self.session });
        self.write(
            json!({ "jsonrpc": "2.0", "method": "session/cancel", "params": params }).to_string(),
        );
    }

    /// All that it has been sent. Each line must be a message.
    pub(super) fn messages(&self) -> Vec<Value> {
        parse(&self.agent.stdout())
    }

    #[track_caller]
    pub(super) fn wait_for(&self, what: &str, fits: impl Fn(&Value) -> bool) -> Value {
        wait_for(what, || self.messages().into_iter().find(&fits))
    }

    #[track_caller]
    pub(super) fn response(&self, id: usize) -> Value {
        self.wait_for(&self.sent[id], |it| it["id"] == id && it.get("method").is_none())
    }

    #[track_caller]
    pub(super) fn result(&self, id: usize) -> Value {
        let response = self.response(id);
        response.get("result").cloned().unwrap_or_else(|| panic!("no result in {response}"))
    }

    #[track_caller]
    pub(super) fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    /// Sends a request that must fail with `code`, and gives the error's message.
    #[track_caller]
    pub(super) fn refused(&mut self, code: i32, method: &str, params: Value) -> String {
        let id = self.send(method, params);
        let response = self.response(id);
        assert_eq!(response["error"]["code"], code, "{response}");
        response["error"]["message"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn ends(&self, prompt: usize, stop_reason: &str) {
        assert_eq!(self.result(prompt)["stopReason"], stop_reason);
    }

    /// Runs a whole turn.
    #[track_caller]
    pub(super) fn prompt(&mut self, text: &str) {
        let id = self.send_prompt(text);
        self.ends(id, "end_turn");
    }

    /// Waits for stell's next request.
    #[track_caller]
    pub(super) fn question(&mut self) -> Value {
        let is_request = |it: &Value| it.get("id").and(it.get("method")).is_some();
        let next = || self.messages().into_iter().filter(is_request).nth(self.taken);
        let question = wait_for("a question", next);
        self.taken += 1;
        question
    }

    pub(super) fn reply(&mut self, question: &Value, result: Value) {
        self.write(json!({ "jsonrpc": "2.0", "id": question["id"], "result": result }).to_string());
    }

    pub(super) fn choose(&mut self, question: &Value, option: &str) {
        self.reply(question, json!({ "outcome": { "outcome": "selected", "optionId": option } }));
    }

    pub(super) fn updates(&self) -> Vec<Value> {
        let updates = self.messages().into_iter().filter(|it| it["method"] == "session/update");
        updates.map(|it| it["params"]["update"].clone()).collect()
    }

    /// Waits for an update of a kind, and gives the last.
    #[track_caller]
    pub(super) fn last(&self, kind: &str) -> Value {
        wait_for(kind, || self.updates().into_iter().rfind(|it| it["sessionUpdate"] == kind))
    }

    /// The conversation as it would be drawn: a line for each message and each tool call.
    pub(crate) fn thread(&self) -> Vec<String> {
        let mut entries: Vec<(String, String)> = Vec::new();
        for update in self.updates() {
            let kind = update["sessionUpdate"].as_str().unwrap().trim_end_matches("_chunk");
            match (entries.last_mut(), update["content"]["text"].as_str()) {
                (Some((last, text)), Some(more)) if last == kind => *text += more,
                (_, Some(text)) => entries.push((kind.into(), text.into())),
                _ if kind == "tool_call" => {
                    entries.push((kind.into(), update["title"].as_str().unwrap().into()));
                }
                _ => {}
            }
        }
        entries.into_iter().map(|(kind, text)| format!("{kind}: {text}")).collect()
    }

    /// The tool calls in their order, each with all its updates applied.
    pub(crate) fn calls(&self) -> Vec<Value> {
        let (mut calls, mut places) = (Vec::new(), BTreeMap::new());
        for update in self.updates().into_iter().filter(|it| it.get("toolCallId").is_some()) {
            let id = update["toolCallId"].to_string();
            if update["sessionUpdate"] == "tool_call" {
                assert_eq!(places.insert(id, calls.len()), None, "announced twice: {update}");
                calls.push(update);
            } else {
                let call = calls[places[&id]].as_object_mut().unwrap();
                call.extend(update.as_object().unwrap().clone());
            }
        }
        calls
    }

    /// Closes stdin. stell must exit cleanly, and all that it sent must fit the schema.
    #[track_caller]
    pub(crate) fn leave(self) {
        drop(self.stdin);
        let printed = self.agent.wait().success();
        assert_eq!(printed.stderr, "");
        let named = |method: &str| DEFINITIONS.iter().find(|it| it.0 == method).unwrap().1;
        let claims = parse(&printed.stdout).into_iter().map(|it| match it["method"].as_str() {
            Some(method) => json!([named(method), it["params"]]),
            None if it.get("error").is_some() => json!(["Error", it["error"]]),
            None => json!([named(&self.sent[it["id"].as_u64().unwrap() as usize]), it["result"]]),
        });
        assert_eq!(schema_faults(claims.collect()), "");
    }
}

pub(super) fn schema_faults(claims: Value) -> String {
    let mut node = Command::new(test_tool("node"));
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/acp/schema.cjs")).env_clear();
    node.args([test_tool("acpx"), test_tool("mcp-server-everything")]);
    node.input(claims.to_string()).run().success().stdout
}

/// Whole lines only: the last may still be being written.
pub(super) fn parse(output: &str) -> Vec<Value> {
    let read = |line: &str| {
        let message: Value = serde_json::from_str(line).unwrap_or_else(|_| panic!("read {line}"));
        assert_eq!(message["jsonrpc"], "2.0", "{line}");
        message
    };
    output.split_inclusive('\n').filter(|line| line.ends_with('\n')).map(read).collect()
}
