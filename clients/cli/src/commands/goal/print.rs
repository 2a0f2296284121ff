//! Goals as text.

use std::time::SystemTime;

use stell_proto::name_of;
use stell_proto::v1::Goal;
use stell_wording::unattended::{goal_facts, goal_standing, goal_texts};

use crate::failure::Outcome;
use crate::target::aimed;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, table, units};
use crate::unattended::{or_dash, print_facts, print_quoted, print_runs, until};

pub(super) fn list(goals: Vec<Goal>) -> Outcome {
    if goals.is_empty() {
        output::advise("There are no goals. `stell goal add` makes one.");
        return Ok(());
    }
    let row = |it: Goal| {
        let rounds = it.rounds.first().map_or(0, |round| round.number).to_string();
        let (state, tokens) = (name_of(it.state()), units::rounded(it.spent_tokens));
        [it.id, state, rounds, tokens, until(it.next), it.objective].map(or_dash)
    };
    table::print(
        ["ID", "STATE", "ROUNDS", "TOKENS", "NEXT CHECK", "GOAL"],
        goals.into_iter().map(row),
    )
}

pub(super) fn standing(it: Goal) -> Outcome {
    output::line(sentence(&it))
}

pub(super) fn whole(it: Goal) -> Outcome {
    output::line(sentence(&it))?;
    print_facts(goal_facts(&it, SystemTime::now()))?;
    goal_texts(&it).iter().try_for_each(|(heading, text)| print_quoted(heading, text))?;
    print_runs("ROUND", it.rounds)
}

pub(super) fn removed(it: Goal) -> Outcome {
    match it.rounds.first() {
        Some(last) => output::line(aimed(&format!(
            "Removed {}. `stell diff {}` shows its work.",
            it.id, last.session
        ))),
        None => output::line(format_args!("Removed {}.", it.id)),
    }
}

fn sentence(it: &Goal) -> String {
    clean(&goal_standing(it), Shape::Line)
}
