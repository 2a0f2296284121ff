//! Undo, redo and diff. Each replays the agent's own steps, backward or forward, and so spares what
//! anyone else has changed.

mod timeline;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Caller, Change, CheckpointCreated, Overrides, Restoration, RestoreStarted, UndoScope,
};
use stell_workspace::{Replay, TreeId, Trees};
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use self::timeline::{Step, Target, Timeline};
use crate::agent::Agent;
use crate::run::Run;
use crate::session::{Occupation, Session, State};
use crate::setup::{Project, Setup};
use crate::shift::{Shift, added, names};
use crate::supervisor::Supervisor;

const NOW: u64 = u64::MAX;
const MAX_PATHS: usize = 1000;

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
    if session.parent.is_some() {
        return Err(Problem::invalid(format!("session {} is a subagent", session.id))
            .hint(format!("its work is undone in the session above it, {}", session.top().id)));
    }
    let cancel = CancellationToken::new();
    let _occupation = loop {
        match session.occupy(&cancel) {
            _ if session.read(State::is_active) => {
                return Err(Problem::failed(format!(
                    "session {} is in the middle of a turn",
                    session.id
                ))
                .hint(format!("wait for it, or run `stell cancel {}`", session.id)));
            }
            Some(occupation) => break occupation,
            None => session.vacated().await,
        }
    };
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
    Shift::errand(&agent, async move |shift| move_files(&shift, &order, target, &steps).await).await
}

/// Finishes an undo that a crash has cut off.
pub(crate) fn finish_later(agent: Arc<Agent>, occupation: Occupation) {
    let busy = agent.supervisor().busy();
    tokio::spawn(async move {
        if let Err(problem) =
            Shift::errand(&agent, async |shift| shift.tie_up_loose_ends().await).await
        {
            tracing::warn!(session = %agent.session.id, %problem, "cannot finish an undo");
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
    shift.tie_up_loose_ends().await?;
    let mut files = shift.files().await;
    let steps = files.trees(|trees| Ok(known(trees, steps)))??;
    let mut returning = Vec::new();
    for &(from, to) in &steps {
        returning.extend(added(&files.trees(|trees| trees.deltas(from, to))?));
    }
    let now = files.sync(returning).await?;
    let (goal, deltas) = files.trees(|trees| {
        let mut goal = Replay { tree: now, conflicts: BTreeSet::new(), uncovered: BTreeSet::new() };
        for (from, to) in steps {
            let Replay { tree, conflicts, uncovered } = trees.replay(goal.tree, from, to)?;
            goal.tree = tree;
            goal.conflicts.extend(conflicts);
            goal.uncovered.extend(uncovered);
        }
        // A file that clashes at any step stays as it is, rather than half restored.
        goal.tree = trees.take(goal.tree, now, &goal.conflicts)?;
        trees.deltas(now, goal.tree).map(|deltas| (goal, deltas))
    })?;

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
    let paths: BTreeSet<PathBuf> = deltas.into_iter().map(|delta| delta.path).collect();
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

fn known(trees: &Trees, steps: &[Step]) -> Result<Vec<(TreeId, TreeId)>, Problem> {
    let find = |tree: &String| {
        let found = tree.parse().ok().filter(|tree| trees.has(*tree));
        found.ok_or_else(|| {
            Problem::failed("those checkpoints are gone: `stell gc` removes old ones")
        })
    };
    steps.iter().map(|(from, to)| Ok((find(from)?, find(to)?))).collect()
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
    let backward = known(&trees, &backward)?;
    let Some(&(end, _)) = backward.first() else { return Ok(()) };
    // Worked out from the end, so that the patch's context is what the agent left.
    let start = backward.into_iter().try_fold(end, |tree, (later, earlier)| {
        let replay = trees.replay(tree, later, earlier)?;
        trees.take(replay.tree, earlier, &replay.conflicts)
    })?;
    Ok(trees.patch(start, end, write)?)
}
