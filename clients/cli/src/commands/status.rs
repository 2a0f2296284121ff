//! `stell status`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use stell_connection::Connection;
use stell_proto::v1::StatusResponse;

use super::{Client, connector};
use crate::failure::Outcome;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, units};

/// Say whether the supervisor is running, without starting it
///
/// It exits with 0 either way.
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
    socket: PathBuf,
    token_file: PathBuf,
    diagnostics_file: PathBuf,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Supervisor<'a> {
    Running(&'a StatusResponse),
    /// A script finds the same keys either way, and here they are null.
    Absent {
        version: (),
        pid: (),
        started: (),
        turns: (),
        listening: (),
        directory: (),
    },
}

impl Client for Status {
    async fn run(self) -> Outcome {
        let connector = connector()?;
        let connection = connector.find().await?;
        let status = connection.as_ref().map(Connection::status);
        let absent = Supervisor::Absent {
            version: (),
            pid: (),
            started: (),
            turns: (),
            listening: (),
            directory: (),
        };
        let report = Report {
            running: status.is_some(),
            supervisor: status.map_or(absent, Supervisor::Running),
            socket: connector.home().socket(),
            token_file: connector.home().token_file(),
            diagnostics_file: connector.home().diagnostics_file(),
        };
        if self.json { output::json(&report) } else { report.print() }
    }
}

impl Report<'_> {
    fn print(&self) -> Outcome {
        let Supervisor::Running(status) = self.supervisor else {
            return output::line("The supervisor is not running. It starts when it is needed.");
        };
        let rows = [
            ("pid", status.pid.to_string()),
            ("version", status.version.clone()),
            ("started", units::ago(status.started)),
            ("turns", status.turns.to_string()),
            ("socket", self.socket.display().to_string()),
            ("listening", status.listening.clone()),
            ("token", self.token_file.display().to_string()),
            ("diagnostics", self.diagnostics_file.display().to_string()),
        ];
        output::line("The supervisor is running.")?;
        rows.iter().filter(|(_, value)| !value.is_empty()).try_for_each(|(name, value)| {
            output::line(format_args!("  {name:12} {}", clean(value, Shape::Exact)))
        })
    }
}
