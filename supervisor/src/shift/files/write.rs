//! Changing an agent's files from one tree to another: for a worktree, a merge or an undo.

use std::collections::BTreeSet;
use std::mem;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Change, CheckpointCreated};
use stell_proto::worker::v1::FileBatch;
use stell_proto::worker::v1::file_change::Content;
use stell_workspace::{Delta, TreeId};

use super::{Files, added, names};
use crate::session::Writing;
use crate::walls::sentry;
use crate::walls::worker::is_loss;

const BATCH_BYTES: usize = 1 << 20;

impl Files<'_> {
    /// Takes back a command's changes to protected paths that only a pattern names, which neither
    /// the kernel nor the sentry could know of beforehand. Returns the files as they then are,
    /// and what the user was told.
    pub(super) async fn put_back_protected(
        &mut self,
        from: TreeId,
        now: TreeId,
    ) -> Result<(TreeId, Option<String>), Problem> {
        let agent = &self.shift.agent;
        let mut deltas = self.trees(|trees| trees.deltas(from, now))?;
        deltas.retain(|delta| delta.is_covered() && agent.site.is_protected(&delta.path));
        if deltas.is_empty() {
            return Ok((now, None));
        }
        let quarantine = agent.sentry.quarantine();
        for delta in &deltas {
            if let Some(Content::Data(data)) = self.trees(|trees| trees.change(delta))?.content {
                stell_store::replace_file(&quarantine.join(&delta.path), &data)?;
            }
        }
        let paths: BTreeSet<_> = deltas.into_iter().map(|delta| delta.path).collect();
        let restored = self.trees(|trees| trees.take(now, from, &paths))?;
        let now = self.write(now, restored).await?;
        let warning = sentry::report(&paths, &quarantine);
        agent.session.warn(warning.clone())?;
        Ok((now, Some(warning)))
    }

    /// Has the worker make the files go from one tree to the other, and returns what they then are.
    pub(crate) async fn write(&mut self, from: TreeId, to: TreeId) -> Result<TreeId, Problem> {
        let mut deltas = self.trees(|trees| trees.deltas(from, to))?;
        deltas.retain(Delta::is_covered);
        // Removals first: a file may give way to a folder, or the reverse.
        deltas.sort_by_key(|delta| delta.new.is_some());
        let (mut batch, mut bytes) = (FileBatch::default(), 0);
        for (done, delta) in (1..).zip(&deltas) {
            let change = self.trees(|trees| trees.change(delta))?;
            bytes += change.path.len()
                + if let Some(Content::Data(data)) = &change.content { data.len() } else { 0 };
            batch.changes.push(change);
            if bytes >= BATCH_BYTES || done == deltas.len() {
                self.shift.worker.client().apply(mem::take(&mut batch)).await?;
                bytes = 0;
            }
        }
        self.scan(added(&deltas)).await
    }

    pub(crate) async fn return_to(&mut self, tree: TreeId) -> Result<(), Problem> {
        match self.scan(Vec::new()).await? {
            now if now == tree => Ok(()),
            now => self.write(now, tree).await.map(drop),
        }
    }

    /// Carries out the merge, undo or rebase that the log announces, if there is one, and logs its end. The
    /// inner error says why not all of it could be written.
    pub(crate) async fn finish_writing(&mut self) -> Result<Option<Result<(), Problem>>, Problem> {
        let session = &self.shift.agent.session;
        let Some(Writing { from, to, cause }) = session.read(|state| state.writing.clone()) else {
            return Ok(None);
        };
        let mut written = if from == to { Ok(()) } else { self.carry_over(&from, &to).await };
        if let Err(problem) = &mut written
            && cause == Change::Merge
            && !is_loss(problem)
        {
            // A merge is whole or not at all.
            match self.carry_over(&to, &from).await {
                Err(second) if is_loss(&second) => return Err(second),
                Err(second) => {
                    problem.message += &format!(", and part of it stays, since {}", second.message);
                }
                Ok(()) => {}
            }
        }
        let tree = match &written {
            Ok(()) => to,
            Err(problem) if is_loss(problem) => return Err(problem.clone()),
            Err(_) => {
                self.scan(Vec::new()).await.map_or_else(|_| from.clone(), |tree| tree.to_string())
            }
        };
        let changed = self
            .trees(|trees| trees.deltas(from.parse()?, tree.parse()?))
            .map_or(0, |deltas| deltas.len() as u32);

        let point =
            CheckpointCreated { tree, cause: cause.into(), call_id: String::new(), changed };
        session.append([Data::CheckpointCreated(point)])?;
        Ok(Some(written))
    }

    /// Three-way, because after a crash part of it is done, and the user may have edited since.
    async fn carry_over(&mut self, from: &str, to: &str) -> Result<(), Problem> {
        let (from, to) = (from.parse()?, to.parse()?);
        let include = self.trees(|trees| Ok(added(&trees.deltas(from, to)?)))?;
        let now = self.scan(include).await?;
        let replay = self.trees(|trees| trees.replay(now, from, to))?;
        self.write(now, replay.tree).await?;
        match replay.conflicts.is_empty() {
            true => Ok(()),
            false => Err(Problem::failed(format!(
                "{} changed meanwhile",
                names(&replay.conflicts, 5).join(", ")
            ))),
        }
    }
}
