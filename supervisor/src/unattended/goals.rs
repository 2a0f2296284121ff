//! What users do with standing goals, and how one is pursued: by a `look` at its check, and a
//! `round` of the leader's if that fails. Both happen in one session, and so in one worktree.

mod look;
mod round;

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use stell_proto::Problem;
use stell_proto::v1::{self, AddGoalRequest, AddGoalResponse, Caller, Overrides, Prompt};
use stell_timetable::{Chore, Goal, Record, Tally};
use tokio::time::timeout;

use super::charter::{self, Draft};
use super::driver::{self, Wait};
use super::shelf;
use crate::supervisor::Supervisor;

type Entry = shelf::Entry<Goal>;

/// For a round to be cancelled and its work committed.
const WIND_UP: Duration = Duration::from_secs(60);

pub(crate) fn add(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
    request: AddGoalRequest,
) -> Result<AddGoalResponse, Problem> {
    let AddGoalRequest { objective, overrides, in_place, patrol, interval_s, .. } = request;
    let flags = overrides.unwrap_or_default();
    if flags.verify.trim().is_empty() {
        return Err(Problem::invalid("a goal needs a command that says whether it is reached")
            .hint("give one with --verify"));
    } else if flags.best_of > 0 {
        return Err(Problem::invalid("a goal has one leader, and so takes no --best-of"));
    }
    let budget = Tally { tokens: flags.max_tokens, cost: flags.max_cost };
    let prompt = Prompt { text: objective.clone(), overrides: Some(flags), ..Prompt::default() };
    let Draft { mut charter, secrets, outlook } =
        charter::draw_up(supervisor, caller, prompt, in_place, request.question_timeout_s)?;
    // Each round gets what is left of the budget.
    (charter.overrides.max_tokens, charter.overrides.max_cost) = (0, 0.0);
    let mut goal = Goal::new(objective, budget, interval_s);
    goal.patrols = patrol;
    let record = Record::new(charter, goal, Timestamp::now());
    let entry = supervisor.unattended.goals.add(record, secrets, &supervisor.stopping)?;
    let goal = Some(describe(&entry));
    drive(supervisor, entry);
    Ok(AddGoalResponse { goal, outlook: Some(outlook) })
}

pub(crate) fn list(supervisor: &Supervisor) -> Vec<v1::Goal> {
    let mut all = Vec::from_iter(supervisor.unattended.goals.all().iter().map(|it| describe(it)));
    all.iter_mut().for_each(|goal| goal.rounds.truncate(1));
    all
}

pub(crate) fn get(supervisor: &Supervisor, id: &str) -> Result<v1::Goal, Problem> {
    let entry = supervisor.unattended.goals.find(id)?;
    let record = entry.record();
    let session =
        record.state.is_thinking().then(|| supervisor.sessions.find(&record.state.session));
    let spent = session.and_then(Result::ok).map(|session| round::spent(supervisor, &session));
    Ok(record.describe(&entry.id, spent))
}

pub(crate) async fn pause(supervisor: &Supervisor, id: &str) -> Result<v1::Goal, Problem> {
    let entry = supervisor.unattended.goals.find(id)?;
    entry.update(|record| record.state.pause())??;
    wind_up(&entry).await?;
    Ok(describe(&entry))
}

pub(crate) fn resume(
    supervisor: &Supervisor,
    id: &str,
    caller: &Caller,
    budget: Tally,
) -> Result<v1::Goal, Problem> {
    let entry = supervisor.unattended.goals.find(id)?;
    if !(0.0..f64::INFINITY).contains(&budget.cost) {
        return Err(Problem::invalid("the limit on cost is not a positive number"));
    }
    entry.borrow_from(supervisor, caller)?;
    let setup = entry.ready(supervisor)?;
    let flags = Overrides { max_cost: budget.cost, ..Overrides::default() };
    setup.usable_routes(setup.routes()?[0].name(), &flags)?;
    entry.update(|record| record.state.resume(budget))??;
    Ok(describe(&entry))
}

pub(crate) async fn remove(supervisor: Arc<Supervisor>, id: String) -> Result<v1::Goal, Problem> {
    let entry = supervisor.unattended.goals.find(&id)?;
    // Paused first, so that no kill leaves a round that nothing will end. One that is done has none.
    if entry.update(|record| record.state.pause())?.is_ok() {
        wind_up(&entry).await?;
    }
    supervisor.unattended.goals.remove(&entry)?;
    let goal = describe(&entry);
    if let Ok(Some(session)) = driver::session(&supervisor, &goal.session) {
        driver::put_away(&supervisor, &session).await;
    }
    Ok(goal)
}

/// Waits for the driver to end the round of a goal that has been paused.
async fn wind_up(entry: &Entry) -> Result<(), Problem> {
    let is_over = |record: &Record<Goal>| !record.state.is_thinking();
    let _ = timeout(WIND_UP, entry.until(is_over)).await;
    let session = entry.read(|record| record.state.session.clone());
    entry.read(is_over).then_some(()).ok_or_else(|| {
        Problem::failed("the goal is paused, but its round has not ended")
            .hint(format!("`stell attach {session}` shows what holds it up"))
    })
}

fn describe(entry: &Entry) -> v1::Goal {
    entry.read(|record| record.describe(&entry.id, None))
}

pub(super) fn drive(supervisor: &Arc<Supervisor>, entry: Arc<Entry>) {
    driver::spawn(supervisor, entry, |supervisor, entry| step(supervisor, entry).boxed());
}

async fn step(supervisor: &Arc<Supervisor>, entry: &Entry) -> Result<Wait, Problem> {
    match entry.read(|record| record.state.chore(Timestamp::now())) {
        Chore::Rest => Ok(Wait::User),
        Chore::Sleep(nap) => Ok(Wait::For(nap)),
        Chore::Check { follows_round } => look::take(supervisor, entry, follows_round).await,
        Chore::Think { after_seq } => round::see_through(supervisor, entry, after_seq).await,
    }
}
