//! The task that sees to one schedule or goal, and what the two kinds do alike with their sessions.
//!
//! Each step reads off the record and the log what is to be done, so after a kill it is the same
//! step. One that fails twice holds the entry: the user is told once, and it is tried after each nap.

use std::sync::Arc;
use std::time::Duration;
use std::{future, mem};

use futures::future::BoxFuture;
use jiff::Timestamp;
use stell_proto::Problem;
use stell_timetable::{Ending, Kind, NAP};
use tokio::task::{JoinHandle, block_in_place};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tonic::Code;

use super::inbox;
use super::notify::{Notice, Occasion};
use super::shelf::Entry;
use crate::session::{Session, State};
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::turns::{self, Order};
use crate::words::shorten;
use crate::worktrees;

pub(super) const REPORT_BYTES: usize = 2_000;
/// Before a turn is taken up again that has stalled, as on a full disk.
const AFTER_STALL: Duration = Duration::from_secs(5);
/// Time for the client that has started the supervisor to bring a key. It also paces a hold whose
/// cause differs each time, which is a change to the record.
const AFTER_FAILURE: Duration = Duration::from_secs(1);

/// What a step waits for before the next. A change to the record ends any wait.
#[derive(Debug)]
pub(super) enum Wait {
    Nothing,
    For(Duration),
    Vacancy(Arc<Session>),
    /// The user alone, for whom the supervisor does not stay.
    User,
}

pub(super) type Step<T> =
    for<'a> fn(&'a Arc<Supervisor>, &'a Entry<T>) -> BoxFuture<'a, Result<Wait, Problem>>;

/// The task ends with the entry.
pub(super) fn spawn<T: Kind>(
    supervisor: &Arc<Supervisor>,
    entry: Arc<Entry<T>>,
    step: Step<T>,
) -> JoinHandle<()> {
    let (mut busy, supervisor) = (Some(supervisor.busy()), supervisor.clone());
    tokio::spawn(async move {
        let (mut changes, mut is_failing) = (entry.changes(), false);
        while !entry.ended.is_cancelled() {
            busy.get_or_insert_with(|| supervisor.busy());
            changes.mark_unchanged();
            let stepped = step(&supervisor, &entry).await;
            if entry.ended.is_cancelled() {
                break;
            }
            let was_failing = mem::replace(&mut is_failing, stepped.is_err());
            let pause = || entry.ended.run_until_cancelled(sleep(AFTER_FAILURE));
            if is_failing && !was_failing {
                pause().await;
                continue;
            }
            let noted = note_hold(&supervisor, &entry, stepped.as_ref().err());
            if let Err(problem) = &noted {
                tracing::error!(id = %entry.id, %problem, "a {} is stuck", T::NOUN);
            }
            if is_failing || noted.is_err() {
                pause().await;
            }
            let wait = stepped.unwrap_or(Wait::For(NAP));
            busy.take_if(|_| matches!(wait, Wait::User));
            tokio::select! {
                () = wait.pass() => {}
                _ = changes.changed() => {}
                () = entry.ended.cancelled() => {}
            }
        }
    })
}

fn note_hold<T: Kind>(
    supervisor: &Arc<Supervisor>,
    entry: &Entry<T>,
    problem: Option<&Problem>,
) -> Result<(), Problem> {
    let hold = problem.map(|problem| shorten(&problem.message, REPORT_BYTES));
    let before = entry.update(|record| mem::replace(&mut record.hold, hold.clone()))?;
    if let (None, Some(detail)) = (before, hold) {
        let commands = inbox::to_resume::<T>(&entry.id);
        let notice = Notice { detail, commands, ..entry.notice(Occasion::Held, "is held") };
        entry.notify(supervisor, notice, None);
    }
    Ok(())
}

impl Wait {
    async fn pass(self) {
        match self {
            Self::Nothing => tokio::task::yield_now().await,
            Self::For(period) => sleep(period).await,
            Self::Vacancy(session) => {
                session.vacated().await;
                if session.read(State::is_active) && session.occupant().is_none() {
                    sleep(AFTER_STALL).await;
                }
            }
            Self::User => future::pending().await,
        }
    }
}

/// `None` if it has yet to be made, or has been deleted.
pub(super) fn session(supervisor: &Supervisor, id: &str) -> Result<Option<Arc<Session>>, Problem> {
    match supervisor.sessions.find(id) {
        Err(problem) if problem.code == Code::NotFound => Ok(None),
        found => Ok(Some(found?).filter(|session| session.seq() > 0)),
    }
}

/// Starts a turn in a session that has none open.
pub(super) async fn start_turn<T: Kind>(
    supervisor: &Arc<Supervisor>,
    entry: &Entry<T>,
    session: &Arc<Session>,
    order: Order,
) -> Result<(), Problem> {
    entry.ready(supervisor)?;
    let (home, created) = (&supervisor.home, session.created());
    let setup =
        block_in_place(|| Setup::of_session(home, &created, entry.caller(), &order.overrides));
    turns::start_with(supervisor, session, setup?, order).await
}

/// Sees that the session's open turn is running, with the entry's secrets. `None` if it has none.
pub(super) fn follow<T: Kind>(
    supervisor: &Arc<Supervisor>,
    entry: &Entry<T>,
    session: &Arc<Session>,
) -> Result<Option<Wait>, Problem> {
    if !session.read(State::is_active) {
        return Ok(None);
    } else if session.occupant().is_none() {
        let lender = entry.caller();
        let (setup, withheld) = turns::stored_setup(supervisor, session, Some(&lender))?;
        if let Some(lack) = turns::lack(&setup, &withheld)? {
            return Err(Problem::failed(lack));
        }
        turns::recover(supervisor, session, Some(&lender))?;
    }
    Ok(Some(Wait::Vacancy(session.clone())))
}

/// Of the session's last turn.
pub(super) fn ending(session: &Session) -> Ending {
    session.read(|state| {
        let report = match &state.turn.outcome {
            Some(Ok(answer)) => answer.as_str(),
            Some(Err(problem)) => problem.message.as_str(),
            None => "",
        };
        let summary = &state.summary;
        let time = summary.session.updated.and_then(|it| Timestamp::new(it.seconds, it.nanos).ok());
        Ending {
            time: time.unwrap_or_else(Timestamp::now),
            state: summary.session.state(),
            report: shorten(report.trim(), REPORT_BYTES),
            branches: summary.branches.clone(),
        }
    })
}

/// Ends the session's jobs, and removes its worktree, whose work is on its branch. Both would pile up.
pub(super) async fn put_away(supervisor: &Arc<Supervisor>, session: &Arc<Session>) {
    if supervisor.terminals.has(&session.id) {
        return;
    }
    let Some(_occupation) = session.occupy_if_idle(&CancellationToken::new()).await else { return };
    supervisor.jobs.end_all(&session.id, "killed, because its run or its goal has ended").await;
    if !worktrees::folder(supervisor, &session.id).exists() {
        return;
    }
    let retired = async {
        let setup = turns::stored_setup(supervisor, session, None)?.0;
        worktrees::retire(&worktrees::agent(supervisor, session, setup)?).await
    };
    if let Err(problem) = Box::pin(retired).await {
        let _ = session.warn(format!("the worktree stays: {}", problem.message));
    }
}
