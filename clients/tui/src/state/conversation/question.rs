//! What an agent waits for the user to say.

pub(crate) use stell_connection::Request;

use super::AgentId;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Question {
    pub(crate) agent: AgentId,
    pub(crate) session: String,
    /// Of the event that opened it. With the session, that names it.
    pub(crate) seq: u64,
    pub(crate) request: Request,
}

impl Question {
    /// Whether it is a request to leave plan mode.
    pub(crate) fn is_plan(&self) -> bool {
        matches!(&self.request, Request::Permission(it) if it.tool == "exit_plan_mode")
    }
}
