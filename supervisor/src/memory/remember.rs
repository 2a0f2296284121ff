//! `remember`: an agent proposes a memory.

use serde::Deserialize;
use stell_memory::{Kind, Proposal, Proposed, Source};
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::ToolFailure;
use stell_proto::v1::event::Data;
use tokio::task::block_in_place;

use super::{Desk, created};
use crate::session::Call;
use crate::shift::Shift;
use crate::tools::{Nature, Tool};
use crate::words::title_of;

pub(super) const NAME: &str = "remember";
const WAITING: &str = "Proposed. It counts once the user accepts it: `stell memory candidates`.";

pub(crate) const TOOLS: &[Tool] = &[Tool {
    name: NAME,
    description: "Proposes one lasting fact or preference for later sessions.",
    schema: || {
        r#"{"type":"object","properties":{"text":{"type":"string"},"kind":{"type":"string","enum":["user","feedback","project","reference"]}},"required":["text"]}"#.into()
    },
    listed: true,
    nature: Nature::Acts,
    is_offered: |_| true,
    inspect: |arguments| {
        let Arguments { text, .. } = stell_toolbox::parse_arguments(NAME, arguments)?;
        Ok((title_of(&text), Effect::Internal))
    },
    run: |shift, call| Box::pin(run(shift, call)),
}];

#[derive(Deserialize, schemars::JsonSchema)]
struct Arguments {
    text: String,
    kind: Option<String>,
}

async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let Arguments { text, kind } = call.arguments()?;
    let session = &shift.agent.session;
    let proposal = Proposal {
        kind: kind.as_deref().and_then(Kind::named).unwrap_or(Kind::Project),
        text,
        replaces: Vec::new(),
        reason: String::new(),
        source: Source::Remember,
        session: Some(session.id.to_string()),
    };
    let output = match block_in_place(|| Desk::of(&shift.agent).library.propose(proposal)) {
        Ok(Proposed::New(candidate)) => session.append([created(&candidate)]).map(|()| WAITING)?,
        Ok(Proposed::Waiting(_)) => WAITING,
        Ok(Proposed::Known(_)) => "That is remembered already.",
        Ok(Proposed::Rejected) => "The user has rejected that.",
        Err(error) => return Ok(call.failed(ToolFailure::Error, Problem::from(error).to_string())),
    };
    Ok(call.completed(output, Vec::new()))
}
