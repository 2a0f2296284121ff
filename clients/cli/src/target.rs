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

/// Where a hint names one of these, it is to be run on one machine or the other, with no `--remote`.
const UNAIMED: [&str; 6] = ["demo", "remote", "sandbox", "serve", "service", "token"];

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

/// Has each command that `text` suggests in backticks reach the same supervisor.
pub(crate) fn aimed(text: &str) -> String {
    match FLAG.get().is_some() && is_remote() {
        true => aimed_at(name().as_deref().unwrap_or("ADDRESS"), text),
        false => text.to_owned(),
    }
}

/// The same for a command that stands alone.
pub(crate) fn aimed_command(command: &str) -> String {
    aimed(&format!("`{command}")).split_off(1)
}

fn aimed_at(remote: &str, text: &str) -> String {
    let mut pieces = text.split("`stell ");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, rest| match rest.split([' ', '`']).next() {
        Some(command) if UNAIMED.contains(&command) => format!("{text}`stell {rest}"),
        _ => format!("{text}`stell --remote {remote} {rest}"),
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_command_is_aimed_unless_it_is_for_one_machine() {
        let hint = "stell waits for `stell approve a` or `stell sessions`, after `stell serve`";
        let expected = "stell waits for `stell --remote big approve a` or \
                        `stell --remote big sessions`, after `stell serve`";
        assert_eq!(aimed_at("big", hint), expected);
    }
}
