//! `stell worktrees`.

use clap::Args;
use stell_proto::name_of;
use stell_proto::v1::{ListWorktreesRequest, TaskOutcome, Verdict, Worktree};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::terminal::{output, table};

/// List this project's worktrees, and its branches of unmerged work
#[derive(Debug, Args)]
pub(crate) struct Worktrees {
    #[command(flatten)]
    place: Place,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Client for Worktrees {
    async fn run(self) -> Outcome {
        let request =
            ListWorktreesRequest { caller: Some(self.place.caller()?), ..Default::default() };
        let mut service = connect().await?.worktrees();
        let worktrees = service.list_worktrees(request).await?.into_inner().worktrees;
        if self.json {
            return output::json(&worktrees);
        }
        if worktrees.is_empty() {
            output::tell("This project has no worktrees and no unmerged work.");
            return Ok(());
        }
        let header = ["SESSION", "STATE", "VERDICT", "BRANCH", "TITLE", "WORKTREE"];
        table::print(header, worktrees.into_iter().map(row))
    }
}

fn row(it: Worktree) -> [String; 6] {
    let state = match it.outcome() {
        TaskOutcome::Unspecified => name_of(it.state()),
        outcome => name_of(outcome),
    };
    let verdict = match it.verdict() {
        Verdict::Unspecified => String::new(),
        verdict => name_of(verdict).to_uppercase(),
    };
    [it.session, state, verdict, it.branches.join(", "), it.title, it.path]
        .map(|cell| if cell.is_empty() { "-".to_owned() } else { cell })
}
