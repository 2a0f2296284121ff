//! `ask_user`: a question that any client may answer. It is a wait, so it outlasts a crash.

use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{ToolFailure, UserAsked};

use super::{Nature, Tool};
use crate::session::Call;
use crate::shift::Shift;
use crate::words::title_of;

const NAME: &str = "ask_user";
const NOBODY: &str =
    "Nobody is there to answer. Choose what is safest, go on, and say what you assumed.";

pub(super) const TOOL: Tool = Tool {
    name: NAME,
    description: "Asks the user and waits. Only for a decision that is theirs and that you cannot go on without.",
    schema: stell_toolbox::schema_of::<Arguments>,
    listed: true,
    nature: Nature::Waits,
    is_offered: |_| true,
    inspect: |arguments| {
        let Arguments { question, .. } = stell_toolbox::parse_arguments(NAME, arguments)?;
        Ok((title_of(&question), Effect::Internal))
    },
    run: |shift, call| Box::pin(run(shift, call)),
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    question: String,
    choices: Option<Vec<String>>,
}

async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let (session, call_id) = (&shift.agent.session, &call.request.call_id);
    if call.asked.is_none() {
        if session.read(|state| state.turn.started.unattended) {
            return Ok(call.failed(ToolFailure::Denied, NOBODY));
        }
        let Arguments { question: text, choices } = call.arguments()?;
        let choices = choices.unwrap_or_default();
        session.append([Data::UserAsked(UserAsked { call_id: call_id.clone(), text, choices })])?;
    }
    let answer = session.wait_for(|state| state.turn.call(call_id)?.answer.clone()).await;
    if answer.is_empty() {
        return Ok(call.failed(ToolFailure::Denied, NOBODY));
    }
    Ok(call.completed(format!("The user answered: {answer}"), Vec::new()))
}
