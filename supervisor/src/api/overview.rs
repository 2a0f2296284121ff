//! What a client needs to keep an eye on many sessions: their changes, and their open questions.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use futures::stream::{self, BoxStream, StreamExt};
use stell_proto::Problem;
use stell_proto::v1::{Question, WatchSessionsResponse};
use tokio::time::sleep;
use tonic::{Code, Status};

use crate::session::Session;
use crate::supervisor::Supervisor;

/// However many agents work, a watcher gets no more than one response in this time.
const PACE: Duration = Duration::from_millis(100);

pub(super) fn changes(
    supervisor: &Supervisor,
) -> BoxStream<'static, Result<WatchSessionsResponse, Status>> {
    let watcher = (supervisor.catalog.changes.subscribe(), supervisor.busy(), Duration::ZERO);
    let changes = stream::unfold(watcher, async |(inbox, busy, pause)| {
        sleep(pause).await;
        Some((Ok(inbox.next().await), (inbox, busy, PACE)))
    });
    let stopped = Problem::new(Code::Aborted, "the supervisor was stopped");
    stream::iter([Ok(WatchSessionsResponse::default())])
        .chain(changes.take_until(supervisor.stopping.clone().cancelled_owned()))
        .chain(stream::iter([Err(stopped.into())]))
        .boxed()
}

/// Those of a session and all under it, or with no name of every session.
pub(super) fn questions(supervisor: &Supervisor, name: &str) -> Result<Vec<Question>, Problem> {
    let sessions = &supervisor.sessions;
    let roots = match name {
        "" => {
            let ids = supervisor.catalog.query(|index| index.unfinished())?;
            ids.iter().filter_map(|id| sessions.find(id.as_str()).ok()).collect()
        }
        _ => vec![sessions.find(name)?],
    };
    let all = roots.iter().flat_map(|root| sessions.family(root));
    let mut questions: Vec<_> = all.flat_map(|session| open_in(&session)).collect();
    questions.sort_by_key(|question| question.time.map(stell_proto::millis));
    Ok(questions)
}

fn open_in(session: &Arc<Session>) -> Vec<Question> {
    let (title, top) = (session.summary().title, session.top().id.to_string());
    let at = |millis| Question {
        session: session.id.to_string(),
        top: top.clone(),
        title: title.clone(),
        time: Some((UNIX_EPOCH + Duration::from_millis(millis)).into()),
        ..Default::default()
    };
    session.read(|state| {
        let permissions = state.turn.open_questions();
        let permissions =
            permissions.map(|it| Question { permission: Some(it.asked.clone()), ..at(it.time) });
        let calls = state.turn.calls.iter().filter(|it| it.asked.is_some() && it.answer.is_none());
        let asked =
            calls.map(|it| Question { asked: it.asked.clone(), ..at(it.started.unwrap_or(0)) });
        permissions.chain(asked).collect()
    })
}
