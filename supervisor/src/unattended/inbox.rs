//! All that waits for the user. It is read off sessions, repositories and shelves each time, so an
//! item is gone once what it stands for has been dealt with, by whatever means.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use stell_memory::Scope;
use stell_proto::v1::{
    Caller, GoalState, InboxItem, InboxKind, ListInboxResponse, Overrides, Question, Session,
    Verdict,
};
use stell_proto::{Problem, millis};
use stell_timetable::{Goal, Id, Kind, Schedule, on_the_wire};
use stell_workspace::Location;
use tokio::task::block_in_place;

use super::Unattended;
use super::shelf::Entry;
use crate::memory::Desk;
use crate::paths::{project_root, text};
use crate::session::State;
use crate::setup::{Project, Setup};
use crate::supervisor::Supervisor;
use crate::words::{some_of, title_of};
use crate::{lock, worktrees};

/// A project that cannot be read is a warning, and keeps nothing else out.
pub(crate) async fn gather(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
    questions: Vec<Question>,
) -> Result<ListInboxResponse, Problem> {
    let Unattended { schedules, goals, undelivered } = &supervisor.unattended;
    let mut warnings = [schedules.warnings(), goals.warnings()].concat();
    warnings.extend(lock(undelivered).clone());
    let mut items = Vec::from_iter(questions.into_iter().filter_map(|it| question(supervisor, it)));
    items.extend(goals.all().iter().filter_map(|entry| goal(entry)));
    items.extend(schedules.all().iter().filter_map(|entry| schedule(entry)));

    let mut tops = supervisor.catalog.all()?;
    tops.retain(|session| session.parent.is_none());
    let in_project = |root: &str| Caller { directory: root.to_owned(), ..caller.clone() };
    let mut checkouts = BTreeSet::from_iter(tops.iter().map(|session| session.checkout.as_str()));
    checkouts.remove("");
    for root in checkouts {
        match branches(supervisor, in_project(root), &tops).await {
            Ok(found) => {
                warnings.extend(caveat(supervisor, &found));
                items.extend(found);
            }
            Err(why) => warnings.push(format!("the branches of {root}: {}", why.message)),
        }
    }

    let roots =
        BTreeSet::from_iter(tops.iter().map(|it| project_root(&it.checkout, &it.workspace)));
    let mut known = HashSet::new();
    for root in
        roots.into_iter().filter(|root| remembers(supervisor, root)).chain([&*caller.directory])
    {
        match block_in_place(|| candidates(supervisor, in_project(root))) {
            // The user's own come with each project's.
            Ok(found) => items.extend(
                found.into_iter().filter(|it| known.insert((it.id.clone(), it.directory.clone()))),
            ),
            Err(why) => warnings.push(format!("the memories of {root}: {}", why.message)),
        }
    }
    items.sort_by_key(|item| (item.kind, item.time.map(millis)));
    Ok(ListInboxResponse { items, warnings })
}

pub(super) fn to_answer(session: &str, is_permission: bool) -> Vec<String> {
    match is_permission {
        true => vec![format!("stell approve {session}"), format!("stell deny {session}")],
        false => vec![format!("stell answer {session} TEXT")],
    }
}

pub(super) fn to_review(session: &str, branches: &[String]) -> Vec<String> {
    match branches {
        [] => vec![format!("stell log {session}")],
        _ => vec![format!("stell diff {session}"), format!("stell merge {session}")],
    }
}

pub(super) fn to_resume<T: Kind>(id: &Id) -> Vec<String> {
    ["show", "resume", "remove"].map(|action| format!("stell {} {action} {id}", T::NOUN)).into()
}

fn question(supervisor: &Supervisor, question: Question) -> Option<InboxItem> {
    let top = supervisor.sessions.find(&question.top).ok()?;
    let trigger = top.read(|state| state.turn.started.trigger.clone());
    let deadline = question.time.zip(trigger).map(|(mut time, trigger)| {
        time.seconds += i64::from(trigger.question_timeout_s);
        time
    });
    let detail = match (&question.permission, &question.asked) {
        (Some(asked), _) => format!("{}: {}", asked.tool, asked.subject),
        (None, asked) => asked.as_ref()?.text.clone(),
    };
    Some(InboxItem {
        kind: InboxKind::Question.into(),
        id: question.session.clone(),
        directory: text(&top.checkout().root),
        title: question.title.clone(),
        detail,
        time: question.time,
        commands: to_answer(&question.session, question.permission.is_some()),
        question: Some(question),
        deadline,
        ..InboxItem::default()
    })
}

fn goal(entry: &Entry<Goal>) -> Option<InboxItem> {
    let ((state, reason), last) = entry.read(|it| (it.standing(), it.state.rounds.last().cloned()));
    let waits = matches!(state, GoalState::Paused | GoalState::Held);
    waits.then(|| stopped(entry, InboxKind::Goal, reason, last))
}

