//! Making the schedule's moves, and seeing each task that runs to its end.

use std::collections::HashMap;
use std::sync::Arc;

use futures::stream::{FuturesUnordered, StreamExt};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Purpose, TaskEnded, TaskOutcome, TaskStarted, Verdict};
use stell_sandbox::Level;
use tokio::task::block_in_place;

use super::schedule::{self, Move, Rules};
use super::{mail, opening, report, settle};
use crate::agent::Agent;
use crate::session::{Session, Stage, State, Task};
use crate::words::{notice, title_of};
use crate::worktrees::worktree;

/// Keeps the agent's board moving for as long as it is polled. Subagents work on without it.
pub(crate) async fn oversee(agent: &Arc<Agent>) -> Problem {
    let ended = Foreman::new(agent, Rules::of(agent)).work().await;
    ended.err().unwrap_or_else(|| Problem::failed("the turn's tasks were left alone"))
}

/// Ends every task of a turn that is failing. Their work goes to branches.
pub(crate) async fn wind_up(agent: &Arc<Agent>) -> Result<(), Problem> {
    Foreman::new(agent, Rules { is_closing: true, ..Rules::of(agent) }).work().await
}

struct Foreman<'a> {
    agent: &'a Arc<Agent>,
    rules: Rules,
    /// The sessions of the tasks that are running.
    children: HashMap<u32, Arc<Session>>,
}

impl<'a> Foreman<'a> {
    fn new(agent: &'a Arc<Agent>, rules: Rules) -> Self {
        Self { agent, rules, children: HashMap::new() }
    }

    fn tasks(&self, wanted: impl Fn(&State, &Task) -> bool) -> Vec<Task> {
        self.agent.session.read(|state| {
            state.board.tasks().iter().filter(|task| wanted(state, task)).cloned().collect()
        })
    }

    async fn work(mut self) -> Result<(), Problem> {
        let (agent, session, rules) = (self.agent, &self.agent.session, self.rules);
        let (mut log, mut running) = (session.length(), FuturesUnordered::new());
        // A crash may have come between the end of a task and this.
        let is_of_this_turn = |state: &State, task: &Task| {
            task.started.as_ref().is_some_and(|(seq, _)| *seq > state.summary.session.turn_seq)
        };
        self.tasks(is_of_this_turn).iter().for_each(|task| worktree::clear_away(agent, task));
        loop {
            log.mark_unchanged();
            let is_new = |task: &Task| !self.children.contains_key(&task.number());
            for task in self.tasks(|_, task| task.stage == Stage::Running && is_new(task)) {
                let child = self.take_up(&task)?;
                running.push(settle::settle(agent, child, task.number()));
            }
            for task in
                self.tasks(|state, task| schedule::next(&state.board, task, rules).is_some())
            {
                self.make_move(&task)?;
            }
            mail::deliver_to_lead(session)?;
            if rules.is_closing && session.read(|state| schedule::is_at_rest(&state.board, rules)) {
                return Ok(());
            }
            tokio::select! {
                _ = log.changed() => {}
                Some(ended) = running.next() => {
                    let ended: TaskEnded = ended?;
                    let number = ended.task;
                    // The board forgets a discarded session, so no later foreman could do this.
                    if ended.outcome() == TaskOutcome::Discarded {
                        worktree::remove(agent, &ended);
                    }
                    session.append([Data::TaskEnded(ended.clone())])?;
                    self.children.remove(&number);
                    let is_kept = session.read(|state| state.board.get(number).is_some_and(Task::is_teammate));
                    if !is_kept {
                        worktree::remove(agent, &ended);
                    }
                }
            }
        }
    }

    fn take_up(&mut self, task: &Task) -> Result<Arc<Agent>, Problem> {
        let session = opening::open(self.agent, task)?;
        mail::deliver(&self.agent.session, task, &session)?;
        let child = self.agent.below(&session)?;
        if session.read(State::is_active)
            && let Some(occupation) = session.occupy(&child.cancel)
        {
            child.clone().spawn(occupation);
        }
        self.children.insert(task.number(), session);
        Ok(child)
    }

