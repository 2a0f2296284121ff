//! Results go to stdout, and all else to stderr. Neither panics when its reader has left.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use console::{StyledObject, style};
use serde::Serialize;
use stell_proto::Problem;

use super::text::{Shape, clean};
use crate::failure::{Failure, Outcome};
use crate::target::aimed;

/// Writes a line of the result. The caller has cleaned it.
pub(crate) fn line(text: impl Display) -> Outcome {
    bytes(format!("{text}\n").as_bytes())
}

pub(crate) fn bytes(bytes: &[u8]) -> Outcome {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(Failure::writing)
}

pub(crate) fn json(value: &impl Serialize) -> Outcome {
    line(harmless_json(serde_json::to_string_pretty(value).map_err(Problem::failed)?))
}

/// The same JSON value, without the controls that JSON lets pass and a terminal obeys.
pub(crate) fn harmless_json(json: String) -> String {
    let is_raw_control = |c: char| c.is_control() && c != '\n';
    if !json.contains(is_raw_control) {
        return json;
    }
    let escape = |c| if is_raw_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    json.chars().map(escape).collect()
}

/// Writes the agent's answer: unchanged for a program, cleaned for a terminal.
pub(crate) fn answer(text: &str) -> Outcome {
    let text = text.trim_end_matches('\n');
    if io::stdout().is_terminal() { line(clean(text, Shape::Block)) } else { line(text) }
}

/// Styles for stderr, which has colours or not whatever stdout has.
pub(crate) fn aside<T>(text: T) -> StyledObject<T> {
    style(text).for_stderr()
}

/// Writes to stderr in one piece. The caller has cleaned it.
pub(crate) fn tell_raw(text: &str) {
    // With stderr gone there is nowhere to complain, and the result may still be wanted.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes a line to stderr. The caller has cleaned it.
pub(crate) fn tell(text: impl Display) {
    tell_raw(&format!("{text}\n"));
}

/// The same for a line that suggests a command.
pub(crate) fn advise(text: &str) {
    tell(aimed(text));
}

pub(crate) fn warn(message: &str) {
    tell(warning(message));
}

pub(crate) fn warning(message: &str) -> String {
    format!("{} {}", aside("warning:").yellow().bold(), clean(&aimed(message), Shape::Block))
}

pub(crate) fn error(problem: &Problem) {
    let message = clean(&problem.message, Shape::Block);
    tell(format_args!("{} {message}", aside("error:").red().bold()));
    if let Some(hint) = &problem.hint {
        let hint = clean(&aimed(hint), Shape::Block);
        tell(format_args!("{} {hint}", aside("hint:").cyan().bold()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_value_and_loses_its_raw_controls() {
        let text = "a\u{9b}2J\x7f\x1bé";
        let json = harmless_json(serde_json::to_string(text).unwrap());
        assert!(!json.contains(char::is_control));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
