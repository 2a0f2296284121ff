//! `stell sandbox`.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;

use clap::Args;
use stell_proto::Home;
use stell_proto::v1::Overrides;

use super::Run;
use crate::failure::{FAILED, Failure, Outcome};
use crate::flags::{Level, Place};
use crate::{Host, target};

/// Run a command in the sandbox that an agent would have here
///
/// It exits as the command did.
#[derive(Debug, Args)]
pub(crate) struct Sandbox {
    #[command(flatten)]
    place: Place,
    /// What the kernel lets the command do
    #[arg(long, value_name = "LEVEL")]
    sandbox: Option<Level>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Run for Sandbox {
    fn run(self, host: Host) -> Outcome {
        target::stay_here("sandbox")?;
        let mut overrides = Overrides::default();
        overrides.set_sandbox(self.sandbox.map(Into::into).unwrap_or_default());
        let (home, caller) = (Home::from_env()?, stell_connection::caller(self.place.directory())?);
        let status = (host.sandbox)(home, caller, overrides, self.command)?;
        // As a shell reports a death by signal.
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Err(Failure::Exit(code.and_then(|code| code.try_into().ok()).unwrap_or(FAILED)))
    }
}
