//! What a turn looks like while it runs: a pure fold over its events, with no clock and no I/O.
//!
//! Each event may yield a [`Step`], which is printed once and scrolls away. What is still going on
//! stays in the [`Progress`], and `tree` draws it.

mod agent;
mod board;
pub(crate) mod chart;
mod judgement;
mod question;
mod review;
mod spending;
mod step;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::{HashMap, HashSet};
use std::iter::successors;
use std::time::SystemTime;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Event, Purpose};
use stell_wording::words;

use self::agent::{Agent, Origin};
use self::judgement::Judgement;
pub(crate) use self::question::{Question, Request};
use self::spending::Spending;
pub(crate) use self::step::{Kind, Step, checklist};
use crate::terminal::text::{Shape, clean, head};
use crate::terminal::units;

/// The place of the watched session among the agents.
const TOP: usize = 0;
/// How much of its title goes with each of a subagent's steps.
const NAME_WIDTH: usize = 20;

/// One turn of a session, with all its subagents.
#[derive(Debug)]
pub(crate) struct Progress {
    /// In the order in which they were made, so a parent stands before its children.
    agents: Vec<Agent>,
    /// By session.
    places: HashMap<String, usize>,
    /// By the place of the agent whose board it is, and the task's number.
    tasks: HashMap<(usize, u32), usize>,
    /// Oldest first.
    questions: Vec<Question>,
    /// The turn's model, mode and sandbox level, to be shown with the tier.
    setting: String,
    unattended: bool,
    tier: Option<String>,
    /// Every subagent repeats the warnings about the settings.
    warned: HashSet<String>,
    spending: Spending,
    judgement: Judgement,
    /// The watched session is a subagent, whose mail is logged where this turn does not look.
    is_below: bool,
    ending: Option<Result<String, Problem>>,
}

impl Progress {
    pub(crate) fn new(session: &str, title: &str) -> Self {
        Self {
            agents: vec![Agent::new(session, title, None)],
            places: HashMap::from([(session.to_owned(), TOP)]),
            tasks: HashMap::new(),
            questions: Vec::new(),
            setting: String::new(),
            unattended: false,
            tier: None,
            warned: HashSet::new(),
            spending: Spending::new(),
            judgement: Judgement::default(),
            is_below: false,
            ending: None,
        }
    }

    pub(crate) fn apply(&mut self, event: &Event) -> Option<Step> {
        let (data, time) = (event.data.as_ref()?, units::moment(event.time));
        let place = self.place_of(&event.session);
        self.track_questions(place, data);
        let own = self.agents[place].apply(data, time);
        self.spending.apply(data);
        if place == TOP {
            self.judgement.apply(data);
        }
        match data {
            Data::TurnStarted(turn) if place == TOP => {
                let (mode, level) = (words::mode(turn.mode()), words::sandbox(turn.sandbox()));
                self.setting = format!("{} · mode {mode} · sandbox {level}", turn.model);
                (self.unattended, self.ending) = (turn.unattended, None);
                self.is_below = turn.top_turn_seq > 0;
            }
            Data::TurnCompleted(turn) if place == TOP => {
                self.ending = Some(Ok(turn.answer.clone()));
            }
            Data::TurnFailed(turn) if place == TOP => self.ending = Some(Err(turn.clone().into())),
            Data::WorkerStarted(worker) if self.tier.as_ref() != Some(&worker.tier) => {
                self.tier = Some(worker.tier.clone());
                let step = Step::new(Kind::Note, format!("{}, tier {}", self.setting, worker.tier));
                return Some(step.by(self.name(place)));
            }
            Data::SessionWarning(warning) if self.warned.insert(warning.message.clone()) => {
                return Some(Step::new(Kind::Warning, &warning.message));
            }
            Data::UserMessage(mail)
                if place == TOP && self.is_below && mail.purpose() == Purpose::Mail =>
            {
                return Some(Step::new(Kind::Mail, mail.text.replace("\n> ", " ")));
            }
            _ => {}
        }
        own.map(|step| step.by(self.name(place))).or_else(|| self.apply_to_board(place, data, time))
    }

