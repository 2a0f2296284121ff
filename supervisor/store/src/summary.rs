//! A session at a glance, as a fold over its events.

use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Author, Change, Event, Session, SessionState, ToolFailed, TurnFailure, Usage, UserAnswered,
};

const MAX_TITLE_BYTES: usize = 80;

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub session: Session,
    /// Where the work of a top session in a worktree was last saved.
    pub branches: Vec<String>,
    /// Those that have no answer yet.
    questions: Vec<String>,
    /// An undo or a merge that no turn will see through.
    writing: bool,
}

impl Summary {
    /// Whether a turn, an undo or a merge has begun and not ended. After a crash it must be taken up.
    pub fn is_unfinished(&self) -> bool {
        self.session.is_active() || self.writing
    }

    pub fn apply(&mut self, event: &Event) {
        let session = &mut self.session;
        if session.id.is_empty() {
            (session.id, session.created) = (event.session.clone(), event.time);
            session.set_state(SessionState::New);
        }
        (session.seq, session.updated) = (event.seq, event.time);
        match &event.data {
            Some(Data::SessionCreated(created)) => {
                session.title.clone_from(&created.title);
                session.workspace.clone_from(&created.workspace);
                (session.checkout, session.name) = (created.checkout.clone(), created.name.clone());
                session.parent = Some(created.parent.clone()).filter(|id| !id.is_empty());
            }
            Some(Data::SessionRenamed(renamed)) => session.title.clone_from(&renamed.title),
            Some(Data::TurnStarted(turn)) => {
                (session.turn_seq, session.model) = (event.seq, turn.model.clone());
                session.set_state(SessionState::Running);
                self.questions.clear();
            }
            // It was made before its first prompt.
            Some(Data::UserMessage(words))
                if session.title.is_empty() && words.author() == Author::User =>
            {
                session.title = title_of(&words.text);
            }
            Some(Data::TurnCompleted(_)) => session.set_state(SessionState::Completed),
            Some(Data::TurnFailed(failed)) => session.set_state(match failed.cause() {
                TurnFailure::Cancelled => SessionState::Cancelled,
                _ => SessionState::Failed,
            }),
            Some(Data::ModelCompleted(reply)) => {
                charge(session, reply.usage.unwrap_or_default(), reply.cost)
            }
            Some(Data::MemoryReviewed(review)) => {
                charge(session, review.usage.unwrap_or_default(), review.cost)
            }
            Some(Data::GatewayServed(served)) => {
                served.usage.into_iter().for_each(|usage| charge(session, usage, served.cost));
            }
            Some(Data::SessionCompacted(compacted)) => {
                compacted
                    .usage
                    .into_iter()
                    .for_each(|usage| charge(session, usage, compacted.cost));
            }
            Some(Data::UserAsked(asked)) => self.questions.push(asked.call_id.clone()),
            Some(
                Data::UserAnswered(UserAnswered { call_id, .. })
                | Data::ToolFailed(ToolFailed { call_id, .. }),
            ) => self.questions.retain(|question| question != call_id),
            Some(Data::PermissionRequested(asked)) => {
                self.questions.push(asked.question.clone());
            }
            Some(Data::PermissionResolved(verdict)) => {
                self.questions.retain(|question| *question != verdict.question);
            }
            Some(Data::RestoreStarted(_)) => self.writing = true,
            Some(Data::MergeStarted(_)) => self.writing |= !session.is_active(),
            Some(Data::CheckpointCreated(point)) => {
                self.writing &= !matches!(point.cause(), Change::Restore | Change::Merge);
            }
            Some(Data::WorktreeSaved(saved)) if !saved.branches.is_empty() => {
                self.branches.clone_from(&saved.branches);
            }
            _ => {}
        }
        if session.is_active() {
            let waiting = !self.questions.is_empty();
            session.set_state(if waiting { SessionState::Waiting } else { SessionState::Running });
        }
    }
}

/// The first line, cut short if it is long.
pub fn title_of(prompt: &str) -> String {
    let line = prompt.trim().lines().next().unwrap_or_default();
    match line.floor_char_boundary(MAX_TITLE_BYTES) {
        end if end < line.len() => format!("{}…", &line[..end]),
        _ => line.to_owned(),
    }
}

fn charge(session: &mut Session, usage: Usage, cost: Option<f64>) {
    let so_far = if session.usage.is_none() { Some(0.0) } else { session.cost };
    session.cost = so_far.zip(cost).map(|(so_far, cost)| so_far + cost);
    *session.usage.get_or_insert_default() += usage;
}
