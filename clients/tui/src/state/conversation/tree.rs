//! All the agents of a session, and the questions that they have open.

use std::collections::HashMap;
use std::ops::Index;
use std::time::SystemTime;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Event, TaskCreated, TaskEnded, TaskStarted, Verdict};

use super::{Agent, Phase, Question, Request, Spending, Standing, Transcript};
use crate::units;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AgentId(usize);

impl AgentId {
    pub(crate) const TOP: Self = Self(0);
}

/// An agent's place in a drawing of the tree.
#[derive(Debug)]
pub(crate) struct Branch {
    pub(crate) id: AgentId,
    /// For each level down to its own, whether a sibling follows.
    pub(crate) forks: Vec<bool>,
}

#[derive(Debug)]
pub(crate) struct Tree {
    agents: Vec<Agent>,
    /// Each session's agent, and the last of its events.
    sessions: HashMap<String, (AgentId, u64)>,
    /// Oldest first.
    pub(crate) questions: Vec<Question>,
    /// The first agent that the top's last turn has made.
    first_of_turn: usize,
    is_live: bool,
}

impl Index<AgentId> for Tree {
    type Output = Agent;

    fn index(&self, id: AgentId) -> &Agent {
        &self.agents[id.0]
    }
}

impl Tree {
    pub(crate) fn new() -> Self {
        let agents = vec![Agent { name: "main".into(), ..Agent::default() }];
        let (sessions, questions) = Default::default();
        Self { agents, sessions, questions, first_of_turn: 1, is_live: false }
    }

    pub(crate) fn top(&self) -> &Agent {
        &self[AgentId::TOP]
    }

    pub(crate) fn transcript(&mut self) -> &mut Transcript {
        &mut self.agents[0].transcript
    }

    /// Events that come from now on are those of the past, up to [`Self::catch_up`].
    pub(crate) fn follow(&mut self, session: &str) -> u64 {
        self.is_live = false;
        self.agents[0].session = Some(session.to_owned());
        self.sessions.entry(session.to_owned()).or_insert((AgentId::TOP, 0)).1
    }

    /// Deltas up to now are lost, so a reply that is under way is shown only once it is whole.
    pub(crate) fn catch_up(&mut self) {
        self.is_live = true;
        self.transcript().settles = false;
    }

    pub(crate) fn is_active(&self) -> bool {
        self.top().is_active()
    }

    pub(crate) fn standing(&self, id: AgentId) -> Standing {
        let asks = self.questions.iter().any(|question| question.agent == id);
        if asks { Standing::Asking } else { self[id].standing() }
    }

    pub(crate) fn spending(&self) -> Spending {
        self.agents.iter().map(|agent| agent.spending).sum()
    }

    pub(crate) fn subagents(&self) -> impl Iterator<Item = AgentId> + use<> {
        (1..self.agents.len()).map(AgentId)
    }

    /// The subagents that the last turn has made or set to work.
    pub(crate) fn recent(&self) -> impl Iterator<Item = AgentId> {
        self.subagents().filter(|&id| id.0 >= self.first_of_turn || self[id].is_active())
    }

    /// The top agent, and depth first each one that is wanted or has such a one under it.
    pub(crate) fn outline(&self, is_wanted: impl Fn(AgentId) -> bool) -> Vec<Branch> {
        let mut shown = vec![false; self.agents.len()];
        // A child comes after its parent.
        for (place, agent) in self.agents.iter().enumerate().rev() {
            shown[place] = is_wanted(AgentId(place)) || agent.children.iter().any(|it| shown[it.0]);
        }
        let mut outline = Vec::new();
        let mut pending = vec![Branch { id: AgentId::TOP, forks: Vec::new() }];
        while let Some(branch) = pending.pop() {
            let children = self[branch.id].children.iter().rev().filter(|it| shown[it.0]);
            pending.extend(children.enumerate().map(|(from_end, &id)| Branch {
                id,
                forks: [&branch.forks[..], &[from_end > 0]].concat(),
            }));
            outline.push(branch);
        }
        outline
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        let (Some(data), Some((id, last))) = (&event.data, self.sessions.get_mut(&event.session))
        else {
            return;
        };
        if (1..=*last).contains(&event.seq) {
            return;
        }
        *last = event.seq.max(*last);
        let (id, time) = (*id, units::moment(event.time));
        self.agents[id.0].apply(data, time, id == AgentId::TOP);

        self.questions.retain(|open| open.agent != id || !open.request.is_closed_by(data));
        if let Some(request) = Request::opened_by(data) {
            let (session, seq) = (event.session.clone(), event.seq);
            self.questions.push(Question { agent: id, session, seq, request });
        }
        match data {
            Data::TurnStarted(_) if id == AgentId::TOP => self.first_of_turn = self.agents.len(),
            Data::ModelRequested(_) if id == AgentId::TOP => {
                self.transcript().settles = self.is_live;
            }
            Data::TaskCreated(terms) => self.set_terms(id, terms.task, terms),
            Data::TaskUpdated(update) => {
                update.terms.iter().for_each(|terms| self.set_terms(id, update.task, terms));
            }
            Data::TaskStarted(started) => self.start(id, started, time),
            Data::TaskEnded(ended) => self.end(id, ended, time),
            _ => {}
        }
    }

    /// The task with this number on the parent's board. Logs from before boards number none.
    fn task(&mut self, parent: AgentId, number: u32, session: &str) -> AgentId {
        let by_session = || self.sessions.get(session).map(|(id, _)| id);
        if let Some(id) = self[parent].board.get(&number).or_else(by_session) {
            return *id;
        }
        let id = AgentId(self.agents.len());
        let name = format!("#{}", id.0);
        self.agents.push(Agent { name, phase: Phase::Queued, ..Agent::default() });
        self.agents[parent.0].children.push(id);
        self.agents[parent.0].board.extend((number > 0).then_some((number, id)));
        id
    }

    fn set_terms(&mut self, parent: AgentId, number: u32, terms: &TaskCreated) {
        let id = self.task(parent, number, "");
        let board = &self[parent].board;
        let depends_on = terms.depends_on.iter().filter_map(|it| board.get(it)).copied().collect();
        let agent = &mut self.agents[id.0];
        (agent.prompt, agent.depends_on) = (terms.prompt.clone(), depends_on);
        agent.role = terms.role.as_ref().map(|role| role.name.clone()).unwrap_or_default();
        if !terms.id.is_empty() {
            agent.name.clone_from(&terms.id);
        }
    }

    fn start(&mut self, parent: AgentId, started: &TaskStarted, time: SystemTime) {
        let id = self.task(parent, started.task, &started.child);
        self.sessions.entry(started.child.clone()).or_insert((id, 0));
        let agent = &mut self.agents[id.0];
        (agent.session, agent.phase) = (Some(started.child.clone()), Phase::Working);
        (agent.started, agent.ended, agent.verdict) = (Some(time), None, Verdict::Unspecified);
        if agent.prompt.is_empty() {
            agent.prompt.clone_from(&started.title);
        }
    }

    fn end(&mut self, parent: AgentId, ended: &TaskEnded, time: SystemTime) {
        let id = self.task(parent, ended.task, &ended.child);
        self.questions.retain(|open| open.agent != id);
        let agent = &mut self.agents[id.0];
        (agent.phase, agent.verdict) = (Phase::Ended(ended.clone().into()), ended.verdict());
        agent.ended.get_or_insert(time);
        let name = agent.name.clone();
        self.agents[parent.0].transcript.end_task(name, ended);
    }
}
