//! Schedules as text.

use std::time::SystemTime;

use stell_proto::name_of;
use stell_proto::v1::Schedule;
use stell_wording::unattended::{self, schedule_facts, schedule_standing, what, when};

use crate::failure::Outcome;
use crate::target::aimed;
use crate::terminal::{output, table};
use crate::unattended::{or_dash, print_facts, print_quoted, print_runs, until};

pub(super) fn list(schedules: Vec<Schedule>) -> Outcome {
    if schedules.is_empty() {
        output::advise("There are no schedules. `stell schedule add` makes one.");
        return Ok(());
    }
    let row = |it: Schedule| {
        let last = it.runs.first().map(|run| name_of(run.state())).unwrap_or_default();
        let (state, when, what) = (name_of(it.state()), when(&it), what(&it));
        [it.id, state, when, until(it.next), last, what].map(or_dash)
    };
    table::print(
        ["ID", "STATE", "WHEN", "NEXT", "LAST RUN", "RUNS"],
        schedules.into_iter().map(row),
    )
}

pub(super) fn whole(it: Schedule) -> Outcome {
    output::line(schedule_standing(&it))?;
    print_facts(schedule_facts(&it, SystemTime::now()))?;
    print_quoted("It runs:", &what(&it))?;
    print_runs("RUN", it.runs)
}

pub(super) fn paused(it: Schedule) -> Outcome {
    output::line(format_args!("Paused {}.{}", it.id, under_way(&it)))
}

pub(super) fn removed(it: Schedule) -> Outcome {
    output::line(format_args!("Removed {}.{}", it.id, under_way(&it)))
}

pub(super) fn resumed(it: Schedule) -> Outcome {
    match it.next {
        Some(_) => output::line(format_args!("The next run of {} is {}.", it.id, next(&it))),
        None => output::line(format_args!("{} has no time left to run at.", it.id)),
    }
}

pub(super) fn next(it: &Schedule) -> String {
    unattended::next(it, SystemTime::now())
}

fn under_way(it: &Schedule) -> String {
    let run = it.runs.first().filter(|run| run.ended.is_none() && !run.session.is_empty());
    let advice =
        run.map(|run| format!(" Its run goes on, which `stell cancel {}` ends.", run.session));
    aimed(&advice.unwrap_or_default())
}
