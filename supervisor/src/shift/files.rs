//! An agent's files as trees. The worker reads and writes them; the supervisor only keeps count.

mod write;

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Change, CheckpointCreated};
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileBatch, FileKind, ScanRequest};
use stell_sandbox::Tier;
use stell_workspace::{Delta, Edit, TreeId, Trees};
use tokio::sync::MutexGuard;
use tokio::task::block_in_place;

use super::Shift;
use crate::walls::site::Kind;
use crate::walls::worker::is_loss;
use crate::words::some_of;

/// How long a worker's word holds that no file has been touched. A call may wait for a hook, the user
/// or a merge, and what others change meanwhile is not its work.
const FRESH: Duration = Duration::from_millis(5);

/// When the worker said that a scan would find nothing, if it did. That spares a round trip.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Untouched(Option<Instant>);

impl Untouched {
    pub(super) fn heard(is_untouched: bool) -> Self {
        Self(is_untouched.then(Instant::now))
    }

    fn holds(self) -> bool {
        self.0.is_some_and(|heard| heard.elapsed() < FRESH)
    }
}

/// What this shift's worker has reported so far.
#[derive(Debug, Default)]
pub(super) struct View {
    trees: Option<Trees>,
    /// The files, or why they are too many for checkpoints. `None` before the first scan.
    tree: Option<Result<TreeId, Problem>>,
    /// What the running call's file tool writes. Checkpoints follow that even if git ignores it.
    written: Vec<PathBuf>,
    /// For the next scan: when the last worker was certainly gone.
    others_since: Option<u64>,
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
    untouched: Untouched,
}

/// What one round of scanning has brought.
#[derive(Default)]
struct Reported {
    surfaced: Vec<Edit>,
    changed: Vec<Edit>,
    /// Files for which the worker named a blob that is not to be had.
    unusable: Vec<PathBuf>,
}

struct Survey {
    surfaced: Option<Data>,
    from: Option<TreeId>,
    now: TreeId,
}

