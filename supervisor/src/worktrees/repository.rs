//! The few things that stell does to the user's repository, all through the git CLI, which knows
//! every format. None of them looks at a work tree or moves HEAD.

mod git;

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use stell_proto::{Problem, SessionId};

use self::git::Git;
use crate::agent::Agent;
use crate::paths::text;
use crate::supervisor::Supervisor;
use crate::walls::site::Site;

const FETCH: [&str; 5] =
    ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
/// What the names of a bundle's refs start with.
const KEPT: &str = "refs/keep/work";
/// `git stell-unpin REF`. Killed in `update-ref -d`, git leaves a lock on all of the user's packed refs,
/// so that is kept for a pin that is not a file of its own. No other program locks a pin.
const UNPIN: &str = r#"alias.stell-unpin=!unpin() {
    file=$(git rev-parse --git-path "$1") && rm -f -- "$file" "$file.lock"
    ! git show-ref --quiet --verify "$1" || git update-ref -d "$1"
}; unpin"#;

/// One for a run, behind a lock, so that no two agents meet at git's own.
#[derive(Debug, Default)]
pub(crate) struct Repository {
    /// The pinned commit, once it has been looked up. Empty if there is none.
    base: Option<String>,
    has_pinned: bool,
    /// The length and the time of HEAD's reflog when HEAD was pinned.
    reflog: Option<(u64, SystemTime)>,
}

/// What stell has left in a repository.
#[derive(Debug, Default)]
pub(crate) struct Refs {
    pub(crate) pins: Vec<SessionId>,
    /// Each with the session whose work it holds.
    pub(crate) branches: Vec<(SessionId, String)>,
}

impl Repository {
    /// Keeps git from pruning HEAD, from which the run's worktrees borrow their objects.
    pub(crate) async fn pin(&mut self, agent: &Agent) {
        let reflog = agent.run.setup.project.location.git.as_ref().and_then(|git| {
            let file = git.own.join("logs/HEAD").symlink_metadata().ok()?;
            Some((file.len(), file.modified().ok()?))
        });
        let may_have_moved = reflog.is_none() || reflog != self.reflog;
        // It fails where there is no commit yet, and then there is nothing to borrow.
        if may_have_moved && self.pin_at(agent, "HEAD").await.is_ok() {
            self.reflog = reflog;
        }
    }

    /// Whether this run has made a pin that is still there.
    pub(crate) fn has_pinned(&self) -> bool {
        self.has_pinned
    }

    pub(super) async fn pin_at(&mut self, agent: &Agent, commit: &str) -> Result<(), Problem> {
        *self = Self { has_pinned: true, ..Self::default() };
        Git::of(agent).run(&["update-ref", &pin(&agent.session.top().id), commit]).await.map(drop)
    }

    pub(crate) async fn unpin(&mut self, agent: &Agent) -> Result<(), Problem> {
        self.reflog = None;
        Self::remove_pin(agent.supervisor(), &agent.site, &agent.session.top().id).await?;
        self.has_pinned = false;
        Ok(())
    }

    pub(crate) async fn remove_pin(
        supervisor: &Supervisor,
        site: &Site,
        top: &SessionId,
    ) -> Result<(), Problem> {
        let git = Git { supervisor, site, reads: None };
        git.run(&["-c", UNPIN, "stell-unpin", &pin(top)]).await.map(drop)
    }

    /// The commit that the user has checked out. It fails where there is none yet.
    pub(crate) async fn head(supervisor: &Supervisor, site: &Site) -> Result<String, Problem> {
        let git = Git { supervisor, site, reads: None };
        Ok(git.run(&["rev-parse", "--verify", "HEAD"]).await?.trim().to_owned())
    }

    /// The pins and branches, or those that pass a filter of `for-each-ref`.
    pub(crate) async fn refs(
        supervisor: &Supervisor,
        site: &Site,
        filter: Option<&str>,
    ) -> Result<Refs, Problem> {
        let (project, mut refs) = (&site.setup.project, Refs::default());
        if project.location.git.is_none() && !project.spare_repository().exists() {
            return Ok(refs);
        }
        let selection =
            Vec::from_iter(filter.into_iter().chain(["refs/stell/base", "refs/heads/stell"]));
        for name in (Git { supervisor, site, reads: None }).refs(&selection).await? {
            match name.split_once('/') {
                Some(("base", top)) => refs.pins.extend(top.parse()),
                Some((_, rest)) => {
                    let id = rest.split('-').next().and_then(|id| id.parse().ok());
                    refs.branches.extend(id.map(|id| (id, name.clone())));
                }
                None => {}
            }
        }
        Ok(refs)
    }

