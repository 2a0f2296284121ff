//! The workflows `wiki:build` and `wiki:update`.
//!
//! Their tasks follow from the files, and from those that the turn has had. So after a crash the same
//! steps are taken again, and find nothing to do where it has been done.

use std::collections::BTreeSet;

use stell_permissions::{Effect, Source, Target};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    ListWikiPagesResponse, MergeStarted, TaskOutcome, TurnCompleted, WikiPageState, WikiWork,
    WorkflowCall,
};
use stell_proto::worker::v1::ExecuteRequest;
use stell_sandbox::Level;
use stell_wiki::{Assignment, Edit, Wiki};
use stell_workspace::TreeId;

use super::{consult, edited};
use crate::agent::Agent;
use crate::session::{State, Task};
use crate::shift::{Shift, Traces};
use crate::tasks::check::own::OwnCheck;
use crate::tasks::draft::{self, Draft, Origin};
use crate::tasks::{self, agenda, report};
use crate::words::{shorten, some_of};

const MAX_FOCUS_BYTES: usize = 20_000;
const MAX_NAMED: usize = 10;
/// In one turn. Sources that keep changing would otherwise keep it going.
const MAX_TASKS_A_PAGE: usize = 2;
const GIT_TIMEOUT_MS: u64 = 30_000;

/// `None` for any other workflow.
pub(crate) fn work_of(call: &WorkflowCall) -> Result<Option<WikiWork>, Problem> {
    let WorkflowCall { name, parameters } = call;
    let build = match name.as_str() {
        "wiki:build" => true,
        "wiki:update" => false,
        _ => return Ok(None),
    };
    let focus = parameters.get("focus").map_or("", |focus| focus.trim()).to_owned();
    if let Some(key) = parameters.keys().find(|key| !build || *key != "focus") {
        return Err(Problem::invalid(format!("{name} has no parameter {:?}", shorten(key, 80))));
    } else if focus.len() > MAX_FOCUS_BYTES {
        return Err(Problem::invalid(format!("the focus is over {MAX_FOCUS_BYTES} bytes")));
    }
    Ok(Some(WikiWork { build, focus }))
}

/// What is left to do of the session's last turn, if that was the wiki's.
pub(crate) fn rest_of(state: &State) -> Option<WikiWork> {
    let work = state.turn.started.wiki.clone()?;
    let mut tasks = state.board.tasks().iter();
    let first = tasks.find(|task| task.created_seq > state.summary.session.turn_seq);
    Some(if is_planned(first) { WikiWork::default() } else { work })
}

/// A build's first task is the plan.
fn is_planned(first: Option<&Task>) -> bool {
    first.and_then(Task::has_landed) == Some(true)
}

pub(crate) async fn run(shift: &Shift, work: WikiWork) -> Result<TurnCompleted, Problem> {
    let agent = &*shift.agent;
    require_access(agent)?;
    require_unignored(shift).await?;
    if work.build {
        let tree = come_to_rest(shift).await?;
        let planning = consult(&agent.site, tree, |wiki| Ok(wiki.planning(&work.focus)))?;
        assign(agent, vec![planning], 1)?;
        tasks::wait(agent, |_| false).await;
        if !is_planned(agenda::tasks(agent).first()) {
            return conclude(agent, "The wiki could not be planned.".to_owned());
        }
    }
    // A page that is rewritten or removed may break the links to it, and a source may change while
    // its page is written. Either makes more work.
    loop {
        let tree = tidy(shift, come_to_rest(shift).await?).await?;
        let pages = |all| consult(&agent.site, tree, |wiki| Ok(wiki.assignments(all)));
        if work.build && assign(agent, pages(true)?, 1)? > 0 {
            continue;
        }
        let due = pages(false)?;
        let left = some_of(due.iter().map(|it| &it.path), MAX_NAMED);
        if assign(agent, due, MAX_TASKS_A_PAGE)? > 0 {
            continue;
        }
        let tasks = agenda::tasks(agent);
        let done = conclude(agent, consult(&agent.site, tree, |wiki| Ok(summary(&tasks, wiki)))?)?;
        if left.is_empty() {
            return Ok(done);
        }
        let message =
            format!("still stale or broken after another rewrite: {left}\n\n{}", done.answer);
        return Err(Problem::failed(message).hint("run `stell wiki update` again"));
    }
}

