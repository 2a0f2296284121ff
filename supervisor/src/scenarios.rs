//! Scenarios: sessions that are recorded in a project, and played again with no model.
//!
//! `record` reads a tree of logs into the `format`, which the `shelf` keeps. `play` drives a new
//! session, whose requests the `playback` answers, and then compares its `facts` and its `files`.

mod cast;
mod facts;
mod files;
mod format;
mod history;
mod play;
mod playback;
mod record;
mod shelf;
mod tape;

use stell_proto::Problem;
use stell_proto::v1::{ListScenariosResponse, Scenario, ScenarioRun};

use self::format::Manifest;
use self::history::History;
pub(crate) use self::play::play;
pub(crate) use self::playback::{MODEL, Playback};
pub(crate) use self::record::record;
pub(crate) use self::shelf::FOLDER;
use self::shelf::{Name, Shelf};
use crate::paths::text;
use crate::setup::Project;

pub(crate) fn list(project: &Project) -> Result<ListScenariosResponse, Problem> {
    let (shelf, mut listed) = (Shelf::of(project), ListScenariosResponse::default());
    for name in shelf.names()? {
        match Name::parse(&name).and_then(|name| describe(project, &name, &shelf.manifest(&name)?))
        {
            Ok(scenario) => listed.scenarios.push(scenario),
            Err(problem) => listed.warnings.push(problem.message),
        }
    }
    Ok(listed)
}

pub(crate) fn runs(project: &Project, name: &str) -> Result<Vec<ScenarioRun>, Problem> {
    let name = Name::parse(name)?;
    Shelf::of(project).manifest(&name)?;
    Ok(History::of(project, &name).runs().collect())
}

fn describe(project: &Project, name: &Name, manifest: &Manifest) -> Result<Scenario, Problem> {
    let last = History::of(project, name).runs().next();
    Ok(Scenario {
        name: name.to_string(),
        title: manifest.title.clone(),
        folder: text(&Shelf::of(project).folder(name)?),
        recorded: manifest.recorded.parse().ok(),
        turns: manifest.turns.len() as u32,
        agents: manifest.agents,
        replies: manifest.replies,
        last_run: last.map(|run| ScenarioRun { differences: Vec::new(), ..run }),
    })
}

/// The files of a run are its author's, and go with the next run, so nothing but the run works on them.
pub(crate) fn refuse_a_stage(project: &Project) -> Result<(), Problem> {
    if History::owner(project).location.root == project.location.root {
        return Ok(());
    }
    Err(Problem::failed("this session is a scenario's run, and can only be looked at")
        .hint("start a session in the project itself"))
}
