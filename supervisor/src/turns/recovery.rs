//! Taking up what sessions were doing when their supervisor ended.

use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Caller, ModelWaiting, Overrides, TurnStarted};
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::history::restore;
use crate::run::Run;
use crate::session::{Session, State};
use crate::setup::Setup;
use crate::supervisor::Supervisor;

/// The settings of a session's last turn, with the stored environment and the lender's secrets.
pub(crate) fn stored_setup(
    supervisor: &Supervisor,
    session: &Session,
    lender: Option<&Caller>,
) -> Result<(Setup, Vec<String>), Problem> {
    let mut environment = supervisor.store.environment(&session.id)?;
    environment.withheld.retain(|name| {
        let lent = lender.and_then(|lender| lender.environment.get(name));
        lent.map(|value| environment.variables.insert(name.clone(), value.clone())).is_none()
    });
    let TurnStarted { model, mode, sandbox, .. } = session.read(|state| state.turn.started.clone());
    let flags = Overrides { model, mode, sandbox, ..Default::default() };
    let caller =
        Caller { environment: environment.variables, ..lender.cloned().unwrap_or_default() };
    let setup = Setup::of_session(&supervisor.home, &session.created(), caller, &flags)?;
    Ok((setup, environment.withheld))
}

/// Which secret a turn needs and does not have, if these are `withheld` from its setup.
pub(crate) fn lack(setup: &Setup, withheld: &[String]) -> Result<Option<String>, Problem> {
    let key = setup.routes()?[0].lacks_key().map(|lack| lack.to_string());
    let passed_on = withheld.iter().find(|name| setup.settings.sandbox.allow_env.contains(name));
    Ok(key.or(passed_on.map(|name| format!("{name} is not set"))))
}

/// Takes up what a top session was doing when its supervisor ended, unless that has been done. A
/// turn that needs a secret is left for a client that lends it.
pub(crate) fn recover(
    supervisor: &Arc<Supervisor>,
    session: &Arc<Session>,
    lender: Option<&Caller>,
) -> Result<(), Problem> {
    // Keeps a client with the key from finding the session occupied by one without.
    static RECOVERING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    supervisor.unattended.recognise(lender);
    let is_unfinished = || session.read(|state| state.summary.is_unfinished());
    if !is_unfinished() || supervisor.stopping.is_cancelled() {
        return Ok(());
    }
    let _recovering = crate::lock(&RECOVERING);
    let cancel = CancellationToken::new();
    let Some(occupation) = session.occupy(&cancel).filter(|_| is_unfinished()) else {
        return Ok(());
    };
    let (setup, withheld) = stored_setup(supervisor, session, lender)?;
    if !session.read(State::is_active) {
        let agent = Agent::top(Run::new(supervisor, session, setup), session, cancel)?;
        restore::finish_later(agent, occupation);
        return Ok(());
    }
    // A scenario's run ends with the supervisor that played it.
    if session.read(|state| state.turn.started.model == crate::scenarios::MODEL) {
        cancel.cancel();
        Agent::top(Run::new(supervisor, session, setup), session, cancel)?.spawn(occupation);
        return Ok(());
    }
    // An update of the wiki may have begun with no model.
    let is_wikis = session.read(|state| state.turn.started.wiki.is_some());
    if (setup.settings.model.is_some() || !is_wikis)
        && let Some(lack) = lack(&setup, &withheld)?
    {
        let reason =
            format!("{lack}; `stell attach {}` from a shell that has it goes on", session.id);
        return session.append([Data::ModelWaiting(ModelWaiting { reason, delay_ms: 0 })]);
    }
    tracing::info!(session = %session.id, "recovering a turn");
    Agent::top(Run::new(supervisor, session, setup), session, cancel)?.spawn(occupation);
    Ok(())
}

pub(crate) async fn recover_all(supervisor: Arc<Supervisor>) {
    let _busy = supervisor.busy();
    let lender = supervisor.access.lender();
    let ids = supervisor.catalog.query(|index| index.unfinished());
    for id in ids
        .inspect_err(|error| tracing::error!(%error, "cannot look for open turns"))
        .unwrap_or_default()
    {
        let session = supervisor.sessions.open(&id, None);
        if let Err(problem) =
            session.and_then(|session| recover(&supervisor, &session, lender.as_ref()))
        {
            tracing::warn!(session = %id, %problem, "cannot recover a turn");
        }
    }
}
