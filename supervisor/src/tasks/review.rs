//! What stell makes of an agent's answer. Its word counts for nothing: its files are checked, and a
//! subagent's are then merged. A fault goes back to the agent as a message, which keeps its turn open.

mod erased;
mod reviewer;

use std::collections::BTreeSet;
use std::path::PathBuf;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Purpose, TaskKind, TaskOffered, TaskOutcome, Verdict, WorkJudged};

use self::erased::Erased;
use super::check::own::OwnCheck;
use super::queue::{self, Fate};
use super::rebase::{self, MAX_PATHS, Work};
use super::{check, schedule};
use crate::agent::Agent;
use crate::jobs;
use crate::session::{Board, Task};
use crate::shift::{Shift, names};
use crate::walls::site::Kind;
use crate::walls::worker::is_loss;
use crate::words::{notice, some_of};

const MERGED_TREE: &str = "Your work passed by itself. Your files now also hold what has been merged \
    meanwhile, and on the two together";

struct Review<'a> {
    shift: &'a Shift,
    agent: &'a Agent,
    answer: &'a str,
    /// It has a check, and says that it cannot go on.
    gives_up: bool,
    /// `None` for an agent that only reads, or where there are no checkpoints.
    work: Option<Work>,
    checks: Vec<String>,
    judged: WorkJudged,
}

/// The commands that the agent's work may have to pass.
pub(crate) fn checks(agent: &Agent) -> Vec<String> {
    checks_for(
        agent,
        agent.parent.is_some() && agent.site.kind == Kind::Worktree && !agent.role.scratch,
    )
}

/// Its own, and those of the tasks that it has claimed. The project's is only for work to merge, and so
/// are those of tasks that it claimed in an earlier turn, whose work was not merged.
fn checks_for(agent: &Agent, has_work: bool) -> Vec<String> {
    let flags =
        agent.session.read(|state| state.turn.started.overrides.clone().unwrap_or_default());
    // With `best_of` it is the attempts that are checked.
    let mut commands =
        Vec::from_iter(Some(flags.verify).filter(|it| !it.is_empty() && flags.best_of == 0));
    let Some((parent, task)) = agent.parent.as_ref().zip(agent.task()) else { return commands };
    if !has_work {
        parent.session.read(|state| {
            commands.extend(state.board.claimed_by(task.number()).filter_map(Task::check))
        });
    } else if commands.is_empty() && task.claimed_checks.is_empty() {
        commands.extend(agent.run.setup.settings.agents.verify.clone());
    } else {
        commands.extend(task.claimed_checks);
    }
    commands
}

/// Fails if a top agent's work does not pass. A subagent's verdict is for its parent.
pub(crate) async fn review(shift: &Shift, answer: &str) -> Result<(), Problem> {
    let (agent, is_checked) = (&*shift.agent, !checks(&shift.agent).is_empty());
    jobs::before_review(agent).await;
    if agent.parent.is_none() && !is_checked {
        return Ok(());
    } else if agent.role.scratch && agent.site.kind == Kind::Worktree && is_checked {
        // What it has tried out is thrown away, and so must not help it pass.
        let base = Work::of(shift).await?.base;
        shift.files().await.return_to(base).await?;
    }
    if let Some(check) = agent.task().and_then(|task| OwnCheck::parse(&task.terms.verify)) {
        check.prepare(shift).await?;
    }
    let work = match agent.site.kind {
        Kind::Shared => None,
        Kind::Worktree => Some(Work::of(shift).await?),
        Kind::Checkout => match Work::of(shift).await {
            Err(problem) if is_loss(&problem) => return Err(problem),
            work => work.ok(),
        },
    };
    let judged = WorkJudged { verdict: Verdict::Unknown.into(), ..Default::default() };
    let gives_up = is_checked && check::declares(answer, "BLOCKED");
    let mut review = Review { shift, agent, answer, gives_up, work, checks: Vec::new(), judged };
    review.checks = checks_for(agent, review.to_merge().is_some());
    review.run().await
}