    /// The open questions, oldest first.
    pub(crate) fn questions(&self) -> &[Question] {
        &self.questions
    }

    /// Closes a question that this client has answered, ahead of the event that will say so.
    pub(crate) fn settle(&mut self, answered: &Question) {
        self.questions.retain(|question| question != answered);
    }

    /// The answer or the failure, once the turn has ended.
    pub(crate) fn ending(&self) -> Option<&Result<String, Problem>> {
        self.ending.as_ref()
    }

    /// For a turn that was to be checked, once it has ended.
    pub(crate) fn verdict(&self) -> Option<String> {
        self.ending.as_ref().and(self.judgement.statement())
    }

    /// The sessions of the subagents that are at work and of the teammates, oldest first.
    pub(crate) fn live_subagents(&self) -> Vec<&str> {
        let live = self.agents[TOP + 1..].iter().filter(|agent| agent.is_live());
        live.map(|agent| agent.session.as_str()).collect()
    }

    pub(crate) fn summary(&self, now: SystemTime) -> String {
        let top = &self.agents[TOP];
        let mut parts = vec![format!("session {}", top.session)];
        if self.places.len() > 1 {
            parts.push(units::counted(self.places.len() - 1, "subagent"));
        }
        parts.extend(self.spending.summary());
        parts.extend(top.elapsed(now).map(units::duration));
        parts.join(" · ")
    }

    /// A session whose `task.started` was not seen is put under the top: its questions still count.
    fn place_of(&mut self, session: &str) -> usize {
        self.places.get(session).copied().unwrap_or_else(|| {
            let place = self.add(Agent::new(session, session, Some(Origin::new(TOP, ""))));
            self.places.insert(session.to_owned(), place);
            place
        })
    }

    fn add(&mut self, agent: Agent) -> usize {
        self.agents.push(agent);
        self.agents.len() - 1
    }

    /// A subagent's task's id, or else its number here.
    fn id(&self, place: usize) -> String {
        let id = self.agents[place].origin.as_ref().map(|origin| origin.id.clone());
        id.filter(|id| !id.is_empty()).unwrap_or_else(|| format!("#{place}"))
    }

    fn heading(&self, place: usize) -> String {
        let Agent { origin, title, .. } = &self.agents[place];
        match origin {
            None => title.clone(),
            Some(origin) if origin.is_named() => format!("{}: {title}", origin.id),
            Some(_) => format!("{} {title}", self.id(place)),
        }
    }

    /// Ids hold only on one board, so those of the agents above it go first.
    fn name(&self, place: usize) -> Option<String> {
        let Agent { origin, title, .. } = &self.agents[place];
        let origin = origin.as_ref()?;
        let lineage = successors(Some(place), |&place| self.parent(place));
        let mut ids: Vec<_> = lineage.filter(|&at| at != TOP).map(|at| self.id(at)).collect();
        ids.reverse();
        let title = if origin.is_named() { String::new() } else { head(title, NAME_WIDTH) };
        Some(clean(&format!("{} {title}", ids.join("/")), Shape::Line))
    }

    fn parent(&self, place: usize) -> Option<usize> {
        self.agents[place].origin.as_ref().map(|origin| origin.parent)
    }

    fn track_questions(&mut self, place: usize, data: &Data) {
        let Agent { session, worktree, .. } = &self.agents[place];
        self.questions.retain(|open| open.session != *session || !open.request.is_closed_by(data));
        if let Some(request) = Request::opened_by(data).filter(|_| !self.unattended) {
            let request = match worktree {
                Some(worktree) => question::within(request, worktree),
                None => request,
            };
            let (session, agent) = (session.clone(), self.name(place));
            self.questions.push(Question { session, agent, request });
        }
    }
}
