//! What an agent waits for the user to answer, and the events that begin and end the wait.

use stell_proto::v1::event::Data;
use stell_proto::v1::{PermissionRequested, UserAsked};

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Permission(PermissionRequested),
    Words(UserAsked),
}

impl Request {
    pub fn opened_by(data: &Data) -> Option<Self> {
        match data {
            Data::PermissionRequested(request) => Some(Self::Permission(request.clone())),
            Data::UserAsked(asked) => Some(Self::Words(asked.clone())),
            _ => None,
        }
    }

    /// `data` is an event of the session that asks. A recovered turn may put the same question
    /// again, which takes the place of the old one.
    pub fn is_closed_by(&self, data: &Data) -> bool {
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

    pub fn subject(&self) -> &str {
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
