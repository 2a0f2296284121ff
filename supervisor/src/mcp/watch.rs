//! What a server's process does to the user's checkout during a call. Protected files are put back,
//! and the rest is the agent's work if the agent works there.

use stell_proto::Problem;
use tempfile::TempDir;
use tokio::sync::OwnedMutexGuard;

use super::link::Link;
use crate::shift::Shift;
use crate::walls::sentry::Sentry;
use crate::walls::site::Kind;

pub(super) struct Watch<'a> {
    shift: &'a Shift,
    /// With the folder of its record. The agent's own guards another place, or is busy with a job.
    sentry: Option<(Sentry, TempDir)>,
    /// Keeps others from writing in the agent's name meanwhile.
    desk: Option<OwnedMutexGuard<()>>,
}

impl<'a> Watch<'a> {
    pub(super) async fn begin(shift: &'a Shift, link: &Link) -> Result<Self, Problem> {
        let (agent, mut watch) = (&shift.agent, Self { shift, sentry: None, desk: None });
        let Some(process) = &link.process else { return Ok(watch) };
        process.forget_denial();
        if agent.site.kind == Kind::Checkout {
            watch.desk = Some(agent.take_desk().await);
            shift.files().await.note_others().await?;
        }
        let project = &agent.run.setup.project;
        let folder = tempfile::tempdir_in(project.home.path()).map_err(Problem::failed)?;
        let sentry = Sentry::new(folder.path(), project.quarantine());
        sentry.arm(&process.unguarded)?.into_iter().try_for_each(|it| agent.session.warn(it))?;
        watch.sentry = Some((sentry, folder));
        Ok(watch)
    }

    /// Returns what the model is to be told.
    pub(super) async fn end(mut self, call_id: &str) -> Result<Vec<String>, Problem> {
        let mut notes = Vec::from_iter(self.put_back()?);
        if self.desk.is_some() {
            let mut files = self.shift.files().await;
            let (points, put_back) = files.checkpoint(call_id, self.shift.is_guarded()).await?;
            self.shift.agent.session.append(points)?;
            notes.extend(put_back);
        }
        Ok(notes)
    }

    fn put_back(&mut self) -> Result<Option<String>, Problem> {
        let Some((sentry, _folder)) = self.sentry.take() else { return Ok(None) };
        let warning = sentry.check()?;
        warning.iter().try_for_each(|warning| self.shift.agent.session.warn(warning.clone()))?;
        Ok(warning)
    }
}

/// For a call that is cancelled.
impl Drop for Watch<'_> {
    fn drop(&mut self) {
        if let Err(problem) = self.put_back() {
            tracing::warn!(%problem, "an MCP server may have changed a protected file");
        }
    }
}
