//! `stell status`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use stell_connection::Connection;
use stell_proto::Home;
use stell_proto::v1::StatusResponse;

use super::Client;
use crate::failure::Outcome;
use crate::target;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, units};

/// Say whether the supervisor is running, without starting it
///
/// It exits with 0 either way, unless it is a remote one that cannot be reached.
#[derive(Debug, Args)]
pub(crate) struct Status {
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    running: bool,
    #[serde(flatten)]
    supervisor: Supervisor<'a>,
    /// The `HOST:PORT` of a supervisor on another machine, which has none of the three files here.
    remote: Option<String>,
    socket: Option<PathBuf>,
    token_file: Option<PathBuf>,
    diagnostics_file: Option<PathBuf>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Supervisor<'a> {
    Running(&'a StatusResponse),
    Absent(Nulls),
}

/// The keys of a `StatusResponse`, so that a script finds the same ones either way.
#[derive(Default, Serialize)]
struct Nulls {
    version: (),
    pid: (),
    started: (),
    turns: (),
    listening: (),
    directory: (),
    user_home: (),
    stell_home: (),
}

impl Client for Status {
    async fn run(self) -> Outcome {
        let connector = target::connector()?;
        let connection = connector.find().await?;
        let status = connection.as_ref().map(Connection::status);
        let home = Some(connector.home()).filter(|_| connector.remote().is_none());
        let report = Report {
            running: status.is_some(),
            supervisor: status.map_or(Supervisor::Absent(Nulls::default()), Supervisor::Running),
            remote: connector.remote().map(ToString::to_string),
            socket: home.map(Home::socket),
            token_file: home.map(Home::token_file),
            diagnostics_file: home.map(Home::diagnostics_file),
        };
        if self.json { output::json(&report) } else { report.print() }
    }
}

impl Report<'_> {
    fn print(&self) -> Outcome {
        let Supervisor::Running(status) = self.supervisor else {
            return output::line("The supervisor is not running. It starts when it is needed.");
        };
        let shown = |file: &Option<PathBuf>| file.clone().unwrap_or_default().display().to_string();
        let rows = [
            ("remote", self.remote.clone().unwrap_or_default()),
            ("pid", status.pid.to_string()),
            ("version", status.version.clone()),
            ("started", units::ago(status.started)),
            ("turns", status.turns.to_string()),
            ("socket", shown(&self.socket)),
            ("listening", status.listening.clone()),
            ("directory", status.directory.clone()),
            ("token", shown(&self.token_file)),
            ("diagnostics", shown(&self.diagnostics_file)),
        ];
        output::line("The supervisor is running.")?;
        rows.iter().filter(|(_, value)| !value.is_empty()).try_for_each(|(name, value)| {
            output::line(format_args!("  {name:12} {}", clean(value, Shape::Exact)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_absent_supervisor_has_the_keys_of_a_running_one_and_all_are_null() {
        let json = |supervisor| serde_json::to_value(supervisor).unwrap();
        let status = StatusResponse::default();
        let running = json(Supervisor::Running(&status));
        let keys = running.as_object().unwrap().keys().cloned();

        let nulls = serde_json::Value::from_iter(keys.map(|key| (key, ())));
        assert_eq!(json(Supervisor::Absent(Nulls::default())).to_string(), nulls.to_string());
    }
}
