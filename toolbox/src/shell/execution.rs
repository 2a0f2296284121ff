//! A command line that is no tool call, such as a check or a hook.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, Write};
use std::time::Duration;

use super::Ending;
use crate::Workbench;

const MAX_ERROR_BYTES: u64 = 16 << 10;

#[derive(Debug)]
pub struct Execution {
    /// `None` if it was killed.
    pub exit_status: Option<i32>,
    pub timed_out: bool,
    pub output: String,
    pub errors: String,
}

impl Workbench {
    /// With `input`, that is the command's stdin, and its stderr is kept apart from its stdout.
    pub async fn execute(
        &self,
        line: &str,
        timeout: Duration,
        input: Option<&[u8]>,
        variables: &BTreeMap<String, String>,
    ) -> io::Result<Execution> {
        let mut files = None;
        if let Some(input) = input {
            let mut stdin = tempfile::tempfile()?;
            stdin.write_all(input).and_then(|()| stdin.rewind())?;
            files = Some((stdin, tempfile::tempfile()?));
        }
        let adjust = |command: &mut std::process::Command| {
            command.envs(variables);
            if let Some((stdin, stderr)) = &files {
                command.stdin(stdin.try_clone()?).stderr(stderr.try_clone()?);
            }
            Ok(())
        };
        let (ending, mut output) = super::run(self, line, timeout, &|_| {}, &adjust).await?;
        let (exit_status, timed_out) = match ending {
            Ending::Exited(status) => (status.code(), false),
            Ending::TimedOut => (None, true),
        };
        let mut errors = Vec::new();
        if let Some((_, mut stderr)) = files {
            stderr.rewind()?;
            stderr.take(MAX_ERROR_BYTES).read_to_end(&mut errors)?;
        }
        let mut errors = String::from_utf8_lossy(&errors).into_owned();
        let complaint = if input.is_some() { &mut errors } else { &mut output };
        if let Some(note) = self.walls.explain(complaint).filter(|_| exit_status != Some(0)) {
            complaint.extend(["\n", &note]);
        }
        Ok(Execution { exit_status, timed_out, output, errors })
    }
}
