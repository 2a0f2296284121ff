//! What an agent waits for the user to answer, and the events that end the wait.

use stell_proto::v1::event::Data;
use stell_proto::v1::{PermissionRequested, UserAsked};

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

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Request {
    Permission(PermissionRequested),
    Words(UserAsked),
}

impl Request {
    pub(super) fn opened_by(data: &Data) -> Option<Self> {
        match data {
            Data::PermissionRequested(request) => Some(Self::Permission(request.clone())),
            Data::UserAsked(asked) => Some(Self::Words(asked.clone())),
            _ => None,
        }
    }

    /// `data` is an event of the session that asks. A recovered turn may put the same question
    /// again, which takes the place of the old one.
    pub(super) fn is_closed_by(&self, data: &Data) -> bool {
        match (self, data) {
            (Self::Permission(open), Data::PermissionRequested(it)) => open.question == it.question,
            (Self::Permission(open), Data::PermissionResolved(it)) => open.question == it.question,
            (Self::Words(open), Data::UserAsked(it)) => open.call_id == it.call_id,
            (Self::Words(open), Data::UserAnswered(it)) => open.call_id == it.call_id,
            (_, Data::ToolCompleted(result)) => self.call_id() == result.call_id,
            (_, Data::ToolFailed(result)) => self.call_id() == result.call_id,
            _ => data.ends_turn(),
        }
    }

    /// The same, with the paths in `worktree` relative to it.
    pub(super) fn within(mut self, worktree: &str) -> Self {
        if let Self::Permission(request) = &mut self {
            let start = format!("{worktree}/");
            request.reason = without_start(&request.reason, &start);
            if !COMMAND_TOOLS.contains(&request.tool.as_str()) {
                request.subject = without_start(&request.subject, &start);
            }
        }
        self
    }

    pub(super) fn subject(&self) -> &str {
        match self {
            Self::Permission(request) => &request.subject,
            Self::Words(asked) => &asked.text,
        }
    }

    fn call_id(&self) -> &str {
        match self {
            Self::Permission(request) => &request.call_id,
            Self::Words(asked) => &asked.call_id,
        }
    }
}

/// Only where a word begins with it: further into a path, it is part of another place's name.
fn without_start(text: &str, start: &str) -> String {
    text.strip_prefix(start).unwrap_or(text).replace(&format!(" {start}"), " ")
}
