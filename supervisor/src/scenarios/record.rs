//! Making a scenario of a session's logs and checkpoints.

use std::path::Path;
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{RecordScenarioResponse, SessionCreated, TurnFailure};
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use super::cast::{Cast, name_of};
use super::files::Course;
use super::format::{Cue, CueKind, Manifest, Recording, VERSION};
use super::history::History;
use super::shelf::{Name, Shelf};
use super::tape::Tape;
use super::{describe, facts};
use crate::agent::Agent;
use crate::history::records;
use crate::paths::text;
use crate::session::Session;
use crate::shift::Shift;
use crate::supervisor::Supervisor;
use crate::turns::stored_setup;
use crate::words::some_of;
use crate::worktrees;

pub(crate) async fn record(
    supervisor: Arc<Supervisor>,
    top: Arc<Session>,
    name: String,
    replace: bool,
) -> Result<RecordScenarioResponse, Problem> {
    top.require_top("record")?;
    if top.summary().turn_seq == 0 {
        return Err(Problem::failed(format!("session {} has had no turn", top.id)));
    } else if top.created().forge.is_some() {
        return Err(Problem::invalid(format!(
            "session {} is a forge, which cannot be replayed",
            top.id
        )));
    }
    let (title, SessionCreated { workspace, directory, checkout, .. }) =
        (top.summary().title, top.created());
    let name = match name.as_str() {
        "" => Name::of_title(&title, top.id.as_str())?,
        given => Name::parse(given)?,
    };
    let _occupation = top.occupy_between_turns(&CancellationToken::new()).await?;
    let agent = worktrees::agent(&supervisor, &top, stored_setup(&supervisor, &top, None)?.0)?;
    let (setup, project) = (&agent.run.setup, &agent.run.setup.project);
    setup.require_workspace()?;
    let owner = &History::owner(project);
    let folder = Shelf::of(owner).folder(&name)?;
    if folder.exists() && !replace {
        return Err(Problem::failed(format!("{} exists already", folder.display()))
            .hint("give another name, or replace it"));
    }

    let family = supervisor.sessions.descendants(&top);
    let mut cast = Cast::new(owner, &setup.user_home, workspace.as_ref());
    family.iter().for_each(|session| cast.add(session));
    let (mut tapes, mut facts) = (Vec::new(), Vec::new());
    for session in &family {
        let mut tape = Tape::new(name_of(session));
        records::visit(&supervisor, session, |event| tape.apply(event, &cast))?;
        tapes.push(tape);
        facts.extend(facts::of(&supervisor, session, &cast)?);
    }
    let mut warnings = Vec::new();
    let course = course_of(&agent, &tapes[0].course, &mut warnings).await?;
    let ([given, made], left_out) = block_in_place(|| course.store(&project.trees()?, &cast))?;
    let (turns, window) = (tapes[0].turns.clone(), tapes[0].window.try_into().unwrap_or(0));
    let cues = in_order(&family, tapes);

    if !left_out.is_empty() {
        warnings.push(format!("these files are left out: {}", some_of(left_out, 5)));
    }
    if !checkout.is_empty() {
        warnings.push("the session had a worktree, and a run has a plain checkout".to_owned());
    }
    if cues.iter().any(was_cancelled) {
        warnings.push("a turn was cancelled, and a run lets its last calls finish".to_owned());
    }
    let workspace = Path::new(&workspace);
    let manifest = Manifest {
        version: VERSION,
        title: cast.generalise(&title),
        recorded: stell_proto::now().to_string(),
        workspace: text(workspace.file_name().unwrap_or("project".as_ref()).as_ref()),
        directory: Path::new(&directory).strip_prefix(workspace).map(text).unwrap_or_default(),
        git: project.location.git.is_some(),
        window,
        agents: family.len() as u32,
        replies: cues.iter().filter(|it| matches!(it.kind, CueKind::Reply { .. })).count() as u32,
        turns,
    };
    let recording = Recording { manifest, cues, facts, given, made };
    block_in_place(|| {
        Shelf::of(owner).save(&name, &recording)?;
        let scenario = Some(describe(owner, &name, &recording.manifest)?);
        Ok(RecordScenarioResponse { scenario, warnings })
    })
}

fn was_cancelled(cue: &Cue) -> bool {
    let CueKind::End { failure: Some(failure) } = &cue.kind else { return false };
    cue.agent == "main" && failure.cause() == TurnFailure::Cancelled
}

async fn course_of(
    agent: &Arc<Agent>,
    events: &[Data],
    warnings: &mut Vec<String>,
) -> Result<Course, Problem> {
    let project = &agent.run.setup.project;
    // An undo after the last turn is no part of the run.
    let end = events.iter().rposition(Data::ends_turn).map_or(0, |last| last + 1);
    if let Some(course) = block_in_place(|| Course::of(&project.trees()?, &events[..end]))? {
        if course.has_late_changes {
            warnings
                .push("files changed from outside in mid-turn, and in a run do so after it".into());
        }
        return Ok(course);
    }
    warnings
        .push("the session has no checkpoint, so it starts from the files as they are now".into());
    let tree =
        Shift::errand(agent, async |shift| shift.files().await.scan(Vec::new()).await).await?;
    block_in_place(|| Course::of_tree(&project.trees()?, tree))
}

/// The cues of all agents by time. A subagent's turn counts as over once its parent knows.
fn in_order(family: &[Arc<Session>], mut tapes: Vec<Tape>) -> Vec<Cue> {
    let task_ends: Vec<_> = tapes.iter_mut().flat_map(|tape| tape.task_ends.drain(..)).collect();
    let mut cues = Vec::new();
    // Within a millisecond, a subagent comes before its parent.
    for (session, tape) in family.iter().zip(tapes).rev() {
        for (time, seq, cue) in tape.cues {
            let is_told = |(_, child, last): &&(u64, String, u64)| {
                matches!(cue.kind, CueKind::End { .. })
                    && child == session.id.as_str()
                    && *last >= seq
            };
            cues.push((task_ends.iter().find(is_told).map_or(time, |(told, ..)| *told), cue));
        }
    }
    cues.sort_by_key(|(time, _)| *time);
    cues.into_iter().map(|(_, cue)| cue).collect()
}
