//! Reclaiming space. Logs, branches and a worktree that holds the only copy of some work all stay.

mod checkpoints;
mod trash;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use stell_proto::v1::event::Data;
use stell_proto::v1::{CollectGarbageResponse, Session};
use stell_proto::{Problem, SessionId};
use stell_sandbox::remove_tree;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

pub(crate) use self::trash::{Trash, empty_trash};
use crate::paths::project_root;
use crate::supervisor::Supervisor;
use crate::turns::stored_setup;
use crate::worktrees::{self, Repository};

const DEFAULT_KEEP_DAYS: u32 = 30;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

struct Collector<'a> {
    supervisor: &'a Arc<Supervisor>,
    began: SystemTime,
    keep: Duration,
    /// Newest first.
    all: &'a [Session],
    by_id: HashMap<&'a str, &'a Session>,
    report: CollectGarbageResponse,
}

/// It blocks.
pub(crate) fn collect(
    supervisor: &Arc<Supervisor>,
    keep_days: Option<u32>,
) -> Result<CollectGarbageResponse, Problem> {
    let (began, all) = (SystemTime::now(), supervisor.catalog.all()?);
    let collector = Collector {
        supervisor,
        began,
        keep: DAY * keep_days.unwrap_or(DEFAULT_KEEP_DAYS),
        by_id: all.iter().map(|session| (&*session.id, session)).collect(),
        all: &all,
        report: CollectGarbageResponse::default(),
    };
    Handle::current().block_on(collector.run())
}

impl<'a> Collector<'a> {
    async fn run(mut self) -> Result<CollectGarbageResponse, Problem> {
        let supervisor = self.supervisor;
        for (id, folder) in folders(&supervisor.worktrees()) {
            match self.remove_worktree(&id, &folder).await {
                Ok(bytes) => self.report.freed_bytes += bytes,
                Err(why) => self.report.kept.push(format!("{}: {}", folder.display(), why.message)),
            }
        }
        for (id, folder) in folders(&supervisor.temp_folders()) {
            if self.top_of(id.as_str()).is_some_and(|top| !self.is_busy(top)) {
                self.report.freed_bytes += remove_tree(&folder);
            }
        }

        let is_unread = |id: &SessionId| {
            !self.by_id.contains_key(id.as_str()) && supervisor.store.length(id) > 0
        };
        if let Some(id) = supervisor.store.ids()?.into_iter().find(is_unread) {
            let kept =
                format!("all checkpoints, since session {id} cannot be read and may need any");
            self.report.kept.push(kept);
            return Ok(self.report);
        }
        let mut projects = BTreeMap::<&str, Vec<(&Session, &Session)>>::new();
        for session in self.all {
            let Some(top) = self.top_of(&session.id) else { continue };
            let root = project_root(&top.checkout, &top.workspace);
            projects.entry(root).or_default().push((session, top));
        }
        for (root, sessions) in projects {
            let with_branches = self.remove_pins(&sessions).await.unwrap_or_else(|why| {
                self.report.kept.push(format!("the pins of {root}: {}", why.message));
                None
            });
            // A turn that is running has trees that are in no log yet.
            if !sessions.iter().any(|(_, top)| self.is_busy(top)) {
                match self.sweep(root, &sessions, with_branches.as_ref()) {
                    Ok(bytes) => self.report.freed_bytes += bytes,
                    Err(why) => {
                        self.report.kept.push(format!("the checkpoints of {root}: {}", why.message))
                    }
                }
            }
        }
        Ok(self.report)
    }

    fn top_of(&self, id: &str) -> Option<&'a Session> {
        let above = |session: &&Session| self.by_id.get(session.parent.as_deref()?).copied();
        std::iter::successors(self.by_id.get(id).copied(), above).last()
    }

    fn is_busy(&self, top: &Session) -> bool {
        top.is_active() || top.id.parse().is_ok_and(|id| self.supervisor.jobs.has(&id))
    }

    fn is_recent(&self, top: &Session) -> bool {
        let updated = top.updated.and_then(|time| SystemTime::try_from(time).ok());
        let age = updated.and_then(|updated| self.began.duration_since(updated).ok());
        age.is_none_or(|age| age < self.keep)
    }

    fn has_worktree(&self, session: &Session) -> bool {
        session.id.parse().is_ok_and(|id| worktrees::folder(self.supervisor, &id).exists())
    }

    /// Leaves one that is in use without a word. The error says why another has to stay.
    async fn remove_worktree(&self, id: &SessionId, folder: &Path) -> Result<u64, Problem> {
        let supervisor = self.supervisor;
        let unsaved = || Problem::failed("it may hold work that is on no branch");
        let top = self.top_of(id.as_str()).ok_or_else(unsaved)?;
        let session = supervisor.sessions.find(id.as_str())?;
        if let Some(parent) = &session.parent {
            return match worktrees::task_of(&session) {
                Some(task) if task.is_live() => Ok(0),
                _ if is_settled(supervisor, &parent.id, id)? => Ok(remove_tree(folder)),
                _ if top.is_active() => Ok(0),
                _ => Err(unsaved()),
            };
        }
        if self.is_recent(top) {
            return Ok(0);
        }
        // A turn that has just ended may still hold it.
        let Some(_occupation) = session.occupy_if_idle(&CancellationToken::new()).await else {
            return Ok(0);
        };
        let setup = stored_setup(supervisor, &session, None)?.0;
        worktrees::retire(&worktrees::agent(supervisor, &session, setup)?).await
    }

    /// Removes a project's pins from which no worktree borrows. Gives the sessions that have branches,
    /// unless none has an environment to run git with.
    async fn remove_pins(
        &self,
        sessions: &[(&Session, &Session)],
    ) -> Result<Option<HashSet<String>>, Problem> {
        let supervisor = self.supervisor;
        let has_environment =
            |id: &str| id.parse().is_ok_and(|id| supervisor.store.environment(&id).is_ok());
        let Some((_, newest)) = sessions.iter().find(|(_, top)| has_environment(&top.id)) else {
            return Ok(None);
        };
        let newest = supervisor.sessions.find(&newest.id)?;
        let site = worktrees::site(supervisor, stored_setup(supervisor, &newest, None)?.0)?;
        let refs = Repository::refs(supervisor, &site, None).await?;
        for id in refs.pins {
            // Another STELL_HOME may have left pins in the same repository.
            let mut family = sessions.iter().filter(|(_, top)| top.id == id.as_str()).peekable();
            if family.peek().is_none() || family.any(|(session, _)| self.has_worktree(session)) {
                continue;
            }
            let top = supervisor.sessions.find(id.as_str())?;
            if let Some(_occupation) = top.occupy_if_idle(&CancellationToken::new()).await {
                Repository::remove_pin(supervisor, &site, &id).await?;
            }
        }
        Ok(Some(refs.branches.into_iter().map(|(id, _)| id.to_string()).collect()))
    }
}

fn folders(parent: &Path) -> Vec<(SessionId, PathBuf)> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())))
        .collect()
}

/// Whether the parent's log says that all of the subagent's work is somewhere else.
fn is_settled(
    supervisor: &Supervisor,
    parent: &SessionId,
    child: &SessionId,
) -> Result<bool, Problem> {
    let mut settled = false;
    supervisor.store.reader(parent).fold(u64::MAX, |event| match &event.data {
        Some(Data::TaskEnded(task)) if task.child == child.as_str() => {
            settled = task.worktree.is_empty()
        }
        _ => {}
    })?;
    Ok(settled)
}
