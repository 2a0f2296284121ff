//! What may be typed into a job's terminal.
//!
//! A shell may be reading, so a line is judged as a command. That holds only if the shell gets the
//! very line that was judged: a whole one, alone, and with no key that edits or completes it.

use std::io::ErrorKind;

use stell_permissions::Effect;
use stell_proto::Problem;

use super::Job;

/// A terminal drops what goes beyond 4,095.
const MAX_LINE_BYTES: usize = 4_000;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Keys {
    Line(String),
    /// Ctrl-C or Ctrl-D.
    Control(u8),
}

impl Keys {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        match text.strip_suffix('\n').unwrap_or(text) {
            key @ ("\x03" | "\x04") => Ok(Self::Control(key.as_bytes()[0])),
            line if line.contains(char::is_control) => Err(
                "`input` is one line with no tab or other control character, or \\u0003 or \\u0004 alone",
            ),
            line if line.ends_with('\\') => Err("`input` is a whole line, and cannot end in `\\`"),
            line if line.len() > MAX_LINE_BYTES => Err("`input` is too long: put it in a file"),
            line => Ok(Self::Line(line.to_owned())),
        }
    }

    pub(crate) fn effect(self) -> Effect {
        match self {
            Self::Line(line) => Effect::Command { line, escalate: None },
            Self::Control(_) => Effect::Internal,
        }
    }

    pub(crate) fn type_into(&self, job: &Job) -> Result<(), Problem> {
        let keys = match self {
            Self::Line(line) => [line.as_bytes(), b"\n"].concat(),
            Self::Control(key) => vec![*key],
        };
        let name = job.name();
        match job.process.type_in(&keys) {
            Some(Ok(count)) if count == keys.len() => Ok(()),
            Some(Ok(_)) => {
                // The next line would complete this one into words that nobody has judged.
                job.kill("killed, because it took only a part of its input");
                Err(Problem::failed(format!("job {name} does not read its input, and was killed")))
            }
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {
                Err(Problem::failed(format!("job {name} has not read its earlier input yet")))
            }
            Some(Err(error)) => Err(Problem::failed(format!("cannot type into {name}: {error}"))),
            None => Err(Problem::invalid(format!("job {name} takes no input"))
                .hint("start it with `pty: true`")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_a_shell_could_read_as_other_words_is_refused() {
        for text in ["tou\\", "tou\\\n", "echo \x15touch x", "tou\t x", "a\nb", "a\rb", "a\x03"] {
            assert!(Keys::parse(text).is_err(), "{text:?}");
        }
        assert_eq!(Keys::parse("touch x\n"), Ok(Keys::Line("touch x".into())));
        assert_eq!(Keys::parse("\x03"), Ok(Keys::Control(3)));
    }
}