impl Shift {
    pub(crate) async fn files(&self) -> Files<'_> {
        self.files_if(Untouched::default()).await
    }

    pub(super) async fn files_if(&self, untouched: Untouched) -> Files<'_> {
        Files { shift: self, view: self.view.lock().await, untouched }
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
                unopened => {
                    let trees = self.shift.agent.run.setup.project.trees()?;
                    if self.shift.pen.pod().is_some() {
                        trees.lend_own();
                    }
                    unopened.insert(trees)
                }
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
        let others_since = self.view.others_since.take();
        let is_exposed =
            self.shift.agent.site.kind == Kind::Checkout && self.shift.pen.tier() != Tier::Full;
        // A copy of a pod's files also has the committed ones that were too large for the pod.
        let is_copy = self.shift.agent.is_remote() && self.shift.pen.pod().is_none();
        let original = if is_copy { self.logged()? } else { None };
        let mut batches = self
            .shift
            .worker
            .client()
            .scan(ScanRequest { include, others_since })
            .await?
            .into_inner();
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
                    let is_borrowed = matches!(change.content, Some(Content::GitBlob(_)));
                    let edit = match original.filter(|_| change.kind() == FileKind::Uncovered) {
                        Some(original) => Some((path.clone(), trees.file(original, &path)?)),
                        None => trees.admit(change)?,
                    };
                    if is_exposed
                        && is_borrowed
                        && let Some((_, Some(entry))) = &edit
                    {
                        trees.secure(*entry);
                    }
                    match edit {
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
        let scanned = self.scan_from(known, include).await;
        // The next caller must learn that the worker was lost, and not take that for its own failure.
        self.view.tree = Some(scanned.as_ref().map(|(tree, _)| *tree).map_err(Problem::clone));
        scanned
    }

    async fn scan_from(
        &mut self,
        known: Option<TreeId>,
        include: Vec<PathBuf>,
    ) -> Result<(TreeId, Vec<Edit>), Problem> {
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

    /// Scans, and returns the checkpoint for files that have surfaced, the tree that it leads to, and
    /// the files as they are. A workspace that is too large has no checkpoints.
    async fn survey(&mut self) -> Result<Option<Survey>, Problem> {
        if self.shift.agent.site.kind == Kind::Shared {
            return Ok(None);
        }
        if let Some(now) = self.as_logged() {
            return Ok(Some(Survey { surfaced: None, from: Some(now), now }));
        }
        let (now, surfaced) = match self.scan_fully(self.view.written.clone()).await {
            Err(problem) if !is_loss(&problem) => {
                let warning =
                    format!("{}. From here on, changes cannot be undone", problem.message);
                return self.shift.agent.session.warn(warning).map(|()| None);
            }
            scanned => scanned?,
        };
        let Some(logged) = self.logged()? else {
            return Ok(Some(Survey { surfaced: None, from: None, now }));
        };
        let from = self.trees(|trees| trees.update(logged, surfaced))?;
        let surfaced = self.point(Some(logged), from, Change::Outside, "")?;
        Ok(Some(Survey { surfaced, from: Some(from), now }))
    }

    /// The last checkpoint, if the files are known to be just that.
    fn as_logged(&self) -> Option<TreeId> {
        let View { tree: Some(Ok(tree)), written, .. } = &*self.view else { return None };
        let logged = self.shift.agent.session.read(|state| state.last_tree.as_ref()?.parse().ok());
        logged.filter(|logged| logged == tree && written.is_empty() && self.untouched.holds())
    }

    /// For the call that is about to start.
    pub(super) fn follow(&mut self, written: Vec<PathBuf>) {
        self.view.written = written;
    }

    /// What has changed after this time is not the work of a call that was interrupted.
    pub(super) fn blame_others_since(&mut self, millis: u64) {
        self.view.others_since = Some(millis);
    }

    /// Logs what others have changed, so that it is not taken for the next call's work.
    pub(crate) async fn note_others(&mut self) -> Result<(), Problem> {
        let Some(Survey { surfaced, from, now }) = self.survey().await? else { return Ok(()) };
        let point = self.point(from, now, Change::Outside, "")?;
        self.shift.agent.session.append(surfaced.into_iter().chain(point))
    }

    /// The checkpoints to log for a call. If `is_guarded`, what it did to protected paths is put back
    /// first, and there is a note on that.
    pub(crate) async fn checkpoint(
        &mut self,
        call_id: &str,
        is_guarded: bool,
    ) -> Result<(Vec<Data>, Option<String>), Problem> {
        let Some(Survey { surfaced, from, now }) = self.survey().await? else {
            return Ok(Default::default());
        };
        let (now, note) = match from.filter(|from| is_guarded && *from != now) {
            Some(from) => self.put_back_protected(from, now).await?,
            None => (now, None),
        };
        let point = self.point(from, now, Change::Call, call_id)?;
        Ok((surfaced.into_iter().chain(point).collect(), note))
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
        let deltas = match from {
            // They would be all of the files, and only a checkout's are warned of.
            None if self.shift.agent.site.kind != Kind::Checkout => Vec::new(),
            _ => self.trees(|trees| trees.deltas(from.map_or_else(|| trees.empty(), Ok)?, to))?,
        };
        if cause == Change::Call && from.is_some() {
            let is_lost = |trees: &Trees, delta: &Delta| {
                delta.old.iter().chain(&delta.new).any(|entry| trees.adopt(*entry).is_err())
            };
            let lost = self.trees(|trees| {
                Ok(some_of(
                    deltas
                        .iter()
                        .filter(|delta| is_lost(trees, delta))
                        .map(|delta| delta.path.display()),
                    3,
                ))
            })?;
            if !lost.is_empty() {
                self.shift.agent.session.warn(format!("git no longer has the earlier content of {lost}, so that change cannot be undone"))?;
            }
        }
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
                "checkpoints leave out {paths}, so changes there cannot be undone (they hold no file that is over 16 MiB or unreadable, and no repository's own data)"
            )),
        }
    }
}

/// The files that come into being. Each may exist already, among those that git ignores.
pub(crate) fn added(deltas: &[Delta]) -> Vec<PathBuf> {
    let added = deltas.iter().filter(|delta| delta.old.is_none() && delta.is_covered());
    added.map(|delta| delta.path.clone()).collect()
}

pub(crate) fn names(paths: &BTreeSet<PathBuf>, limit: usize) -> Vec<String> {
    paths.iter().take(limit).map(|path| Path::display(path).to_string()).collect()
}
