//! A goal's loop: a check, a round of the leader's if that fails, the check again, and a wait.
//!
//! Only a check says that a goal is reached. How a round has ended, and what it claims, do not.

#[cfg(test)]
mod tests;
mod view;

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stell_proto::Problem;
use stell_proto::v1::SessionState;

use crate::clock::{later, nap};
use crate::{Ending, Kind, Runs, notes};

const FIRST_WAIT_S: u32 = 30;
const LONGEST_WAIT_S: u32 = 960;
const MAX_FAILURES: u32 = 8;
const DEFAULT_TOKENS: u64 = 10_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub objective: String,
    /// It stays once it is reached.
    pub patrols: bool,
    /// Zero is no limit, and one of the two is not zero.
    budget: Tally,
    first_wait_s: u32,
    phase: Phase,
    /// Why it is paused, if it is.
    pub pause: Option<String>,
    /// Why it waits, or how it came to be done.
    reason: String,
    /// The last wait. Zero if something has happened since.
    wait_s: u32,
    failures: u32,
    /// Its last check has passed.
    pub is_reached: bool,
    /// Empty before its first check.
    pub session: String,
    /// The project's commit and the goal's files, as of its last check.
    pub head: String,
    pub tree: String,
    /// Its files as they were when its check began to fail. Empty while that passes.
    #[serde(default)]
    pub failing_since: String,
    pub evidence: String,
    /// By its earlier sessions, and by this one.
    spent: [Tally; 2],
    pub notes: String,
    open_tasks: Vec<String>,
    pub rounds: Runs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Check,
    /// The round is the session's first turn after this event.
    Think {
        after_seq: u64,
    },
    /// The check that follows a round.
    Judge,
    Wait {
        until: Timestamp,
    },
    Done,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub tokens: u64,
    pub cost: f64,
}

/// What is to be done for a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chore {
    /// Nothing, until the user changes it.
    Rest,
    Sleep(Duration),
    Check {
        follows_round: bool,
    },
    /// See that the session has a turn after this event, and wait for its end. In a pause, end it.
    Think {
        after_seq: u64,
    },
}

/// What came of a check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    Passes {
        tree: String,
        evidence: String,
    },
    /// `seq` is the session's last event.
    Fails {
        tree: String,
        evidence: String,
        seq: u64,
    },
    /// It could not be run, which no agent can mend.
    Broken(String),
    /// It has passed before, and for this reason need not be run.
    Skipped(&'static str),
}

/// What a round leaves for the next.
#[derive(Clone, Debug, Default)]
pub struct Lessons {
    pub notes: Option<String>,
    pub last_words: String,
    pub open_tasks: Vec<String>,
    /// By the session and all under it, in all of its turns.
    pub spent: Tally,
}

/// What the user would want to hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Milestone {
    Reached,
    Paused,
}

impl Kind for Goal {
    const NOUN: &'static str = "goal";

    fn subject(&self) -> &str {
        &self.objective
    }
}

impl Goal {
    /// What is zero has its default.
    pub fn new(objective: String, mut budget: Tally, first_wait_s: u32) -> Self {
        if budget == Tally::default() {
            budget.tokens = DEFAULT_TOKENS;
        }
        let first_wait_s = if first_wait_s == 0 { FIRST_WAIT_S } else { first_wait_s };
        Self { objective, budget, first_wait_s, ..Self::default() }
    }

    pub fn chore(&self, now: Timestamp) -> Chore {
        let check = Chore::Check { follows_round: self.phase == Phase::Judge };
        match self.phase {
            Phase::Think { after_seq } => Chore::Think { after_seq },
            Phase::Done => Chore::Rest,
            _ if self.pause.is_some() => Chore::Rest,
            // With more of the wait left than there ever was, the clock has been set back.
            Phase::Wait { until } if until > later(now, self.wait_s.into()) => check,
            Phase::Wait { until } => nap(now, until).map_or(check, Chore::Sleep),
            Phase::Check | Phase::Judge => check,
        }
    }

    pub fn is_thinking(&self) -> bool {
        matches!(self.phase, Phase::Think { .. })
    }

    pub fn checked(&mut self, finding: Finding, now: Timestamp) -> Option<Milestone> {
        match finding {
            Finding::Skipped(why) => self.wait(why.to_owned(), now),
            Finding::Broken(why) => {
                self.evidence = why;
                return self.fail("its check could not be run", now);
            }
            Finding::Passes { tree, evidence } => return self.pass(tree, evidence, now),
            Finding::Fails { tree, evidence, seq } => {
                self.see(tree, evidence, false);
                if self.phase == Phase::Judge {
                    let round = self.rounds.count();
                    return self.fail(&format!("its check still fails after round {round}"), now);
                } else if let Some(why) = self.overdraft() {
                    return self.stop(why);
                } else if self.pause.is_none() {
                    self.rounds.begin(self.session.clone(), now);
                    self.phase = Phase::Think { after_seq: seq };
                }
            }
        }
        None
    }

