//! A goal as clients see it: one state, and the reason for that.

use stell_proto::v1::{self, GoalState, Overrides};

use super::{Goal, Phase, Tally};
use crate::clock::on_the_wire;
use crate::{Id, Record};

impl Record<Goal> {
    pub fn standing(&self) -> (GoalState, String) {
        let (goal, round) = (&self.state, self.state.rounds.count());
        match (&goal.pause, &self.hold, goal.phase) {
            (Some(why), ..) => (GoalState::Paused, why.clone()),
            (_, Some(why), _) => (GoalState::Held, why.clone()),
            (.., Phase::Done) => (GoalState::Done, goal.reason.clone()),
            (.., Phase::Think { .. }) => {
                (GoalState::Thinking, format!("its check fails, and round {round} is under way"))
            }
            _ if goal.is_reached => (GoalState::Patrolling, goal.reason.clone()),
            (.., Phase::Wait { .. }) => (GoalState::Waiting, goal.reason.clone()),
            (.., Phase::Judge) => (GoalState::Checking, format!("round {round} has ended")),
            (.., Phase::Check) => (GoalState::Checking, "its check is due".to_owned()),
        }
    }

    /// `by_session` is what its session has spent, if that is known better than at its last round's end.
    pub fn describe(&self, id: &Id, by_session: Option<Tally>) -> v1::Goal {
        let (goal, charter, (state, reason)) = (&self.state, &self.charter, self.standing());
        let spent = goal.spent[0].and(by_session.unwrap_or(goal.spent[1]));
        let Tally { tokens: max_tokens, cost: max_cost } = goal.budget;
        let (next, wait_s) = match goal.phase {
            Phase::Wait { until } if goal.pause.is_none() => (Some(until), goal.wait_s),
            _ => (None, 0),
        };
        v1::Goal {
            id: id.to_string(),
            state: state.into(),
            reason,
            objective: goal.objective.clone(),
            directory: charter.directory.clone(),
            overrides: Some(Overrides { max_tokens, max_cost, ..charter.overrides.clone() }),
            in_place: charter.in_place,
            patrol: goal.patrols,
            question_timeout_s: charter.question_timeout_s,
            created: Some(on_the_wire(self.created)),
            session: goal.session.clone(),
            next: next.map(on_the_wire),
            wait_s,
            failures: goal.failures,
            spent_tokens: spent.tokens,
            spent_cost: spent.cost,
            evidence: goal.evidence.clone(),
            notes: goal.notes.clone(),
            open_tasks: goal.open_tasks.clone(),
            rounds: goal.rounds.describe(),
        }
    }
}
