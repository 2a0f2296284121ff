//! Starting, recovering and cancelling the turns of top sessions.

mod order;
mod start;

use std::sync::Arc;

use stell_proto::v1::event::Data;
use stell_proto::v1::{
    self, Caller, MailSent, ModeChanged, ModelWaiting, Overrides, SessionCreated, TurnStarted,
};
use stell_proto::{Problem, VERSION};
use tokio_util::sync::CancellationToken;

pub(crate) use self::order::Order;
use self::start::Start;
use crate::agent::Agent;
use crate::history::restore;
use crate::paths::text;
use crate::run::Run;
use crate::session::{Session, State};
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::tasks::mail;
use crate::words::title_of;
use crate::worktrees::worktree;

/// Makes a session, and starts its first turn if there is an order.
pub(crate) fn create(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
    order: Option<Order>,
    in_worktree: bool,
) -> Result<Arc<Session>, Problem> {
    let flags = order.as_ref().map(|order| order.overrides.clone()).unwrap_or_default();
    let (setup, id) =
        (Setup::of_caller(&supervisor.home, caller, &flags)?, supervisor.sessions.new_id());
    let root = &setup.project.location.root;
    if in_worktree && setup.project.location.git.is_none() {
        return Err(Problem::invalid(format!(
            "--worktree needs a git repository, and {} is none",
            root.display()
        )));
    }
    let workspace = if in_worktree { worktree::place(supervisor, root, &id) } else { root.clone() };
    let inner = setup.directory.strip_prefix(root).unwrap_or("".as_ref());
    let created = Data::SessionCreated(SessionCreated {
        title: order.as_ref().map(|order| title_of(order.text())).unwrap_or_default(),
        directory: text(&workspace.iter().chain(inner).collect::<std::path::PathBuf>()),
        workspace: text(&workspace),
        checkout: if in_worktree { text(root) } else { String::new() },
        version: VERSION.to_owned(),
        ..Default::default()
    });
    let environment = setup.stored_environment();
    // Wrong settings leave no session behind.
    let start = order.map(|order| Start::plan(setup, order, &State::default())).transpose()?;
    // First, so that the sync of the new folder covers it.
    supervisor.store.save_environment(&id, &environment)?;
    let (session, cancel) = (supervisor.sessions.open(&id, None)?, CancellationToken::new());
    match start.zip(session.occupy(&cancel)) {
        Some((start, occupation)) => {
            start.go(supervisor, &session, Some(created), (cancel, occupation))?
        }
        None => session.append([created])?,
    }
    Ok(session)
}

/// Hands the words to the open turn, or else starts one. With no words, a failed turn goes on.
pub(crate) async fn prompt(
    supervisor: &Arc<Supervisor>,
    session: &Arc<Session>,
    caller: Caller,
    order: Order,
) -> Result<(), Problem> {
    let teammate = session.parent.as_ref().and_then(|lead| {
        let task = lead.read(|state| state.board.of_child(session.id.as_str()).cloned())?;
        task.is_teammate().then(|| (lead, task.number()))
    });
    match teammate.filter(|_| !order.text().is_empty()) {
        Some((lead, number)) => write_to_teammate(supervisor, lead, number, caller, order).await,
        None => prompt_directly(supervisor, session, caller, order).await,
    }
}

/// All work happens in a turn of the top session, so this may start one. Returns once the teammate
/// has the words.
async fn write_to_teammate(
    supervisor: &Arc<Supervisor>,
    lead: &Arc<Session>,
    to: u32,
    caller: Caller,
    order: Order,
) -> Result<(), Problem> {
    let (from, text) = (mail::USER.to_owned(), order.text().to_owned());
    let words = vec![Data::MailSent(MailSent { from, to, text, origin: String::new() })];
    let overrides = Order::inheriting(lead, order.overrides.clone());
    prompt_directly(supervisor, lead, caller, Order { words, overrides, ..order }).await?;
    let is_delivered = |state: &State| state.board.get(to).is_none_or(|task| task.mail.is_empty());
    lead.wait_for(|state| (is_delivered(state) || !state.is_active()).then_some(())).await;
    Ok(())
}

