//! The tree of agents under a session, with what each has taken.

use std::collections::HashSet;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Event, GetTraceResponse, Purpose, TracedAgent};
use stell_proto::{SessionId, millis, now};
use stell_store::Summary;

use super::{Logs, effort};
use crate::browser::SCREENSHOT;
use crate::supervisor::Supervisor;

const MAX_SCREENSHOTS: usize = 20;

/// One agent, as a fold over its log.
#[derive(Default)]
struct Fold {
    agent: TracedAgent,
    summary: Summary,
    /// When its open turn began.
    began: Option<u64>,
    /// Each with the number of its task. A teammate is here once for each of its turns.
    children: Vec<(SessionId, u32)>,
}

pub(crate) fn trace(supervisor: &Supervisor, top: &SessionId) -> GetTraceResponse {
    let (mut logs, mut seen) = (Logs::of(supervisor), HashSet::new());
    let (mut agents, mut parents) = (Vec::<TracedAgent>::new(), Vec::new());
    let mut unread = vec![(top.clone(), 0, None::<usize>)];
    while let Some((id, task, parent)) = unread.pop() {
        let mut fold = Fold::default();
        logs.visit(&id, |event| fold.apply(event));
        // A subagent is announced a moment before its log begins.
        if fold.summary.session.seq == 0 {
            continue;
        }
        fold.children.retain(|(child, _)| child != top && seen.insert(child.clone()));
        let place = Some(agents.len());
        unread.extend(fold.children.drain(..).rev().map(|(child, task)| (child, task, place)));
        let depth = parent.map_or(0, |parent| agents[parent].depth + 1);
        agents.push(TracedAgent { task, depth, ..fold.finish() });
        parents.push(parent);
    }
    for (place, parent) in parents.into_iter().enumerate().rev() {
        let total = agents[place].total;
        parent.inspect(|parent| effort::add(&mut agents[*parent].total, total));
    }
    GetTraceResponse { agents, warnings: logs.warnings }
}

impl Fold {
    fn apply(&mut self, event: &Event) {
        self.summary.apply(event);
        let Some(data) = &event.data else { return };
        effort::add(&mut self.agent.own, effort::of(data));
        match data {
            Data::TurnStarted(_) => {
                self.agent.turns += 1;
                self.began = Some(event.millis());
            }
            Data::TurnCompleted(_) | Data::TurnFailed(_) => self.end_turn(event.millis()),
            Data::UserMessage(it) if it.purpose() == Purpose::Repair => self.agent.repairs += 1,
            Data::ToolCompleted(it) if it.tool == SCREENSHOT => {
                let screenshots = &mut self.agent.screenshots;
                screenshots.extend_from_slice(&it.images);
                screenshots.drain(..screenshots.len().saturating_sub(MAX_SCREENSHOTS));
            }
            Data::TaskStarted(it) => self.children.extend(it.child.parse().ok().zip(Some(it.task))),
            _ => {}
        }
    }

    fn end_turn(&mut self, time: u64) {
        self.agent.elapsed_ms += self.began.take().map_or(0, |began| time.saturating_sub(began));
    }

    fn finish(mut self) -> TracedAgent {
        self.end_turn(millis(now()));
        let session = self.summary.session;
        TracedAgent {
            session: session.id,
            parent: session.parent,
            name: session.name,
            title: session.title,
            model: session.model,
            state: session.state,
            total: self.agent.own,
            ..self.agent
        }
    }
}
