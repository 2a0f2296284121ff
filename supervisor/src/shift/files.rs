//! An agent's files as trees. The worker reads and writes them; the supervisor only keeps count.

use std::collections::BTreeSet;
use std::mem;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Change, CheckpointCreated};
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileBatch, FileKind, ScanRequest};
use stell_workspace::{Delta, Edit, TreeId, Trees};
use tokio::sync::MutexGuard;
use tokio::task::block_in_place;

use super::Shift;
use crate::session::Writing;
use crate::site::Kind;
use crate::some_of;
use crate::worker::is_loss;

const BATCH_BYTES: usize = 1 << 20;

/// What this shift's worker has reported so far.
#[derive(Debug, Default)]
pub(super) struct View {
    trees: Option<Trees>,
    /// The files, or why they are too many for checkpoints. `None` before the first scan.
    tree: Option<Result<TreeId, Problem>>,
}

impl View {
    pub(super) fn is_blank(&self) -> bool {
        self.tree.is_none()
    }
}

/// The sole right to scan and write an agent's files, and to log checkpoints of them.
#[derive(Debug)]
pub(crate) struct Files<'a> {
    shift: &'a Shift,
    view: MutexGuard<'a, View>,
}

/// What one round of scanning has brought.
#[derive(Default)]
struct Reported {
    surfaced: Vec<Edit>,
    changed: Vec<Edit>,
    /// Files for which the worker named a blob that is not to be had.
    unusable: Vec<PathBuf>,
}

impl Shift {
    pub(crate) async fn files(&self) -> Files<'_> {
        Files { shift: self, view: self.view.lock().await }
    }
}

