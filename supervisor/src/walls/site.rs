//! Where one agent works, and what follows from that: the sandbox's policy, and the same facts as
//! the permission engine needs them.

mod guarded;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use nix::unistd::{User, geteuid};
use stell_permissions::{Place, Places, Rule};
use stell_proto::Problem;
use stell_sandbox::{Expansion, Level, PathSet, Policy, absolute};
use stell_workspace::GitDirs;
use tokio::task::block_in_place;

use crate::lock;
use crate::setup::Setup;

/// Its secrets stay secret also for a client whose HOME points elsewhere.
static ACCOUNT_HOME: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| Some(User::from_uid(geteuid()).ok()??.dir));

#[derive(Debug)]
pub(crate) struct Site {
    pub(crate) setup: Arc<Setup>,
    pub(crate) kind: Kind,
    pub(crate) workspace: PathBuf,
    pub(crate) directory: PathBuf,
    pub(crate) temp: PathBuf,
    /// The folders with results that were too long for its conversation.
    pub(crate) results: Vec<PathBuf>,
    /// The workspaces and git directories of the agents above, from which this one borrows.
    above: Vec<PathBuf>,
    /// Without `STELL_HOME`, which is hidden too but for the agent's own folders in it.
    secrets: PathSet,
    /// The last search for them, which may take half a second.
    found_secrets: Mutex<Option<Expansion>>,
    protected: PathSet,
    guarded: OnceLock<Expansion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The user's own files.
    Checkout,
    /// A copy, with a private git directory beside it.
    Worktree,
    /// The parent's files, for a subagent that only reads.
    Shared,
}

impl Site {
    pub(crate) fn of_checkout(setup: Arc<Setup>, temp: PathBuf) -> Result<Self, Problem> {
        let (workspace, directory) = (setup.project.location.root.clone(), setup.directory.clone());
        let above = setup.project.location.git.iter().map(|git| git.shared.clone()).collect();
        Self::new(setup, Kind::Checkout, workspace, directory, temp, above)
    }

    /// A top agent's: the user's checkout, or a worktree of that.
    pub(crate) fn of_top(
        setup: Arc<Setup>,
        workspace: &Path,
        temp: PathBuf,
    ) -> Result<Self, Problem> {
        let checkout = Self::of_checkout(setup, temp.clone())?;
        if workspace == checkout.workspace {
            Ok(checkout)
        } else {
            checkout.below(workspace.into(), temp)
        }
    }

    /// A subagent's, in `workspace`.
    pub(crate) fn below(&self, workspace: PathBuf, temp: PathBuf) -> Result<Self, Problem> {
        let kind = if workspace == self.workspace { Kind::Shared } else { Kind::Worktree };
        let mut above = self.above.clone();
        above.extend([self.workspace.clone()].into_iter().chain(self.private_git()));
        let directory = self.counterpart(&workspace);
        Self::new(self.setup.clone(), kind, workspace, directory, temp, above)
    }

    fn new(
        setup: Arc<Setup>,
        kind: Kind,
        workspace: PathBuf,
        directory: PathBuf,
        temp: PathBuf,
        above: Vec<PathBuf>,
    ) -> Result<Self, Problem> {
        let (sandbox, home) = (&setup.settings.sandbox, &setup.user_home);
        let patterns = |list, root| PathSet::new(list, root, home).map_err(Problem::invalid);
        let other_home = ACCOUNT_HOME.as_deref().filter(|other| other != home);
        let users = setup.playback.as_ref().map_or(&setup.project.location.root, |it| &it.project);
        let secrets = setup
            .with_relocated(stell_sandbox::secrets(home))
            .union(&other_home.map(stell_sandbox::secrets).unwrap_or_default())
            .without(setup.project.home.path())
            .union(&setup.listeners_key())
            .union(&crate::pods::kubeconfig::hidden(&setup))
            .union(&patterns(&sandbox.hide, users)?)
            .union(&patterns(&sandbox.hide, &workspace)?);
        let protected = setup
            .with_relocated(stell_sandbox::protected(&workspace, home))
            .union(&patterns(&sandbox.protect, &workspace)?);
        // Whoever could change a guard's script could approve their own calls.
        let scripts = setup.library.guard_scripts(&setup.project.location.root).into_iter();
        let protected = scripts
            .fold(protected, |all, script| all.union(&PathSet::literal(&workspace.join(script))));
        Ok(Self {
            setup,
            kind,
            workspace,
            directory,
            temp,
            above,
            secrets,
            found_secrets: Mutex::default(),
            protected,
            guarded: OnceLock::new(),
            results: Vec::new(),
        })
    }

    /// Where commands would start in another copy of the workspace.
    pub(crate) fn counterpart(&self, workspace: &Path) -> PathBuf {
        let inner = self.directory.strip_prefix(&self.workspace).unwrap_or(Path::new(""));
        workspace.iter().chain(inner).collect()
    }

    /// The folder around a worktree's git directory, which git itself must create.
    pub(crate) fn private_git(&self) -> Option<PathBuf> {
        (self.kind == Kind::Worktree).then(|| self.workspace.with_added_extension("git"))
    }

