//! Running a goal's check between its rounds: behind the leader's walls, and with no model.

use std::convert::Infallible;
use std::future;
use std::sync::Arc;

use futures::FutureExt;
use jiff::Timestamp;
use stell_proto::v1::event::Data;
use stell_proto::v1::{SessionRenamed, Verdict, WorkJudged};
use stell_proto::{Problem, name_of};
use stell_timetable::{Finding, Goal, Milestone, Record};
use stell_workspace::TreeId;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use super::Entry;
use crate::agent::Agent;
use crate::run::Run;
use crate::session::{Session, State};
use crate::setup::Setup;
use crate::shift::{Duty, Shift};
use crate::supervisor::Supervisor;
use crate::tasks::check;
use crate::tasks::rebase::Work;
use crate::turns;
use crate::unattended::driver::{self, REPORT_BYTES, Wait};
use crate::unattended::inbox;
use crate::unattended::notify::{Notice, Occasion};
use crate::upkeep::removal;
use crate::walls::site::Kind;
use crate::walls::worker::is_loss;
use crate::words::{shorten, some_of, title_of};
use crate::worktrees::{self, Repository, worktree};

const UNCHANGED: &str = "the project has not changed since it last looked";
const UNMERGED: &str = "its check passes on its branch, which waits for you to merge it";

struct Look<'a> {
    supervisor: &'a Arc<Supervisor>,
    entry: &'a Entry,
    record: Record<Goal>,
    follows_round: bool,
    cancel: CancellationToken,
}

pub(super) async fn take(
    supervisor: &Arc<Supervisor>,
    entry: &Entry,
    follows_round: bool,
) -> Result<Wait, Problem> {
    let record = entry.record();
    let session = driver::session(supervisor, &record.state.session)?;
    // The user may be talking to the leader.
    if let Some(session) = &session
        && let Some(wait) = driver::follow(supervisor, entry, session)?
    {
        return Ok(wait);
    }
    let setup = entry.ready(supervisor)?;
    if record.hold.is_some() {
        // A check can take long, so the hold is lifted first.
        return Ok(Wait::Nothing);
    }
    let cancel = entry.ended.child_token();
    let look = Look { supervisor, entry, record, follows_round, cancel };
    let head = look.head(setup).await;
    let found = tokio::select! {
        found = look.find(session, &head).boxed() => found,
        never = look.cancel_at_a_pause() => match never {},
    };
    let (finding, head) = match found {
        _ if look.cancel.is_cancelled() => return Ok(Wait::Nothing),
        Ok(None) => return Ok(Wait::Nothing),
        Ok(Some(finding)) => (finding, head),
        Err(problem) => {
            (Finding::Broken(shorten(&problem.message, REPORT_BYTES)), look.record.state.head)
        }
    };
    let milestone = entry.update(|record| {
        record.state.head = head;
        record.state.checked(finding, Timestamp::now())
    })?;
    if let Some(milestone) = milestone {
        announce(supervisor, entry, milestone);
    }
    Ok(Wait::Nothing)
}