impl Files<'_> {
    pub(crate) fn trees<T>(
        &mut self,
        work: impl FnOnce(&Trees) -> Result<T, stell_workspace::Error>,
    ) -> Result<T, Problem> {
        block_in_place(|| {
            let trees = match &mut self.view.trees {
                Some(trees) => trees,
                unopened => unopened.insert(self.shift.agent.run.setup.project.trees()?),
            };
            Ok(work(trees)?)
        })
    }

    /// The last checkpoint, unless `gc` has removed it.
    fn logged(&mut self) -> Result<Option<TreeId>, Problem> {
        let tree = self.shift.agent.session.read(|state| state.last_tree.clone());
        self.trees(|trees| {
            Ok(tree.and_then(|tree| tree.parse().ok()).filter(|tree| trees.has(*tree)))
        })
    }

    async fn ask(&mut self, include: &[PathBuf]) -> Result<Reported, Problem> {
        let include = include.iter().map(|path| path.as_os_str().as_bytes().to_vec()).collect();
        let mut batches =
            self.shift.worker.client().scan(ScanRequest { include }).await?.into_inner();
        let mut reported = Reported::default();
        while let Some(FileBatch { changes, incomplete }) = batches.message().await? {
            if !incomplete.is_empty() {
                let workspace = self.shift.agent.site.workspace.display();
                let problem = Problem::failed(format!(
                    "{workspace} is too large for checkpoints: {incomplete}"
                ));
                self.view.tree = Some(Err(problem.clone()));
                return Err(problem);
            }
            self.trees(|trees| {
                changes.into_iter().try_for_each(|change| {
                    let (path, surfaced) =
                        (PathBuf::from(std::ffi::OsStr::from_bytes(&change.path)), change.surfaced);
                    match trees.admit(change)? {
                        Some(edit) if surfaced => reported.surfaced.push(edit),
                        Some(edit) => reported.changed.push(edit),
                        None => reported.unusable.push(path),
                    }
                    Ok(())
                })
            })?;
        }
        Ok(reported)
    }

    /// The files as they are now, and the files that have surfaced among them.
    async fn scan_fully(&mut self, include: Vec<PathBuf>) -> Result<(TreeId, Vec<Edit>), Problem> {
        let known = self.view.tree.clone().transpose()?;
        // A worker reports each change once, so a scan that is cut short leaves the count wrong.
        self.view.tree = Some(Err(Problem::failed("an earlier scan of the files failed")));
        let Reported { surfaced, changed, mut unusable } = self.ask(&include).await?;
        let edits = [surfaced.clone(), changed].concat();
        let mut tree =
            self.trees(|trees| trees.update(known.map_or_else(|| trees.empty(), Ok)?, edits))?;

        // A new worker does not know which ignored files the session has been following.
        if known.is_none()
            && let Some(logged) = self.logged()?
        {
            let deltas = self.trees(|trees| trees.deltas(tree, logged))?;
            unusable.extend(added(&deltas));
        }
        if !unusable.is_empty() {
            let Reported { surfaced, changed, .. } = self.ask(&unusable).await?;
            tree = self.trees(|trees| trees.update(tree, [surfaced, changed].concat()))?;
        }
        self.view.tree = Some(Ok(tree));
        Ok((tree, surfaced))
    }

    /// The files as they are now, with those of `include` even if git ignores them.
    pub(crate) async fn scan(&mut self, include: Vec<PathBuf>) -> Result<TreeId, Problem> {
        Ok(self.scan_fully(include).await?.0)
    }

    /// As `scan`, and logs what others have changed.
    pub(crate) async fn sync(&mut self, include: Vec<PathBuf>) -> Result<TreeId, Problem> {
        let tree = self.scan(include).await?;
        let from = self.logged()?;
        let point = self.point(from, tree, Change::Outside, "")?;
        self.shift.agent.session.append(point)?;
        Ok(tree)
    }

    /// The checkpoints to log for what has changed. A workspace that is too large has none.
    pub(super) async fn checkpoint(
        &mut self,
        cause: Change,
        call_id: &str,
    ) -> Result<Vec<Data>, Problem> {
        if self.shift.agent.site.kind == Kind::Shared {
            return Ok(Vec::new());
        }
        let (tree, surfaced) = match self.scan_fully(Vec::new()).await {
            Err(problem) if !is_loss(&problem) => {
                let warning =
                    format!("{}. From here on, changes cannot be undone", problem.message);
                return self.shift.agent.session.warn(warning).map(|()| Vec::new());
            }
            scanned => scanned?,
        };
        let (mut from, mut points) = (self.logged()?, Vec::new());
        if let Some(logged) = from {
            let between = self.trees(|trees| trees.update(logged, surfaced))?;
            points.extend(self.point(from, between, Change::Outside, "")?);
            from = Some(between);
        }
        points.extend(self.point(from, tree, cause, call_id)?);
        Ok(points)
    }

    pub(super) async fn log_checkpoint(&mut self, cause: Change) -> Result<(), Problem> {
        let points = self.checkpoint(cause, "").await?;
        self.shift.agent.session.append(points)
    }

    /// The event for going from one tree to another, if they differ. The first is the start.
    fn point(
        &mut self,
        from: Option<TreeId>,
        to: TreeId,
        cause: Change,
        call_id: &str,
    ) -> Result<Option<Data>, Problem> {
        if from == Some(to) {
            return Ok(None);
        }
        let deltas = self.trees(|trees| {
            let deltas = trees.deltas(from.map_or_else(|| trees.empty(), Ok)?, to)?;
            if cause == Change::Call && from.is_some() {
                // One that git has already pruned is missed only by an undo, which then says so.
                deltas
                    .iter()
                    .flat_map(|delta| delta.old.into_iter().chain(delta.new))
                    .for_each(|entry| drop(trees.adopt(entry)));
            }
            Ok(deltas)
        })?;
        self.warn_of_uncovered(&deltas)?;
        let (cause, changed) =
            if from.is_some() { (cause, deltas.len() as u32) } else { (Change::Start, 0) };
        let (tree, call_id) = (to.to_string(), call_id.to_owned());
        Ok(Some(Data::CheckpointCreated(CheckpointCreated {
            tree,
            cause: cause.into(),
            call_id,
            changed,
        })))
    }

    fn warn_of_uncovered(&self, deltas: &[Delta]) -> Result<(), Problem> {
        let is_uncovered = |entry: Option<stell_workspace::Entry>| {
            entry.is_some_and(|entry| entry.kind() == FileKind::Uncovered)
        };
        let fresh =
            deltas.iter().filter(|delta| is_uncovered(delta.new) && !is_uncovered(delta.old));
        match some_of(fresh.map(|delta| delta.path.display()), 3) {
            paths if paths.is_empty() || self.shift.agent.site.kind != Kind::Checkout => Ok(()),
            paths => self.shift.agent.session.warn(format!(
                "too large or unreadable for checkpoints, so changes cannot be undone: {paths}"
            )),
        }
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

    /// Carries out the merge or undo that the log announces, if there is one, and logs its end. The
    /// inner error says why not all of it could be written.
    pub(crate) async fn finish_writing(&mut self) -> Result<Option<Result<(), Problem>>, Problem> {
        let session = &self.shift.agent.session;
        let Some(Writing { from, to, child }) = session.read(|state| state.writing.clone()) else {
            return Ok(None);
        };
        let written = if from == to { Ok(()) } else { self.carry_over(&from, &to).await };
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
        let cause = if child.is_some() { Change::Merge } else { Change::Restore };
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

/// The files that come into being. Each may exist already, among those that git ignores.
pub(crate) fn added(deltas: &[Delta]) -> Vec<PathBuf> {
    deltas.iter().filter(|delta| delta.old.is_none()).map(|delta| delta.path.clone()).collect()
}

pub(crate) fn names(paths: &BTreeSet<PathBuf>, limit: usize) -> Vec<String> {
    paths.iter().take(limit).map(|path| Path::display(path).to_string()).collect()
}