    /// The user's git directories, for an agent that works in the user's own checkout.
    pub(crate) fn users_git(&self) -> Option<&GitDirs> {
        self.setup.project.location.git.as_ref().filter(|_| self.kind != Kind::Worktree)
    }

    pub(crate) fn is_protected(&self, relative: &Path) -> bool {
        self.protected.contains(&self.workspace.join(relative))
    }

    /// What no tool shows and no checkpoint holds.
    pub(crate) fn hidden(&self) -> PathSet {
        let secrets = self.secrets.clone().sparing(&self.workspace);
        match self.setup.project.home.path() {
            home if home.starts_with(&self.workspace) => secrets.union(&PathSet::literal(home)),
            _ => secrets,
        }
    }

    /// What this workspace is a copy of, or borrows from.
    pub(crate) fn originals(&self) -> impl Iterator<Item = &PathBuf> {
        let played = self.setup.playback.iter().map(|playback| &playback.project);
        played.chain(&self.above).filter(|it| **it != self.workspace)
    }

    /// What rules keep `read_file` from, and so a search of a folder above it too.
    pub(crate) fn unsearchable(&self) -> Result<PathSet, Problem> {
        let rules = &self.setup.settings.permissions;
        let globs = rules.deny.iter().filter_map(Rule::read_glob);
        self.originals().chain([&self.workspace]).try_fold(PathSet::default(), |all, root| {
            let more = PathSet::new(globs.clone(), root, &self.setup.user_home);
            Ok(all.union(&more.map_err(Problem::invalid)?))
        })
    }

    fn granted(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        paths.iter().map(|path| absolute(path, &self.workspace, &self.setup.user_home)).collect()
    }

    fn writable(&self) -> Vec<PathBuf> {
        let mut paths = self.granted(&self.setup.settings.sandbox.allow_write);
        paths.extend(self.private_git().into_iter().chain([self.setup.project.caches()]));
        paths
    }

    fn readable(&self) -> Vec<PathBuf> {
        [
            self.granted(&self.setup.settings.sandbox.allow_read),
            self.above.clone(),
            self.results.clone(),
            self.setup.script_folders(),
        ]
        .concat()
    }

    fn found_secrets(&self) -> Expansion {
        let known = lock(&self.found_secrets).clone();
        known.unwrap_or_else(|| {
            let mut found = block_in_place(|| self.secrets.search());
            if self.kind == Kind::Worktree {
                // It gets no hidden file but one that is committed, which git would show anyway.
                found.paths.retain(|path| !path.starts_with(&self.workspace));
                found.unfinished.retain(|path| !path.starts_with(&self.workspace));
            }
            *lock(&self.found_secrets) = Some(found.clone());
            found
        })
    }

    /// Has the next policy hide what has appeared since the last one.
    pub(crate) fn search_again(&self) {
        *lock(&self.found_secrets) = None;
    }

    /// A warning for each search that has stopped at its bound, and so may have missed a match.
    pub(crate) fn unsearched(&self, level: Level) -> Vec<String> {
        if level == Level::Unrestricted {
            return Vec::new();
        }
        let (secrets, mut warnings) = (self.found_secrets(), Vec::new());
        for (key, found, verb) in
            [("hide", &secrets, "read"), ("protect", self.found_guarded(), "change")]
        {
            warnings.extend(found.unfinished.iter().map(|folder| {
                format!(
                    "{} is too large to search for every match of sandbox.{key}, so commands may {verb} the deeper ones; start the pattern at a smaller folder",
                    folder.display()
                )
            }));
        }
        warnings
    }

    pub(crate) fn policy(&self, level: Level) -> Policy {
        self.policy_hiding(level, self.found_secrets().paths)
    }

    /// As `policy`, with these in place of the secrets that this machine has.
    pub(crate) fn policy_hiding(&self, level: Level, mut hidden: Vec<PathBuf>) -> Policy {
        hidden.push(self.setup.project.home.path().to_owned());
        let mut read_only = self.guarded();
        read_only.retain(|path| path.exists());
        read_only
            .extend(self.users_git().iter().flat_map(|git| [git.own.clone(), git.shared.clone()]));
        Policy {
            level,
            home: self.setup.user_home.clone(),
            workspace: self.workspace.clone(),
            temp: self.temp.clone(),
            writable: if level > Level::ReadOnly { self.writable() } else { Vec::new() },
            readable: self.readable(),
            ports: self.setup.settings.sandbox.allow_ports.clone(),
            read_only,
            hidden,
        }
    }
}

impl Places for Site {
    fn place(&self, path: &Path) -> Place {
        let within = |roots: &[PathBuf]| roots.iter().any(|root| path.starts_with(root));
        let stell_home = self.setup.project.home.path();
        let mut own = [self.writable(), self.readable()].concat();
        own.extend([self.workspace.clone(), self.temp.clone()]);
        if self.secrets.hides(path, &own) || PathSet::literal(stell_home).hides(path, &own) {
            Place::Hidden
        } else if self.protected.contains(path) {
            Place::Protected
        } else if path.starts_with(&self.workspace) {
            Place::Workspace
        } else if path.starts_with(&self.temp) || within(&self.writable()) {
            Place::Scratch
        } else {
            Place::Outside
        }
    }
}
