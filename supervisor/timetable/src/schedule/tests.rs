use super::*;
use crate::clock::at;
use crate::{NAP, When};

const HOURLY: When<'static> = When { cron: "", every_s: 3600, at: "", zone: "", tz: "UTC" };
const NIGHTLY: When<'static> = When { cron: "0 3 * * *", every_s: 0, ..HOURLY };
const ONCE: When<'static> = When { at: "03:00", every_s: 0, ..HOURLY };

/// On a day of December 2026, as in `25 03:00`.
fn on(time: &str) -> Timestamp {
    at(&format!("2026-12-{time}Z"))
}

fn added(when: When<'_>, time: &str) -> Schedule {
    Schedule::new("tidy".into(), None, Timing::new(when, on(time)).unwrap(), on(time))
}

impl Schedule {
    fn duty_on(&mut self, time: &str) -> Duty {
        self.duty(on(time), || format!("at {time}"))
    }

    /// How many runs it makes while the clock stands at this time.
    fn runs_on(&mut self, time: &str) -> u32 {
        let before = self.runs.count();
        while let Duty::Start { .. } = self.duty_on(time) {
            self.started(on(time));
            self.ended(Ending::cancelled("", on(time)));
        }
        self.runs.count() - before
    }
}

#[test]
fn missed_times_run_once_and_an_interval_stays_in_step() {
    for (when, next) in [(HOURLY, Some("28 10:15")), (NIGHTLY, Some("29 03:00")), (ONCE, None)] {
        let mut schedule = added(when, "25 02:15");
        assert_eq!(schedule.runs_on("25 02:59:59"), 0);
        assert_eq!(schedule.runs_on("28 09:40"), 1);
        assert_eq!(schedule.next, next.map(on));
    }
}

#[test]
fn no_sleep_is_so_long_that_a_suspended_machine_would_be_late() {
    let mut schedule = added(NIGHTLY, "25 12:00");
    assert_eq!(schedule.duty_on("25 12:00"), Duty::Sleep(NAP));
    assert_eq!(schedule.duty_on("26 02:59:58"), Duty::Sleep(Duration::from_secs(2)));
    assert_eq!(schedule.runs_on("26 03:00"), 1);
}

#[test]
fn times_that_come_during_a_run_make_one_run_after_it() {
    let mut schedule = added(HOURLY, "25 00:00");
    schedule.duty_on("25 01:00");
    schedule.started(on("25 01:00"));

    assert_eq!(schedule.duty_on("25 04:30"), Duty::Follow { session: "at 25 01:00".into() });
    assert!(schedule.run_now(on("25 04:30"), "by hand".into()).is_err());
    schedule.ended(Ending::cancelled("", on("25 04:30")));
    assert_eq!(schedule.runs_on("25 04:30"), 1);
}

#[test]
fn a_run_that_has_yet_to_start_keeps_its_session_and_stands_for_later_times() {
    let mut schedule = added(HOURLY, "25 00:00");
    let duty = schedule.duty_on("25 01:00");

    assert_eq!(schedule.duty_on("25 09:30"), duty);
    assert_eq!(schedule.runs_on("25 09:30"), 0);
    assert_eq!((schedule.runs.count(), schedule.next), (1, Some(on("25 10:00"))));
}

#[test]
fn a_clock_that_is_set_back_neither_delays_a_run_nor_repeats_one() {
    for (when, back_to, next) in [
        (HOURLY, "20 00:10", Some("20 01:10")),
        (NIGHTLY, "20 00:10", Some("20 03:00")),
        (NIGHTLY, "25 01:00", Some("26 03:00")),
        (ONCE, "25 01:00", None),
    ] {
        let mut schedule = added(when, "25 02:00");
        assert_eq!(schedule.runs_on("25 03:00"), 1);
        assert_eq!(schedule.runs_on(back_to), 0);
        assert_eq!(schedule.next, next.map(on), "{when:?}");
    }
}

#[test]
fn a_pause_drops_its_times_unless_there_was_only_one() {
    for (when, made_up) in [(HOURLY, 0), (NIGHTLY, 0), (ONCE, 1)] {
        let mut schedule = added(when, "25 02:00");
        schedule.is_paused = true;
        assert_eq!(schedule.duty_on("26 12:30"), Duty::Rest);
        schedule.resume(on("26 12:30"));
        assert_eq!(schedule.runs_on("26 12:30"), made_up);
    }
}

#[test]
fn a_run_by_hand_leaves_the_next_time_as_it_is() {
    let mut schedule = added(NIGHTLY, "25 02:00");
    schedule.run_now(on("25 02:30"), "by hand".into()).unwrap();
    assert_eq!(schedule.duty_on("25 02:30"), Duty::Start { session: "by hand".into(), due: None });
    schedule.runs_on("25 02:30");
    assert_eq!(schedule.runs_on("25 03:00"), 1);
}
