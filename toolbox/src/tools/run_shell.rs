//! `run_shell`: runs a command line and reports how it went.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::given;
use crate::error::Failure;
use crate::shell::{self, Ending};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Risk, Work};

const DEFAULT_SECONDS: f64 = 120.0;
/// Also bounds the harm when a model gives milliseconds.
const MAX_SECONDS: f64 = 3_600.0;

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunShell {
    command: String,
    /// Seconds until it is killed; by default 120, at most 3600.
    timeout_s: Option<f64>,
    /// Only once the sandbox has blocked it: why it should run outside. The user is asked.
    escalate: Option<String>,
}

impl Tool for RunShell {
    const NAME: &str = "run_shell";
    const DESCRIPTION: &str = "Run a bash command in the working directory, with no stdin and no \
        terminal. Each call is a new shell: cd and variables do not last. Returns stdout and \
        stderr together; long output loses its middle.";
    const WORK: Work = Work::Runs;

    fn inspect(&self) -> Inspection {
        let escalate = given(self.escalate.as_deref()).map(str::to_owned);
        Inspection::new(&self.command, Risk::Command { line: self.command.clone(), escalate })
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        let seconds = self.timeout_s.filter(|&seconds| seconds > 0.0);
        let seconds = seconds.unwrap_or(DEFAULT_SECONDS).min(MAX_SECONDS);
        let (ending, mut text) = shell::run(
            call.bench,
            &self.command,
            Duration::from_secs_f64(seconds),
            call.live,
            &|_| Ok(()),
        )
        .await
        .map_err(Failure::io("run a shell in", &call.bench.directory))?;

        let verdict = match ending {
            Ending::Exited(status) if status.success() && text.is_empty() => {
                return Ok("[exit status 0, no output]".to_owned().into());
            }
            Ending::Exited(status) if status.success() => return Ok(text.into()),
            Ending::Exited(status) => match status.code() {
                Some(code) => format!("[exit status {code}]"),
                None => format!("[ended by {status}]"),
            },
            Ending::TimedOut => format!(
                "[timed out after {seconds} s and was killed; if it needs longer, raise timeout_s]"
            ),
        };
        let note = call.bench.walls.explain(&text);
        for line in [verdict].into_iter().chain(note) {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text.push_str(&line);
        }
        Ok(text.into())
    }
}

/// Whether a result of `run_shell` ends in a verdict of failure, which the sandbox's note may follow.
pub fn tells_of_failure(output: &str) -> bool {
    const VERDICTS: [&str; 3] = ["[exit status ", "[ended by ", "[timed out after "];
    output.lines().rev().take(4).any(|line| {
        VERDICTS.iter().any(|start| line.starts_with(start)) && !line.starts_with("[exit status 0")
    })
}