/// Otherwise that would show only once the models had been paid.
fn require_access(agent: &Agent) -> Result<(), Problem> {
    let (site, folder) = (&agent.site, &agent.run.setup.settings.wiki.folder);
    let unseen = site.hidden().union(&site.unsearchable()?);
    let is_barred = |path: &String| {
        site.is_protected(path.as_ref()) || unseen.contains(&site.workspace.join(path))
    };
    if agent.level() == Level::ReadOnly {
        Err(Problem::invalid("the wiki cannot be written in plan mode or a read-only sandbox"))
    } else if let Some(path) = folder.samples().into_iter().find(is_barred) {
        Err(Problem::invalid(format!("agents are kept from {path}"))
            .hint("set wiki.folder to a folder that is not protected, hidden or denied"))
    } else {
        Ok(())
    }
}

/// What git ignores is in no tree, so a page or its record would be written and never seen again.
async fn require_unignored(shift: &Shift) -> Result<(), Problem> {
    let request = ExecuteRequest {
        line: "git check-ignore -z --stdin".to_owned(),
        input: Some(shift.agent.run.setup.settings.wiki.folder.samples().join("\0").into()),
        timeout_ms: GIT_TIMEOUT_MS,
        ..Default::default()
    };
    let answer = shift.execute(vec![request], Traces::Users).await?.remove(0);
    match answer.output.split_once('\0').filter(|_| answer.exit_status == Some(0)) {
        Some((path, _)) => Err(Problem::invalid(format!("git ignores {path}"))
            .hint("change .gitignore, or set wiki.folder to another folder")),
        None => Ok(()),
    }
}

/// Waits for all tasks, and returns the files from which the next would start.
async fn come_to_rest(shift: &Shift) -> Result<TreeId, Problem> {
    tasks::wait(&shift.agent, |_| false).await;
    tasks::prepare(shift).await?;
    shift.files().await.sync(Vec::new()).await
}

/// Writes the index and removes what the plan has dropped. As a merge, that is whole or not at all,
/// and can be undone.
async fn tidy(shift: &Shift, tree: TreeId) -> Result<TreeId, Problem> {
    let edits = |wiki: &Wiki<'_>| wiki.require_plan().map(|()| wiki.tidy());
    let edits = consult(&shift.agent.site, tree, edits)?;
    if edits.is_empty() {
        return Ok(tree);
    }
    permit(shift, &edits).await?;
    let removed = removed_pages(&edits);
    let mut files = shift.files().await;
    let tidied = files.trees(|trees| edited(trees, tree, edits))?;
    if tidied != tree {
        let (from_tree, to_tree) = (tree.to_string(), tidied.to_string());
        let merge = MergeStarted { from_tree, to_tree, ..Default::default() };
        shift.agent.session.append([Data::MergeStarted(merge)])?;
        files.finish_writing().await?.unwrap_or(Ok(()))?;
    }
    if !removed.is_empty() {
        shift.agent.session.warn(format!("removed what the plan no longer has: {removed}"))?;
    }
    Ok(tidied)
}

fn removed_pages(edits: &[Edit]) -> String {
    let removals = edits.iter().filter(|edit| edit.text.is_none() && edit.path.ends_with(".md"));
    some_of(removals.map(|edit| &edit.path), MAX_NAMED)
}

