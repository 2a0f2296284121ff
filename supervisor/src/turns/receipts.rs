//! Making a session or starting a turn once for a request, however often that is sent, and also if
//! the supervisor was killed before it could answer.
//!
//! A request's id is logged in the very event that carries it out, and a new session's id follows from
//! it. An empty id is that of a request with none.

use std::sync::Arc;

use stell_proto::v1::Caller;
use stell_proto::v1::event::Data;
use stell_proto::{Problem, SessionId};

use super::Order;
use crate::session::{Session, State};
use crate::supervisor::Supervisor;

pub(crate) async fn create(
    supervisor: &Arc<Supervisor>,
    request: &str,
    caller: Caller,
    order: Option<Order>,
    in_worktree: bool,
) -> Result<Arc<Session>, Problem> {
    let id = session_of(supervisor, request);
    let Some(session) = existing(supervisor, &id)? else {
        let order = order.map(|order| order.marked(request));
        return super::create_as(supervisor, id, caller, order, in_worktree);
    };
    // The kill may have come between the session's first event and its prompt.
    if let Some(order) = order {
        prompt(supervisor, request, &session, caller, order).await?;
    }
    Ok(session)
}

pub(crate) fn fork(
    supervisor: &Supervisor,
    request: &str,
    origin: &Arc<Session>,
) -> Result<Arc<Session>, Problem> {
    let id = session_of(supervisor, request);
    existing(supervisor, &id)?.map_or_else(|| super::fork(supervisor, origin, id), Ok)
}

pub(crate) async fn prompt(
    supervisor: &Arc<Supervisor>,
    request: &str,
    session: &Arc<Session>,
    caller: Caller,
    order: Order,
) -> Result<(), Problem> {
    // Words for a teammate are mail in its lead's log.
    let has =
        |state: &State| state.intake.requests.contains(request) || state.board.has_sent(request);
    if !request.is_empty() && session.lineage().any(|session| session.read(has)) {
        return super::recover(supervisor, session.top(), Some(&caller));
    }
    super::prompt(supervisor, session, caller, order.marked(request)).await
}

fn session_of(supervisor: &Supervisor, request: &str) -> SessionId {
    let bits = request.get(..16).and_then(|digits| u64::from_str_radix(digits, 16).ok());
    bits.map_or_else(|| supervisor.sessions.new_id(), SessionId::from_random)
}

fn existing(supervisor: &Supervisor, id: &SessionId) -> Result<Option<Arc<Session>>, Problem> {
    let has_log = supervisor.store.length(id) > 0;
    let found = has_log.then(|| supervisor.sessions.find(id.as_str())).transpose()?;
    // Its log may have held only a torn line.
    Ok(found.filter(|session| session.seq() > 0))
}

impl Order {
    fn marked(mut self, request: &str) -> Self {
        match self.words.first_mut() {
            Some(Data::UserMessage(message)) => message.request = request.to_owned(),
            _ => self.request = request.to_owned(),
        }
        self
    }

    /// The id that its message is marked with.
    pub(super) fn messages_request(&self) -> String {
        match self.words.first() {
            Some(Data::UserMessage(message)) => message.request.clone(),
            _ => String::new(),
        }
    }
}
