//! `stell schedule`: work that starts by the clock.

mod print;

use clap::{ArgGroup, Args, Subcommand};
use stell_proto::v1::{
    AddScheduleRequest, GetScheduleRequest, ListSchedulesRequest, PauseScheduleRequest,
    RemoveScheduleRequest, ResumeScheduleRequest, RunScheduleRequest,
};

use super::run::{assignment, call};
use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Settings;
use crate::terminal::output;
use crate::unattended::{Terms, print_added, print_listed, seconds, shell};

/// Run a prompt or a workflow at set times, with nobody there
///
/// With no command, it lists the schedules of all projects.
#[derive(Debug, Args)]
pub(crate) struct Schedule {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Add a schedule in this project, and print its id
    ///
    /// Each run is a session in a worktree of its own, and leaves a branch if it changes files. The
    /// settings for a turn hold for each run.
    Add(Box<Add>),
    /// List the schedules
    List,
    /// Show a schedule and its last runs
    Show(Named),
    /// Start no more runs; one that is under way goes on
    Pause(Named),
    /// Go on after a pause, with this shell's keys, and take a failed run out of the inbox
    Resume(Named),
    /// Start a run now, and print its session
    Run(Named),
    /// Remove a schedule; its sessions and branches stay
    Remove(Named),
}

#[derive(Debug, Args)]
struct Named {
    /// The schedule
    id: String,
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("when").required(true).args(["cron", "every", "at"]))]
struct Add {
    /// What the agent is to do
    #[arg(required_unless_present = "workflow", conflicts_with = "workflow")]
    prompt: Option<String>,
    /// Run this workflow in place of a prompt
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    /// A value for one of the workflow's parameters
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment, conflicts_with = "prompt")]
    with: Vec<(String, String)>,
    /// Run at the times of a cron expression, such as "0 3 * * mon-fri" or @daily
    #[arg(long, value_name = "EXPR")]
    cron: Option<String>,
    /// Run at this interval, such as 30m, starting one interval from now
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    every: Option<u32>,
    /// Run once, at a time such as 03:00 or "2026-12-26 03:00"
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// The time zone of --cron or --at, such as Europe/Berlin [default: yours]
    #[arg(long, value_name = "ZONE", conflicts_with = "every")]
    tz: Option<String>,
    #[command(flatten)]
    terms: Terms,
    #[command(flatten)]
    settings: Settings,
}

impl Add {
    fn request(self) -> Outcome<AddScheduleRequest> {
        Ok(AddScheduleRequest {
            caller: Some(self.terms.place.caller()?),
            prompt: self.prompt.unwrap_or_default(),
            workflow: self.workflow.map(|name| call(name, self.with)).transpose()?,
            cron: self.cron.unwrap_or_default(),
            every_s: self.every.unwrap_or_default(),
            at: self.at.unwrap_or_default(),
            time_zone: self.tz.unwrap_or_default(),
            overrides: Some(self.settings.into()),
            in_place: self.terms.in_place,
            question_timeout_s: self.terms.question_timeout.unwrap_or_default(),
        })
    }
}

impl Client for Schedule {
    async fn run(self) -> Outcome {
        let (mut service, json) = (connect().await?.schedules(), self.json);
        let action = self.action.unwrap_or(Action::List);
        let print = match action {
            Action::Pause(_) => print::paused,
            Action::Resume(_) => print::resumed,
            Action::Remove(_) => print::removed,
            _ => print::whole,
        };
        let schedule = match action {
            Action::Add(add) => {
                let added = service.add_schedule(add.request()?).await?.into_inner();
                if json {
                    return output::json(&added);
                }
                let schedule = added.schedule.unwrap_or_default();
                let start = format!("Its first run is {}.", print::next(&schedule));
                return print_added(&schedule.id, &start, added.outlook);
            }
            Action::List => {
                let request = ListSchedulesRequest { caller: shell()? };
                let listed = service.list_schedules(request).await?.into_inner();
                return print_listed(listed.schedules, &listed.warnings, json, print::list);
            }
            Action::Run(Named { id }) => {
                let request = RunScheduleRequest { id, caller: shell()? };
                let started = service.run_schedule(request).await?.into_inner();
                return if json { output::json(&started) } else { output::line(started.session) };
            }
            Action::Show(Named { id }) => {
                let request = GetScheduleRequest { id, caller: shell()? };
                service.get_schedule(request).await?.into_inner().schedule
            }
            Action::Pause(Named { id }) => {
                service.pause_schedule(PauseScheduleRequest { id }).await?.into_inner().schedule
            }
            Action::Resume(Named { id }) => {
                let request = ResumeScheduleRequest { id, caller: shell()? };
                service.resume_schedule(request).await?.into_inner().schedule
            }
            Action::Remove(Named { id }) => {
                service.remove_schedule(RemoveScheduleRequest { id }).await?.into_inner().schedule
            }
        };
        let schedule = schedule.unwrap_or_default();
        if json { output::json(&schedule) } else { print(schedule) }
    }
}
