//! Starting, recovering and cancelling the turns of top sessions.

mod order;

use std::sync::Arc;

use stell_gateway::Route;
use stell_permissions::Mode;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    self, Author, Caller, ModelWaiting, Overrides, SessionCreated, SessionWarning, TurnStarted,
    UserMessage,
};
use stell_proto::{Problem, VERSION};
use tokio_util::sync::CancellationToken;

pub(crate) use self::order::Order;
use crate::agent::Agent;
use crate::run::Run;
use crate::session::{Occupation, Session, State};
use crate::setup::{Setup, Wire};
use crate::supervisor::Supervisor;
use crate::worker::text;
use crate::{restore, shorten};

const MAX_TITLE_BYTES: usize = 80;
const PLAN_MODE: &str = include_str!("turns/plan_mode.md");
const PLAN_MODE_OVER: &str = "Plan mode is over: you may change files.";

pub(crate) fn title_of(prompt: &str) -> String {
    shorten(prompt.trim().lines().next().unwrap_or_default(), MAX_TITLE_BYTES)
}

pub(crate) fn message(author: Author, text: &str) -> Data {
    Data::UserMessage(UserMessage { text: text.to_owned(), author: author.into(), images: vec![] })
}

/// Makes a session, and starts its first turn if there is an order.
pub(crate) fn create(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
    order: Option<Order>,
) -> Result<Arc<Session>, Problem> {
    let (has_order, order) = (order.is_some(), order.unwrap_or_default());
    let setup = Setup::of_caller(&supervisor.home, caller, &order.overrides)?;
    let created = Data::SessionCreated(SessionCreated {
        title: title_of(order.text()),
        workspace: text(&setup.project.location.root),
        directory: text(&setup.directory),
        version: VERSION.to_owned(),
        ..Default::default()
    });
    // Wrong settings leave no session behind.
    let routes = has_order.then(|| usable_routes(&setup, &order)).transpose()?;
    let session = supervisor.sessions.open(&supervisor.sessions.new_id(), None)?;
    let cancel = CancellationToken::new();
    match routes.zip(session.occupy(&cancel)) {
        Some((routes, occupation)) => {
            Start { setup, routes, order, cancel, occupation }.go(
                supervisor,
                &session,
                Some(created),
            )?;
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
    let cancel = CancellationToken::new();
    let occupation = loop {
        let (mut is_open, mut fits) = (false, true);
        session.append_with(|state| {
            (is_open, fits) = (state.is_active(), order.fits(&state.turn.started));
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
    if order.words.is_empty() && !session.read(|state| matches!(state.turn.outcome, Some(Err(_)))) {
        return Ok(());
    }
    if let Some(parent) = &session.parent {
        return Err(Problem::invalid(format!(
            "session {} is a subagent whose task has ended",
            session.id
        ))
        .hint(format!("go on with the session above it, {}", parent.top().id)));
    }
    let setup = Setup::of_session(
        &supervisor.home,
        &session.created(),
        caller.environment,
        &order.overrides,
    )?;
    setup.require_workspace()?;
    let routes = usable_routes(&setup, &order)?;
    Start { setup, routes, order, cancel, occupation }.go(supervisor, session, None)
}

fn usable_routes(setup: &Setup, order: &Order) -> Result<Vec<Route>, Problem> {
    let routes = setup.routes()?;
    let unpriced = routes.iter().find(|route| route.cost(&Default::default()).is_none());
    if let Some(route) = unpriced.filter(|_| order.overrides.max_cost > 0.0) {
        let key = format!("providers.{}.prices.{:?}", route.provider(), route.model());
        return Err(Problem::invalid(format!("--max-cost needs the prices of {}", route.name()))
            .hint(format!("set {key} = {{ input = 3.0, output = 15.0 }}, for a million tokens")));
    }
    routes[0].lacks_key().map_or(Ok(routes), |lack| Err(lack.into()))
}

/// A turn that has all it needs to begin.
struct Start {
    setup: Setup,
    routes: Vec<Route>,
    order: Order,
    cancel: CancellationToken,
    occupation: Occupation,
}

impl Start {
    fn go(
        self,
        supervisor: &Arc<Supervisor>,
        session: &Arc<Session>,
        created: Option<Data>,
    ) -> Result<(), Problem> {
        let Self { setup, routes, order, cancel, occupation } = self;
        let mode = setup.settings.mode;
        let mut events = Vec::from_iter(created);
        events.push(Data::TurnStarted(TurnStarted {
            model: routes[0].name().to_owned(),
            mode: mode.to_wire(),
            sandbox: setup.settings.sandbox.level.to_wire(),
            overrides: Some(order.overrides),
            unattended: order.unattended,
        }));
        events.extend(order.words);
        events.extend(session.read(|state| state.jobs.news(None)));
        if mode == Mode::Plan {
            events.push(message(Author::Stell, PLAN_MODE));
        } else if session.read(|state| state.turn.mode == v1::Mode::Plan) {
            events.push(message(Author::Stell, PLAN_MODE_OVER));
        }
        let warnings = setup.warnings.iter().cloned();
        events.extend(warnings.map(|message| Data::SessionWarning(SessionWarning { message })));

        supervisor.store.save_environment(&session.id, &setup.stored_environment())?;
        session.append(events)?;
        Agent::top(Run::new(supervisor, session, setup, routes), session, cancel)?
            .spawn(occupation);
        Ok(())
    }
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
    let setup =
        Setup::of_session(&supervisor.home, &session.created(), environment.variables, &flags)?;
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
        let agent = Agent::top(Run::new(supervisor, session, setup, Vec::new()), session, cancel)?;
        restore::finish_later(agent, occupation);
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
    Agent::top(Run::new(supervisor, session, setup, routes), session, cancel)?.spawn(occupation);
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
                let run = Run::new(
                    supervisor,
                    session,
                    stored_setup(supervisor, session, None)?.0,
                    Vec::new(),
                );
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
