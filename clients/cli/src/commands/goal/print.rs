//! Goals as text.

use stell_proto::name_of;
use stell_proto::v1::Goal;

use crate::failure::Outcome;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, table, units};
use crate::unattended::{
    budget, choices, or_dash, place, print_facts, print_quoted, print_runs, until,
};

pub(super) fn list(goals: Vec<Goal>) -> Outcome {
    if goals.is_empty() {
        output::tell("There are no goals. `stell goal add` makes one.");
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
    let flags = it.overrides.clone().unwrap_or_default();
    let mut spent = format!("{} tokens", units::rounded(it.spent_tokens));
    if it.spent_cost > 0.0 {
        spent += &format!(", at a cost of {}", units::cost(Some(it.spent_cost)));
    }
    let patrol = if it.patrol { "once the check passes" } else { "" };
    output::line(sentence(&it))?;
    let facts = [
        ("check", flags.verify.clone()),
        ("next check", until(it.next)),
        ("patrols", patrol.to_owned()),
        ("budget", budget(&flags)),
        ("spent", spent),
        ("where", place(&it.directory, it.in_place)),
        ("session", it.session),
        ("questions", format!("are denied after {}", units::period(it.question_timeout_s))),
    ];
    print_facts(facts.into_iter().chain(choices(&flags)))?;
    print_quoted("The goal:", &it.objective)?;
    print_quoted("Its last check:", &it.evidence)?;
    print_quoted("Open tasks:", &it.open_tasks.join("\n"))?;
    print_quoted("The leader's notes:", &it.notes)?;
    print_runs("ROUND", it.rounds)
}

pub(super) fn removed(it: Goal) -> Outcome {
    match it.rounds.first() {
        Some(last) => output::line(format_args!(
            "Removed {}. `stell diff {}` shows its work.",
            it.id, last.session
        )),
        None => output::line(format_args!("Removed {}.", it.id)),
    }
}

fn sentence(it: &Goal) -> String {
    format!("Goal {} is {}: {}.", it.id, name_of(it.state()), clean(&it.reason, Shape::Line))
}
