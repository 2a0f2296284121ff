use super::*;
use crate::clock::at;

const NEW_YORK: &str = "America/New_York";

/// The first times after `from`, as the clocks of New York show them.
fn times<const N: usize>(cron: &str, from: &str) -> [String; N] {
    let mut now = at(from);
    let timing = Timing::new(When { cron, zone: NEW_YORK, ..When::default() }, now).unwrap();
    [(); N].map(|()| {
        now = timing.after(now, now).unwrap();
        now.in_tz(NEW_YORK).unwrap().strftime("%d %H:%M %Z").to_string()
    })
}

#[test]
fn a_time_that_the_clocks_jump_over_runs_right_after_the_jump() {
    let from = "2026-03-07T00:00-05";
    assert_eq!(times("30 2 * * *", from), ["07 02:30 EST", "08 03:00 EDT", "09 02:30 EDT"]);
    assert_eq!(times("*/30 2 8 * *", from), ["08 03:00 EDT", "08 02:00 EDT"]);
    assert_eq!(times("30 2,14 8 * *", from), ["08 03:00 EDT", "08 14:30 EDT"]);
}

#[test]
fn a_time_that_comes_twice_runs_once() {
    let from = "2026-11-01T00:00-04";
    assert_eq!(times("30 1 * * *", from), ["01 01:30 EDT", "02 01:30 EST"]);
    assert_eq!(times("*/30 1 * * *", from), ["01 01:00 EDT", "01 01:30 EDT", "02 01:00 EST"]);
    // As a supervisor asks that starts during the second pass.
    assert_eq!(times("30 1 * * *", "2026-11-01T01:10-05"), ["02 01:30 EST"]);
}

#[test]
fn what_runs_every_hour_does_so_through_both_changes() {
    for hourly in ["0 * * * *", "0 0 * * * *", "@hourly"] {
        let autumn = times(hourly, "2026-11-01T00:30-04");
        assert_eq!(autumn, ["01 01:00 EDT", "01 01:00 EST", "01 02:00 EST"]);
        assert_eq!(times(hourly, "2026-03-08T00:30-05"), ["08 01:00 EST", "08 03:00 EDT"]);
    }
}

#[test]
fn one_time_is_read_in_the_zone_unless_it_has_an_offset() {
    let now = at("2026-12-25T12:00Z");
    let once = |at, tz| Timing::new(When { at, tz, ..When::default() }, now).unwrap();
    for (text, tz, meant) in [
        ("14:00", "Europe/Berlin", "2026-12-25T13:00Z"),
        ("3:00", "Europe/Berlin", "2026-12-26T02:00Z"),
        ("03:00", ":Europe/Berlin", "2026-12-26T02:00Z"),
        ("2026-12-31 23:30", NEW_YORK, "2027-01-01T04:30Z"),
        ("2026-12-31T23:30:00+01:00", NEW_YORK, "2026-12-31T22:30Z"),
    ] {
        assert_eq!(once(text, tz).after(now, now), Some(at(meant)), "{text}");
    }
}

#[test]
fn a_timing_that_could_never_run_is_refused_with_its_cause() {
    let utc = When { tz: "UTC", ..When::default() };
    for (when, cause) in [
        (utc, "just one of"),
        (When { cron: "@daily", every_s: 5, ..utc }, "just one of"),
        (When { cron: "61 * * * *", ..utc }, "cannot read the cron expression"),
        (When { cron: "0 0 30 2 *", ..utc }, "no time to come"),
        (When { cron: "@daily", zone: "Mars/Olympus", ..utc }, "no time zone"),
        (When { every_s: 5, zone: "UTC", ..utc }, "an interval has no time zone"),
        (When { at: "2020-01-01", ..utc }, "has passed"),
        (When { at: "at dawn", ..utc }, "cannot read the time"),
    ] {
        let refusal = Timing::new(when, at("2026-12-25T12:00Z")).unwrap_err();
        assert!(refusal.message.contains(cause), "{refusal}");
    }
}
