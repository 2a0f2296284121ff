//! Standing in for the model and the user while a scenario is played.
//!
//! A recorded reply takes no time, which would change how agents that work side by side meet. So
//! each is held until the replies and the ends of turns that came before it have come again.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use stell_gateway::Reply;
use stell_permissions::Mode;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, Decider, PermissionResolved, UserAnswered};
use stell_proto::{Problem, SessionId};
use tokio::sync::watch;
use tokio::time::timeout;

use super::cast::{Cast, name_of};
use super::format::{Cue, CueKind};
use super::tape::reword;
use crate::session::{Session, Sessions};
use crate::words::{message, shorten};
use crate::{lock, worktrees};

pub(crate) const MODEL: &str = "scenario/recorded";
/// How much longer than it first took a reply is held. After that the run has gone another way.
const PATIENCE: Duration = Duration::from_secs(20);
const MAX_LATENCY: Duration = Duration::from_secs(600);
const BEYOND: &str = "A scenario may do only what the settings allow without a question.";
const NO_ANSWER: &str = "(The scenario has no answer.)";

#[derive(Debug)]
pub(crate) struct Playback {
    /// The mode of the user's own settings.
    pub(crate) ceiling: Mode,
    /// The project whose scenario it is.
    pub(crate) project: PathBuf,
    pub(crate) window: u32,
    pub(super) cast: Mutex<Cast>,
    /// What the recording did that the settings do not allow.
    pub(super) overreach: Mutex<Vec<String>>,
    /// Each with the number of replies before it in its turn.
    cues: Vec<(u32, Cue)>,
    /// Where in those each turn's are.
    turns: HashMap<(String, u32), Vec<usize>>,
    /// How many of them have come again.
    passed: watch::Sender<usize>,
}

impl Playback {
    pub(super) fn new(
        ceiling: Mode,
        project: PathBuf,
        window: u32,
        cast: Cast,
        cues: Vec<Cue>,
    ) -> Self {
        let (mut turns, mut steps) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        let number = |(at, cue): (usize, Cue)| {
            let turn = (cue.agent.clone(), cue.turn);
            turns.entry(turn.clone()).or_default().push(at);
            let (step, is_reply) = (steps.entry(turn).or_insert(0), is_reply(&cue));
            *step += u32::from(is_reply);
            (*step - u32::from(is_reply), cue)
        };
        let cues = cues.into_iter().enumerate().map(number).collect();
        let (cast, overreach, passed) = (cast.into(), Mutex::default(), watch::Sender::new(0));
        Self { ceiling, project, window, cast, overreach, cues, turns, passed }
    }

    /// The cues of a session's turn, each with its place and its step.
    fn cues_of(&self, session: &Session) -> impl Iterator<Item = (usize, u32, &CueKind)> {
        let turn = (name_of(session), session.read(|state| state.turn.number));
        let places = self.turns.get(&turn).into_iter().flatten();
        places.map(|at| (*at, self.cues[*at].0, &self.cues[*at].1.kind))
    }

    fn particularise(&self, text: &str) -> String {
        lock(&self.cast).particularise(text)
    }

    pub(crate) async fn reply(&self, session: &Session) -> Result<Reply, Problem> {
        let steps = session.read(|state| state.turn.steps);
        let next = self.cues_of(session).find(|(_, step, kind)| {
            *step == steps && matches!(kind, CueKind::Reply { .. } | CueKind::End { .. })
        });
        match next {
            Some((at, _, CueKind::Reply { parts, stop, duration_ms, heard })) => {
                self.hold(at, Duration::from_millis(*duration_ms)).await;
                let mut parts = parts.clone();
                reword(&mut parts, |text| self.particularise(text));
                let heard = heard.iter().map(|it| message(Author::User, &self.particularise(it)));
                session.append(Vec::from_iter(heard))?;
                let (model, usage) = (MODEL.to_owned(), Default::default());
                Ok(Reply {
                    model,
                    parts,
                    usage,
                    stop: *stop,
                    stop_sequence: None,
                    warnings: Vec::new(),
                })
            }
            Some((at, _, CueKind::End { failure: Some(failure) })) => {
                self.hold(at, Duration::ZERO).await;
                let problem = Problem::from(failure.clone());
                let hint = problem.hint.map(|hint| self.particularise(&hint));
                Err(Problem { message: self.particularise(&problem.message), hint, ..problem })
            }
            _ => Err(Problem::failed("the scenario has no further reply for this turn")),
        }
    }

