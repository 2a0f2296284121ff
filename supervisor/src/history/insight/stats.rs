//! All sessions summed up, by day, model and project.

use std::collections::{BTreeMap, HashMap};
use std::iter::successors;
use std::path::Path;

use jiff::Timestamp;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Event, GetStatsRequest, GetStatsResponse, Session};
use stell_proto::{Problem, millis, now};
use stell_workspace::Location;

use super::Logs;
use super::tally::{Mark, Tally};
use crate::paths::{project_root, text};
use crate::supervisor::Supervisor;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

#[derive(Default)]
struct Tallies {
    total: Tally,
    /// By the number of days since 1970.
    days: BTreeMap<u64, Tally>,
    models: BTreeMap<String, Tally>,
    projects: BTreeMap<String, Tally>,
}

pub(crate) fn stats(
    supervisor: &Supervisor,
    request: &GetStatsRequest,
) -> Result<GetStatsResponse, Problem> {
    let since = match u64::from(request.days) {
        0 => 0,
        days => (millis(now()) / DAY_MS + 1).saturating_sub(days) * DAY_MS,
    };
    let sessions = supervisor.catalog.all()?;
    let by_id: HashMap<_, _> = sessions.iter().map(|it| (it.id.as_str(), it)).collect();
    let wanted = wanted_project(&request.project, &sessions)?;
    let (mut logs, mut tallies) = (Logs::of(supervisor), Tallies::default());
    for session in sessions.iter().filter(|it| it.updated.map_or(0, millis) >= since) {
        let lineage = successors(Some(session), |it| by_id.get(it.parent.as_deref()?).copied());
        let project = folder(lineage.take(sessions.len()).last().unwrap_or(session));
        if wanted.as_ref().is_some_and(|wanted| wanted != project) {
            continue;
        }
        let mut current = String::new();
        logs.visit(&session.id.parse()?, |event| {
            let model = model_of(event, &mut current);
            if event.millis() >= since && (request.model.is_empty() || request.model == model) {
                tallies.add(event, model, project);
            }
        });
    }
    let named = |(name, tally): (String, Tally)| tally.named(name);
    Ok(GetStatsResponse {
        total: Some(tallies.total.named(String::new())),
        days: tallies.days.into_iter().map(|(day, tally)| tally.named(date(day))).collect(),
        models: tallies.models.into_iter().map(named).collect(),
        projects: tallies.projects.into_iter().map(named).collect(),
        warnings: logs.warnings,
    })
}

impl Tallies {
    fn add(&mut self, event: &Event, model: &str, project: &str) {
        let Some(mark) = event.data.as_ref().and_then(Mark::of) else { return };
        self.total.add(&mark);
        self.days.entry(event.millis() / DAY_MS).or_default().add(&mark);
        self.models.entry(model.to_owned()).or_default().add(&mark);
        self.projects.entry(project.to_owned()).or_default().add(&mark);
    }
}

/// The model that an event counts for: the one that it names, or else the one at work.
fn model_of<'a>(event: &'a Event, current: &'a mut String) -> &'a str {
    match &event.data {
        Some(Data::GatewayServed(served)) => return &served.model,
        Some(Data::MemoryReviewed(review)) => return &review.model,
        Some(Data::TurnStarted(turn)) => current.clone_from(&turn.model),
        Some(Data::ModelRequested(request)) => current.clone_from(&request.model),
        Some(Data::ModelCompleted(reply)) => current.clone_from(&reply.model),
        _ => {}
    }
    current
}

/// The project of a top session.
fn folder(session: &Session) -> &str {
    project_root(&session.checkout, &session.workspace)
}

/// A project that has had sessions is known by its name, also when its folder has gone.
fn wanted_project(given: &str, sessions: &[Session]) -> Result<Option<String>, Problem> {
    match Path::new(given) {
        _ if given.is_empty() => Ok(None),
        path if path.is_relative() => Err(Problem::invalid(format!("{given:?} is not absolute"))),
        _ if sessions.iter().any(|it| folder(it) == given) => Ok(Some(given.to_owned())),
        path => Ok(Some(text(&Location::find(path, "".as_ref()).root))),
    }
}

fn date(day: u64) -> String {
    let start = Timestamp::from_millisecond((day * DAY_MS) as i64).unwrap_or(Timestamp::MAX);
    start.strftime("%F").to_string()
}
