//! What users do with schedules, and how one is run.

use std::sync::Arc;

use futures::FutureExt;
use jiff::Timestamp;
use stell_proto::v1::{
    self, AddScheduleRequest, AddScheduleResponse, Caller, Prompt, SessionState, Trigger,
};
use stell_proto::{Problem, name_of};
use stell_timetable::{Duty, Ending, Record, Schedule, Timing, When, on_the_wire};
use tokio::task::block_in_place;

use super::charter::{self, Draft};
use super::driver::{self, Wait};
use super::inbox;
use super::notify::{Notice, Occasion};
use super::shelf;
use crate::session::{Session, State};
use crate::supervisor::Supervisor;
use crate::turns::{self, Order};

type Entry = shelf::Entry<Schedule>;

pub(crate) fn add(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
    request: AddScheduleRequest,
) -> Result<AddScheduleResponse, Problem> {
    let AddScheduleRequest { prompt: text, workflow, overrides, every_s, in_place, .. } = request;
    if workflow.is_some() && !text.is_empty() {
        return Err(Problem::invalid("a schedule runs a prompt or a workflow, and not both"));
    }
    let (now, tz) = (Timestamp::now(), caller.environment.get("TZ").map_or("", String::as_str));
    let when = When { cron: &request.cron, every_s, at: &request.at, zone: &request.time_zone, tz };
    let timing = block_in_place(|| Timing::new(when, now))?;
    let schedule = Schedule::new(text.clone(), workflow.clone(), timing, now);
    let prompt = Prompt { text, workflow, overrides, ..Prompt::default() };
    let Draft { charter, secrets, outlook } =
        charter::draw_up(supervisor, caller, prompt, in_place, request.question_timeout_s)?;
    let record = Record::new(charter, schedule, now);
    let entry = supervisor.unattended.schedules.add(record, secrets, &supervisor.stopping)?;
    let schedule = Some(describe(&entry));
    drive(supervisor, entry);
    Ok(AddScheduleResponse { schedule, outlook: Some(outlook) })
}

pub(crate) fn list(supervisor: &Supervisor) -> Vec<v1::Schedule> {
    let mut all =
        Vec::from_iter(supervisor.unattended.schedules.all().iter().map(|it| describe(it)));
    all.iter_mut().for_each(|schedule| schedule.runs.truncate(1));
    all
}

pub(crate) fn get(supervisor: &Supervisor, id: &str) -> Result<v1::Schedule, Problem> {
    supervisor.unattended.schedules.find(id).map(|entry| describe(&entry))
}

pub(crate) fn pause(supervisor: &Supervisor, id: &str) -> Result<v1::Schedule, Problem> {
    let entry = supervisor.unattended.schedules.find(id)?;
    entry.update(|record| (record.state.is_paused, record.state.has_failed) = (true, false))?;
    Ok(describe(&entry))
}

pub(crate) fn resume(
    supervisor: &Supervisor,
    id: &str,
    caller: &Caller,
) -> Result<v1::Schedule, Problem> {
    let entry = supervisor.unattended.schedules.find(id)?;
    entry.borrow_from(supervisor, caller)?;
    entry.ready(supervisor)?;
    entry.update(|record| record.state.resume(Timestamp::now()))?;
    Ok(describe(&entry))
}

/// Returns the run's session, once that has its turn.
pub(crate) async fn run(
    supervisor: &Supervisor,
    id: &str,
    caller: &Caller,
) -> Result<String, Problem> {
    let entry = supervisor.unattended.schedules.find(id)?;
    entry.borrow_from(supervisor, caller)?;
    entry.ready(supervisor)?;
    let session = supervisor.sessions.new_id().to_string();
    entry.update(|record| record.state.run_now(Timestamp::now(), session))??;
    let outcome = |record: &Record<Schedule>| match (record.state.runs.last()?, &record.hold) {
        (run, _) if !run.session.is_empty() => Some(Ok(run.session.clone())),
        (_, Some(why)) => Some(Err(why.clone())),
        (run, None) => run.ending.as_ref().map(|ending| Err(ending.report.clone())),
    };
    entry.until(|record| outcome(record).is_some()).await;
    let cut_off = || Err("the supervisor was stopped, or the schedule removed".to_owned());
    let started = entry.read(outcome).unwrap_or_else(cut_off);
    started.map_err(|why| Problem::failed(format!("the run has not started: {why}")))
}

pub(crate) fn remove(supervisor: &Supervisor, id: &str) -> Result<v1::Schedule, Problem> {
    let entry = supervisor.unattended.schedules.find(id)?;
    supervisor.unattended.schedules.remove(&entry).map(|()| describe(&entry))
}

fn describe(entry: &Entry) -> v1::Schedule {
    entry.read(|record| record.describe(&entry.id))
}

