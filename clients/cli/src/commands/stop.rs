//! `stell stop`.

use std::fs;

use clap::Args;
use stell_connection::{Connection, When};
use stell_proto::Home;
use stell_proto::v1::{GoalState, ListGoalsRequest, ListSchedulesRequest, ListSessionsRequest};

use super::Client;
use crate::failure::Outcome;
use crate::target;
use crate::terminal::output;
use crate::terminal::units::counted;

/// Stop the supervisor, and wait until it has exited
///
/// Background jobs end, also those that a killed supervisor left. Running turns, schedules and goals
/// go on when the next one starts; `stell cancel` ends a turn for good.
#[derive(Debug, Args)]
pub(crate) struct Stop {}

impl Client for Stop {
    async fn run(self) -> Outcome {
        let connector = target::connector()?;
        let connection = match connector.find().await? {
            Some(running) => running,
            // Only a supervisor can reach the jobs that a killed one has left behind.
            None if has_jobs(connector.home()) => connector.connect().await?,
            None => {
                // Or the next would listen where a killed one did.
                let _ = fs::remove_file(connector.home().listener_file());
                return output::line("The supervisor is not running.");
            }
        };
        let work = unfinished(&connection).await;
        connection.stop(When::Now).await?;
        if let Some(address) = connector.remote() {
            output::warn(&format!(
                "the supervisor at {address} can be started only on its machine"
            ));
        }
        let work = match &work[..] {
            [] => return output::line("Stopped."),
            [only] => only.clone(),
            [others @ .., last] => format!("{} and {last}", others.join(", ")),
        };
        output::line(format_args!("Stopped. {work} will go on when the supervisor next starts."))
    }
}

/// Such as `2 turns` and `1 schedule`. A supervisor that cannot list something is stopped all the same.
async fn unfinished(connection: &Connection) -> Vec<String> {
    let schedules = connection.schedules().list_schedules(ListSchedulesRequest::default()).await;
    let mut schedules = schedules.map(|it| it.into_inner().schedules).unwrap_or_default();
    schedules.retain(|it| it.next.is_some());
    let goals = connection.goals().list_goals(ListGoalsRequest::default()).await;
    let mut goals = goals.map(|it| it.into_inner().goals).unwrap_or_default();
    goals.retain(|it| !matches!(it.state(), GoalState::Paused | GoalState::Done));
    // The status also counts a turn that has ended, while its processes are being cleared away.
    let sessions = connection.sessions().list_sessions(ListSessionsRequest::default()).await;
    let have_all_ended =
        sessions.is_ok_and(|it| !it.get_ref().sessions.iter().any(|session| session.is_active()));
    let turns = if have_all_ended { 0 } else { connection.status().turns as usize };
    let counts = [(turns, "turn"), (schedules.len(), "schedule"), (goals.len(), "goal")];
    counts.into_iter().filter(|(count, _)| *count > 0).map(|(n, noun)| counted(n, noun)).collect()
}

fn has_jobs(home: &Home) -> bool {
    fs::read_dir(home.pens_folder()).is_ok_and(|mut pens| pens.next().is_some())
}
