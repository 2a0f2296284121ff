//! Which supervisor this process speaks to: this machine's, or the one that `--remote` or
//! `STELL_REMOTE` names. Like the environment, that is the same for all of the process.

use std::env;
use std::path::Path;
use std::sync::OnceLock;

use stell_connection::Connector;
use stell_proto::v1::Caller;
use stell_proto::{Home, Problem, REMOTE_VARIABLE};

use crate::remotes;
use crate::terminal::output;

static FLAG: OnceLock<String> = OnceLock::new();

pub(crate) fn choose(flag: String) {
    FLAG.get_or_init(|| flag);
}

/// An address or a saved name. An empty flag sets the variable aside.
fn given() -> Option<String> {
    let variable = || Some(env::var_os(REMOTE_VARIABLE)?.to_string_lossy().into_owned());
    let given = FLAG.get().cloned().or_else(variable)?;
    Some(given.trim().to_owned()).filter(|given| !given.is_empty())
}

pub(crate) fn is_remote() -> bool {
    given().is_some()
}

/// The name of a saved remote, which unlike an address is no secret.
pub(crate) fn name() -> Option<String> {
    given().filter(|given| remotes::is_name(given))
}

/// For a client that has the terminal or stdout to itself.
pub(crate) fn connector() -> Result<Connector, Problem> {
    connector_that_tells(|_| {})
}

pub(crate) fn connector_that_tells(tell: fn(&str)) -> Result<Connector, Problem> {
    let home = Home::from_env()?;
    match given() {
        None => Connector::new(home),
        Some(given) => {
            let address = remotes::resolve(&home, &given)?;
            Connector::dialling(home, address, tell)
        }
    }
}

/// Where a request stands. For a remote supervisor `directory` is a path on its machine.
pub(crate) fn caller(directory: &Path) -> Result<Caller, Problem> {
    connector()?.caller(directory)
}

/// What a suggested command needs in order to reach the same supervisor.
pub(crate) fn flag() -> String {
    match name() {
        _ if FLAG.get().is_none() || !is_remote() => String::new(),
        Some(name) => format!(" --remote {name}"),
        None => " --remote ADDRESS".to_owned(),
    }
}

/// Ends a sentence about something that lies with the supervisor.
pub(crate) fn there() -> &'static str {
    if is_remote() { " on the supervisor's machine" } else { "" }
}

/// For a command that is no client. The variable may have been set for other commands.
pub(crate) fn stay_here(command: &str) -> Result<(), Problem> {
    let limit = format!("`stell {command}` works only on this machine");
    match (is_remote(), FLAG.get()) {
        (false, _) => {}
        (true, None) => output::warn(&format!("{limit}, and ignores {REMOTE_VARIABLE}")),
        (true, Some(_)) => {
            return Err(Problem::invalid(limit).hint("leave out --remote, or run it over there"));
        }
    }
    Ok(())
}
