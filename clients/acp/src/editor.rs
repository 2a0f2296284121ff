//! The other end: what it can show, and sending it updates and responses.
//!
//! A send fails only when the editor has gone, which ends every session anyway.

use agent_client_protocol::v1::schema::{
    ClientCapabilities, SessionId, SessionNotification, SessionUpdate,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Client, Error, ErrorCode, JsonRpcResponse};
use stell_proto::Problem;
use tonic::Code;

#[derive(Clone, Debug)]
pub(crate) struct Editor {
    pub(crate) connection: ConnectionTo<Client>,
    /// It can put a form to the user.
    pub(crate) has_forms: bool,
    /// It has a place for warnings, outside the conversation.
    pub(crate) has_notices: bool,
    /// It is not on the supervisor's machine, and so has other files.
    pub(crate) is_apart: bool,
}

impl Editor {
    pub(crate) fn new(
        connection: ConnectionTo<Client>,
        can: ClientCapabilities,
        is_apart: bool,
    ) -> Self {
        Self {
            connection,
            is_apart,
            has_forms: can.elicitation.is_some_and(|elicitation| elicitation.supports_form()),
            has_notices: can.session.is_some_and(|session| session.notices.is_some()),
        }
    }

    pub(crate) fn show(&self, session: &SessionId, update: SessionUpdate) {
        let _ =
            self.connection.send_notification(SessionNotification::new(session.clone(), update));
    }
}

pub(crate) fn respond<T: JsonRpcResponse>(responder: Responder, outcome: Result<T, Problem>) {
    match outcome {
        Ok(response) => drop(responder.cast().respond(response)),
        Err(problem) => refuse(responder, problem),
    }
}

/// The hint is part of the message, which is all that most editors show.
pub(crate) fn refuse(responder: Responder, problem: Problem) {
    let code = match problem.code {
        Code::InvalidArgument => ErrorCode::INVALID_PARAMS,
        Code::NotFound => ErrorCode::RESOURCE_NOT_FOUND,
        Code::Unimplemented => ErrorCode::METHOD_NOT_FOUND,
        _ => ErrorCode::INTERNAL_ERROR,
    };
    let _ = responder.respond_with_error(Error::new(code, problem.to_string()));
}
