//! What `stell schedule` and `stell goal` share: flags, and ways to print.

use std::time::SystemTime;

use clap::Args;
use jiff::{Span, SpanRelativeTo};
use prost_types::Timestamp;
use serde::Serialize;
use stell_proto::name_of;
use stell_proto::v1::{Caller, Outlook, TriggeredRun};

use crate::failure::Outcome;
use crate::flags::Place;
use crate::target;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, table, units};
use crate::turn::quote;

// A doc comment would replace the help of each command that has it.
#[derive(Debug, Args)]
pub(crate) struct Terms {
    #[command(flatten)]
    pub(crate) place: Place,
    /// Change your own files, and leave no branch
    #[arg(long)]
    pub(crate) in_place: bool,
    /// Deny a question that has waited this long [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub(crate) question_timeout: Option<u32>,
}

pub(crate) fn seconds(text: &str) -> Result<u32, &'static str> {
    let span = text.parse::<Span>().ok();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let whole = length.filter(|length| length.subsec_nanos() == 0);
    let seconds = whole.and_then(|length| u32::try_from(length.as_secs()).ok());
    seconds
        .filter(|seconds| *seconds > 0)
        .ok_or("expected whole seconds or more, such as 45s, 30m, 1h30m or 7d")
}

/// This shell, which may have a key that a restart has cost the supervisor.
pub(crate) fn shell() -> Outcome<Option<Caller>> {
    Ok(Some(target::caller(".".as_ref())?))
}

/// The id is the result, and all else is an aside.
pub(crate) fn print_added(id: &str, start: &str, outlook: Option<Outlook>) -> Outcome {
    output::line(id)?;
    output::tell(clean(start, Shape::Line));
    outlook
        .unwrap_or_default()
        .notes
        .iter()
        .for_each(|note| output::tell(clean(note, Shape::Line)));
    Ok(())
}

/// The warnings are about entries that cannot be read, so with any it is not said that there are none.
pub(crate) fn print_listed<T: Serialize>(
    entries: Vec<T>,
    warnings: &[String],
    json: bool,
    as_text: fn(Vec<T>) -> Outcome,
) -> Outcome {
    warnings.iter().for_each(|warning| output::warn(warning));
    if json {
        output::json(&entries)
    } else if entries.is_empty() && !warnings.is_empty() {
        Ok(())
    } else {
        as_text(entries)
    }
}

pub(crate) fn until(time: Option<Timestamp>) -> String {
    time.map(|time| units::until(time, SystemTime::now())).unwrap_or_default()
}

pub(crate) fn print_facts(facts: impl IntoIterator<Item = (&'static str, String)>) -> Outcome {
    facts.into_iter().try_for_each(|(name, value)| {
        output::line(format_args!("  {name:10} {}", clean(&value, Shape::Exact)))
    })
}

pub(crate) fn print_quoted(heading: &str, text: &str) -> Outcome {
    if text.is_empty() {
        return Ok(());
    }
    output::line(format_args!("\n{heading}"))?;
    quote(&clean(text, Shape::Block)).try_for_each(output::line)
}

/// `first` heads the column of numbers.
pub(crate) fn print_runs(first: &str, runs: Vec<TriggeredRun>) -> Outcome {
    if runs.is_empty() {
        return Ok(());
    }
    let row = |run: TriggeredRun| {
        let (number, state) = (run.number.to_string(), name_of(run.state()));
        let (started, branches) = (units::ago(run.started), run.branches.join(", "));
        [number, started, state, run.session, branches, run.report].map(or_dash)
    };
    output::line("")?;
    table::print(
        [first, "STARTED", "STATE", "SESSION", "BRANCH", "REPORT"],
        runs.into_iter().map(row),
    )
}

pub(crate) fn or_dash(cell: String) -> String {
    if cell.is_empty() { "-".to_owned() } else { cell }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_of_time_is_whole_seconds_and_is_printed_as_it_is_typed() {
        for (text, length) in [("3s", 3), ("30m", 1800), ("1h30m", 5400), ("7d", 604_800)] {
            assert_eq!((seconds(text), units::period(length).as_str()), (Ok(length), text));
        }
        for wrong in ["", "30", "0s", "-5m", "500ms", "1.5s", "1 month", "100000d"] {
            assert!(seconds(wrong).is_err(), "{wrong}");
        }
    }
}
