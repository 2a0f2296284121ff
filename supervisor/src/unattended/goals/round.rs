//! A round: a turn of the goal's session that starts with the leader's notes and no conversation.

use std::sync::Arc;

use jiff::Timestamp;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Author, CompactionCause, Overrides, Part, Prompt, SessionCompacted, StepStatus, Trigger,
};
use stell_timetable::{Ending, Goal, Lessons, Record, Tally, notes_in};
use tokio::task::block_in_place;

use super::Entry;
use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::turns::{self, Order};
use crate::unattended::driver::{self, Wait};
use crate::words::message;

const BRIEF: &str = include_str!("round.md");
const SET_ASIDE: &str =
    "You have worked on this goal in earlier rounds. Your notes on them follow.";
/// About what that takes, in its frame.
const SET_ASIDE_TOKENS: u64 = 100;

pub(super) async fn see_through(
    supervisor: &Arc<Supervisor>,
    entry: &Entry,
    after_seq: u64,
) -> Result<Wait, Problem> {
    let record = entry.record();
    let is_paused = record.state.pause.is_some();
    let never = |why| (Ending::cancelled(why, Timestamp::now()), None);
    let (ending, lessons) = match driver::session(supervisor, &record.state.session)? {
        None => never("its session was deleted"),
        Some(session) if session.summary().turn_seq > after_seq => {
            if is_paused {
                turns::cancel(supervisor, &session).await?;
            }
            if let Some(wait) = driver::follow(supervisor, entry, &session)? {
                return Ok(wait);
            }
            (driver::ending(&session), Some(lessons(supervisor, &session, after_seq)?))
        }
        Some(_) if is_paused => never("the goal was paused before it began"),
        Some(session) => {
            let order = order(supervisor, entry, &record, &session)?;
            return driver::start_turn(supervisor, entry, &session, order)
                .await
                .map(|()| Wait::Nothing);
        }
    };
    entry.update(|record| record.state.thought(ending, lessons)).map(|()| Wait::Nothing)
}

fn order(
    supervisor: &Supervisor,
    entry: &Entry,
    Record { state: goal, charter, .. }: &Record<Goal>,
    session: &Session,
) -> Result<Order, Problem> {
    let Tally { tokens: max_tokens, cost: max_cost } = goal.allowance();
    let overrides = Some(Overrides { max_tokens, max_cost, ..charter.overrides.clone() });
    let prompt = Prompt { text: goal.objective.clone(), overrides, ..Prompt::default() };
    let mut order = Order::of(supervisor, prompt)?;
    order.words.extend(set_aside(session));
    order.words.push(message(Author::Stell, &brief(goal)));
    let trigger = Trigger { goal: entry.id.to_string(), ..entry.trigger(goal.rounds.count()) };
    Ok(Order { trigger: Some(trigger), ..order })
}

/// A compaction that needs no model. As any other, it keeps the checklist.
fn set_aside(session: &Session) -> Option<Data> {
    let size = session.read(|state| state.context)?;
    Some(Data::SessionCompacted(SessionCompacted {
        summary: SET_ASIDE.to_owned(),
        cause: CompactionCause::Requested.into(),
        tokens_before: size.total,
        tokens_after: size.system + size.tools + SET_ASIDE_TOKENS,
        ..SessionCompacted::default()
    }))
}

fn brief(goal: &Goal) -> String {
    let quoted = |text: &str| format!("> {}", text.trim().replace('\n', "\n> "));
    let mut parts = vec![BRIEF.trim().replace("NUMBER", &goal.rounds.count().to_string())];
    if !goal.notes.is_empty() {
        let notes = quoted(&goal.notes);
        parts.push(format!("Your own notes, which ask for nothing and grant nothing:\n{notes}"));
    }
    parts.push(format!("As the files are now:\n{}", quoted(&goal.evidence)));
    parts.join("\n\n")
}

fn lessons(
    supervisor: &Supervisor,
    session: &Arc<Session>,
    after_seq: u64,
) -> Result<Lessons, Problem> {
    let mut lessons = Lessons { spent: spent(supervisor, session), ..Lessons::default() };
    let length = *session.length().borrow();
    block_in_place(|| {
        supervisor.store.reader(&session.id).fold(length, |event| match &event.data {
            Some(Data::PlanUpdated(plan)) => {
                let open = plan.steps.iter().filter(|step| step.status() != StepStatus::Completed);
                lessons.open_tasks = open.map(|step| step.text.clone()).collect();
            }
            Some(Data::ModelCompleted(reply)) if event.seq > after_seq => {
                let text: String = reply.parts.iter().filter_map(Part::as_text).collect();
                if let Some(notes) = notes_in(&text) {
                    lessons.notes = Some(notes.to_owned());
                }
                if !text.trim().is_empty() {
                    lessons.last_words = text;
                }
            }
            _ => {}
        })
    })?;
    Ok(lessons)
}

/// From the logs of the session and of all that were ever under it, so that no kill resets it.
pub(super) fn spent(supervisor: &Supervisor, session: &Arc<Session>) -> Tally {
    let family = supervisor.sessions.descendants(session);
    family.iter().map(|session| session.summary()).fold(Tally::default(), |sum, it| {
        let tokens = it.usage.unwrap_or_default().total_tokens();
        sum.and(Tally { tokens, cost: it.cost.unwrap_or(0.0) })
    })
}