    async fn hold(&self, at: usize, latency: Duration) {
        let (mut passed, patience) = (self.passed.subscribe(), latency.min(MAX_LATENCY) + PATIENCE);
        if timeout(patience, passed.wait_for(|passed| *passed >= at)).await.is_err() {
            self.passed.send_replace(usize::MAX);
        }
    }

    /// The answer to a question. A recorded yes counts for nothing: `is_cleared` says whether the
    /// user's own settings allow the call.
    pub(crate) fn verdict(
        &self,
        session: &Session,
        (call, asked): (&str, &str),
        is_cleared: bool,
    ) -> PermissionResolved {
        let refusal = self.cues_of(session).find_map(|(.., kind)| match kind {
            CueKind::Refusal { call_id, subject, by, reason }
                if call_id == call && self.particularise(subject) == asked =>
            {
                Some((false, *by, self.particularise(reason)))
            }
            _ => None,
        });
        let (allowed, by, reason) = refusal.unwrap_or_else(|| match is_cleared {
            true => (true, Decider::Policy, "The settings allow it.".to_owned()),
            false => (false, Decider::Nobody, self.refuse(asked)),
        });
        PermissionResolved { allowed, decided_by: by.into(), reason, ..Default::default() }
    }

    /// Notes what the settings do not allow, and gives the reason.
    pub(crate) fn refuse(&self, subject: &str) -> String {
        lock(&self.overreach).push(format!("{:?}", shorten(subject, 80)));
        BEYOND.to_owned()
    }

    /// Holds nothing back for the cues of the turns that have ended, whether they came or not.
    pub(super) fn pass_turn(&self, number: u32) {
        let places = self.turns.get(&("main".to_owned(), number));
        let end = places.and_then(|places| places.last()).map_or(0, |last| last + 1);
        self.passed.send_modify(|passed| *passed = end.max(*passed));
    }

    /// To be told of each session that has new events.
    pub(super) fn notice(&self, sessions: &Sessions, id: &SessionId) -> Result<(), Problem> {
        let known = lock(&self.cast).with_id(id).cloned();
        let session = known.map_or_else(|| self.admit(sessions, id), Ok)?;
        let cast = lock(&self.cast);
        self.passed.send_if_modified(|passed| {
            let waiting = self.cues.iter().skip(*passed);
            let count = waiting.take_while(|(step, cue)| has_come(&cast, *step, cue)).count();
            *passed += count;
            count > 0
        });
        drop(cast);
        self.answer(&session)
    }

    fn admit(&self, sessions: &Sessions, id: &SessionId) -> Result<Arc<Session>, Problem> {
        sessions.find(id.as_str()).inspect(|session| lock(&self.cast).add(session))
    }

    fn answer(&self, session: &Session) -> Result<(), Problem> {
        let open: Vec<_> = session.read(|state| {
            let calls = state.turn.calls.iter().filter(|call| call.answer.is_none());
            calls.filter_map(|call| Some(call.asked.as_ref()?.call_id.clone())).collect()
        });
        session.append(Vec::from_iter(open.into_iter().map(|asked| {
            let text = self.cues_of(session).find_map(|(.., kind)| match kind {
                CueKind::Answer { call_id, text } if *call_id == asked => Some(text.as_str()),
                _ => None,
            });
            let text = self.particularise(text.unwrap_or(NO_ANSWER));
            Data::UserAnswered(UserAnswered { call_id: asked, text, ..Default::default() })
        })))
    }
}

fn is_reply(cue: &Cue) -> bool {
    matches!(cue.kind, CueKind::Reply { .. })
}

/// Whether it has come again, or never will.
fn has_come(cast: &Cast, step: u32, cue: &Cue) -> bool {
    let Some(session) = cast.named(&cue.agent) else { return false };
    let (turn, steps, is_active) =
        session.read(|state| (state.turn.number, state.turn.steps, state.is_active()));
    let is_over = !is_active && worktrees::task_of(session).is_none_or(|it| it.end().is_some());
    match cue.kind {
        _ if turn != cue.turn => turn > cue.turn,
        CueKind::Reply { .. } => steps > step || is_over,
        CueKind::End { .. } => is_over,
        CueKind::Refusal { .. } | CueKind::Answer { .. } => true,
    }
}
