//! Putting a call to the user. The question and its answer are events, so both outlast a crash.

use stell_permissions::{Decision, Effect};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Decider, PermissionRequested, PermissionResolved};

use crate::agent::Agent;
use crate::session::State;
use crate::words::some_of;

const NOBODY: &str = "It needs the user's approval, and nobody is there to give it.";
/// For one call, or for none in one turn: a web page can name hosts without end. Any more are refused.
const MAX_QUESTIONS: usize = 100;

impl Agent {
    /// Asks, or rejoins the same question if it has been asked, and waits for the answer.
    /// `is_cleared` matters only in a scenario, where nobody is asked.
    pub(super) async fn ask(
        &self,
        call_id: &str,
        tool: &str,
        effect: &Effect,
        decision: &Decision,
        is_cleared: bool,
    ) -> Result<Result<(), String>, Problem> {
        let subject = subject(tool, effect);
        let playback = self.run.setup.playback.as_ref();
        let played = playback.map(|it| it.verdict(&self.session, (call_id, &subject), is_cleared));
        let find = |state: &State| {
            let mut questions = state.turn.questions.iter();
            let same = questions.find(|q| q.asked.call_id == call_id && q.asked.subject == subject);
            same.map(|question| (question.asked.question.clone(), question.verdict.clone()))
        };
        self.session.append_with(|state| {
            let (mut events, known) = (Vec::new(), find(state));
            let fresh = || format!("q{}", state.summary.session.seq + 1);
            let question = known.as_ref().map_or_else(fresh, |(question, _)| question.clone());
            let earlier = state.turn.questions.iter().filter(|q| q.asked.call_id == call_id);
            if known.is_none() && state.is_active() && earlier.count() < MAX_QUESTIONS {
                events.push(Data::PermissionRequested(PermissionRequested {
                    question: question.clone(),
                    call_id: call_id.to_owned(),
                    tool: tool.to_owned(),
                    subject: subject.clone(),
                    reason: decision.reason.clone(),
                    rules: decision.rules.iter().map(ToString::to_string).collect(),
                }));
            }
            let is_open = !events.is_empty() || matches!(known, Some((_, None)));
            let nobodys = state.turn.started.unattended.then(|| PermissionResolved {
                decided_by: Decider::Nobody.into(),
                reason: NOBODY.to_owned(),
                ..Default::default()
            });
            if let Some(verdict) = played.or(nobodys).filter(|_| is_open) {
                let call_id = call_id.to_owned();
                events.push(Data::PermissionResolved(PermissionResolved {
                    question,
                    call_id,
                    ..verdict
                }));
            }
            events
        })?;
        // A question that has gone with its call counts as refused.
        let answered = |state: &State| {
            find(state).map_or(Some(PermissionResolved::default()), |(_, verdict)| verdict)
        };
        let verdict = self.session.wait_for(answered).await;
        self.run.grant(&verdict.granted);
        Ok(match verdict.decided_by() {
            _ if verdict.allowed => Ok(()),
            Decider::User if verdict.reason.is_empty() => Err("The user said no.".to_owned()),
            Decider::User => Err(format!("The user said no, and why: {}", verdict.reason)),
            _ => Err(format!("{}. {}", decision.reason.trim_end_matches('.'), verdict.reason)),
        })
    }
}

/// Exactly what the user is asked to allow.
pub(super) fn subject(tool: &str, effect: &Effect) -> String {
    match effect {
        Effect::Read(targets) | Effect::Write(targets) => {
            some_of(targets.iter().map(|target| target.real.display()), usize::MAX)
        }
        Effect::Convert { source, product } => {
            format!("{} from {}", product.real.display(), source.real.display())
        }
        Effect::Command { line, .. } => line.clone(),
        Effect::Connect { host, port } => format!("{host}:{port}"),
        Effect::Submit { method, host, port } => format!("{method} to {host}:{port}"),
        Effect::Interact { action } => action.clone(),
        Effect::LeavePlan { plan } => plan.clone(),
        Effect::External { arguments, .. } => arguments.clone(),
        _ => tool.to_owned(),
    }
}
