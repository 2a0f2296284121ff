//! What is to happen next on a board. These are pure functions of it, so a supervisor that has
//! crashed decides just as the one before it would have.

use stell_proto::v1::{TaskKind, TaskOffered};

use crate::agent::Agent;
use crate::session::{Board, Stage, Task};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rules {
    pub(crate) speculates: bool,
    /// The turn is failing, so nothing starts and all that runs is stopped.
    pub(crate) is_closing: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    /// On these offers of dependencies that are still being checked.
    Start {
        bets: Vec<u64>,
    },
    /// End it unstarted, because this dependency was not merged.
    Skip {
        because: u32,
    },
    /// End it unstarted, because it is cancelled.
    Drop,
    Stop,
    Deliver,
    /// Give its report to the lead.
    Tell,
    /// Tell these teammates that a task can be claimed.
    Advertise {
        posted: u32,
        to: Vec<u32>,
    },
    /// End it as the turn of this teammate, which had claimed it, has ended.
    Conclude {
        like: u32,
    },
}

impl Rules {
    pub(crate) fn of(agent: &Agent) -> Self {
        Self { speculates: agent.run.setup.settings.agents.speculate, is_closing: false }
    }
}

pub(crate) fn next(board: &Board, task: &Task, rules: Rules) -> Option<Move> {
    let is_over = task.is_cancelled || rules.is_closing;
    match &task.stage {
        Stage::Pending if is_over => Some(Move::Drop),
        Stage::Pending => next_for_pending(board, task, rules),
        Stage::Claimed { by } => board.get(*by)?.end().map(|_| Move::Conclude { like: *by }),
        Stage::Running if is_over || bets_hold(board, task) == Some(false) => Some(Move::Stop),
        Stage::Running => (!task.mail.is_empty()).then_some(Move::Deliver),
        Stage::Ended { is_told: true, .. } if is_over || !task.is_teammate() => None,
        Stage::Ended { .. } if board.claimed_by(task.number()).next().is_some() => None,
        Stage::Ended { is_told: false, .. } => Some(Move::Tell),
        Stage::Ended { .. } if !task.mail.is_empty() => Some(Move::Start { bets: Vec::new() }),
        Stage::Ended { .. } if task.wants_more => {
            let posted = board.tasks().iter().find(|it| is_claimable(board, it))?.number();
            Some(Move::Advertise { posted, to: vec![task.number()] })
        }
        Stage::Ended { .. } => None,
    }
}

fn next_for_pending(board: &Board, task: &Task, rules: Rules) -> Option<Move> {
    if let Some(failed) = board.dependencies(task).find(|it| it.has_landed() == Some(false)) {
        return Some(Move::Skip { because: failed.number() });
    }
    let mut open = board.dependencies(task).filter(|it| it.end().is_none());
    if task.terms.kind() == TaskKind::Posted {
        let untold = board.teammates().map(Task::number);
        let to: Vec<_> = untold.filter(|to| !board.has_sent(&advertisement(task, *to))).collect();
        let is_due = open.next().is_none() && !to.is_empty();
        return is_due.then_some(Move::Advertise { posted: task.number(), to });
    }
    let bet = |dependency: &Task| Some(dependency.offer.as_ref().filter(|_| rules.speculates)?.0);
    Some(Move::Start { bets: open.map(bet).collect::<Option<_>>()? })
}

/// The `origin` of the mail that tells a teammate of a posted task.
pub(crate) fn advertisement(task: &Task, to: u32) -> String {
    format!("posted/{}/{to}", task.number())
}

pub(crate) fn is_claimable(board: &Board, task: &Task) -> bool {
    let is_free = task.stage == Stage::Pending && !task.is_cancelled;
    is_free
        && task.terms.kind() == TaskKind::Posted
        && board.dependencies(task).all(|it| it.has_landed() == Some(true))
}

/// Whether the work that a task has started on is merged. `None` while that is open.
pub(crate) fn bets_hold(board: &Board, task: &Task) -> Option<bool> {
    let mut all_landed = true;
    for bet in task.started.iter().flat_map(|(_, started)| &started.bets) {
        let offers_it = |it: &&Task| it.offer.as_ref().is_some_and(|(seq, _)| seq == bet);
        match board.dependencies(task).find(offers_it) {
            Some(dependency) => all_landed &= dependency.end().is_some(),
            None => return Some(false),
        }
    }
    all_landed.then_some(true)
}

/// Whether an attempt that has made its offer is the one to merge. `None` while that is open.
pub(crate) fn wins(board: &Board, attempt: &Task, turn_seq: u64) -> Option<bool> {
    let is_rival = |it: &&Task| it.terms.kind() == TaskKind::Attempt && it.created_seq > turn_seq;
    let rivals = || board.tasks().iter().filter(is_rival);
    // A crash or a message can have an attempt make another offer after it has been merged.
    let is_merged = |it: &&Task| board.merge_of(it).is_some_and(|it| it.is_whole != Some(false));
    if let Some(winner) = rivals().find(|it| is_merged(it) || it.has_landed() == Some(true)) {
        return Some(winner.number() == attempt.number());
    }
    let running = rivals().filter(|rival| rival.end().is_none());
    let ranks = running.map(|rival| rival.offer.as_ref().map(|(_, offer)| rank(offer)));
    let best = ranks.collect::<Option<Vec<_>>>()?.into_iter().min()?;
    (best == rank(&attempt.offer.as_ref()?.1)).then_some(true)
}

/// The lowest is the best.
fn rank(offer: &TaskOffered) -> impl Ord + use<> {
    let is_empty = offer.tree == offer.base_tree;
    (is_empty, offer.changes_check, offer.repairs, offer.changed_lines, offer.task)
}

/// Whether nothing will happen unless the lead or the user does something.
pub(crate) fn is_at_rest(board: &Board, rules: Rules) -> bool {
    let is_still = |task: &Task| task.stage != Stage::Running && next(board, task, rules).is_none();
    board.mail.is_empty() && board.tasks().iter().all(is_still)
}

#[cfg(test)]
mod tests;