    fn make_move(&self, task: &Task) -> Result<(), Problem> {
        let (session, number) = (&self.agent.session, task.number());
        let next =
            |state: &State| schedule::next(&state.board, state.board.get(number)?, self.rules);
        let child = self.children.get(&number);
        let Some(chosen) = session.read(next) else { return Ok(()) };
        let (files, mut admitted) = (session.read(|state| state.last_tree.clone()), Ok(()));
        let start = match (&chosen, child) {
            (Move::Stop, Some(child)) => {
                child.occupant().iter().for_each(|occupant| occupant.cancel());
                return Ok(());
            }
            (Move::Deliver, Some(child)) => return mail::deliver(session, task, child),
            (Move::Start { bets }, _) => self.start(task, bets, files.clone())?,
            _ => None,
        };
        session.append_with(|state| {
            // A call may have changed the board since, or a merge the files.
            let holds = next(state).as_ref() == Some(&chosen) && state.last_tree == files;
            let now = state.board.get(number).filter(|now| holds && now.terms == task.terms);
            if now.is_some() && start.as_ref().is_some_and(|start| start.after_seq > 0) {
                admitted = self.agent.run.admit(1);
            }
            let now = now.filter(|_| admitted.is_ok());
            now.map(|task| events(state, task, chosen, start)).unwrap_or_default()
        })?;
        admitted
    }

    /// `None` if the work that it would build on does not go together.
    fn start(
        &self,
        task: &Task,
        bets: &[u64],
        files: Option<String>,
    ) -> Result<Option<TaskStarted>, Problem> {
        let (agent, terms) = (self.agent, &task.terms);
        let sessions = &agent.supervisor().sessions;
        let (child, after_seq) = match task.child() {
            Some(child) => (child.to_owned(), sessions.find(child)?.seq()),
            None => (sessions.new_id().to_string(), 0),
        };
        let mut tree = files.unwrap_or_default();
        let offers: Vec<_> = agent.session.read(|state| {
            let offers = state.board.dependencies(task).filter_map(|it| it.offer.clone());
            offers.filter(|(seq, _)| bets.contains(seq)).collect()
        });
        let role = terms.role.clone().unwrap_or_default();
        if role.runner.is_empty() && (role.read_only || agent.level() == Level::ReadOnly) {
            tree.clear();
        }
        for (_, offer) in offers {
            // One that reads its parent's files must wait until the work is in them.
            let Ok(onto) = tree.parse() else { return Ok(None) };
            let (from, to) = (offer.base_tree.parse()?, offer.tree.parse()?);
            let trees = agent.run.setup.project.trees()?;
            match block_in_place(|| trees.replay(onto, from, to))? {
                replay if replay.conflicts.is_empty() => tree = replay.tree.to_string(),
                _ => return Ok(None),
            }
        }
        Ok(Some(TaskStarted {
            call_id: terms.call_id.clone(),
            index: terms.index,
            child,
            title: title_of(&terms.prompt),
            tree,
            task: terms.task,
            id: terms.id.clone(),
            bets: bets.to_vec(),
            after_seq,
        }))
    }
}

fn events(state: &State, task: &Task, chosen: Move, start: Option<TaskStarted>) -> Vec<Data> {
    let (board, number) = (&state.board, task.number());
    let end = |outcome: TaskOutcome, verdict: Verdict, note: String| {
        let (outcome, verdict) = (outcome.into(), verdict.into());
        vec![Data::TaskEnded(TaskEnded { outcome, verdict, note, ..settle::blank_end(task) })]
    };
    let id_of = |number| board.get(number).map_or("", |task| &task.terms.id);
    match chosen {
        Move::Start { .. } => Vec::from_iter(start.map(Data::TaskStarted)),
        Move::Drop => end(TaskOutcome::Cancelled, Verdict::Unspecified, String::new()),
        Move::Skip { because } => {
            let note = format!("It depends on {}, which was not merged.", id_of(because));
            end(TaskOutcome::Skipped, Verdict::Blocked, note)
        }
        Move::Conclude { like } => {
            let theirs = board.get(like).and_then(Task::end).cloned().unwrap_or_default();
            let note = format!("It was claimed by {}.", id_of(like));
            let TaskEnded { outcome, verdict, evidence, report, .. } = theirs;
            vec![Data::TaskEnded(TaskEnded {
                outcome,
                verdict,
                evidence,
                report,
                note,
                ..settle::blank_end(task)
            })]
        }
        Move::Tell => {
            vec![notice(Purpose::Report, number.into(), report::of_tasks(board, &[number]))]
        }
        Move::Advertise { posted, to } => {
            let advertise = |to| Some(mail::advertisement(board.get(posted)?, to));
            to.into_iter().filter_map(advertise).collect()
        }
        Move::Stop | Move::Deliver => Vec::new(),
    }
}
