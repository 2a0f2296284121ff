//! `stell merge`. The merge is all that a new session in the user's checkout holds, and so it is
//! finished after a crash, and undone, like any other change.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Caller, MergeRequest, MergeResponse, MergeStarted, SessionCreated, Verdict};
use stell_proto::{Problem, VERSION, name_of};
use stell_sandbox::remove_tree;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Standing, setup_for, task_of, worktree};
use crate::agent::{Agent, temp_folder};
use crate::history::restore::{MAX_PATHS, Plan, Scan};
use crate::paths::text;
use crate::session::Session;
use crate::shift::{Shift, names};
use crate::supervisor::Supervisor;
use crate::walls::site::Site;
use crate::words::{abridge, some_of, title_of};

const EVIDENCE_BYTES: usize = 1_000;

/// Two at once would each write over files that the other has just read.
static MERGING: Mutex<()> = Mutex::const_new(());

struct Merge {
    source: Arc<Session>,
    standing: Standing,
    dry_run: bool,
    force: bool,
}

pub(crate) async fn merge(
    supervisor: Arc<Supervisor>,
    caller: Caller,
    request: MergeRequest,
) -> Result<MergeResponse, Problem> {
    let (source, _merging) = (supervisor.sessions.find(&request.session)?, MERGING.lock().await);
    let _occupation = source.occupy_between_turns(&CancellationToken::new()).await?;
    if source.parent.is_none() && source.created().checkout.is_empty() {
        return Err(Problem::invalid(format!("session {} works in your own files", source.id))
            .hint("`stell worktrees` lists the work that can be merged"));
    } else if let Some(forge) = source.top().created().forge {
        let refusal = format!("session {} writes an MCP server, and none of your files", source.id);
        let hint = format!("`stell mcp review {}` shows it, once it has passed", forge.name);
        return Err(Problem::invalid(refusal).hint(hint));
    } else if task_of(&source).is_some_and(|task| task.end().is_none()) {
        return Err(Problem::failed(format!("the task of session {} has not ended", source.id))
            .hint(format!("`stell attach {}` follows it", source.top().id)));
    }
    let agent = super::agent(&supervisor, &source, setup_for(&supervisor, &source, &caller)?)?;
    let has_worktree = source.read(|state| state.work.worktree.is_some())
        && agent.site.workspace.starts_with(super::folder(&supervisor, &source.id))
        && agent.site.workspace.exists();
    if has_worktree {
        // The user may have worked in it.
        Shift::errand(&agent, async |shift: Arc<Shift>| {
            shift.tie_up_loose_ends().await?;
            shift.files().await.sync(Vec::new()).await
        })
        .await?;
    }

    let related = supervisor.catalog.query(|index| index.mentioning(&source.id))?;
    let standing = Standing::of(&supervisor, &source, &related)?;
    let MergeRequest { dry_run, force, .. } = request;
    let mut response = MergeResponse::default();
    if !standing.steps.is_empty() {
        let merge = Merge { source, standing, dry_run, force };
        response = merge.in_new_session(&supervisor, &caller).await?;
    }
    if has_worktree
        && !dry_run
        && let Err(why) = super::retire(&agent).await
    {
        let place = agent.site.workspace.display();
        response.warnings.push(format!("the worktree {place} stays: {}", why.message));
    }
    Ok(response)
}

impl Merge {
    /// The session's log stays empty, and it leaves no trace, unless the merge goes ahead.
    async fn in_new_session(
        self,
        supervisor: &Arc<Supervisor>,
        caller: &Caller,
    ) -> Result<MergeResponse, Problem> {
        let setup = setup_for(supervisor, &self.source, caller)?;
        let session = supervisor.sessions.open(&supervisor.sessions.new_id(), None)?;
        let _occupation = session.occupy(&CancellationToken::new());
        let temp = temp_folder(supervisor, &session.id);
        let merged = async {
            let mut agent = super::agent(supervisor, &session, setup)?;
            // An empty log names no workspace.
            let site = Site::of_checkout(agent.run.setup.clone(), temp.clone())?;
            Arc::get_mut(&mut agent).expect("nothing else has it yet").site = site;
            Shift::errand(&agent, async move |shift: Arc<Shift>| self.carry_out(&shift).await).await
        };
        let merged = merged.await;
        remove_tree(&temp);
        if session.seq() == 0 {
            remove_tree(&supervisor.store.folder(&session.id));
        }
        supervisor.catalog.flush();
        merged
    }

