//! What a turn looks like while it runs: a pure fold over its events, with no clock and no I/O.
//!
//! Each event may yield a [`Step`], which is printed once and scrolls away. What is still going on
//! stays in the [`Progress`], and `tree` draws it.

mod agent;
mod question;
mod spending;
mod step;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Event, TaskStarted};
use stell_proto::{Problem, name_of};

use self::agent::{Agent, Origin};
pub(crate) use self::question::{Question, Request};
use self::spending::Spending;
pub(crate) use self::step::{Kind, Step, checklist};
use crate::terminal::text::head;
use crate::terminal::units;

/// The place of the watched session among the agents.
const TOP: usize = 0;
/// How much of its title goes with each of a subagent's steps.
const NAME_WIDTH: usize = 20;

/// One turn of a session, with all its subagents.
#[derive(Debug)]
pub(crate) struct Progress {
    /// In the order in which they started, so a parent stands before its children.
    agents: Vec<Agent>,
    places: HashMap<String, usize>,
    /// Oldest first.
    questions: Vec<Question>,
    /// The turn's model, mode and sandbox level, to be shown with the tier.
    setting: String,
    unattended: bool,
    tier: Option<String>,
    /// Every subagent repeats the warnings about the settings.
    warned: HashSet<String>,
    spending: Spending,
    ending: Option<Result<String, Problem>>,
}

impl Progress {
    pub(crate) fn new(session: &str, title: &str) -> Self {
        Self {
            agents: vec![Agent::new(session, title, None)],
            places: HashMap::from([(session.to_owned(), TOP)]),
            questions: Vec::new(),
            setting: String::new(),
            unattended: false,
            tier: None,
            warned: HashSet::new(),
            spending: Spending::new(),
            ending: None,
        }
    }

    pub(crate) fn apply(&mut self, event: &Event) -> Option<Step> {
        let (data, time) = (event.data.as_ref()?, units::moment(event.time));
        let place = self.place_of(&event.session);
        self.track_questions(place, data);
        let own = self.agents[place].apply(data, time);
        self.spending.apply(data);
        match data {
            Data::TurnStarted(turn) if place == TOP => {
                let [mode, level] = [name_of(turn.mode()), name_of(turn.sandbox())]
                    .map(|name| name.replace('_', "-"));
                self.setting = format!("{} · mode {mode} · sandbox {level}", turn.model);
                self.unattended = turn.unattended;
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
            Data::TaskStarted(task) => return Some(self.start_task(place, task)),
            Data::TaskEnded(task) => {
                let child = self.place_of(&task.child);
                self.questions.retain(|question| question.session != task.child);
                self.agents[child].conclude(task.outcome(), time);
                return Some(Step::task_ended(task).by(self.name(child)));
            }
            _ => {}
        }
        own.map(|step| step.by(self.name(place)))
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

    pub(crate) fn summary(&self, now: SystemTime) -> String {
        let top = &self.agents[TOP];
        let mut parts = vec![format!("session {}", top.session)];
        if self.agents.len() > 1 {
            parts.push(units::counted(self.agents.len() - 1, "subagent"));
        }
        parts.extend(self.spending.summary());
        parts.extend(top.elapsed(now).map(units::duration));
        parts.join(" · ")
    }

    /// A session whose `task.started` was not seen is put under the top: its questions still count.
    fn place_of(&mut self, session: &str) -> usize {
        self.places.get(session).copied().unwrap_or_else(|| {
            self.add(Agent::new(session, session, Some(Origin { parent: TOP, call_id: None })))
        })
    }

    fn add(&mut self, agent: Agent) -> usize {
        let place = self.agents.len();
        self.places.insert(agent.session.clone(), place);
        self.agents.push(agent);
        place
    }

    fn start_task(&mut self, parent: usize, task: &TaskStarted) -> Step {
        let origin = Origin { parent, call_id: Some(task.call_id.clone()) };
        let child = self.add(Agent::new(&task.child, &task.title, Some(origin)));
        Step::new(Kind::Sent, format!("#{child} {}", task.title)).by(self.name(parent))
    }

    fn name(&self, place: usize) -> Option<String> {
        (place != TOP).then(|| format!("#{place} {}", head(&self.agents[place].title, NAME_WIDTH)))
    }

    fn track_questions(&mut self, place: usize, data: &Data) {
        let Agent { session, worktree, .. } = &self.agents[place];
        self.questions.retain(|open| open.session != *session || !open.request.is_closed_by(data));
        if let Some(request) = Request::opened_by(data).filter(|_| !self.unattended) {
            let request = match worktree {
                Some(worktree) => request.within(worktree),
                None => request,
            };
            let (session, agent) = (session.clone(), self.name(place));
            self.questions.push(Question { session, agent, request });
        }
    }
}
