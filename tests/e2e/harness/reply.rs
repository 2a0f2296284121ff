//! The lines of a script: what the model says and calls, and when it stalls or fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tokio::sync::watch;

use super::wait_until;

/// What the model answers at one step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub(super) text: String,
    /// Each a tool's name and the text of its arguments.
    pub(super) calls: Vec<(String, String)>,
    pub(super) gate: Option<Gate>,
    /// An HTTP status, and how many more requests get it in place of the reply.
    pub(super) failures: Option<(u16, usize)>,
}

/// Words alone, which end the turn.
pub(crate) fn say(text: impl Into<String>) -> Reply {
    Reply { text: text.into(), ..Reply::default() }
}

/// A call of any tool. The arguments are a `json!` object, or any text to be sent as it is.
pub(crate) fn call(tool: &str, arguments: impl ToString) -> Reply {
    Reply { calls: vec![(tool.into(), arguments.to_string())], ..Reply::default() }
}

pub(crate) fn shell(command: impl AsRef<str>) -> Reply {
    call("run_shell", json!({ "command": command.as_ref() }))
}

pub(crate) fn write_file(path: &str, content: &str) -> Reply {
    call("write_file", json!({ "path": path, "content": content }))
}

/// Starts a subagent, which needs a script of its own.
pub(crate) fn task(prompt: &str) -> Reply {
    call("task", json!({ "prompt": prompt }))
}

/// Starts several subagents in one call.
pub(crate) fn tasks(prompts: impl IntoIterator<Item = impl AsRef<str>>) -> Reply {
    let tasks = prompts.into_iter().map(|prompt| json!({ "prompt": prompt.as_ref() }));
    call("task", json!({ "tasks": tasks.collect::<Value>() }))
}

/// Starts a list of tasks, each a `json!` object with its fields.
pub(crate) fn graph(tasks: impl IntoIterator<Item = Value>) -> Reply {
    call("task", json!({ "tasks": Value::from_iter(tasks) }))
}

/// An HTTP error, however often it is asked for.
pub(crate) fn error(status: u16) -> Reply {
    Reply::default().after_errors(status, usize::MAX)
}

impl Reply {
    /// Adds the words and calls of `other` to the same step.
    pub(crate) fn and(mut self, other: Self) -> Self {
        self.text += &other.text;
        self.calls.extend(other.calls);
        self
    }

    /// Sends nothing until the gate is open.
    pub(crate) fn held(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// Answers the first `times` requests with an HTTP error, which asks for no wait.
    pub(crate) fn after_errors(self, status: u16, times: usize) -> Self {
        Self { failures: Some((status, times)), ..self }
    }
}

/// Holds replies back, so that a test can act while agents are at a known point.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gate {
    is_open: watch::Sender<bool>,
    arrivals: Arc<AtomicUsize>,
}

impl Gate {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// Waits until this many requests have come to the gate, repeated ones included.
    #[track_caller]
    pub(crate) fn wait_for(&self, requests: usize) {
        let what = format!("{requests} request(s) at a gate");
        wait_until(&what, || self.arrivals.load(Ordering::SeqCst) >= requests);
    }

    /// Lets through those that wait, and all that come later.
    pub(crate) fn open(&self) {
        self.is_open.send_replace(true);
    }

    pub(super) async fn pass(&self) {
        self.arrivals.fetch_add(1, Ordering::SeqCst);
        self.is_open.subscribe().wait_for(|&is_open| is_open).await.unwrap();
    }
}