    /// Its round has ended.
    pub fn thought(&mut self, ending: Ending, lessons: Option<Lessons>) {
        if let Some(Lessons { notes, last_words, open_tasks, spent }) = lessons {
            self.notes = notes::revise(&self.notes, notes.as_deref(), &last_words);
            (self.open_tasks, self.spent[1]) = (open_tasks, spent);
        }
        self.phase = Phase::Judge;
        if ending.state == SessionState::Cancelled {
            self.stop(format!("round {} was cancelled", self.rounds.count()));
        }
        self.rounds.end(ending);
    }

    /// It goes on in another session, or for now in none.
    pub fn move_to(&mut self, session: String) {
        (self.spent, self.session) = ([self.spent(), Tally::default()], session);
    }

    pub fn pause(&mut self) -> Result<(), Problem> {
        self.refuse_if_done()?;
        self.pause.get_or_insert_with(|| "you have paused it".to_owned());
        Ok(())
    }

    /// What is zero in `budget` stays as it is.
    pub fn resume(&mut self, budget: Tally) -> Result<(), Problem> {
        self.refuse_if_done()?;
        let Tally { tokens, cost } = self.budget;
        let budget = Tally {
            tokens: if budget.tokens > 0 { budget.tokens } else { tokens },
            cost: if budget.cost > 0.0 { budget.cost } else { cost },
        };
        if let Some(why) = self.spent().overdraft(budget).filter(|_| !self.is_reached) {
            return Err(Problem::limit(why).hint("give it more with --max-tokens or --max-cost"));
        }
        (self.budget, self.pause, self.failures, self.wait_s) = (budget, None, 0, 0);
        if !self.is_thinking() {
            self.phase = Phase::Check;
        }
        Ok(())
    }

    /// The limits for a round that starts now.
    pub fn allowance(&self) -> Tally {
        let (budget, spent) = (self.budget, self.spent());
        let tokens = budget.tokens.saturating_sub(spent.tokens);
        Tally { tokens, cost: (budget.cost - spent.cost).max(0.0) }
    }

    fn spent(&self) -> Tally {
        self.spent[0].and(self.spent[1])
    }

    fn overdraft(&self) -> Option<String> {
        self.spent().overdraft(self.budget)
    }

    fn refuse_if_done(&self) -> Result<(), Problem> {
        match self.phase {
            Phase::Done => Err(Problem::failed("the goal is done").hint("add it again")),
            _ => Ok(()),
        }
    }

    /// Other files, or another verdict, are something that has happened.
    fn see(&mut self, tree: String, evidence: String, is_reached: bool) {
        if (&tree, is_reached) != (&self.tree, self.is_reached) {
            self.wait_s = 0;
        }
        if is_reached {
            self.failing_since.clear();
        } else if self.failing_since.is_empty() {
            self.failing_since.clone_from(&tree);
        }
        (self.tree, self.evidence, self.is_reached) = (tree, evidence, is_reached);
    }

    fn pass(&mut self, tree: String, evidence: String, now: Timestamp) -> Option<Milestone> {
        let is_news = !self.is_reached;
        self.see(tree, evidence, true);
        (self.failures, self.open_tasks) = (0, Vec::new());
        let reason = match self.rounds.count() {
            _ if !is_news => "its check still passes".to_owned(),
            0 => "its check passed before any work was done".to_owned(),
            round => format!("its check passed after round {round}"),
        };
        if self.patrols {
            self.wait(reason, now);
        } else {
            (self.phase, self.pause, self.reason) = (Phase::Done, None, reason);
        }
        is_news.then_some(Milestone::Reached)
    }

    fn fail(&mut self, why: &str, now: Timestamp) -> Option<Milestone> {
        self.failures += 1;
        if let Some(overdraft) = self.overdraft().filter(|_| !self.is_reached) {
            return self.stop(overdraft);
        } else if self.failures >= MAX_FAILURES {
            return self.stop(format!("it has failed {MAX_FAILURES} times in a row, and {why}"));
        }
        self.wait(format!("{why} (failure {} of {MAX_FAILURES})", self.failures), now);
        None
    }

    fn wait(&mut self, reason: String, now: Timestamp) {
        self.wait_s = self.wait_s.saturating_mul(2).min(LONGEST_WAIT_S).max(self.first_wait_s);
        (self.phase, self.reason) = (Phase::Wait { until: later(now, self.wait_s.into()) }, reason);
    }

    /// A pause that the user has asked for meanwhile is no news.
    fn stop(&mut self, why: String) -> Option<Milestone> {
        let is_news = self.pause.is_none();
        self.pause.get_or_insert(why);
        self.phase = Phase::Check;
        is_news.then_some(Milestone::Paused)
    }
}

impl Tally {
    #[must_use]
    pub fn and(self, more: Self) -> Self {
        Self { tokens: self.tokens.saturating_add(more.tokens), cost: self.cost + more.cost }
    }

    fn overdraft(self, budget: Self) -> Option<String> {
        let (Self { tokens, cost }, Self { tokens: most_tokens, cost: most_cost }) = (self, budget);
        if most_tokens > 0 && tokens >= most_tokens {
            Some(format!("its budget of {most_tokens} tokens is spent, with {tokens}"))
        } else if most_cost > 0.0 && cost >= most_cost {
            Some(format!("its budget of --max-cost {most_cost} is spent, with {cost:.4}"))
        } else {
            None
        }
    }
}
