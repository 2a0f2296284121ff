//! Schedules and goals in words. The texts are raw, and are cleaned as they are shown.

use std::time::SystemTime;

use prost_types::Timestamp;
use stell_proto::name_of;
use stell_proto::v1::{Goal, Mode, Overrides, SandboxLevel, Schedule, WorkflowCall};

use crate::{units, words};

/// Names and values, none of which is empty.
pub type Facts = Vec<(&'static str, String)>;

pub fn schedule_standing(it: &Schedule) -> String {
    format!("Schedule {} is {}.", it.id, name_of(it.state()))
}

pub fn schedule_facts(it: &Schedule, now: SystemTime) -> Facts {
    let flags = it.overrides.clone().unwrap_or_default();
    let own = [
        ("because", it.reason.clone()),
        ("when", when(it)),
        ("next", next(it, now)),
        ("where", place(&it.directory, it.in_place)),
        ("check", flags.verify.clone()),
        ("budget", budget(&flags)),
    ];
    with_terms(own, it.question_timeout_s, &flags)
}

pub fn when(it: &Schedule) -> String {
    match it.at {
        Some(at) => on_the_clock(at, &it.time_zone).unwrap_or_else(|| at.to_string()),
        None if it.cron.is_empty() => format!("every {}", units::period(it.every_s)),
        None => format!("{} ({})", it.cron, it.time_zone),
    }
}

/// Its prompt, or its workflow.
pub fn what(it: &Schedule) -> String {
    let Some(WorkflowCall { name, parameters }) = &it.workflow else { return it.prompt.clone() };
    let parameters = parameters.iter().map(|(name, value)| format!(" {name}={value}"));
    format!("the workflow {name}{}", parameters.collect::<String>())
}

/// Such as `in 7h, on Sat 2026-12-26 03:00:00 CET`. Empty if there is none.
pub fn next(it: &Schedule, now: SystemTime) -> String {
    let Some(next) = it.next else { return String::new() };
    let date = on_the_clock(next, &it.time_zone).map(|date| format!(", on {date}"));
    units::until(next, now) + &date.unwrap_or_default()
}

pub fn goal_standing(it: &Goal) -> String {
    format!("Goal {} is {}: {}.", it.id, name_of(it.state()), it.reason)
}

pub fn goal_facts(it: &Goal, now: SystemTime) -> Facts {
    let flags = it.overrides.clone().unwrap_or_default();
    let mut spent = format!("{} tokens", units::rounded(it.spent_tokens));
    if it.spent_cost > 0.0 {
        spent += &format!(", at a cost of {}", units::cost(Some(it.spent_cost)));
    }
    let patrol = if it.patrol { "once the check passes" } else { "" };
    let own = [
        ("check", flags.verify.clone()),
        ("next check", it.next.map(|next| units::until(next, now)).unwrap_or_default()),
        ("patrols", patrol.to_owned()),
        ("budget", budget(&flags)),
        ("spent", spent),
        ("where", place(&it.directory, it.in_place)),
        ("session", it.session.clone()),
    ];
    with_terms(own, it.question_timeout_s, &flags)
}

/// Headings, each with a text that may be long or empty.
pub fn goal_texts(it: &Goal) -> [(&'static str, String); 4] {
    [
        ("The goal:", it.objective.clone()),
        ("Its last check:", it.evidence.clone()),
        ("Open tasks:", it.open_tasks.join("\n")),
        ("The leader's notes:", it.notes.clone()),
    ]
}

pub fn budget(flags: &Overrides) -> String {
    let tokens = format!("{} tokens", units::rounded(flags.max_tokens));
    let cost = format!("a cost of {}", units::cost(Some(flags.max_cost)));
    let limits = [(flags.max_tokens > 0).then_some(tokens), (flags.max_cost > 0.0).then_some(cost)];
    Vec::from_iter(limits.into_iter().flatten()).join(" or ")
}

fn with_terms(own: impl Into<Facts>, question_timeout_s: u32, flags: &Overrides) -> Facts {
    let mode = Some(flags.mode()).filter(|mode| *mode != Mode::Unspecified);
    let level = Some(flags.sandbox()).filter(|level| *level != SandboxLevel::Unspecified);
    let steps = Some(flags.max_steps).filter(|steps| *steps > 0);
    let mut facts: Facts = own.into();
    facts.extend([
        ("questions", format!("are denied after {}", units::period(question_timeout_s))),
        ("model", flags.model.clone()),
        ("mode", mode.map(words::mode).unwrap_or_default()),
        ("sandbox", level.map(words::sandbox).unwrap_or_default()),
        ("steps", steps.map(|steps| format!("at most {steps} in a turn")).unwrap_or_default()),
    ]);
    facts.retain(|(_, value)| !value.is_empty());
    facts
}

fn place(directory: &str, in_place: bool) -> String {
    format!("{directory}, {}", if in_place { "in your own files" } else { "in a worktree" })
}

fn on_the_clock(time: Timestamp, zone: &str) -> Option<String> {
    let time = jiff::Timestamp::from_second(time.seconds).ok()?.in_tz(zone).ok()?;
    Some(time.strftime("%a %Y-%m-%d %H:%M:%S %Z").to_string())
}