/// The user has asked for the wiki, but it is the project's files that say what is written.
async fn permit(shift: &Shift, edits: &[Edit]) -> Result<(), Problem> {
    let target = |edit: &Edit| Target::plain(shift.agent.site.workspace.join(&edit.path));
    let effect = Effect::Write(edits.iter().map(target).collect());
    match shift.permit_effect("write_file", &effect, Source::User, &[]).await? {
        Ok(_) => Ok(()),
        Err(reason) => Err(Problem::failed(format!("the wiki cannot be tidied. {reason}"))),
    }
}

/// Puts those on the board that have had fewer than `limit` tasks in this turn, and none that
/// failed. Says how many they are.
fn assign(agent: &Agent, mut assignments: Vec<Assignment>, limit: usize) -> Result<usize, Problem> {
    let (run, earlier) = (&agent.run, agenda::tasks(agent));
    assignments.retain(|it| {
        let mut own = earlier.iter().filter(|task| task.terms.id == it.file);
        own.clone().count() < limit && own.all(|task| task.has_landed() == Some(true))
    });
    let draft = |Assignment { file, path, prompt }| Draft {
        prompt,
        id: Some(file),
        own_check: Some(OwnCheck::Wiki(path)),
        ..Draft::default()
    };
    let drafts: Vec<_> = assignments.into_iter().map(draft).collect();
    let count = drafts.len();
    if count > 0 {
        // An update has not needed a model until now.
        run.setup.usable_routes(run.setup.routes()?[0].name(), &run.flags)?;
        run.admit(count)?;
        let terms = agent
            .session
            .read(|state| draft::enter(drafts, Origin::default(), state, &run.setup, &run.flags))?;
        agent.session.append(terms.into_iter().map(Data::TaskCreated))?;
    }
    Ok(count)
}

fn summary(tasks: &[Task], wiki: &Wiki<'_>) -> String {
    let ListWikiPagesResponse { folder, pages, uncovered } = &wiki.list();
    let is_merged =
        |task: &&Task| task.end().is_some_and(|end| end.outcome() == TaskOutcome::Merged);
    let is_deleted = |file: &&str| {
        let page = pages.iter().find(|page| file.strip_suffix(".md") == Some(&page.name));
        page.is_some_and(|page| page.state() == WikiPageState::Deleted)
    };
    let merged = tasks.iter().filter(is_merged).map(|task| task.terms.id.as_str());
    let (deleted, written): (BTreeSet<_>, _) = merged.partition(is_deleted);
    let mut lines = Vec::new();
    for (verb, files) in [("Written", written), ("Deleted", deleted)] {
        if !files.is_empty() {
            lines.push(format!("{verb} in {folder}: {}.", some_of(files, 100)));
        }
    }
    if tasks.is_empty() {
        lines.push(format!("No page in {folder} needs to be rewritten."));
    } else if lines.is_empty() {
        lines.push(format!("No page in {folder} has changed."));
    }
    let faults = pages.iter().flat_map(|page| {
        page.faults.iter().map(move |it| format!("{}:{}: {}", page.path, it.line, it.message))
    });
    lines.extend(faults.take(MAX_NAMED));
    let lost = some_of(wiki.lost_sources().iter().map(|it| format!("{it:?}")), MAX_NAMED);
    if !lost.is_empty() {
        lines.push(format!("These sources in plan.toml do not exist, so mend it: {lost}."));
    }
    if !uncovered.is_empty() {
        lines.push(format!(
            "No page covers these new files, for which `stell wiki build` would plan: {}.",
            some_of(uncovered, MAX_NAMED)
        ));
    }
    lines.join("\n")
}

/// The answer is the writers' reports, which may name people's text that is no longer true, and then `summary`.
fn conclude(agent: &Agent, summary: String) -> Result<TurnCompleted, Problem> {
    let tasks = agenda::tasks(agent);
    let numbers: Vec<_> = tasks.iter().map(Task::number).collect();
    let reports = agent.session.read(|state| report::of_tasks(&state.board, &numbers));
    agenda::conclude(agent, &tasks, format!("{reports}\n\n{summary}").trim_start().to_owned())
}
