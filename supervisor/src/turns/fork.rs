//! Making a top session that goes on from where another stands.

use std::sync::Arc;

use stell_proto::v1::SessionCreated;
use stell_proto::v1::event::Data;
use stell_proto::{Problem, SessionId, VERSION};

use crate::session::Session;
use crate::supervisor::Supervisor;

pub(crate) fn fork(
    supervisor: &Supervisor,
    origin: &Arc<Session>,
    id: SessionId,
) -> Result<Arc<Session>, Problem> {
    if origin.parent.is_some() {
        let refusal = Problem::invalid(format!(
            "session {} is a subagent, whose workspace ends with its task",
            origin.id
        ));
        return Err(refusal.hint(format!("fork the session above it, {}", origin.top().id)));
    }
    if !origin.created().checkout.is_empty() {
        let refusal =
            format!("session {} has a worktree of its own, which a fork cannot share", origin.id);
        return Err(Problem::invalid(refusal));
    }
    // An undo may have to be finished after a crash, before the fork has had a turn.
    if let Ok(environment) = supervisor.store.environment(&origin.id) {
        supervisor.store.save_environment(&id, &environment)?;
    }
    let fork = supervisor.sessions.open(&id, None)?;
    let (forked_from, forked_seq, version) =
        (origin.id.to_string(), origin.seq(), VERSION.to_owned());
    origin.sync()?;
    fork.append([Data::SessionCreated(SessionCreated {
        forked_from,
        forked_seq,
        version,
        title: origin.summary().title,
        ..origin.created()
    })])?;
    Ok(fork)
}
