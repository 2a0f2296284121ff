//! The command line: display, input, and the mapping of commands to the public API.
//!
//! Each file of `commands` is one subcommand. Those that run a turn share `turn`, which feeds
//! events to the pure fold in `progress`. All output passes through `terminal`.

mod arguments;
mod commands;
mod demo;
mod failure;
mod flags;
mod host;
mod launch;
mod progress;
mod pull;
#[cfg(test)]
mod reference;
mod remotes;
mod restore;
mod stored;
mod target;
mod terminal;
mod turn;
mod unattended;

use std::process::ExitCode;

use clap::Parser;
pub use stell_web_client::mount as page;

use crate::commands::{Command, Tui};
use crate::failure::Failure;
pub use crate::host::{Host, Serve};

/// A coding agent that runs many confined agents at once, and loses no work
///
/// With no command, it opens the terminal interface.
#[derive(Debug, Parser)]
#[command(name = "stell", version, max_term_width = 100, after_help = include_str!("help.txt"))]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Use the supervisor at this stells:// address, or the one saved under this name; every
    /// command takes it [default: $STELL_REMOTE, or else this machine's]
    #[arg(long, global = true, value_name = "NAME", display_order = 1000)]
    remote: Option<String>,
    // Last, since its heading in the help holds for all that follows.
    #[command(flatten)]
    tui: Tui,
}

/// Runs the command that this process's arguments name.
pub fn main(host: Host) -> ExitCode {
    let Cli { command, tui, remote } = arguments::read();
    remote.into_iter().for_each(target::choose);
    let outcome = match command {
        Some(command) => command.run(host),
        None => commands::Run::run(tui, host),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<String, i32> {
        let parsed = Cli::try_parse_from(line.split(' '));
        parsed.map(|cli| format!("{cli:?}")).map_err(|error| error.exit_code())
    }

    #[test]
    fn dash_p_is_exec() {
        let exec = parse("stell exec hello --mode plan").unwrap();
        assert_eq!(parse("stell -p hello --mode plan").unwrap(), exec);
    }

    #[test]
    fn commands_about_a_project_take_its_directory() {
        for command in ["worktrees", "scenario list", "scenario run a", "scenario history a"] {
            assert!(parse(&format!("stell {command} -C there")).unwrap().contains("\"there\""));
        }
    }

    #[test]
    fn contradictory_or_senseless_flags_are_wrong_usage() {
        for (right, wrong) in [
            ("stell approve a --always", "stell approve a --always --session"),
            ("stell undo a --files-only", "stell undo a --files-only --conversation-only"),
            ("stell undo a --to 1", "stell undo a --to 0"),
            ("stell exec a --max-steps 1", "stell exec a --max-steps 0"),
            ("stell exec a --max-cost 0.5", "stell exec a --max-cost 0"),
            ("stell exec a --max-cost 2", "stell exec a --max-cost NaN"),
            ("stell jobs kill a 1", "stell jobs kill a"),
            ("stell jobs a --json", "stell jobs a kill a 1"),
            ("stell jobs forward a 1 8000", "stell jobs forward a 1 80000"),
            ("stell --mode plan --worktree", "stell --mode plan exec a"),
            ("stell sandbox -- ls -l", "stell sandbox"),
        ] {
            assert!(parse(right).is_ok(), "{right}");
            assert_eq!(parse(wrong), Err(2), "{wrong}");
        }
    }
}
