//! Commands that stell itself runs in an agent's sandbox: checks, set-up commands and hooks. They
//! are guarded as the agent's own are.

use std::sync::atomic::Ordering::Relaxed;

use futures::future::try_join_all;
use stell_permissions::{Effect, Reach, Source};
use stell_proto::Problem;
use stell_proto::worker::v1::{ExecuteRequest, Execution};
use stell_workspace::TreeId;

use super::Shift;
use crate::agent::Ruling;

/// What becomes of the changes that such a command makes to the files.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Traces {
    /// They count as the agent's.
    Keep,
    /// The files go back to this tree, but for what git ignores.
    Wipe(TreeId),
}

impl Shift {
    /// Puts a command line to the permission engine. The inner error says why it may not run.
    pub(crate) async fn permit(
        &self,
        line: &str,
        source: Source,
    ) -> Result<Result<(), String>, Problem> {
        let effect = Effect::Command { line: line.to_owned(), escalate: None };
        let Ruling { unlogged, outcome } =
            self.agent.judge("", "run_shell", &effect, source, self.pen.tier()).await?;
        self.agent.session.append(unlogged)?;
        Ok(outcome.map(drop))
    }

    /// Runs the commands side by side, and never beyond the sandbox.
    pub(crate) async fn execute(
        &self,
        requests: Vec<ExecuteRequest>,
        traces: Traces,
    ) -> Result<Vec<Execution>, Problem> {
        let _desk = self.agent.take_desk().await;
        let effect = Effect::Command { line: String::new(), escalate: None };
        self.prepare_for_change(&effect, &Reach::Sandbox).await?;
        let run = async |request| {
            Ok::<_, Problem>(self.worker.client().execute(request).await?.into_inner())
        };
        let executions = try_join_all(requests.into_iter().map(run)).await?;
        self.has_strays.fetch_or(executions.iter().any(|it| it.strays), Relaxed);
        self.relieve_sentry()?;
        self.post_sentry_for_strays(&Reach::Sandbox)?;
        let mut files = self.files().await;
        match traces {
            Traces::Keep => {
                self.agent.session.append(files.checkpoint("", self.is_guarded()).await?.0)?
            }
            Traces::Wipe(tree) => files.return_to(tree).await?,
        }
        Ok(executions)
    }
}
