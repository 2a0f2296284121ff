//! `stell sessions`.

use clap::Args;
use futures::TryStreamExt;
use stell_proto::name_of;
use stell_proto::v1::Session;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::{output, table, units};

/// List sessions, newest first
///
/// The cost is that of a session's own requests, without those of its subagents.
#[derive(Debug, Args)]
pub(crate) struct Sessions {
    /// List only those whose prompts and answers hold all of these words
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Client for Sessions {
    async fn run(self) -> Outcome {
        let query = self.search.unwrap_or_default();
        let sessions: Vec<_> = connect().await?.list_sessions(&query).try_collect().await?;
        if self.json {
            return output::json(&sessions);
        }
        if sessions.is_empty() {
            output::advise(match query.as_str() {
                "" => "There are no sessions. `stell exec PROMPT` starts one.",
                _ => "No session holds all of those words.",
            });
            return Ok(());
        }
        let header = ["ID", "STATE", "UPDATED", "COST", "WHERE", "TITLE"];
        table::print(header, sessions.into_iter().map(row))
    }
}

fn row(session: Session) -> [String; 6] {
    let place = match &session.parent {
        Some(parent) => format!("under {parent}"),
        None => session.workspace.rsplit('/').next().unwrap_or_default().to_owned(),
    };
    let state = name_of(session.state());
    [
        session.id,
        state,
        units::ago(session.updated),
        units::cost(session.cost),
        place,
        session.title,
    ]
}