async fn prompt_directly(
    supervisor: &Arc<Supervisor>,
    session: &Arc<Session>,
    caller: Caller,
    order: Order,
) -> Result<(), Problem> {
    let cancel = CancellationToken::new();
    let occupation = loop {
        let (mut is_open, mut fits) = (false, true);
        session.append_with(|state| {
            (is_open, fits) = (state.is_active(), order.fits(&state.turn.started, state.turn.mode));
            if is_open && fits { order.words.clone() } else { Vec::new() }
        })?;
        if is_open && !fits {
            return Err(Problem::invalid(format!(
                "session {} is in the middle of a turn, whose settings cannot change",
                session.id
            ))
            .hint(format!("leave out the flags, or first run `stell cancel {}`", session.id)));
        } else if is_open {
            return recover(supervisor, session.top(), Some(&caller));
        }
        match session.occupy(&cancel) {
            Some(occupation) if !session.read(State::is_active) => break occupation,
            Some(_) => {}
            None => session.vacated().await,
        }
    };
    if order.words.is_empty() && !session.read(|state| state.turn.is_unanswered()) {
        return Ok(());
    }
    if let Some(parent) = &session.parent {
        return Err(Problem::invalid(format!(
            "session {} is a subagent whose task has ended",
            session.id
        ))
        .hint(format!("go on with the session above it, {}", parent.top().id)));
    }
    let setup = Setup::of_session(&supervisor.home, &session.created(), caller, &order.overrides)?;
    crate::scenarios::refuse_a_stage(&setup.project)?;
    setup.require_workspace()?;
    let start = session.read(|state| Start::plan(setup, order, state))?;
    start.go(supervisor, session, None, (cancel, occupation))
}

/// Starts a turn of a top session that has none open, with a setup that is ready.
pub(crate) async fn start_with(
    supervisor: &Arc<Supervisor>,
    session: &Arc<Session>,
    setup: Setup,
    order: Order,
) -> Result<(), Problem> {
    let cancel = CancellationToken::new();
    let occupation = restore::between_turns(session, &cancel).await?;
    let start = session.read(|state| Start::plan(setup, order, state))?;
    start.go(supervisor, session, None, (cancel, occupation))
}

/// Changes the mode of the open turn, and of all under it. Says whether there is one.
pub(crate) fn set_mode(
    supervisor: &Supervisor,
    session: &Arc<Session>,
    mode: v1::Mode,
) -> Result<bool, Problem> {
    if mode == v1::Mode::Unspecified {
        return Err(Problem::invalid("the request has no `mode`"));
    }
    let is_active = session.read(State::is_active);
    for session in supervisor.sessions.family(session) {
        session.append_with(|state| match state.is_active() && state.turn.mode != mode {
            true => {
                let changed = Data::ModeChanged(ModeChanged { mode: mode.into() });
                [changed].into_iter().chain(start::mode_notice(state.turn.mode, mode)).collect()
            }
            false => Vec::new(),
        })?;
    }
    Ok(is_active)
}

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

/// Takes up what a top session was doing when its supervisor ended, unless that has been done. A
/// turn that needs a secret is left for a client that lends it.
pub(crate) fn recover(
    supervisor: &Arc<Supervisor>,
    session: &Arc<Session>,
    lender: Option<&Caller>,
) -> Result<(), Problem> {
    // Keeps a client with the key from finding the session occupied by one without.
    static RECOVERING: std::sync::Mutex<()> = std::sync::Mutex::new(());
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
    let routes = setup.routes()?;
    let passed_on = withheld.iter().find(|name| setup.settings.sandbox.allow_env.contains(name));
    let lack = routes[0].lacks_key().map(|lack| lack.to_string());
    if let Some(lack) = lack.or(passed_on.map(|name| format!("{name} is not set"))) {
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
    let ids = supervisor.catalog.query(|index| index.unfinished());
    for id in ids
        .inspect_err(|error| tracing::error!(%error, "cannot look for open turns"))
        .unwrap_or_default()
    {
        let session = supervisor.sessions.open(&id, None);
        if let Err(problem) = session.and_then(|session| recover(&supervisor, &session, None)) {
            tracing::warn!(session = %id, %problem, "cannot recover a turn");
        }
    }
}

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
                let run = Run::new(supervisor, session, stored_setup(supervisor, session, None)?.0);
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
