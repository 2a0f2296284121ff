//! Times, counts and costs, in few characters.

use std::time::{Duration, SystemTime};

use prost_types::Timestamp;

pub fn moment(time: Option<Timestamp>) -> SystemTime {
    time.and_then(|time| time.try_into().ok()).unwrap_or(SystemTime::UNIX_EPOCH)
}

/// The time from `start` to `end`, which is none if the clock was set back.
pub fn between(start: SystemTime, end: SystemTime) -> Duration {
    end.duration_since(start).unwrap_or_default()
}

pub fn duration(length: Duration) -> String {
    match length.as_secs() {
        0..10 => format!("{:.1}s", length.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3_600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3_600, seconds / 60 % 60),
    }
}

pub fn ago(time: Option<Timestamp>) -> String {
    age(time, SystemTime::now())
}

pub fn age(time: Option<Timestamp>, now: SystemTime) -> String {
    match between(moment(time), now).as_secs() {
        seconds @ 0..60 => format!("{seconds}s ago"),
        seconds @ 60..3_600 => format!("{}m ago", seconds / 60),
        seconds @ 3_600..86_400 => format!("{}h ago", seconds / 3_600),
        seconds => format!("{}d ago", seconds / 86_400),
    }
}

/// How far off a time to come is.
pub fn until(time: Timestamp, now: SystemTime) -> String {
    match between(now, moment(Some(time))).as_secs() {
        0 => "now".to_owned(),
        left @ 1..60 => format!("in {left}s"),
        left @ 60..172_800 => format!("in {}", period((left - left % 60) as u32)),
        left => format!("in {}d", left / 86_400),
    }
}

/// A whole length of time as a user would type it, such as `1h30m`.
pub fn period(seconds: u32) -> String {
    let parts = [seconds / 86_400, seconds / 3_600 % 24, seconds / 60 % 60, seconds % 60];
    let parts = parts.into_iter().zip(['d', 'h', 'm', 's']).filter(|(count, _)| *count > 0);
    parts.map(|(count, unit)| format!("{count}{unit}")).collect()
}

/// A number that may be large, to about three digits.
pub fn rounded(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// It has no sign, since the settings do not say in which currency their prices are.
pub fn cost(amount: Option<f64>) -> String {
    match amount {
        None => "unknown".to_owned(),
        Some(amount) if amount == 0.0 || amount >= 1.0 => format!("{amount:.2}"),
        Some(amount @ 0.0001..) => format!("{amount:.4}"),
        Some(_) => "<0.0001".to_owned(),
    }
}

/// A number and its noun, whose plural ends in `s`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