pub(super) fn drive(supervisor: &Arc<Supervisor>, entry: Arc<Entry>) {
    let task = driver::spawn(supervisor, entry.clone(), |supervisor, entry| {
        step(supervisor, entry).boxed()
    });
    let supervisor = supervisor.clone();
    tokio::spawn(async move {
        let _ = task.await;
        see_out(&supervisor, &entry).boxed().await;
    });
}

/// Sees to the end of a run that outlives its schedule.
async fn see_out(supervisor: &Arc<Supervisor>, entry: &Entry) {
    let is_stopping = || supervisor.stopping.is_cancelled();
    let id = entry.read(|record| record.state.session().map(str::to_owned));
    let Some(id) = id.filter(|_| !is_stopping()) else { return };
    let Ok(Some(session)) = driver::session(supervisor, &id) else { return };
    let _busy = supervisor.busy();
    session.vacated().await;
    if session.summary().turn_seq > 0 && !session.read(State::is_active) && !is_stopping() {
        let ending = driver::ending(&session);
        driver::put_away(supervisor, &session).await;
        announce(supervisor, entry, session, ending);
    }
}

async fn step(supervisor: &Arc<Supervisor>, entry: &Entry) -> Result<Wait, Problem> {
    let new_session = || supervisor.sessions.new_id().to_string();
    match entry.update(|record| record.state.duty(Timestamp::now(), new_session))? {
        Duty::Rest => Ok(Wait::User),
        Duty::Sleep(nap) if entry.lost_keys().is_empty() => Ok(Wait::For(nap)),
        // The user should hear of that now, and not find it in the morning.
        Duty::Sleep(nap) => entry.ready(supervisor).map(|_| Wait::For(nap)),
        Duty::Start { session, due } => {
            let started = start(supervisor, entry, &session, due).await;
            let now = Timestamp::now();
            entry.update(|record| match (started, &record.hold) {
                (Ok(()), _) => {
                    record.state.started(now);
                    Ok(Wait::Nothing)
                }
                // A pause ends the wait for what it lacks.
                (Err(problem), Some(_)) if record.state.is_paused => {
                    record.state.ended(Ending::cancelled(&problem.message, now));
                    Ok(Wait::Nothing)
                }
                (Err(problem), _) => Err(problem),
            })?
        }
        Duty::Follow { session } => follow(supervisor, entry, &session).await,
    }
}

/// Does what a kill has left undone of a run's start, which mostly is all of it.
async fn start(
    supervisor: &Arc<Supervisor>,
    entry: &Entry,
    id: &str,
    due: Option<Timestamp>,
) -> Result<(), Problem> {
    let Record { state: Schedule { prompt: text, workflow, runs, .. }, charter, .. } =
        entry.record();
    let (schedule, due) = (entry.id.to_string(), due.map(on_the_wire));
    let trigger = Some(Trigger { schedule, due, ..entry.trigger(runs.count()) });
    let prompt = Prompt { text, workflow, overrides: Some(charter.overrides), ..Prompt::default() };
    let order = Order { trigger, ..Order::of(supervisor, prompt)? };
    match driver::session(supervisor, id)? {
        Some(session) if session.summary().turn_seq > 0 => Ok(()),
        Some(session) => driver::start_turn(supervisor, entry, &session, order).await,
        None => {
            entry.ready(supervisor)?;
            turns::create_as(
                supervisor,
                id.parse()?,
                entry.caller(),
                Some(order),
                !charter.in_place,
            )
            .map(drop)
        }
    }
}

async fn follow(supervisor: &Arc<Supervisor>, entry: &Entry, id: &str) -> Result<Wait, Problem> {
    let Some(session) = driver::session(supervisor, id)? else {
        let ending = Ending::cancelled("its session was deleted", Timestamp::now());
        return entry.update(|record| record.state.ended(ending)).map(|()| Wait::Nothing);
    };
    if let Some(wait) = driver::follow(supervisor, entry, &session)? {
        return Ok(wait);
    }
    let ending = driver::ending(&session);
    driver::put_away(supervisor, &session).await;
    entry.update(|record| record.state.ended(ending.clone()))?;
    announce(supervisor, entry, session, ending);
    Ok(Wait::Nothing)
}

fn announce(supervisor: &Arc<Supervisor>, entry: &Entry, session: Arc<Session>, ending: Ending) {
    let Ending { state, report: detail, branches, .. } = ending;
    let how = match state {
        SessionState::Completed => "has completed a run",
        SessionState::Cancelled => "had a run cancelled",
        _ => "has failed a run",
    };
    let id = session.id.to_string();
    let commands = inbox::to_review(&id, &branches);
    let (notice, state) = (entry.notice(Occasion::RunEnded, how), name_of(state));
    let notice = Notice { session: id, state, detail, branches, commands, ..notice };
    entry.notify(supervisor, notice, Some(session));
}
