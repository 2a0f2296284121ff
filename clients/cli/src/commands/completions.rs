//! `stell completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Run;
use crate::failure::Outcome;
use crate::terminal::output;
use crate::{Cli, Host};

/// Print a script that completes stell's commands and flags
#[derive(Debug, Args)]
pub(crate) struct Completions {
    /// The shell that is to read it
    shell: Shell,
}

impl Run for Completions {
    fn run(self, _: Host) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "stell", &mut script);
        output::line(String::from_utf8_lossy(&script).trim_end())
    }
}
