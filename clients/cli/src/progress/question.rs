//! A question as the command line shows it.

pub(crate) use stell_connection::Request;

/// Their subject is a command line, in which a shorter path could mean another file.
const COMMAND_TOOLS: [&str; 2] = ["run_shell", "bg_start"];

/// A question that waits for its answer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Question {
    pub(crate) session: String,
    /// The subagent that asks. Unset for the watched session.
    pub(crate) agent: Option<String>,
    pub(crate) request: Request,
}

/// The same request, with the paths in `worktree` relative to it.
pub(super) fn within(mut request: Request, worktree: &str) -> Request {
    if let Request::Permission(asked) = &mut request {
        let start = format!("{worktree}/");
        asked.reason = without_start(&asked.reason, &start);
        if !COMMAND_TOOLS.contains(&asked.tool.as_str()) {
            asked.subject = without_start(&asked.subject, &start);
        }
    }
    request
}

/// Only where a word begins with it: further into a path, it is part of another place's name.
fn without_start(text: &str, start: &str) -> String {
    text.strip_prefix(start).unwrap_or(text).replace(&format!(" {start}"), " ")
}