impl Look<'_> {
    /// Empty where it does not matter, or there is no commit.
    async fn head(&self, setup: Setup) -> String {
        let matters = self.record.state.patrols && !self.record.charter.in_place;
        match matters.then(|| worktrees::site(self.supervisor, setup)) {
            Some(Ok(site)) => Repository::head(self.supervisor, &site).await.unwrap_or_default(),
            _ => String::new(),
        }
    }

    async fn cancel_at_a_pause(&self) -> Infallible {
        self.entry.until(|record| record.state.pause.is_some()).await;
        self.cancel.cancel();
        future::pending().await
    }

    /// `None` if the user has begun a turn meanwhile.
    async fn find(
        &self,
        mut session: Option<Arc<Session>>,
        head: &str,
    ) -> Result<Option<Finding>, Problem> {
        let (supervisor, goal) = (self.supervisor, &self.record.state);
        // A worktree stays at the commit that it was made from, so a patrol needs a new one.
        if goal.is_reached && !self.record.charter.in_place {
            if head == goal.head {
                return Ok(Some(Finding::Skipped(UNCHANGED)));
            }
            let unmerged = worktrees::unmerged(supervisor, self.entry.caller()).await?;
            if unmerged.iter().any(|row| row.session == goal.session) {
                return Ok(Some(Finding::Skipped(UNMERGED)));
            }
            if let Some(only_checked) = session.take().filter(|it| it.summary().turn_seq == 0)
                && let Err(problem) = removal::delete(supervisor.clone(), only_checked).await
            {
                tracing::warn!(%problem, "the session of an earlier patrol stays");
            }
        }
        let session = session.map_or_else(|| self.new_session(), Ok)?;
        let finding = self.check(&session).await?;
        // In place, a job of its own may be what keeps its check passing.
        let is_over = matches!(finding, Some(Finding::Passes { .. } | Finding::Skipped(_)));
        if is_over && !self.record.charter.in_place {
            driver::put_away(supervisor, &session).await;
        }
        Ok(finding)
    }

    fn new_session(&self) -> Result<Arc<Session>, Problem> {
        let in_worktree = !self.record.charter.in_place;
        let session = turns::create(self.supervisor, self.entry.caller(), None, in_worktree)?;
        let title = title_of(&format!("Goal: {}", self.record.state.objective.trim()));
        session.append([Data::SessionRenamed(SessionRenamed { title })])?;
        self.entry.update(|record| record.state.move_to(session.id.to_string()))?;
        Ok(session)
    }

    async fn check(&self, session: &Arc<Session>) -> Result<Option<Finding>, Problem> {
        let Some(_occupation) = session.occupy_if_idle(&self.cancel).await else { return Ok(None) };
        let (home, created, flags) =
            (&self.supervisor.home, session.created(), &self.record.charter.overrides);
        let setup =
            block_in_place(|| Setup::of_session(home, &created, self.entry.caller(), flags))?;
        let run = Run::new(self.supervisor, session, setup);
        let agent = Agent::top(run, session, self.cancel.clone())?;
        let checking = Shift::briefly(&agent, Duty::Aside, |shift: Arc<Shift>| async move {
            shift.agent.unless_interrupted(self.examine(&shift)).await
        });
        checking.await.map(Some)
    }

    async fn examine(&self, shift: &Shift) -> Result<Finding, Problem> {
        let (session, goal) = (&shift.agent.session, &self.record.state);
        let (command, work) = (&self.record.charter.overrides.verify, files(shift).await?);
        let tree = work.as_ref().map(|work| work.last);
        if goal.is_reached && tree.is_some_and(|tree| tree.to_string() == goal.tree) {
            return Ok(Finding::Skipped(UNCHANGED));
        }
        // A round mostly ends with the same check. After a wait, more than files may have changed.
        let check = match check::known(shift, command, tree).filter(|_| self.follows_round) {
            Some(known) => known,
            None => check::run_for_user(shift, command, tree).await?,
        };
        let evidence = check::evidence(&check);
        let tree = session.read(|state| state.last_tree.clone()).unwrap_or_default();
        match (check.verdict(), check.exit_status) {
            (Verdict::Pass, _) => {}
            (Verdict::Blocked, None) => return Err(Problem::failed(evidence)),
            _ => return Ok(Finding::Fails { tree, evidence, seq: session.seq() }),
        }
        let note = match work.filter(|_| !goal.is_reached) {
            Some(work) => self.caveat(shift, work).await,
            None => String::new(),
        };
        session.append_with(|state| acquittal(state, &evidence, &note))?;
        Ok(Finding::Passes { tree, evidence: format!("{evidence} {note}").trim_end().to_owned() })
    }

    /// Names the files that the check is made of and that any round has changed. Empty with none.
    async fn caveat(&self, shift: &Shift, work: Work) -> String {
        let (Record { state: goal, charter, .. }, Work { last, mut deltas, .. }) =
            (&self.record, work);
        // In place, the work is only that of the last turn.
        if charter.in_place
            && let Ok(first) = goal.failing_since.parse::<TreeId>()
        {
            deltas = shift.files().await.trees(|trees| trees.deltas(first, last)).unwrap_or(deltas);
        }
        let own = check::own_files(std::slice::from_ref(&charter.overrides.verify), &deltas);
        if own.is_empty() {
            return String::new();
        }
        let paths = some_of(own.iter().map(|path| path.display()), 10);
        format!("Files that the check is made of were changed: {paths}.")
    }
}

/// Makes the files ready for a check. `None` where they are too many for checkpoints.
async fn files(shift: &Shift) -> Result<Option<Work>, Problem> {
    let in_worktree = shift.agent.site.kind == Kind::Worktree;
    if in_worktree {
        worktree::fill(shift).await?;
    }
    shift.tie_up_loose_ends().await?;
    let cut_off = shift.agent.session.read(|state| state.work.checking.clone());
    if let Some(tree) = cut_off.filter(|_| in_worktree).and_then(|tree| tree.parse().ok()) {
        shift.files().await.return_to(tree).await?;
    }
    match Work::of(shift).await {
        Err(problem) if is_loss(&problem) => Err(problem),
        work => Ok(work.ok()),
    }
}

/// A round that was cut short leaves the verdict of an older check, which `stell merge` would refuse.
fn acquittal(state: &State, evidence: &str, note: &str) -> Vec<Data> {
    let judged = WorkJudged {
        verdict: Verdict::Pass.into(),
        evidence: evidence.to_owned(),
        note: note.to_owned(),
        ..WorkJudged::default()
    };
    Vec::from_iter(state.work.failed_check.is_some().then_some(Data::WorkJudged(judged)))
}

fn announce(supervisor: &Arc<Supervisor>, entry: &Entry, milestone: Milestone) {
    let record = entry.record();
    let ((state, reason), id) = (record.standing(), record.state.session);
    let session = supervisor.sessions.find(&id).ok();
    let branches = session.as_ref().map(|session| driver::ending(session).branches);
    let branches = branches.unwrap_or_default();
    let (notice, commands) = match milestone {
        Milestone::Reached => {
            (entry.notice(Occasion::GoalReached, "is reached"), inbox::to_review(&id, &branches))
        }
        Milestone::Paused => {
            (entry.notice(Occasion::GoalPaused, "is paused"), inbox::to_resume::<Goal>(&entry.id))
        }
    };
    let (state, detail) = (name_of(state), format!("{reason}\n{}", record.state.evidence));
    let notice = Notice { session: id, state, detail, branches, commands, ..notice };
    entry.notify(supervisor, notice, session);
}
