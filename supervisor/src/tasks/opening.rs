//! The first events of a subagent's turn, and what it is told in them.

use std::sync::Arc;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, Overrides, SessionCreated, TaskKind, TaskStarted, TurnStarted};
use stell_proto::{Problem, VERSION};

use super::check;
use crate::agent::Agent;
use crate::paths::text;
use crate::session::{Board, Session, Task};
use crate::words::{message, shorten};
use crate::worktrees::worktree;

/// For the reports of all that a task depends on.
const REPORT_BYTES: usize = 30_000;
const NO_COORDINATOR: &str = "You are not the coordinator: do the work yourself.";
const INHERITED: &str =
    "Uncommitted changes that you find are others' work: do not stash, reset or clean them.";
const NO_CHECK: &str = "No check will be run on your work. End your report with your evidence: \
    what you ran or read, and what it showed.";

/// The session of a task that has started, with whichever of those events it still lacked.
pub(super) fn open(parent: &Agent, task: &Task) -> Result<Arc<Session>, Problem> {
    let started = task.started.clone().unwrap_or_default().1;
    let session =
        parent.supervisor().sessions.open(&started.child.parse()?, Some(&parent.session))?;
    let mut opening = vec![Data::TurnStarted(turn(parent, task))];
    if started.after_seq == 0 {
        let created = created(parent, task, &started, &session);
        let brief = parent.session.read(|state| brief(parent, &state.board, task, &created));
        opening.insert(0, Data::SessionCreated(created));
        opening
            .extend([message(Author::Agent, &task.terms.prompt), message(Author::Stell, &brief)]);
    }
    session.append_with(|state| {
        let session = &state.summary.session;
        let logged = match started.after_seq {
            0 => session.seq,
            earlier => u64::from(session.turn_seq > earlier),
        };
        opening.into_iter().skip(logged as usize).collect()
    })?;
    Ok(session)
}

fn created(
    parent: &Agent,
    task: &Task,
    started: &TaskStarted,
    session: &Session,
) -> SessionCreated {
    let workspace = match started.tree.is_empty() && !is_remote(task) {
        true => parent.site.workspace.clone(),
        false => worktree::place(parent.supervisor(), &parent.site.workspace, &session.id),
    };
    let (parents_id, forked_seq) = (parent.session.id.to_string(), task.terms.fork_seq);
    SessionCreated {
        title: started.title.clone(),
        directory: text(&parent.site.counterpart(&workspace)),
        workspace: text(&workspace),
        depth: parent.session.created().depth + 1,
        version: VERSION.to_owned(),
        forked_from: if forked_seq > 0 { parents_id.clone() } else { String::new() },
        forked_seq,
        parent: parents_id,
        name: task.terms.id.clone(),
        role: task.terms.role.clone(),
        checkout: String::new(),
        forge: None,
    }
}

fn is_remote(task: &Task) -> bool {
    task.terms.role.as_ref().is_some_and(|role| !role.runner.is_empty())
}

fn turn(parent: &Agent, task: &Task) -> TurnStarted {
    let (theirs, mode) = parent.session.read(|state| (state.turn.started.clone(), state.turn.mode));
    let Overrides { max_steps, max_tokens, max_cost, .. } = parent.run.flags;
    let verify = task.terms.verify.clone();
    TurnStarted {
        model: if task.terms.model.is_empty() { theirs.model } else { task.terms.model.clone() },
        mode: mode.into(),
        sandbox: theirs.sandbox,
        overrides: Some(Overrides {
            max_steps,
            max_tokens,
            max_cost,
            verify,
            ..Default::default()
        }),
        unattended: theirs.unattended,
        top_turn_seq: parent.session.top().summary().turn_seq,
        ..Default::default()
    }
}

fn brief(parent: &Agent, board: &Board, task: &Task, created: &SessionCreated) -> String {
    let (terms, mut parts) = (&task.terms, Vec::new());
    let is_shared = created.workspace == text(&parent.site.workspace);
    if terms.fork_seq > 0 {
        // A fork keeps its parent's system text, which says none of this.
        parts.push(include_str!("opening/fork.md").replace("DIRECTORY", &created.directory));
        parts.extend(parent.is_coordinator().then(|| NO_COORDINATOR.to_owned()));
        parts.extend(terms.role.as_ref().map(|role| role.instructions.clone()));
    }
    if is_shared {
        parts.push("You have no copy of the project, and can only read.".to_owned());
    }
    if is_remote(task) {
        parts.push(include_str!("opening/pod.md").to_owned());
        let only_reads = terms.role.as_ref().is_some_and(|role| role.read_only);
        parts.extend(only_reads.then(|| "You can only read.".to_owned()));
    }
    if terms.kind() == TaskKind::Teammate {
        let others = board.teammates().filter(|it| it.number() != task.number());
        let others = others.map(|it| it.terms.id.as_str()).chain(["lead"]).collect::<Vec<_>>();
        let text = include_str!("opening/teammate.md");
        parts.push(format!("You are {}, in a team with {}. {text}", terms.id, others.join(", ")));
    }
    let share = REPORT_BYTES / terms.depends_on.len().max(1);
    for dependency in board.dependencies(task) {
        let ended = dependency.end().map(|end| &end.report);
        let report = ended.or(dependency.offer.as_ref().map(|(_, offer)| &offer.report));
        let report =
            shorten(report.map_or("", |report| report.trim()), share).replace('\n', "\n> ");
        let id = &dependency.terms.id;
        parts.push(format!(
            "Your files hold the work of the task {id}, which reported:\n> {report}"
        ));
    }
    let is_merged = !is_shared && !terms.role.as_ref().is_some_and(|role| role.scratch);
    parts.extend((is_merged && !is_remote(task)).then(|| INHERITED.to_owned()));
    let default = parent.run.setup.settings.agents.verify.clone().filter(|_| is_merged);
    parts.push(match task.check().or(default) {
        Some(command) => check::announcement(&command),
        None => NO_CHECK.to_owned(),
    });
    parts
        .iter()
        .map(|part| part.trim())
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}
