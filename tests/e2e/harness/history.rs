//! A request as the model's server saw it, and the rules that providers hold a history to.

use std::collections::BTreeSet;

use serde_json::{Value, json};

/// One request for a chat completion.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// The bearer token, if there was one.
    pub(crate) key: Option<String>,
    pub(crate) body: Value,
}

impl Request {
    /// All messages, the system text first.
    pub(crate) fn messages(&self) -> &[Value] {
        list(&self.body["messages"])
    }

    /// The text of each message with this role: `system`, `user`, `assistant` or `tool`.
    pub(crate) fn texts(&self, role: &str) -> Vec<String> {
        self.messages().iter().filter(|message| message["role"] == role).map(text).collect()
    }

    /// How many replies the conversation holds, which is the index of the one that it asks for.
    pub(crate) fn step(&self) -> usize {
        self.texts("assistant").len()
    }

    /// The results of the calls in the reply at `step`, in the order of the calls.
    pub(super) fn results(&self, step: usize) -> Option<Vec<String>> {
        let messages = self.messages();
        let reply = messages.iter().filter(|message| message["role"] == "assistant").nth(step)?;
        let result = |call: &Value| messages.iter().find(|it| it["tool_call_id"] == call["id"]);
        list(&reply["tool_calls"]).iter().map(|call| result(call).map(text)).collect()
    }

    /// The results of all calls of one tool, oldest first.
    pub(crate) fn results_of(&self, tool: &str) -> Vec<String> {
        let calls = self.messages().iter().flat_map(|message| list(&message["tool_calls"]));
        let result =
            |call: &Value| self.messages().iter().find(|it| it["tool_call_id"] == call["id"]);
        calls.filter(|call| call["function"]["name"] == tool).filter_map(result).map(text).collect()
    }

    /// Whether it ends with the result of a call that no crash has cut off.
    pub(crate) fn follows_a_call(&self) -> bool {
        let last = self.messages().last();
        last.is_some_and(|last| last["role"] == "tool" && !text(last).contains("interrupted"))
    }

    /// Says why a provider would refuse this request.
    pub(super) fn check(&self) -> Result<(), String> {
        ensure(self.body["stream"] == true, "the request is not streamed")?;
        let mut seen = BTreeSet::new();
        let mut unanswered = BTreeSet::new();
        for message in self.messages() {
            let calls = list(&message["tool_calls"]);
            ensure(!text(message).trim().is_empty() || !calls.is_empty(), "a message is blank")?;
            if message["role"] == "tool" {
                let answers_a_call = unanswered.remove(&message["tool_call_id"].as_str());
                ensure(answers_a_call, "a result answers no open call")?;
                continue;
            }
            ensure(unanswered.is_empty(), "a call has no result")?;
            for call in calls {
                let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
                let arguments = serde_json::from_str::<Value>(arguments).unwrap_or_default();
                ensure(arguments.is_object(), "a call's arguments are not a JSON object")?;
                ensure(seen.insert(call["id"].as_str()), "two calls have one id")?;
                unanswered.insert(call["id"].as_str());
            }
        }
        ensure(unanswered.is_empty(), "a call has no result")?;
        let last = self.messages().last().and_then(|message| message["role"].as_str());
        ensure(matches!(last, Some("user" | "tool")), "the last message calls for no reply")
    }
}

fn ensure(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A message's content is a string, or a list of parts.
fn text(message: &Value) -> String {
    match &message["content"] {
        Value::String(text) => text.clone(),
        parts => list(parts).iter().filter_map(|part| part["text"].as_str()).collect(),
    }
}

/// Every other test leans on this check, so it must be able to fail.
#[test]
fn a_history_that_a_provider_would_refuse_is_refused() {
    let said = |role: &str, text: &str| json!({ "role": role, "content": text });
    let call = json!({ "id": "1", "function": { "name": "glob", "arguments": "{}" } });
    let asks = &said("user", "Look.");
    let calls = &json!({ "role": "assistant", "tool_calls": [call] });
    let result = &json!({ "role": "tool", "tool_call_id": "1", "content": "Nothing." });
    let check = |messages: &[&Value]| {
        Request { key: None, body: json!({ "stream": true, "messages": messages }) }.check()
    };

    assert_eq!(check(&[asks, calls, result, asks]), Ok(()));
    for (messages, why) in [
        (&[asks, calls][..], "a call has no result"),
        (&[asks, calls, asks, result], "a call has no result"),
        (&[asks, calls, result, result], "a result answers no open call"),
        (&[asks, calls, result, calls, result], "two calls have one id"),
        (&[asks, &said("assistant", " \n"), asks], "a message is blank"),
        (&[asks, &said("assistant", "Done.")], "the last message calls for no reply"),
    ] {
        assert_eq!(check(messages), Err(why.into()));
    }
}
