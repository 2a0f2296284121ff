//! Making top sessions, and starting and steering their turns.

mod cancel;
mod fork;
mod order;
pub(crate) mod questions;
pub(crate) mod receipts;
mod recovery;
mod start;

use std::sync::Arc;

use stell_proto::v1::event::Data;
use stell_proto::v1::{self, Caller, MailSent, ModeChanged, SessionCreated};
use stell_proto::{Problem, SessionId, VERSION};
use tokio_util::sync::CancellationToken;

pub(crate) use self::cancel::cancel;
pub(crate) use self::fork::fork;
pub(crate) use self::order::Order;
pub(crate) use self::recovery::{lack, recover, recover_all, stored_setup};
use self::start::Start;
use crate::paths::text;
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
    create_as(supervisor, supervisor.sessions.new_id(), caller, order, in_worktree)
}

/// As `create`, with an id that has no events yet.
pub(crate) fn create_as(
    supervisor: &Arc<Supervisor>,
    id: SessionId,
    caller: Caller,
    order: Option<Order>,
    in_worktree: bool,
) -> Result<Arc<Session>, Problem> {
    let flags = order.as_ref().map(|order| order.overrides.clone()).unwrap_or_default();
    let forge = order.as_ref().and_then(|order| order.forge.clone());
    let setup = Setup::of_caller(&supervisor.home, caller, &flags)?.suited_to(forge.as_ref());
    let root = &setup.project.location.root;
    if in_worktree && forge.is_none() && setup.project.location.git.is_none() {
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
        forge,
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

/// Finds all that would keep a new session's turn from starting, and starts none.
pub(crate) fn vet(setup: Setup, order: Order) -> Result<(), Problem> {
    Start::plan(setup, order, &State::default()).map(drop)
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
    let words = vec![Data::MailSent(MailSent { from, to, text, origin: order.messages_request() })];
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
    mut order: Order,
) -> Result<(), Problem> {
    crate::forge::govern(supervisor, session, &mut order)?;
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
    let occupation = session.occupy_between_turns(&cancel).await?;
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
