//! The times at which a schedule runs.

#[cfg(test)]
mod tests;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};
use stell_proto::Problem;

use crate::clock::later;

const UTC: &str = "UTC";
const MAX_TEXT_BYTES: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    Cron { expression: String, zone: String },
    Every { seconds: u32 },
    Once { at: Timestamp, zone: String },
}

/// A timing as a client gives it. What is empty or zero is not given.
#[derive(Clone, Copy, Debug, Default)]
pub struct When<'a> {
    pub cron: &'a str,
    pub every_s: u32,
    pub at: &'a str,
    pub zone: &'a str,
    /// The client's variable `TZ`.
    pub tz: &'a str,
}

impl Timing {
    /// Refuses one that would never run.
    pub fn new(when: When<'_>, now: Timestamp) -> Result<Self, Problem> {
        if [when.cron, when.at, when.zone].iter().any(|text| text.len() > MAX_TEXT_BYTES) {
            return Err(Problem::invalid(format!("a time has at most {MAX_TEXT_BYTES} bytes")));
        }
        let timing = match (when.cron.trim(), when.every_s, when.at.trim()) {
            ("", 1.., "") if !when.zone.is_empty() => {
                return Err(Problem::invalid("an interval has no time zone"));
            }
            ("", seconds @ 1.., "") => Self::Every { seconds },
            (expression, 0, "") if !expression.is_empty() => {
                cron(expression)?;
                Self::Cron { expression: expression.to_owned(), zone: when.zone_name()? }
            }
            ("", 0, text) if !text.is_empty() => {
                let zone = when.zone_name()?;
                Self::Once { at: moment(text, &zone_named(&zone)?, now)?, zone }
            }
            _ => {
                let rule = "a schedule needs just one of a cron expression, an interval and a time";
                return Err(Problem::invalid(rule));
            }
        };
        match (timing.after(now, now), &timing) {
            (Some(_), _) => Ok(timing),
            (None, Self::Once { at, .. }) => Err(Problem::invalid(format!("{at} has passed"))),
            (None, _) => Err(Problem::invalid(format!("{:?} names no time to come", when.cron))),
        }
    }

    /// The first time after `now`. An interval keeps in step with `anchor`, which is not after `now`.
    pub(crate) fn after(&self, anchor: Timestamp, now: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Once { at, .. } => Some(*at).filter(|at| *at > now),
            Self::Every { seconds } => {
                let (step, passed) = (i64::from(*seconds), now.duration_since(anchor).as_secs());
                Some(later(anchor, (passed.checked_div(step)? + 1) * step))
            }
            Self::Cron { expression, zone } => {
                // If the zone has left the database, the wrong hour is better than never.
                let zone = zone_named(zone).unwrap_or(TimeZone::UTC);
                let now = Timestamp::from_second(now.as_second()).ok()?.to_zoned_datetime(zone);
                let next = cron(expression).ok()?.find_next_occurrence(&now, false);
                next.ok().map(|next| next.timestamp())
            }
        }
    }
}

impl When<'_> {
    fn zone_name(&self) -> Result<String, Problem> {
        let given = [self.zone, self.tz.trim_start_matches(':')];
        // `TZ=:/etc/localtime` is a way to say the machine's.
        let given = given.into_iter().find(|name| !name.is_empty() && *name != "/etc/localtime");
        let zone = match given {
            Some(name) => zone_named(name)?,
            // As for the C library, a machine that names no zone is in UTC.
            None => TimeZone::try_system_with_tz_env(None).unwrap_or(TimeZone::UTC),
        };
        let is_utc = zone.to_fixed_offset().is_ok_and(|offset| offset == Offset::UTC);
        zone.iana_name().or(is_utc.then_some(UTC)).map(str::to_owned).ok_or_else(|| {
            Problem::invalid("this machine's time zone has no name")
                .hint("name one with --tz, such as Europe/Berlin")
        })
    }
}

fn zone_named(name: &str) -> Result<TimeZone, Problem> {
    if name.eq_ignore_ascii_case(UTC) {
        return Ok(TimeZone::UTC);
    }
    TimeZone::get(name).map_err(|_| {
        Problem::invalid(format!("there is no time zone {name:?}"))
            .hint("give --tz a name such as Europe/Berlin; the package tzdata has them")
    })
}

/// One that runs in every hour follows real time through a change of the clocks. Any other runs once
/// for a time that comes twice, and right after the gap for a time that does not come.
fn cron(expression: &str) -> Result<Cron, Problem> {
    let is_hourly = match expression.split_whitespace().collect::<Vec<_>>()[..] {
        [name] => name.eq_ignore_ascii_case("@hourly"),
        [_, hours, _, _, _] | [_, _, hours, _, _, _, ..] => hours == "*",
        _ => false,
    };
    let rule = if is_hourly { FixedTimeRule::NoWildcard } else { FixedTimeRule::All };
    CronParser::builder().fixed_time_rule(rule).build().parse(expression).map_err(|error| {
        Problem::invalid(format!("cannot read the cron expression {expression:?}: {error}"))
            .hint("give the minute, hour, day, month and weekday, as in \"0 3 * * mon-fri\"")
    })
}

/// A time of day alone is the next such.
fn moment(text: &str, zone: &TimeZone, now: Timestamp) -> Result<Timestamp, Problem> {
    let next = |time: Time| {
        let today = zone.to_datetime(now).date();
        let days = [Some(today), today.tomorrow().ok()].into_iter().flatten();
        days.filter_map(|day| zone.to_timestamp(day.to_datetime(time)).ok()).find(|at| *at > now)
    };
    let dated = || zone.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let undated = || next(text.parse().or_else(|_| Time::strptime("%H:%M", text)).ok()?);
    text.parse().ok().or_else(dated).or_else(undated).ok_or_else(|| {
        Problem::invalid(format!("cannot read the time {text:?}"))
            .hint("write it as 03:00, \"2026-12-26 03:00\" or 2026-12-26T02:00:00Z")
    })
}
