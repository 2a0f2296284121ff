//! Undo, redo and diff. Each replays the agent's own steps, backward or forward, and so spares what
//! anyone else has changed.

mod plan;
mod timeline;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Caller, Change, CheckpointCreated, Overrides, Restoration, RestoreStarted, UndoScope,
};
use stell_workspace::{TreeId, Trees};
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use self::plan::known;
pub(crate) use self::plan::{Plan, Scan, kept};
pub(crate) use self::timeline::Step;
use self::timeline::{Target, Timeline};
use crate::agent::Agent;
use crate::run::Run;
use crate::session::{Occupation, Session};
use crate::setup::{Project, Setup};
use crate::shift::{Shift, names};
use crate::supervisor::Supervisor;
use crate::walls::site::Kind;
use crate::worktrees::worktree;

const NOW: u64 = u64::MAX;
pub(crate) const MAX_PATHS: usize = 1000;

#[derive(Debug)]
pub(crate) struct Order {
    pub(crate) caller: Caller,
    pub(crate) aim: Aim,
    pub(crate) dry_run: bool,
    pub(crate) keep_clashes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aim {
    Undo { to: u64, scope: UndoScope },
    Redo,
}

pub(crate) fn timeline(supervisor: &Supervisor, session: &Session) -> Result<Timeline, Problem> {
    let (mut timeline, length) = (Timeline::default(), *session.length().borrow());
    block_in_place(|| {
        supervisor.store.reader(&session.id).fold(length, |event| timeline.apply(event))
    })?;
    Ok(timeline)
}

pub(crate) async fn restore(
    supervisor: Arc<Supervisor>,
    session: Arc<Session>,
    order: Order,
) -> Result<Restoration, Problem> {
    session.require_top("its work is undone in")?;
    let cancel = CancellationToken::new();
    let _occupation = session.occupy_between_turns(&cancel).await?;
    let timeline = timeline(&supervisor, &session)?;
    let target = match order.aim {
        Aim::Undo { to, scope } => timeline.undo(to, scope)?,
        Aim::Redo => timeline.redo()?,
    };
    let steps = target.files.map(|seq| timeline.steps(NOW, seq)).unwrap_or_default();
    if steps.is_empty() && session.read(|state| state.writing.is_none()) {
        return leave_files(&session, &order, target);
    }
    let flags = Overrides::default();
    let setup =
        Setup::of_session(&supervisor.home, &session.created(), order.caller.clone(), &flags)?;
    let agent = Agent::top(Run::new(&supervisor, &session, setup), &session, cancel)?;
    let subject = if order.aim == Aim::Redo { "Redo earlier work" } else { "Undo earlier work" };
    let moving = async move |shift: Arc<Shift>| move_files(&shift, &order, target, &steps).await;
    let mut restoration = Shift::errand(&agent, moving).await?;
    if restoration.applied && agent.site.kind == Kind::Worktree {
        restoration
            .warnings
            .extend(worktree::commit(&agent, subject).await?.err().map(|it| it.message));
    }
    Ok(restoration)
}

/// Finishes an undo or a merge that a crash has cut off.
pub(crate) fn finish_later(agent: Arc<Agent>, occupation: Occupation) {
    let busy = agent.supervisor().busy();
    tokio::spawn(async move {
        if let Err(problem) =
            Shift::errand(&agent, async |shift| shift.tie_up_loose_ends().await).await
        {
            tracing::warn!(session = %agent.session.id, %problem, "cannot finish an undo or a merge");
        }
        drop((occupation, busy));
    });
}

fn announcement(order: &Order, target: Target, from_tree: String, to_tree: String) -> Data {
    let (files_seq, conversation_seq, redo) =
        (target.files, target.conversation, order.aim == Aim::Redo);
    Data::RestoreStarted(RestoreStarted { from_tree, to_tree, files_seq, conversation_seq, redo })
}

/// It needs no worker, and so works even where the workspace has gone.
fn leave_files(session: &Session, order: &Order, target: Target) -> Result<Restoration, Problem> {
    if !order.dry_run {
        let tree = session.read(|state| state.last_tree.clone().unwrap_or_default());
        let mut events = vec![announcement(order, target, tree.clone(), tree.clone())];
        events.push(Data::CheckpointCreated(CheckpointCreated {
            tree,
            cause: Change::Restore.into(),
            ..Default::default()
        }));
        session.append(events)?;
    }
    let lacks_checkpoints =
        target.files.is_some() && session.read(|state| state.first_tree.is_none());
    let warnings = Vec::from_iter(
        lacks_checkpoints
            .then(|| "this session has no checkpoints, so its files stay as they are".to_owned()),
    );
    Ok(Restoration {
        applied: !order.dry_run,
        conversation: target.conversation.is_some(),
        warnings,
        ..Default::default()
    })
}

async fn move_files(
    shift: &Shift,
    order: &Order,
    target: Target,
    steps: &[Step],
) -> Result<Restoration, Problem> {
    let has_worktree = shift.agent.session.read(|state| state.work.worktree.is_some());
    if shift.agent.site.kind == Kind::Worktree && !has_worktree {
        worktree::check_out(shift).await?;
    }
    shift.tie_up_loose_ends().await?;
    let mut files = shift.files().await;
    let Plan { now, goal, paths } = Plan::of(&mut files, steps, Scan::Logged).await?;

    let applied = !order.dry_run && (goal.conflicts.is_empty() || order.keep_clashes);
    if applied {
        shift.agent.session.append([announcement(
            order,
            target,
            now.to_string(),
            goal.tree.to_string(),
        )])?;
        files.finish_writing().await?.transpose()?;
    }
    let warn = |path| {
        format!("{path} is too large for checkpoints or left out of them, and stays as it is")
    };
    Ok(Restoration {
        applied,
        paths: names(&paths, MAX_PATHS),
        clashes: names(&goal.conflicts, MAX_PATHS),
        conversation: target.conversation.is_some(),
        warnings: names(&goal.uncovered, MAX_PATHS).into_iter().map(warn).collect(),
    })
}

/// Writes the agent's changes between two checkpoints as a patch. Zero is the start, or the present.
pub(crate) fn diff(
    supervisor: &Supervisor,
    session: &Arc<Session>,
    from: u64,
    to: u64,
    write: impl FnMut(&[u8]) -> bool,
) -> Result<(), Problem> {
    let timeline = timeline(supervisor, session)?;
    let seq = |id, default| {
        if id == 0 {
            Ok(default)
        } else {
            timeline.checkpoint(id).map(|target| target.files.unwrap_or(default))
        }
    };
    let backward = timeline.steps(seq(to, NOW)?, seq(from, 0)?);
    let trees = Project::new(&supervisor.home, session.checkout()).trees()?;
    let Some(Span { start, end, .. }) = Span::of(&trees, &backward)? else { return Ok(()) };
    Ok(trees.patch(start, end, write)?)
}

/// Two trees that differ by just the agent's changes.
#[derive(Debug)]
pub(super) struct Span {
    pub(super) start: TreeId,
    pub(super) end: TreeId,
    /// The changed files whose bytes checkpoints leave out.
    pub(super) uncovered: BTreeSet<PathBuf>,
}

impl Span {
    /// Worked out from the end, so that the context of each change is what the agent left. `None`
    /// if there are no steps.
    pub(super) fn of(trees: &Trees, backward: &[Step]) -> Result<Option<Self>, Problem> {
        let backward = known(trees, backward)?;
        let Some(&(end, _)) = backward.first() else { return Ok(None) };
        let mut span = Self { start: end, end, uncovered: BTreeSet::new() };
        for (later, earlier) in backward {
            let replay = trees.replay(span.start, later, earlier)?;
            span.start = trees.take(replay.tree, earlier, &replay.conflicts)?;
            span.uncovered.extend(replay.uncovered);
        }
        Ok(Some(span))
    }
}
