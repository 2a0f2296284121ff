//! What an agent waits for the user to say.

use stell_proto::v1::event::Data;
use stell_proto::v1::{PermissionRequested, UserAsked};

use super::AgentId;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Question {
    pub(crate) agent: AgentId,
    pub(crate) session: String,
    /// Of the event that opened it. With the session, that names it.
    pub(crate) seq: u64,
    pub(crate) request: Request,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Request {
    Permission(PermissionRequested),
    /// A request to leave plan mode.
    Plan(PermissionRequested),
    Words(UserAsked),
}

impl Request {
    pub(super) fn opened_by(data: &Data) -> Option<Self> {
        match data {
            Data::PermissionRequested(it) if it.tool == "exit_plan_mode" => {
                Some(Self::Plan(it.clone()))
            }
            Data::PermissionRequested(it) => Some(Self::Permission(it.clone())),
            Data::UserAsked(it) => Some(Self::Words(it.clone())),
            _ => None,
        }
    }

    /// `data` is an event of the session that asks. A recovered turn may put a question again.
    pub(super) fn is_closed_by(&self, data: &Data) -> bool {
        let (call, question) = match self {
            Self::Permission(it) | Self::Plan(it) => (&it.call_id, Some(&it.question)),
            Self::Words(it) => (&it.call_id, None),
        };
        match data {
            Data::PermissionRequested(it) => question == Some(&it.question),
            Data::PermissionResolved(it) => question == Some(&it.question),
            Data::UserAsked(it) => question.is_none() && *call == it.call_id,
            Data::UserAnswered(it) => question.is_none() && *call == it.call_id,
            Data::ToolCompleted(it) => *call == it.call_id,
            Data::ToolFailed(it) => *call == it.call_id,
            _ => data.ends_turn(),
        }
    }
}
