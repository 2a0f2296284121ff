//! Schedules as text.

use prost_types::Timestamp;
use stell_proto::name_of;
use stell_proto::v1::{Schedule, WorkflowCall};

use crate::failure::Outcome;
use crate::terminal::{output, table, units};
use crate::unattended::{
    budget, choices, or_dash, place, print_facts, print_quoted, print_runs, until,
};

pub(super) fn list(schedules: Vec<Schedule>) -> Outcome {
    if schedules.is_empty() {
        output::tell("There are no schedules. `stell schedule add` makes one.");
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
    let flags = it.overrides.clone().unwrap_or_default();
    output::line(format_args!("Schedule {} is {}.", it.id, name_of(it.state())))?;
    let facts = [
        ("because", it.reason.clone()),
        ("when", when(&it)),
        ("next", next(&it)),
        ("where", place(&it.directory, it.in_place)),
        ("check", flags.verify.clone()),
        ("budget", budget(&flags)),
        ("questions", format!("are denied after {}", units::period(it.question_timeout_s))),
    ];
    print_facts(facts.into_iter().chain(choices(&flags)))?;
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

/// Such as `in 7h, on Sat 2026-12-26 03:00:00 CET`. Empty if there is none.
pub(super) fn next(it: &Schedule) -> String {
    match it.next.and_then(|time| on_the_clock(time, &it.time_zone)) {
        Some(time) => format!("{}, on {time}", until(it.next)),
        None => until(it.next),
    }
}

fn under_way(it: &Schedule) -> String {
    let run = it.runs.first().filter(|run| run.ended.is_none() && !run.session.is_empty());
    let advice =
        run.map(|run| format!(" Its run goes on, which `stell cancel {}` ends.", run.session));
    advice.unwrap_or_default()
}

fn when(it: &Schedule) -> String {
    match it.at {
        Some(at) => on_the_clock(at, &it.time_zone).unwrap_or_else(|| at.to_string()),
        None if it.cron.is_empty() => format!("every {}", units::period(it.every_s)),
        None => format!("{} ({})", it.cron, it.time_zone),
    }
}

fn what(it: &Schedule) -> String {
    let Some(WorkflowCall { name, parameters }) = &it.workflow else { return it.prompt.clone() };
    let parameters = parameters.iter().map(|(name, value)| format!(" {name}={value}"));
    format!("the workflow {name}{}", parameters.collect::<String>())
}

fn on_the_clock(time: Timestamp, zone: &str) -> Option<String> {
    let time = jiff::Timestamp::from_second(time.seconds).ok()?.in_tz(zone).ok()?;
    Some(time.strftime("%a %Y-%m-%d %H:%M:%S %Z").to_string())
}
