//! Reading the spans of one turn, and of all under it, off their logs as they grow.

use std::collections::HashMap;
use std::mem;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use stell_proto::SessionId;
use stell_store::Reader;
use stell_telemetry::{Exporter, Traced, Tracer};
use tokio::task::block_in_place;
use tokio::time::sleep;

use crate::agent::Agent;
use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::{lock, scenarios};

/// However fast the logs grow, they are read no more often than this.
const PACE: Duration = Duration::from_secs(1);

struct Follower {
    supervisor: Arc<Supervisor>,
    top: Arc<Session>,
    turn_seq: u64,
    exporter: Arc<Exporter>,
    /// The last event that each session had when this began. A recovered turn is read from its
    /// start, but the spans that had ended by then were the last supervisor's to send.
    inherited: HashMap<SessionId, u64>,
    /// One for each agent whose turn has not been read to its end.
    trails: Vec<Trail>,
}

struct Trail {
    session: SessionId,
    reader: Reader,
    tracer: Tracer,
}

/// Exports the turn that a top agent is about to take up, if its settings ask for that.
pub(crate) fn follow(agent: &Agent) {
    if agent.parent.is_some() {
        return;
    }
    let (supervisor, top) = (agent.supervisor(), &agent.session);
    let telemetry = &supervisor.telemetry;
    let exporter = match telemetry.exporter(&agent.run.setup) {
        Ok(Some(exporter)) => exporter,
        Ok(None) => return,
        Err(problem) => {
            // If the log cannot be written, the turn will say so.
            let _ = top.warn(format!("no telemetry is sent: {}", problem.message));
            return;
        }
    };
    let summary = top.summary();
    let (is_played, turn_seq) = (summary.model == scenarios::MODEL, summary.turn_seq);
    // A turn that has stalled and is taken up again still has its follower.
    if is_played || !lock(&telemetry.followed).insert((top.id.clone(), turn_seq)) {
        return;
    }
    let family = supervisor.sessions.family(top);
    let follower = Follower {
        supervisor: supervisor.clone(),
        top: top.clone(),
        turn_seq,
        exporter,
        inherited: family.iter().map(|session| (session.id.clone(), session.seq())).collect(),
        trails: vec![Trail::new(supervisor, top.id.clone(), Tracer::of_turn(turn_seq))],
    };
    telemetry.followers.spawn(follower.run());
}

impl Follower {
    async fn run(mut self) {
        let (top, closing) = (self.top.clone(), self.supervisor.telemetry.closing.clone());
        let mut vacated = pin!(top.vacated().fuse());
        loop {
            let mut news = top.news();
            // Asked before the reading, so that the last reading finds every log complete.
            let is_last = closing.is_cancelled() || !self.is_turn_open();
            block_in_place(|| self.catch_up());
            if is_last {
                break;
            }
            let grown = async move {
                let _ = news.recv().await;
                drop(news);
                sleep(PACE).await;
            };
            tokio::select! {
                () = grown => {}
                () = &mut vacated => {}
                () = closing.cancelled() => {}
            }
        }
        lock(&self.supervisor.telemetry.followed).remove(&(top.id.clone(), self.turn_seq));
    }

    fn is_turn_open(&self) -> bool {
        self.top.read(|state| state.is_active() && state.summary.session.turn_seq == self.turn_seq)
    }

    fn catch_up(&mut self) {
        let mut unread = mem::take(&mut self.trails);
        while let Some(mut trail) = unread.pop() {
            let inherited = self.inherited.get(&trail.session).copied().unwrap_or(0);
            let length = self.supervisor.sessions.length(&trail.session);
            let read = trail.reader.fold(length, |event| {
                let Traced { spans, subagent } = trail.tracer.apply(event);
                if event.seq > inherited {
                    spans.into_iter().for_each(|span| self.exporter.record(span));
                }
                unread
                    .extend(subagent.map(|(id, tracer)| Trail::new(&self.supervisor, id, tracer)));
            });
            match read {
                Ok(_) if trail.tracer.is_done() => {}
                Ok(_) => self.trails.push(trail),
                Err(error) => tracing::warn!(%error, "a turn's telemetry is cut short"),
            }
        }
    }
}

impl Trail {
    fn new(supervisor: &Supervisor, session: SessionId, tracer: Tracer) -> Self {
        Self { reader: supervisor.store.reader(&session), session, tracer }
    }
}
