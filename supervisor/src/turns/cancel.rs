//! Cancelling a turn, whether or not anything is running it.

use std::sync::Arc;

use stell_proto::Problem;
use tokio_util::sync::CancellationToken;

use super::stored_setup;
use crate::agent::Agent;
use crate::run::Run;
use crate::session::Session;
use crate::setup::Setup;
use crate::supervisor::Supervisor;

/// Ends the open turn, and says whether there was one.
pub(crate) async fn cancel(
    supervisor: &Arc<Supervisor>,
    session: &Arc<Session>,
) -> Result<bool, Problem> {
    let Some(turn) =
        session.read(|state| state.is_active().then_some(state.summary.session.turn_seq))
    else {
        return Ok(false);
    };
    let is_open =
        || session.read(|state| state.is_active() && state.summary.session.turn_seq == turn);
    for _attempt in 0..3 {
        match session.occupant() {
            _ if !is_open() => return Ok(true),
            Some(occupant) => occupant.cancel(),
            None if session.parent.is_some() => break,
            // It has stalled or waits for a key. An agent that is cancelled from the start winds it up.
            None => {
                let cancel = CancellationToken::new();
                cancel.cancel();
                let run = Run::new(supervisor, session, any_setup(supervisor, session)?);
                let agent = Agent::top(run, session, cancel.clone())?;
                session
                    .occupy(&cancel)
                    .into_iter()
                    .for_each(|occupation| agent.clone().spawn(occupation));
            }
        }
        session.vacated().await;
    }
    if is_open() {
        return Err(Problem::failed(format!(
            "the turn of session {} is not running, and cannot be closed",
            session.id
        ))
        .hint(format!("`stell attach {}` says what holds it up", session.top().id)));
    }
    Ok(true)
}

/// Broken settings do not keep a turn open. What it cannot put away without them stays where it is.
fn any_setup(supervisor: &Supervisor, session: &Session) -> Result<Setup, Problem> {
    stored_setup(supervisor, session, None).map(|(setup, _)| setup).or_else(|_| {
        let environment = supervisor.store.environment(&session.id)?.variables;
        Setup::without_settings(&supervisor.home, &session.created(), environment)
    })
}
