//! Commands that stell itself runs in an agent's sandbox: checks, set-up commands and hooks. They
//! are guarded as the agent's own are.

use std::sync::atomic::Ordering::Relaxed;

use futures::stream::{self, StreamExt, TryStreamExt};
use stell_permissions::{Effect, Reach, Source};
use stell_proto::Problem;
use stell_proto::worker::v1::{ExecuteRequest, Execution};
use stell_workspace::TreeId;

use super::Shift;
use super::files::Untouched;
use crate::agent::{Bid, Ruling};
use crate::walls::worker::Client;

/// Hooks run for each file of a patch, and must not fail for want of processes.
const MAX_AT_ONCE: usize = 16;

/// What becomes of the changes that such a command makes to the files.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Traces {
    /// They count as the agent's.
    Keep,
    /// They count as the user's, which no undo takes back.
    Users,
    /// The files go back to this tree, but for what git ignores.
    Wipe(TreeId),
}

impl Shift {
    pub(crate) fn tier(&self) -> stell_sandbox::Tier {
        self.pen.tier()
    }

    /// Puts a command line to the permission engine. The inner error says why it may not run.
    pub(crate) async fn permit(
        &self,
        line: &str,
        source: Source,
    ) -> Result<Result<(), String>, Problem> {
        Ok(self.permit_with(line, source, &[]).await?.map(drop))
    }

    /// As `permit`, with more rules that allow.
    pub(crate) async fn permit_with(
        &self,
        line: &str,
        source: Source,
        granted: &[String],
    ) -> Result<Result<Reach, String>, Problem> {
        let effect = Effect::Command { line: line.to_owned(), escalate: None };
        self.permit_effect("run_shell", &effect, source, granted).await
    }

    /// As `permit_with`, for what any tool would do.
    pub(crate) async fn permit_effect(
        &self,
        tool: &str,
        effect: &Effect,
        source: Source,
        granted: &[String],
    ) -> Result<Result<Reach, String>, Problem> {
        let bid = Bid { source, granted, ..Bid::new("", tool, effect) };
        let Ruling { unlogged, outcome } = self.agent.weigh(bid, self.pen.tier()).await?;
        self.agent.session.append(unlogged)?;
        Ok(outcome)
    }

    /// Runs the commands side by side, and never beyond the sandbox.
    pub(crate) async fn execute(
        &self,
        requests: Vec<ExecuteRequest>,
        traces: Traces,
    ) -> Result<Vec<Execution>, Problem> {
        self.execute_with(requests, traces, Reach::Sandbox).await
    }

    /// As `execute`, with what the permission engine has allowed.
    pub(crate) async fn execute_with(
        &self,
        requests: Vec<ExecuteRequest>,
        traces: Traces,
        reach: Reach,
    ) -> Result<Vec<Execution>, Problem> {
        let _desk = self.agent.take_desk().await;
        let effect = Effect::Command { line: String::new(), escalate: None };
        self.prepare_for_change(&effect, &reach, Untouched::default()).await?;
        let run_all = |client| run_all(client, requests);
        let is_guarded = self.is_guarded() && reach == Reach::Sandbox;
        let executions = match reach {
            Reach::Sandbox => run_all(self.worker.client()).await?,
            wider => self.in_one_shot(wider, &effect, run_all).await?,
        };
        self.has_strays.fetch_or(executions.iter().any(|it| it.strays), Relaxed);
        self.relieve_sentry()?;
        self.post_sentry_for_strays(&Reach::Sandbox)?;
        let mut files = self.files().await;
        match traces {
            Traces::Keep => self.agent.session.append(files.checkpoint("", is_guarded).await?.0)?,
            Traces::Users => files.note_others().await?,
            Traces::Wipe(tree) => files.return_to(tree).await?,
        }
        Ok(executions)
    }
}

async fn run_all(client: Client, requests: Vec<ExecuteRequest>) -> Result<Vec<Execution>, Problem> {
    let run = |request| {
        let mut client = client.clone();
        async move { Ok(client.execute(request).await?.into_inner()) }
    };
    let runs: Vec<_> = requests.into_iter().map(run).collect();
    stream::iter(runs).buffered(MAX_AT_ONCE).try_collect().await
}
