//! A user's look into an agent's workspace: the same walls, in a pen of its own, while it may work.
//!
//! `terminals` and `git_status` are such visits. `confined` and `scan` have those walls and no session.

mod booth;
pub(crate) mod confined;
pub(crate) mod git_status;
pub(crate) mod scan;
pub(crate) mod terminals;

use std::path::PathBuf;
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::{Caller, Overrides};
use stell_sandbox::{Level, remove_tree};

use crate::session::Session;
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::walls::site::{Kind, Site};

#[derive(Debug)]
pub(crate) struct Visit {
    pub(crate) site: Site,
    pub(crate) level: Level,
}

impl Visit {
    /// Of `flags` only the sandbox counts, which is otherwise that of the session's last turn.
    pub(crate) fn to(
        supervisor: &Supervisor,
        session: &Arc<Session>,
        caller: Caller,
        flags: &Overrides,
    ) -> Result<Self, Problem> {
        let (top, last) = (session.top().created(), session.read(|it| it.turn.started.sandbox));
        let sandbox = if flags.sandbox == 0 { last } else { flags.sandbox };
        let flags = Overrides { sandbox, ..Default::default() };
        let setup = Arc::new(Setup::of_session(&supervisor.home, &top, caller, &flags)?);
        setup.require_workspace()?;

        let temp = temp_folder(supervisor);
        let mut level = setup.settings.sandbox.level;
        let (mut site, mut owner) =
            (Site::of_top(setup, top.workspace.as_ref(), temp.clone())?, session.top());
        for below in session.lineage().collect::<Vec<_>>().into_iter().rev().skip(1) {
            let inner = site.below(below.created().workspace.into(), temp.clone())?;
            match inner.kind {
                Kind::Shared => level = Level::ReadOnly,
                _ => (site, owner) = (inner, below),
            }
        }
        let is_filled = owner.read(|state| state.work.worktree.is_some());
        if site.kind == Kind::Worktree && !(is_filled && site.workspace.is_dir()) {
            let lack = match owner.created().role.is_some_and(|role| !role.runner.is_empty()) {
                true => "works in a pod, whose files are not on this machine",
                false => "has no worktree now",
            };
            return Err(Problem::failed(format!("session {} {lack}", owner.id))
                .hint(format!("`stell diff {}` shows what it has changed", owner.id)));
        }
        Ok(Self { site, level })
    }
}

/// No session's id has a `_` in it.
fn temp_folder(supervisor: &Supervisor) -> PathBuf {
    supervisor.temp_folders().join(format!("_{:016x}", rand::random::<u64>()))
}

impl Drop for Visit {
    fn drop(&mut self) {
        remove_tree(&self.site.temp);
    }
}
