//! `stell scenario`.

use std::time::Duration;

use clap::{Args, Subcommand};
use console::{Style, style};
use similar::{ChangeTag, TextDiff};
use stell_connection::Authorized;
use stell_proto::Problem;
use stell_proto::v1::scenario_service_client::ScenarioServiceClient;
use stell_proto::v1::{
    self, Difference, DifferenceKind, ListScenarioRunsRequest, ListScenariosRequest,
    RecordScenarioRequest, RunScenarioRequest, ScenarioRun,
};

use super::{Client, connect};
use crate::failure::{FAILED, Failure, Outcome};
use crate::flags::Place;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, table, units};

type Service = ScenarioServiceClient<Authorized>;

/// Record sessions in the project, and play them again with no model
#[derive(Debug, Args)]
pub(crate) struct Scenario {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Save a session's starting files, prompts and replies in .stell/scenarios/NAME
    ///
    /// It prints the scenario's name.
    Record {
        /// The session
        id: String,
        /// The scenario's name [default: from the session's title]
        #[arg(long)]
        name: Option<String>,
        /// Replace a scenario of that name
        #[arg(long)]
        replace: bool,
    },
    /// List the project's scenarios, with the last run of each
    List {
        #[command(flatten)]
        place: Place,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Play scenarios in a scratch folder, and fail if events or files differ
    ///
    /// No model is asked. It exits with 1 if any differs or cannot be played.
    Run {
        /// The scenarios [default: all]
        names: Vec<String>,
        #[command(flatten)]
        place: Place,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// List a scenario's last runs
    History {
        /// The scenario
        name: String,
        #[command(flatten)]
        place: Place,
        /// Print a JSON array, which has each run's differences too
        #[arg(long)]
        json: bool,
    },
}

impl Client for Scenario {
    async fn run(self) -> Outcome {
        let mut service = connect().await?.scenarios();
        match self.action {
            Action::Record { id: session, name, replace } => {
                let request =
                    RecordScenarioRequest { session, name: name.unwrap_or_default(), replace };
                let done = service.record_scenario(request).await?.into_inner();
                done.warnings.iter().for_each(|warning| output::warn(warning));
                let v1::Scenario { name, folder, .. } = done.scenario.unwrap_or_default();
                output::tell(format_args!(
                    "Saved in {}. It holds the project's files and all that the agents saw: read it before you commit it.",
                    clean(&folder, Shape::Line)
                ));
                output::line(name)
            }
            Action::List { place, json } => match list(&mut service, &place).await?.0 {
                scenarios if json => output::json(&scenarios),
                scenarios if scenarios.is_empty() => {
                    output::tell("This project has no scenarios.");
                    Ok(())
                }
                scenarios => {
                    let header = ["NAME", "TURNS", "AGENTS", "LAST RUN", "TITLE"];
                    table::print(header, scenarios.into_iter().map(row))
                }
            },
            Action::Run { names, place, json } => run(&mut service, &place, names, json).await,
            Action::History { name, place, json } => {
                let request = ListScenarioRunsRequest { caller: Some(place.caller()?), name };
                let runs = service.list_scenario_runs(request).await?.into_inner().runs;
                if json {
                    return output::json(&runs);
                }
                let rows = runs.into_iter().map(|it| {
                    [
                        it.number.to_string(),
                        units::ago(it.started),
                        verdict(&it),
                        took(&it),
                        it.session,
                    ]
                });
                table::print(["RUN", "STARTED", "RESULT", "TIME", "SESSION"], rows)
            }
        }
    }
}

/// Also says whether all could be read.
async fn list(service: &mut Service, place: &Place) -> Outcome<(Vec<v1::Scenario>, bool)> {
    let request = ListScenariosRequest { caller: Some(place.caller()?) };
    let listed = service.list_scenarios(request).await?.into_inner();
    listed.warnings.iter().for_each(|warning| output::warn(warning));
    Ok((listed.scenarios, listed.warnings.is_empty()))
}

fn row(it: v1::Scenario) -> [String; 5] {
    let last = it.last_run.map(|run| format!("{}, {}", verdict(&run), units::ago(run.started)));
    [it.name, it.turns.to_string(), it.agents.to_string(), last.unwrap_or("-".into()), it.title]
}

fn verdict(run: &ScenarioRun) -> String {
    if run.passed { "passed".into() } else { units::counted(run.differing as usize, "difference") }
}

fn took(run: &ScenarioRun) -> String {
    units::duration(Duration::from_millis(run.duration_ms))
}

async fn run(service: &mut Service, place: &Place, mut names: Vec<String>, json: bool) -> Outcome {
    let (mut runs, mut is_whole) = (Vec::new(), true);
    if names.is_empty() {
        let scenarios;
        (scenarios, is_whole) = list(service, place).await?;
        names.extend(scenarios.into_iter().map(|scenario| scenario.name));
    }
    if names.is_empty() {
        let none = Problem::failed("this project has no scenario to run");
        return Err(none.hint("`stell scenario record ID` makes one").into());
    }
    for name in names {
        let request = RunScenarioRequest { caller: Some(place.caller()?), name };
        match service.run_scenario(request).await {
            Ok(response) => {
                let run = response.into_inner().run.unwrap_or_default();
                run.warnings.iter().for_each(|warning| output::warn(warning));
                if !json {
                    report(&run)?;
                }
                runs.push(run);
            }
            Err(status) => {
                output::error(&status.into());
                is_whole = false;
            }
        }
    }
    if json {
        output::json(&runs)?;
    }
    if is_whole && runs.iter().all(|run| run.passed) { Ok(()) } else { Err(Failure::Exit(FAILED)) }
}

fn report(run: &ScenarioRun) -> Outcome {
    let look = if run.passed { Style::new().green() } else { Style::new().red() };
    let (name, result) = (style(&run.scenario).bold(), look.apply_to(verdict(run)));
    output::line(format_args!("{name}: {result} ({}, session {})", took(run), run.session))?;
    run.differences.iter().try_for_each(show)?;
    match (run.differing as usize).saturating_sub(run.differences.len()) {
        0 => Ok(()),
        more => output::line(format_args!("  and {more} more")),
    }
}

/// What was recorded has a `-`, and what the run did a `+`.
fn show(difference: &Difference) -> Outcome {
    let Difference { agent, subject, expected, actual, .. } = difference;
    let place = match difference.kind() {
        DifferenceKind::File => format!("the file {subject}"),
        _ => format!("{subject} of {agent}"),
    };
    let how = match (expected, actual) {
        (None, _) => "is new",
        (_, None) => "is missing",
        _ => "differs",
    };
    output::line(format_args!("  {} {how}", style(clean(&place, Shape::Exact)).yellow()))?;
    let diff = TextDiff::from_lines(difference.expected(), difference.actual());
    let hunks = diff.grouped_ops(3);
    for change in hunks.iter().flatten().flat_map(|op| diff.iter_changes(op)) {
        let look = match change.tag() {
            ChangeTag::Delete => Style::new().red(),
            ChangeTag::Insert => Style::new().green(),
            ChangeTag::Equal => Style::new(),
        };
        let line = clean(change.value().trim_end_matches('\n'), Shape::Exact);
        output::line(look.apply_to(format_args!("    {}{line}", change.tag())))?;
    }
    Ok(())
}