fn schedule(entry: &Entry<Schedule>) -> Option<InboxItem> {
    let record = entry.record();
    let last = record.state.runs.last().cloned();
    let failure =
        last.as_ref().and_then(|run| run.ending.as_ref()).filter(|_| record.state.has_failed);
    let failure = failure.map(|ending| format!("its last run has failed: {}", ending.report));
    Some(stopped(entry, InboxKind::Schedule, record.hold.or(failure)?, last))
}

fn stopped<T: Kind>(
    entry: &Entry<T>,
    kind: InboxKind,
    detail: String,
    last: Option<stell_timetable::Run>,
) -> InboxItem {
    let time = last.map(|run| run.ending.map_or(run.started, |ending| ending.time));
    entry.read(|record| InboxItem {
        kind: kind.into(),
        id: entry.id.to_string(),
        directory: record.charter.directory.clone(),
        title: title_of(record.state.subject()),
        detail,
        time: Some(on_the_wire(time.unwrap_or(record.created))),
        commands: to_resume::<T>(&entry.id),
        ..InboxItem::default()
    })
}

/// Of the project whose root is the caller's directory, if that is still there.
async fn branches(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
    tops: &[Session],
) -> Result<Vec<InboxItem>, Problem> {
    let root = caller.directory.clone();
    let mut finished = HashMap::new();
    for top in tops.iter().filter(|top| top.checkout == root && !top.is_active()) {
        finished.insert(top.id.as_str(), top.updated);
    }
    // A goal that is at work has not finished with its branch.
    for entry in supervisor.unattended.goals.all() {
        let goal = entry.record().state;
        if !goal.is_reached && goal.pause.is_none() {
            finished.remove(goal.session.as_str());
        }
    }
    if finished.is_empty() || !Path::new(&root).is_dir() {
        return Ok(Vec::new());
    }
    let rows = worktrees::unmerged(supervisor, caller).await?;
    let items = rows.into_iter().filter_map(|row| {
        let mut commands = to_review(&row.session, &row.branches);
        let branches = Vec::from_iter(row.branches.iter().map(|branch| word(branch))).join(" ");
        commands.push(format!("git -C {} branch -D {branches}", word(&root)));
        Some(InboxItem {
            kind: InboxKind::Branch.into(),
            time: *finished.get(row.session.as_str())?,
            id: row.session,
            directory: root.clone(),
            title: row.title,
            detail: row.branches.join(", "),
            commands,
            verdict: row.verdict,
            ..InboxItem::default()
        })
    });
    Ok(items.collect())
}

/// A verdict alone would pass off a weakened check as one that was met.
fn caveat(supervisor: &Supervisor, branches: &[InboxItem]) -> Option<String> {
    // Nothing else is noted of a top agent's work.
    let has_note = |state: &State| state.work.judged.as_ref().is_some_and(|it| !it.note.is_empty());
    let passed = branches.iter().filter(|item| item.verdict() == Verdict::Pass);
    let sessions = passed.filter_map(|item| supervisor.sessions.find(&item.id).ok());
    let ids = some_of(sessions.filter(|it| it.read(has_note)).map(|it| it.id.to_string()), 10);
    let warning = format!("the work of {ids} passed, but changed files that its check is made of");
    (!ids.is_empty()).then_some(warning)
}

fn remembers(supervisor: &Supervisor, root: &str) -> bool {
    let project = || Project::new(&supervisor.home, Location::at(root.as_ref()));
    Path::new(root).is_dir() && project().folder.join("memory").exists()
}

fn candidates(supervisor: &Arc<Supervisor>, caller: Caller) -> Result<Vec<InboxItem>, Problem> {
    let setup = Setup::of_caller(&supervisor.home, caller, &Overrides::default())?;
    let root = text(&setup.project.location.root);
    let found = Desk::new(supervisor, Arc::new(setup)).library.candidates()?.items;
    let items = found.into_iter().map(|candidate| {
        let (directory, place) = match candidate.scope {
            Scope::User => (String::new(), String::new()),
            Scope::Project => (root.clone(), format!("-C {} ", word(&root))),
        };
        let command = |action| format!("stell memory {place}{action} {}", candidate.id);
        let title = if candidate.text.is_empty() { "Forget a memory" } else { &candidate.text };
        InboxItem {
            kind: InboxKind::Memory.into(),
            id: candidate.id.clone(),
            directory,
            title: title_of(title),
            detail: candidate.diff(),
            time: Some(candidate.created.into()),
            commands: ["accept", "reject"].map(command).into(),
            ..InboxItem::default()
        }
    });
    Ok(items.collect())
}

/// As one word of a command line. An agent names its side branches.
fn word(text: &str) -> String {
    match text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_or_a_branch_stays_one_word_for_a_shell() {
        for text in ["stell/ab-2", "my project", "stell/ab-$(id)';`id`"] {
            let line = format!("printf '[%s]' {}", word(text));
            let printed = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&printed.stdout), format!("[{text}]"));
        }
    }
}
