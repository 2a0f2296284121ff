//! `update_plan`: the agent's checklist, which the user sees and a compaction keeps.

use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{PlanStep, PlanUpdated, StepStatus};
use stell_toolbox::Error;

use super::{Nature, Tool};
use crate::session::Call;
use crate::shift::Shift;
use crate::words::shorten;

const NAME: &str = "update_plan";
const MAX_STEPS: usize = 50;
const MAX_STEP_BYTES: usize = 300;

pub(super) const TOOL: Tool = Tool {
    name: NAME,
    description: "Sets your checklist for a task of several parts, which the user sees. Send all of it each time.",
    schema: stell_toolbox::schema_of::<Arguments>,
    listed: true,
    nature: Nature::Acts,
    is_offered: |_| true,
    inspect: |arguments| {
        let steps = steps(arguments)?;
        let done = steps.iter().filter(|step| step.status() == StepStatus::Completed).count();
        Ok((format!("{done} of {} done", steps.len()), Effect::Internal))
    },
    run: |shift, call| Box::pin(run(shift, call)),
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    steps: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
struct Step {
    text: String,
    status: Status,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
}

fn steps(arguments: &str) -> Result<Vec<PlanStep>, Error> {
    let Arguments { steps } = stell_toolbox::parse_arguments(NAME, arguments)?;
    if steps.len() > MAX_STEPS {
        let problem = format!("a plan has at most {MAX_STEPS} steps");
        return Err(Error::Arguments { tool: NAME.into(), problem });
    }
    let convert = |Step { text, status }| {
        let status = match status {
            Status::Pending => StepStatus::Pending,
            Status::InProgress => StepStatus::InProgress,
            Status::Completed => StepStatus::Completed,
        };
        PlanStep { text: shorten(&text, MAX_STEP_BYTES), status: status.into() }
    };
    Ok(steps.into_iter().map(convert).collect())
}

async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let steps = steps(&call.request.arguments).map_err(Problem::failed)?;
    shift.agent.session.append([Data::PlanUpdated(PlanUpdated { steps })])?;
    Ok(call.completed("The plan is updated.", Vec::new()))
}
