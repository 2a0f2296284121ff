//! Looking after the questions of an agent that nobody watches: telling the user of each, and denying
//! it at its deadline. That follows from the times in the log, so a restart does not move it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Decider, PermissionResolved, Trigger, UserAnswered};
use stell_proto::{millis, now};
use stell_timetable::NAP;
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::inbox;
use super::notify::{self, Notice, Occasion};
use crate::agent::Agent;
use crate::paths::text;
use crate::session::State;

const TOO_LATE: &str = "It needs the user's approval, and nobody gave that in time.";

struct Open {
    /// Tells it from the agent's other questions.
    name: String,
    /// In milliseconds since 1970.
    asked: u64,
    subject: String,
    denial: Data,
}

/// `None` unless a schedule or a goal has started the top session's turn.
pub(crate) fn attend(agent: &Arc<Agent>) -> Option<AbortOnDropHandle<()>> {
    let trigger = agent.session.top().read(|state| state.turn.started.trigger.clone())?;
    // The user has heard of those from before a restart.
    let known = agent.session.read(open_in).into_iter().map(|open| (open.name, Instant::now()));
    Some(AbortOnDropHandle::new(tokio::spawn(watch(agent.clone(), trigger, known.collect()))))
}

async fn watch(agent: Arc<Agent>, trigger: Trigger, mut seen: HashMap<String, Instant>) {
    let (session, mut log) = (&agent.session, agent.session.length());
    let patience = Duration::from_secs(trigger.question_timeout_s.into());
    loop {
        let (questions, mut nap) = (session.read(open_in), NAP);
        seen.retain(|name, _| questions.iter().any(|open| open.name == *name));
        for open in &questions {
            let first_seen = seen.entry(open.name.clone()).or_insert_with(|| {
                tell(&agent, &trigger, open);
                Instant::now()
            });
            // The wall clock may be set back, and the other stands still while a laptop sleeps.
            let by_the_wall = Duration::from_millis(millis(now()).saturating_sub(open.asked));
            match patience.saturating_sub(by_the_wall.max(first_seen.elapsed())) {
                left if left.is_zero() => deny(&agent, &open.name),
                left => nap = nap.min(left),
            }
        }
        let _ = timeout(nap, log.changed()).await;
    }
}

/// Unless the user has answered just now.
fn deny(agent: &Agent, name: &str) {
    let denied = agent.session.append_with(|state| {
        open_in(state).into_iter().filter(|it| it.name == name).map(|it| it.denial).collect()
    });
    if let Err(problem) = denied {
        tracing::warn!(session = %agent.session.id, %problem, "a question stays past its deadline");
    }
}

fn open_in(state: &State) -> Vec<Open> {
    let permissions = state.turn.open_questions().map(|open| Open {
        name: open.asked.question.clone(),
        asked: open.time,
        subject: format!("{}: {}", open.asked.tool, open.asked.subject),
        denial: Data::PermissionResolved(PermissionResolved {
            question: open.asked.question.clone(),
            call_id: open.asked.call_id.clone(),
            decided_by: Decider::Nobody.into(),
            reason: TOO_LATE.to_owned(),
            ..PermissionResolved::default()
        }),
    });
    let in_words = state.turn.calls.iter().filter_map(|call| {
        let asked = call.asked.as_ref().filter(|_| call.answer.is_none())?;
        let call_id = asked.call_id.clone();
        Some(Open {
            name: format!("{call_id} {}", asked.text),
            asked: call.started.unwrap_or(u64::MAX),
            subject: asked.text.clone(),
            denial: Data::UserAnswered(UserAnswered { call_id, ..UserAnswered::default() }),
        })
    });
    permissions.chain(in_words).collect()
}

fn tell(agent: &Agent, trigger: &Trigger, open: &Open) {
    let (session, setup) = (&agent.session, &agent.run.setup);
    let (schedule, goal) = (trigger.schedule.clone(), trigger.goal.clone());
    let who = if goal.is_empty() { format!("schedule {schedule}") } else { format!("goal {goal}") };
    let is_permission = matches!(open.denial, Data::PermissionResolved(_));
    let notice = Notice {
        schedule,
        goal,
        session: session.id.to_string(),
        directory: text(&setup.directory),
        detail: open.subject.clone(),
        commands: inbox::to_answer(session.id.as_str(), is_permission),
        ..Notice::new(Occasion::Question, &who, "has a question", &session.top().summary().title)
    };
    notify::send(agent.supervisor(), setup, notice, Some(session.clone()));
}