    pub(super) async fn base(&mut self, agent: &Agent) -> String {
        if self.base.is_none() && agent.run.setup.project.location.git.is_some() {
            let pin = pin(&agent.session.top().id);
            let commit = Git::of(agent).run(&["rev-parse", "--verify", &pin]).await;
            self.base = Some(commit.unwrap_or_default().trim().to_owned());
        }
        self.base.clone().unwrap_or_default()
    }

    /// Turns a subagent's bundle into the branch `stell/ID`, and `stell/ID-NAME` for side work.
    pub(super) async fn keep(
        &mut self,
        child: &Agent,
        bundle: &Path,
    ) -> Result<Vec<String>, Problem> {
        let (project, git) =
            (&child.run.setup.project, Git { reads: Some(bundle), ..Git::of(child) });
        if project.location.git.is_none() {
            fs::create_dir_all(project.spare_repository()).map_err(Problem::failed)?;
            git.run(&["init", "--bare", "--quiet"]).await?;
        }
        let branch = format!("refs/heads/stell/{}", child.session.id);
        let (source, refspec) = (text(bundle), format!("+{KEPT}*:{branch}*"));
        git.run(&[&FETCH[..], &[&source, &refspec]].concat()).await?;
        git.refs(&[&format!("{branch}*")]).await
    }

    /// As `keep`, for a top agent, whose branches the user works on too. Also says of each that could
    /// not have its usual name why.
    pub(super) async fn advance(
        &mut self,
        agent: &Agent,
        bundle: &Path,
    ) -> Result<(Vec<String>, Vec<String>), Problem> {
        let (git, source) = (Git { reads: Some(bundle), ..Git::of(agent) }, text(bundle));
        let heads = git.run(&["bundle", "list-heads", &source]).await?;
        let heads: Vec<_> = heads.lines().filter_map(|line| line.split_once(' ')).collect();
        let names: Vec<_> = heads.iter().map(|(_, name)| *name).collect();
        git.run(&[&FETCH[..], &["--", &source], &names].concat()).await?;
        let (mut branches, mut detours) = (Vec::new(), Vec::new());
        for (commit, name) in heads {
            let Some(suffix) = name.strip_prefix(KEPT) else { continue };
            let usual = format!("stell/{}{suffix}", agent.session.id);
            let (mut branch, mut number, mut first_obstacle) = (usual.clone(), 1, None);
            while let Some(obstacle) = move_forward(git, &branch, commit).await? {
                first_obstacle.get_or_insert(obstacle);
                number += 1;
                branch = format!("{usual}-{number}");
            }
            detours.extend(
                first_obstacle.map(|why| format!("{usual} {why}, so the work is on {branch}")),
            );
            branches.push(branch);
            if suffix.is_empty() {
                // What has been handed over is not sent again, even if the user deletes its branch.
                self.pin_at(agent, commit).await?;
            }
        }
        Ok((branches, detours))
    }

    pub(super) async fn has_branch(agent: &Agent, branch: &str) -> bool {
        let found = Git::of(agent).refs(&[&format!("refs/heads/{branch}")]).await;
        found.is_ok_and(|names| !names.is_empty())
    }
}

fn pin(top: &SessionId) -> String {
    format!("refs/stell/base/{top}")
}

/// Sees that a branch holds a commit, or says why that would lose something.
async fn move_forward(
    git: Git<'_>,
    branch: &str,
    commit: &str,
) -> Result<Option<&'static str>, Problem> {
    let name = format!("refs/heads/{branch}");
    let found = git.run(&["for-each-ref", "--format=%(objectname) %(worktreepath)", &name]).await?;
    let (tip, checkout) = found.split_once(' ').unwrap_or_default();
    if !tip.is_empty() {
        // It fails for histories with nothing in common.
        let shared = git.run(&["merge-base", tip, commit]).await.unwrap_or_default();
        match shared.trim() {
            shared if shared == commit => return Ok(None),
            shared if shared != tip => return Ok(Some("has commits that the worktree lacks")),
            _ if !checkout.trim().is_empty() => return Ok(Some("is checked out")),
            _ => {}
        }
    }
    git.run(&["update-ref", &name, commit, tip]).await.map(|_| None)
}
