//! The events of an agent's board: its tasks, its teammates and their mail.
//!
//! A task has its place among the agents from the moment it is made, and keeps it however often it
//! starts. One from an earlier turn gets its place when it starts.

use std::time::SystemTime;

use stell_proto::v1::event::Data;
use stell_proto::v1::{MailSent, TaskCreated, TaskEnded, TaskKind, TaskStarted, TaskUpdated};

use super::agent::{Activity, Agent, Origin};
use super::{Kind, Progress, Step};

impl Progress {
    /// `lead` is the place of the agent whose event it is.
    pub(super) fn apply_to_board(
        &mut self,
        lead: usize,
        data: &Data,
        time: SystemTime,
    ) -> Option<Step> {
        match data {
            Data::TaskCreated(terms) => self.create_task(lead, terms),
            Data::TaskUpdated(update) => self.update_task(lead, update),
            Data::TaskStarted(start) => Some(self.start_task(lead, start)),
            Data::TaskEnded(end) => Some(self.end_task(lead, end, time)),
            Data::MailSent(mail) => Some(self.mail(lead, mail)),
            _ => None,
        }
    }

    fn task(&self, lead: usize, number: u32) -> Option<usize> {
        self.tasks.get(&(lead, number)).copied()
    }

    /// Logs from before tasks had numbers know them by their session alone.
    fn place_of_task(&mut self, lead: usize, number: u32, id: &str, child: &str) -> usize {
        let known = self.task(lead, number).or_else(|| self.places.get(child).copied());
        known.unwrap_or_else(|| {
            let place = self.add(Agent::new("", "", Some(Origin::new(lead, id))));
            self.tasks.extend((number != 0).then_some(((lead, number), place)));
            place
        })
    }

    fn create_task(&mut self, lead: usize, terms: &TaskCreated) -> Option<Step> {
        let place = self.place_of_task(lead, terms.task, &terms.id, "");
        let needs = terms.depends_on.iter().filter_map(|number| self.task(lead, *number));
        let origin = Origin {
            call_id: Some(terms.call_id.clone()),
            kind: terms.kind(),
            model: terms.model.clone(),
            needs: needs.collect(),
            ..Origin::new(lead, &terms.id)
        };
        let title = terms.prompt.trim().lines().next().unwrap_or_default();
        self.agents[place] = Agent::new("", title, Some(origin));
        self.agents[place].activity = Activity::Pending;
        let step = Step::new(Kind::Planned, self.heading(place));
        Some(step.noting(self.hold_up(place)?).by(self.name(lead)))
    }

    /// What keeps a task from starting.
    pub(super) fn hold_up(&self, place: usize) -> Option<String> {
        let origin = self.agents[place].origin.as_ref()?;
        let open = origin.needs.iter().filter(|&&needed| !self.agents[needed].has_ended());
        match open.map(|&needed| self.id(needed)).collect::<Vec<_>>().join(", ") {
            ids if !ids.is_empty() => Some(format!("waits for {ids}")),
            _ => (origin.kind == TaskKind::Posted).then(|| "for a teammate to claim".to_owned()),
        }
    }

    fn update_task(&mut self, lead: usize, update: &TaskUpdated) -> Option<Step> {
        if let Some(terms) = &update.terms {
            return self.create_task(lead, terms);
        }
        let place = self.task(lead, update.task)?;
        if update.claimed_by != 0 {
            let words = format!("claimed by {}", self.member(lead, update.claimed_by));
            self.agents[place].activity = Activity::Claimed(words.clone());
            return Some(Step::new(Kind::Note, words).by(self.name(place)));
        }
        let has_left = update.cancelled && self.agents[place].dismiss();
        has_left.then(|| Step::new(Kind::Note, "leaves the team").by(self.name(place)))
    }

    fn start_task(&mut self, lead: usize, start: &TaskStarted) -> Step {
        let place = self.place_of_task(lead, start.task, &start.id, &start.child);
        self.places.insert(start.child.clone(), place);
        self.agents[place].start(start);
        if start.after_seq > 0 {
            return Step::new(Kind::Sent, "wakes for its mail").by(self.name(place));
        }
        let origin = self.agents[place].origin.as_ref();
        let kind = origin.map(|origin| origin.kind);
        let notes = [
            (kind == Some(TaskKind::Teammate)).then_some("teammate"),
            (kind == Some(TaskKind::Background)).then_some("in the background"),
            (!start.bets.is_empty()).then_some("on work that is still being checked"),
            origin.map(|origin| origin.model.as_str()).filter(|model| !model.is_empty()),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
        Step::new(Kind::Sent, self.heading(place)).noting(notes).by(self.name(lead))
    }

    fn end_task(&mut self, lead: usize, end: &TaskEnded, time: SystemTime) -> Step {
        let place = self.place_of_task(lead, end.task, &end.id, &end.child);
        self.questions.retain(|question| question.session != end.child);
        let agent = &mut self.agents[place];
        agent.conclude(end, time);
        if let Some(origin) = agent.origin.as_ref().filter(|it| it.kind == TaskKind::Attempt) {
            self.judgement.take_attempt(end, &origin.model);
        }
        Step::task_ended(end).by(self.name(place))
    }

    fn mail(&self, lead: usize, mail: &MailSent) -> Step {
        let text = format!("{} to {}: {}", mail.from, self.member(lead, mail.to), mail.text);
        Step::new(Kind::Mail, text).by(self.name(lead))
    }

    /// Whom mail or a claim means by a number.
    fn member(&self, lead: usize, number: u32) -> String {
        match self.task(lead, number) {
            Some(place) => self.id(place),
            None if number == 0 => "lead".to_owned(),
            None => "a teammate".to_owned(),
        }
    }
}
