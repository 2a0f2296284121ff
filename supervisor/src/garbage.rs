//! Reclaiming space. Logs, branches and a worktree that holds the only copy of some work all stay.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use stell_proto::v1::event::Data;
use stell_proto::v1::{CollectGarbageResponse, Session};
use stell_proto::{Problem, SessionId};
use stell_workspace::{Location, TreeId};

use crate::setup::Project;
use crate::supervisor::Supervisor;

const DEFAULT_KEEP_DAYS: u32 = 30;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) fn collect(
    supervisor: &Supervisor,
    keep_days: Option<u32>,
) -> Result<CollectGarbageResponse, Problem> {
    let began = SystemTime::now();
    let sessions = supervisor.catalog.all()?;
    let sessions: HashMap<&str, &Session> =
        sessions.iter().map(|session| (&*session.id, session)).collect();
    let top_of = |id: &str| {
        let lineage = std::iter::successors(sessions.get(id), |session| {
            sessions.get(session.parent.as_deref()?)
        });
        lineage.last().copied()
    };
    let is_busy =
        |top: &Session| top.is_active() || top.id.parse().is_ok_and(|id| supervisor.jobs.has(&id));
    let mut report = CollectGarbageResponse::default();

    for (id, folder) in folders(&supervisor.worktrees()) {
        let parent = sessions.get(id.as_str()).and_then(|session| session.parent.as_deref());
        match parent.and_then(|parent| is_settled(supervisor, parent, &id).ok()) {
            Some(true) => report.freed_bytes += remove_tree(&folder),
            _ if top_of(id.as_str()).is_some_and(Session::is_active) => {}
            _ => {
                report.kept.push(format!("{} may hold work that is on no branch", folder.display()))
            }
        }
    }
    for (id, folder) in folders(&supervisor.temp_folders()) {
        if top_of(id.as_str()).is_some_and(|top| !is_busy(top)) {
            report.freed_bytes += remove_tree(&folder);
        }
    }

    let is_unread =
        |id: &SessionId| !sessions.contains_key(id.as_str()) && supervisor.store.length(id) > 0;
    if let Some(id) = supervisor.store.ids()?.into_iter().find(is_unread) {
        report
            .kept
            .push(format!("all checkpoints, since session {id} cannot be read and may need any"));
        return Ok(report);
    }
    let mut projects = BTreeMap::<&str, Vec<(&Session, &Session)>>::new();
    for (session, top) in
        sessions.values().filter_map(|session| Some((*session, top_of(&session.id)?)))
    {
        projects.entry(&top.workspace).or_default().push((session, top));
    }
    let is_recent = |top: &Session| {
        let updated = top.updated.and_then(|time| SystemTime::try_from(time).ok());
        let age = updated.and_then(|updated| began.duration_since(updated).ok());
        age.is_none_or(|age| age < DAY * keep_days.unwrap_or(DEFAULT_KEEP_DAYS))
    };
    // A turn that is running has trees that are in no log yet.
    projects.retain(|_, sessions| !sessions.iter().any(|(_, top)| is_busy(top)));
    for (workspace, mut sessions) in projects {
        let project = Project::new(&supervisor.home, Location::at(workspace.as_ref()));
        sessions.retain(|(_, top)| is_recent(top));
        if sessions.is_empty() {
            report.freed_bytes += remove_tree(&project.caches());
        }
        let keep = sessions.iter().map(|(session, _)| trees_of(supervisor, &session.id.parse()?));
        match keep.collect::<Result<Vec<_>, _>>() {
            Ok(_) if !project.trees_folder().exists() => {}
            Ok(keep) => report.freed_bytes += project.trees()?.sweep(keep.concat(), began)?,
            Err(problem) => {
                report.kept.push(format!("the checkpoints of {workspace}: {}", problem.message))
            }
        }
    }
    Ok(report)
}

fn folders(parent: &Path) -> Vec<(SessionId, PathBuf)> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())))
        .collect()
}

/// Whether the parent's log says that all of the subagent's work is somewhere else.
fn is_settled(supervisor: &Supervisor, parent: &str, child: &SessionId) -> Result<bool, Problem> {
    let mut settled = false;
    supervisor.store.reader(&parent.parse()?).fold(u64::MAX, |event| {
        if let Some(Data::TaskEnded(task)) = &event.data {
            settled |= task.child == child.as_str() && task.worktree.is_empty();
        }
    })?;
    Ok(settled)
}

fn trees_of(supervisor: &Supervisor, session: &SessionId) -> Result<Vec<TreeId>, Problem> {
    let mut trees = Vec::new();
    supervisor.store.reader(session).fold(u64::MAX, |event| match &event.data {
        Some(Data::CheckpointCreated(point)) => trees.extend(point.tree.parse::<TreeId>()),
        Some(Data::RestoreStarted(restore)) => trees.extend(restore.to_tree.parse::<TreeId>()),
        _ => {}
    })?;
    Ok(trees)
}

/// Removes a folder that an agent has filled, following no link, and returns the size of its files.
pub(crate) fn remove_tree(root: &Path) -> u64 {
    let (mut bytes, mut pending) = (0, vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        match path.symlink_metadata() {
            Ok(folder) if folder.is_dir() => {
                // Go makes its module cache read-only.
                if folder.permissions().mode() & 0o700 != 0o700 {
                    let _ = fs::set_permissions(&path, Permissions::from_mode(0o700));
                }
                pending.extend(
                    fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()),
                );
            }
            file => bytes += file.map_or(0, |file| file.len()),
        }
    }
    if fs::remove_dir_all(root).is_ok() { bytes } else { 0 }
}
