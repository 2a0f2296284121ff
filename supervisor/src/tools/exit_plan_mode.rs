//! `exit_plan_mode`: the plan is the subject of a question, and a yes ends plan mode.

use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::ModeChanged;
use stell_proto::v1::event::Data;

use super::{Nature, Tool};
use crate::session::Call;
use crate::setup::Wire;
use crate::shift::Shift;
use crate::words::title_of;

const NAME: &str = "exit_plan_mode";

pub(super) const TOOL: Tool = Tool {
    name: NAME,
    description: "Only in plan mode: puts your plan to the user. If it is accepted, you may change files.",
    schema: stell_toolbox::schema_of::<Arguments>,
    listed: true,
    nature: Nature::Acts,
    is_offered: |agent| agent.session.parent.is_none(),
    inspect: |arguments| {
        let Arguments { plan } = stell_toolbox::parse_arguments(NAME, arguments)?;
        Ok((title_of(&plan), Effect::LeavePlan { plan }))
    },
    run: |shift, call| Box::pin(run(shift, call)),
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// In Markdown.
    plan: String,
}

async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let mode = shift.agent.run.setup.mode_after_plan;
    shift.agent.session.append([Data::ModeChanged(ModeChanged { mode: mode.to_wire() })])?;
    Ok(call.completed("The user has accepted the plan. Plan mode is over: carry it out.", vec![]))
}
