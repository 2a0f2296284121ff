//! What the executable lends to the command line, which knows nothing of the supervisor's code.

use std::ffi::OsString;
use std::process::ExitStatus;
use std::time::Duration;

use stell_proto::v1::{Caller, ListenRequest, Overrides};
use stell_proto::{Home, Problem};

/// The commands that are no client of a supervisor. Each is called outside any runtime, while
/// the process has one thread.
#[derive(Clone, Copy, Debug)]
pub struct Host {
    /// Runs the supervisor until it is stopped or idle. It fails with `AlreadyExists` if one runs.
    pub serve: fn(Home, Serve) -> Result<(), Problem>,
    /// Works, in a pod, for the supervisor that the environment names.
    pub outpost: fn(Home) -> Result<(), Problem>,
    /// Runs one command as an agent of this caller would.
    pub sandbox: fn(Home, Caller, Overrides, Vec<OsString>) -> Result<ExitStatus, Problem>,
}

/// How a supervisor is to run.
#[derive(Debug)]
pub struct Serve {
    /// A client started it, and waits for the line `ready` on its stdout.
    pub on_demand: bool,
    /// It leaves after this long with nothing to do.
    pub idle_exit: Option<Duration>,
    /// Where it is to serve TLS too. It prints the address on stdout.
    pub listen: Option<ListenRequest>,
}