impl Review<'_> {
    fn to_merge(&self) -> Option<&Work> {
        self.work.as_ref().filter(|work| !work.deltas.is_empty() && !self.agent.role.scratch)
    }

    async fn run(mut self) -> Result<(), Problem> {
        if let Some(work) = &self.work
            && let Some(attempt) = rebase::attempt(self.shift, work).await?
        {
            if !attempt.is_told {
                return self.hand_back(&attempt.conflicts);
            } else if !attempt.is_resolved {
                return self.conclude_in_conflict(&attempt.conflicts);
            }
        }
        if let Some((parent, work)) = self.agent.parent.as_ref().zip(self.to_merge())
            // What stell has added to the work may well be as it was committed.
            && self.checks.iter().all(|check| OwnCheck::parse(check).is_none())
            && let Some(erased) = Erased::by(self.shift, work).await?
        {
            let has_heard = self.agent.session.read(|state| state.work.has_heard_of_erasure);
            if erased.looks_like_tidying && !has_heard {
                return self.send_back(Purpose::Erasure, erased.question(&parent.site.workspace));
            }
            self.judged.note = erased.note();
        }
        self.judged.paths = self.to_merge().map(Work::paths).unwrap_or_default();
        // A speculation that is lost is stopped by the foreman.
        self.wait_on_board(|board, task, _| {
            schedule::bets_hold(board, task).filter(|holds| *holds)
        })
        .await;

        let kind = self.agent.task().map(|task| task.terms.kind());
        let is_attempt = kind == Some(TaskKind::Attempt);
        // A teammate's next turn would take its offer from under whoever has built on it.
        let may_be_built_on = matches!(kind, Some(TaskKind::Unspecified | TaskKind::Background));
        if self.agent.run.setup.settings.agents.speculate && may_be_built_on && !self.gives_up {
            self.offer().await?;
        }
        if let Some((verdict, evidence)) = self.find_fault().await? {
            return self.reject(verdict, evidence);
        }
        if is_attempt {
            self.offer().await?;
            if self.work.is_some() && self.wait_on_board(schedule::wins).await == Some(false) {
                return self.conclude(TaskOutcome::PassedOver);
            }
        }
        let Some((parent, work)) = self.agent.parent.as_ref().zip(self.to_merge()) else {
            let outcome = self.agent.parent.as_ref().map(|_| TaskOutcome::Unchanged);
            return self.conclude(outcome.unwrap_or_default());
        };
        let inherited = queue::inherited(self.shift, work, &self.checks).await?;
        let checks = [&self.checks[..], &inherited].concat();
        match queue::land(self.shift, parent, work.clone(), &checks).await? {
            Fate::Merged => self.conclude(TaskOutcome::Merged),
            Fate::Conflict(paths) => self.conclude_in_conflict(&paths),
            Fate::HandedBack(paths) => self.hand_back(&paths),
            Fate::Failed(check) => {
                self.reject(check.verdict(), format!("{MERGED_TREE} {}", check::evidence(&check)))
            }
            Fate::Refused(note) => {
                self.judged.note = format!("{note} {}", self.judged.note);
                self.conclude(TaskOutcome::Refused)
            }
        }
    }

    /// Checks the work by itself. If it holds, the verdict and its evidence are noted.
    async fn find_fault(&mut self) -> Result<Option<(Verdict, String)>, Problem> {
        if self.gives_up {
            return Ok(Some((Verdict::Blocked, "The agent says that it cannot go on.".to_owned())));
        } else if self.checks.is_empty() {
            let is_wanted = self.agent.run.setup.settings.agents.review;
            let Some(work) = self.to_merge().filter(|_| is_wanted) else { return Ok(None) };
            let (verdict, evidence) = reviewer::ask(self.shift, work, self.answer).await?;
            self.judged.evidence.clone_from(&evidence);
            return Ok((verdict != Verdict::Unknown).then_some((verdict, evidence)));
        }
        if let own @ [_, ..] = &self.own_files()[..] {
            let paths = some_of(own.iter().map(|path| path.display()), 10);
            let note = format!(
                "It changed files that its check is made of: {paths}. {}",
                self.judged.note
            );
            self.judged.note = note.trim_end().to_owned();
            if self.agent.parent.is_none() {
                self.agent
                    .session
                    .warn(format!("files that the check is made of were changed: {paths}"))?;
            }
        }
        self.agent.slot.take(&self.agent.session).await?;
        let mut passed = Vec::new();
        for command in &self.checks {
            match check::run(self.shift, command, self.work.as_ref().map(|it| it.last)).await? {
                check if check.verdict() == Verdict::Pass => passed.push(check::evidence(&check)),
                check => return Ok(Some((check.verdict(), check::evidence(&check)))),
            }
        }
        self.judged.set_verdict(Verdict::Pass);
        self.judged.evidence = passed.join(" ");
        Ok(None)
    }

    fn own_files(&self) -> Vec<&std::path::Path> {
        self.to_merge().map(|work| check::own_files(&self.checks, &work.deltas)).unwrap_or_default()
    }

    /// Waits, with no slot, for the parent's board to say something of this agent's task.
    async fn wait_on_board<T>(&self, look: impl Fn(&Board, &Task, u64) -> Option<T>) -> Option<T> {
        let (parent, id) = (&self.agent.parent.as_ref()?.session, self.agent.session.id.as_str());
        let look = |state: &crate::session::State| {
            look(&state.board, state.board.of_child(id)?, state.summary.session.turn_seq)
        };
        if parent.read(look).is_none() {
            self.agent.slot.release();
        }
        Some(parent.wait_for(look).await)
    }

    async fn offer(&self) -> Result<(), Problem> {
        let Some((work, task)) = self.work.as_ref().zip(self.agent.task()) else { return Ok(()) };
        let last = self.to_merge().map_or(work.base, |work| work.last);
        let mut changed_lines = 0;
        let count = |piece: &[u8]| {
            changed_lines += u64::from(matches!(piece, b"+" | b"-"));
            true
        };
        self.shift.files().await.trees(|trees| trees.patch(work.base, last, count))?;
        self.tell_parent(TaskOffered {
            task: task.number(),
            base_tree: work.base.to_string(),
            tree: last.to_string(),
            report: self.answer.to_owned(),
            repairs: self.agent.session.read(|state| state.work.repairs),
            changes_check: !self.own_files().is_empty(),
            changed_lines,
        })
    }

    /// Logs an offer, or with no tree its withdrawal, unless that is how things stand.
    fn tell_parent(&self, offer: TaskOffered) -> Result<(), Problem> {
        let Some(parent) = &self.agent.parent else { return Ok(()) };
        let logged = parent.session.append_with(|state| {
            let standing = state.board.get(offer.task).and_then(|task| task.offer.as_ref());
            let is_news = standing.map_or("", |(_, it)| &it.tree) != offer.tree;
            Vec::from_iter(is_news.then_some(Data::TaskOffered(offer)))
        });
        logged.map(drop)
    }

    fn send_back(&self, purpose: Purpose, text: String) -> Result<(), Problem> {
        let task = self.agent.task().map_or(0, |task| task.number());
        self.tell_parent(TaskOffered { task, ..Default::default() })?;
        self.agent.session.append([notice(purpose, 0, text)])
    }

    fn hand_back(&self, conflicts: &BTreeSet<PathBuf>) -> Result<(), Problem> {
        let paths = some_of(conflicts.iter().map(|path| path.display()), MAX_PATHS);
        self.send_back(Purpose::Conflict, format!("{}{paths}", include_str!("review/conflict.md")))
    }

    fn reject(mut self, verdict: Verdict, evidence: String) -> Result<(), Problem> {
        let (repairs, has_model) =
            self.agent.session.read(|state| (state.work.repairs, state.turn.started.has_leader()));
        let word = super::report::word(verdict);
        if has_model && repairs < self.agent.run.setup.settings.agents.repairs {
            let text = format!("{word}. {evidence}\n\n{}", include_str!("review/repair.md").trim());
            return self.send_back(Purpose::Repair, text);
        }
        let (is_top, failure) = (self.agent.parent.is_none(), format!("{word}: {evidence}"));
        (self.judged.verdict, self.judged.evidence) = (verdict.into(), evidence);
        let hint = format!("`stell exec --session {}` asks for more", self.agent.session.id);
        self.conclude(TaskOutcome::Rejected)?;
        if is_top { Err(Problem::failed(failure).hint(hint)) } else { Ok(()) }
    }

    fn conclude_in_conflict(mut self, conflicts: &BTreeSet<PathBuf>) -> Result<(), Problem> {
        // What passed was not the merged tree.
        (self.judged.verdict, self.judged.evidence) = (Verdict::Unknown.into(), String::new());
        self.judged.conflicts = names(conflicts, MAX_PATHS);
        self.conclude(TaskOutcome::Conflict)
    }

    fn conclude(mut self, outcome: TaskOutcome) -> Result<(), Problem> {
        self.judged.set_outcome(outcome);
        let logged = self.agent.session.append_with(|state| {
            // An answer that adds nothing leaves the verdict on what was merged.
            let earlier = state.work.judged.as_ref().map(WorkJudged::outcome);
            let stands = (earlier, outcome) == (Some(TaskOutcome::Merged), TaskOutcome::Unchanged);
            let is_known =
                outcome != TaskOutcome::Merged && state.work.judged.as_ref() == Some(&self.judged);
            Vec::from_iter((!stands && !is_known).then_some(Data::WorkJudged(self.judged)))
        });
        logged.map(drop)
    }
}
