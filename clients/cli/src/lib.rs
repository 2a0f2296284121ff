//! The command line.

mod host;

use std::process::ExitCode;

pub use host::{Host, Serve};

/// Runs the command that this process's arguments name.
pub fn main(host: Host) -> ExitCode {
    let serve = Serve { on_demand: false, idle_exit: None };
    match stell_proto::Home::from_env().and_then(|home| (host.serve)(home, serve)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("error: {problem}");
            ExitCode::FAILURE
        }
    }
}
