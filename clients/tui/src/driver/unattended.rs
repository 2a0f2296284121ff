//! The calls about schedules, goals and the inbox.

use stell_connection::{Connection, Connector};
use stell_proto::v1::*;

use crate::state::exchange::{Deed, Found, Heard, Lookup, Outcome};

/// A supervisor that has gone is not started for this.
pub(super) async fn count(connector: &Connector, caller: Option<Caller>) -> Outcome<Heard> {
    let Some(connection) = connector.find().await? else { return Ok(Heard::Nothing) };
    let listed = connection.inbox().list_inbox(ListInboxRequest { caller }).await?;
    Ok(Heard::Inbox(listed.into_inner().items))
}

pub(super) async fn look(
    connection: Connection,
    caller: Option<Caller>,
    lookup: Lookup,
) -> Outcome<Heard> {
    let (mut schedules, mut goals) = (connection.schedules(), connection.goals());
    let found = match lookup.clone() {
        Lookup::Inbox => {
            let listed = connection.inbox().list_inbox(ListInboxRequest { caller }).await?;
            Found::Inbox(listed.into_inner())
        }
        Lookup::Schedules => {
            let listed = schedules.list_schedules(ListSchedulesRequest { caller }).await?;
            Found::Schedules(listed.into_inner())
        }
        Lookup::Goals => {
            Found::Goals(goals.list_goals(ListGoalsRequest { caller }).await?.into_inner())
        }
        Lookup::Schedule(id) => {
            let got = schedules.get_schedule(GetScheduleRequest { id, caller }).await?;
            Found::Schedule(got.into_inner().schedule.unwrap_or_default().into())
        }
        Lookup::Goal(id) => {
            let got = goals.get_goal(GetGoalRequest { id, caller }).await?;
            Found::Goal(got.into_inner().goal.unwrap_or_default().into())
        }
    };
    Ok(Heard::Found(lookup, found))
}

pub(super) async fn act(
    connection: Connection,
    caller: Option<Caller>,
    deed: Deed,
) -> Outcome<Heard> {
    let (mut schedules, mut goals) = (connection.schedules(), connection.goals());
    match deed.clone() {
        Deed::PauseSchedule(id) => {
            schedules.pause_schedule(PauseScheduleRequest { id }).await?;
        }
        Deed::ResumeSchedule(id) => {
            schedules.resume_schedule(ResumeScheduleRequest { id, caller }).await?;
        }
        Deed::RemoveSchedule(id) => {
            schedules.remove_schedule(RemoveScheduleRequest { id }).await?;
        }
        Deed::RunSchedule(id) => {
            let started = schedules.run_schedule(RunScheduleRequest { id, caller }).await?;
            return Ok(Heard::Started(started.into_inner().session));
        }
        Deed::PauseGoal(id) => {
            goals.pause_goal(PauseGoalRequest { id }).await?;
        }
        Deed::ResumeGoal(id) => {
            goals.resume_goal(ResumeGoalRequest { id, caller, ..Default::default() }).await?;
        }
        Deed::RemoveGoal(id) => {
            goals.remove_goal(RemoveGoalRequest { id }).await?;
        }
        Deed::Merge(session) => {
            let request = MergeRequest { session, caller, ..Default::default() };
            return Ok(Heard::Merged(connection.worktrees().merge(request).await?.into_inner()));
        }
        Deed::Accept { id, directory } => {
            let request =
                AcceptCandidateRequest { caller: moved(caller, directory), id, text: None };
            connection.memory().accept_candidate(request).await?;
        }
        Deed::Reject { id, directory } => {
            let request = RejectCandidateRequest { caller: moved(caller, directory), id };
            connection.memory().reject_candidate(request).await?;
        }
    }
    Ok(Heard::Did(deed))
}

/// The user's own memory has no directory, and any will do.
fn moved(caller: Option<Caller>, directory: String) -> Option<Caller> {
    caller.map(|caller| if directory.is_empty() { caller } else { Caller { directory, ..caller } })
}