    async fn carry_out(&self, shift: &Shift) -> Result<MergeResponse, Problem> {
        let (agent, mut files) = (&shift.agent, shift.files().await);
        let plan = Plan::of(&mut files, &self.standing.steps, Scan::Unlogged).await?;
        let warnings = self.judge(&agent.site, &plan)?;
        let paths = names(&plan.paths, MAX_PATHS);
        if self.dry_run || paths.is_empty() {
            return Ok(MergeResponse { session: String::new(), paths, warnings });
        }
        self.begin(agent)?;
        // The checkpoint from which the merge starts must be of just the files that the plan is for.
        let now = files.sync(Vec::new()).await?;
        let goal = files.trees(|trees| trees.replay(now, plan.now, plan.goal.tree))?;
        self.refuse_conflicts(&goal.conflicts)?;
        agent.session.append([Data::MergeStarted(MergeStarted {
            child: self.source.id.to_string(),
            from_tree: now.to_string(),
            to_tree: goal.tree.to_string(),
            child_tree: self.standing.steps.last().cloned().unwrap_or_default().1,
            checks: Vec::new(),
        })])?;
        let session = agent.session.id.to_string();
        if let Some(Err(problem)) = files.finish_writing().await? {
            return Err(Problem::failed(format!("nothing was merged: {}", problem.message)));
        }
        Ok(MergeResponse { session, paths, warnings })
    }

    /// Refuses the merge, or says what `force` has overridden.
    fn judge(&self, site: &Site, plan: &Plan) -> Result<Vec<String>, Problem> {
        let (Standing { verdict, evidence, .. }, mut objections) = (&self.standing, Vec::new());
        if !plan.goal.uncovered.is_empty() {
            return Err(Problem::failed(format!(
                "nothing was merged: the work changes files over 16 MiB or nested repositories: {}",
                listed(&plan.goal.uncovered)
            ))
            .hint(self.way_around()));
        }
        self.refuse_conflicts(&plan.goal.conflicts)?;
        let protected = plan.paths.iter().filter(|path| site.is_protected(path)).cloned();
        let protected: BTreeSet<_> = protected.collect();
        if !protected.is_empty() {
            objections.push(format!("the work changes protected paths: {}", listed(&protected)));
        }
        if matches!(verdict, Verdict::Fail | Verdict::Blocked) && !plan.paths.is_empty() {
            let (word, why) =
                (name_of(*verdict).to_uppercase(), abridge(evidence.trim(), EVIDENCE_BYTES));
            objections.push(format!("the work's verdict is {word}: {why}"));
        }
        if self.force || objections.is_empty() {
            return Ok(objections);
        }
        Err(Problem::failed(format!("nothing was merged: {}", objections.join("; "))).hint(
            format!(
                "`stell diff {}` shows the work, and --force merges it all the same",
                self.source.id
            ),
        ))
    }

    fn refuse_conflicts(&self, paths: &BTreeSet<PathBuf>) -> Result<(), Problem> {
        if paths.is_empty() {
            return Ok(());
        }
        let refusal = format!("nothing was merged: your files conflict in {}", listed(paths));
        Err(Problem::failed(refusal).hint(self.way_around()))
    }

    fn way_around(&self) -> String {
        let ended = task_of(&self.source).and_then(|task| task.end().cloned());
        let saved = || self.source.read(|state| state.summary.branches.clone());
        let branches = ended.map_or_else(saved, |end| end.branches);
        match branches.iter().find(|branch| worktree::holds_files(branch)) {
            Some(branch) => format!("commit your files, and `git merge {branch}`"),
            None => format!("`stell diff {}` shows the work", self.source.id),
        }
    }

    fn begin(&self, agent: &Agent) -> Result<(), Problem> {
        let (session, site, source) = (&agent.session, &agent.site, &self.source);
        agent.supervisor().store.save_environment(&session.id, &site.setup.stored_environment())?;
        session.append([Data::SessionCreated(SessionCreated {
            title: title_of(&format!("Merge {}: {}", source.id, source.created().title)),
            workspace: text(&site.workspace),
            directory: text(&site.directory),
            version: VERSION.to_owned(),
            // By this its merges are found.
            name: source.id.to_string(),
            ..Default::default()
        })])
    }
}

fn listed(paths: &BTreeSet<PathBuf>) -> String {
    some_of(paths.iter().map(|path| path.display()), 20)
}
