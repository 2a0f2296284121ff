//! `load_skill`: a skill's instructions, which until now the model has known only by their description.

use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;

use super::{Nature, Tool};
use crate::session::Call;
use crate::shift::Shift;
use crate::shift::skills::{self, Cue};
use crate::walls::worker::is_loss;
use crate::words::{shorten, title_of};

pub(crate) const NAME: &str = "load_skill";
const MAX_MATCHES: usize = 8;

pub(super) const TOOL: Tool = Tool {
    name: NAME,
    description: "Gives a skill's instructions. Load one first when it fits the task.",
    schema: stell_toolbox::schema_of::<Arguments>,
    listed: true,
    nature: Nature::Acts,
    is_offered: |_| true,
    inspect: |arguments| {
        let Arguments { name, .. } = stell_toolbox::parse_arguments(NAME, arguments)?;
        Ok((title_of(&name), Effect::Named(vec![name])))
    },
    run: |shift, call| Box::pin(run(shift, call)),
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    name: String,
    arguments: Option<String>,
}

async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let (Arguments { name, arguments }, library) =
        (call.arguments()?, &shift.agent.run.setup.library);
    let Some(skill) = library.skill(&name).filter(|skill| skill.is_model_invocable) else {
        let near = library.search_skills(&name, MAX_MATCHES).into_iter();
        let near: String =
            near.map(|it| format!("\n- {}: {}", it.name, shorten(&it.description, 300))).collect();
        let near = if near.is_empty() { near } else { format!(" These come nearest:{near}") };
        return Ok(call
            .answered(Err(format!("There is no skill {:?} for you.{near}", shorten(&name, 80)))));
    };
    match skills::load(
        shift,
        skill,
        &arguments.unwrap_or_default(),
        Cue::Call(&call.request.call_id),
    )
    .await
    {
        Err(problem) if is_loss(&problem) => Err(problem),
        loaded => Ok(call.answered(loaded.map_err(|problem| problem.message))),
    }
}
