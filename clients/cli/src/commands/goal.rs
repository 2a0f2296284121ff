//! `stell goal`: work that goes on until a command succeeds.

mod print;

use clap::{Args, Subcommand, value_parser};
use stell_proto::v1::{
    AddGoalRequest, GetGoalRequest, ListGoalsRequest, PauseGoalRequest, RemoveGoalRequest,
    ResumeGoalRequest,
};
use stell_wording::unattended::budget;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::{Settings, amount};
use crate::terminal::output;
use crate::unattended::{Terms, print_added, print_listed, seconds, shell};

/// Work at something, round after round and with nobody there, until a command succeeds
///
/// With no command, it lists the goals of all projects.
#[derive(Debug, Args)]
pub(crate) struct Goal {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Add a goal in this project, start on it, and print its id
    ///
    /// It needs --verify, and is done once that command succeeds. --max-tokens and --max-cost are its
    /// budget over all rounds, by default ten million tokens. Its work goes to one branch.
    Add(Box<Add>),
    /// List the goals
    List,
    /// Show a goal: why it is in its state, its last check, its notes and its rounds
    Show(Named),
    /// Stop work on a goal; a round that is under way is cancelled, and its work is kept
    Pause(Named),
    /// Go on now, with this shell's keys, and count failures from zero
    Resume {
        #[command(flatten)]
        named: Named,
        /// A new budget of tokens, against which all that it has spent still counts
        #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
        max_tokens: Option<u64>,
        /// A new budget of cost, likewise
        #[arg(long, value_name = "AMOUNT", value_parser = amount)]
        max_cost: Option<f64>,
    },
    /// Stop and remove a goal; its session and its branch stay
    Remove(Named),
}

#[derive(Debug, Args)]
struct Named {
    /// The goal
    id: String,
}

#[derive(Debug, Args)]
struct Add {
    /// What is to be reached
    objective: String,
    /// Stay once the check passes, and go back to work when a change to the project breaks it
    #[arg(long)]
    patrol: bool,
    /// The shortest wait between checks, which doubles while nothing happens [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    interval: Option<u32>,
    #[command(flatten)]
    terms: Terms,
    #[command(flatten)]
    settings: Settings,
}

impl Add {
    fn request(self) -> Outcome<AddGoalRequest> {
        Ok(AddGoalRequest {
            caller: Some(self.terms.place.caller()?),
            objective: self.objective,
            overrides: Some(self.settings.into()),
            in_place: self.terms.in_place,
            patrol: self.patrol,
            interval_s: self.interval.unwrap_or_default(),
            question_timeout_s: self.terms.question_timeout.unwrap_or_default(),
        })
    }
}

impl Client for Goal {
    async fn run(self) -> Outcome {
        let (mut service, json) = (connect().await?.goals(), self.json);
        let action = self.action.unwrap_or(Action::List);
        let print = match action {
            Action::Show(_) => print::whole,
            Action::Remove(_) => print::removed,
            _ => print::standing,
        };
        let goal = match action {
            Action::Add(add) => {
                let added = service.add_goal(add.request()?).await?.into_inner();
                if json {
                    return output::json(&added);
                }
                let goal = added.goal.unwrap_or_default();
                let start =
                    format!("Its budget is {}.", budget(&goal.overrides.unwrap_or_default()));
                return print_added(&goal.id, &start, added.outlook);
            }
            Action::List => {
                let request = ListGoalsRequest { caller: shell()? };
                let listed = service.list_goals(request).await?.into_inner();
                return print_listed(listed.goals, &listed.warnings, json, print::list);
            }
            Action::Show(Named { id }) => {
                service.get_goal(GetGoalRequest { id, caller: shell()? }).await?.into_inner().goal
            }
            Action::Pause(Named { id }) => {
                service.pause_goal(PauseGoalRequest { id }).await?.into_inner().goal
            }
            Action::Resume { named: Named { id }, max_tokens, max_cost } => {
                let (max_tokens, max_cost) = (max_tokens.unwrap_or(0), max_cost.unwrap_or(0.0));
                let request = ResumeGoalRequest { id, caller: shell()?, max_tokens, max_cost };
                service.resume_goal(request).await?.into_inner().goal
            }
            Action::Remove(Named { id }) => {
                service.remove_goal(RemoveGoalRequest { id }).await?.into_inner().goal
            }
        };
        let goal = goal.unwrap_or_default();
        if json { output::json(&goal) } else { print(goal) }
    }
}
