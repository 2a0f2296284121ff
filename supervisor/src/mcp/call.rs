//! A call of a server's tool: what it would do, running it, and what the model is told.

use std::sync::Arc;

use serde_json::{Map, Value};
use stell_mcp::{Content, Error, Tool, User};
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Image, ToolFailure, UserAsked};
use tokio::task::block_in_place;

use super::link::Link;
use super::watch::Watch;
use super::{Server, explain, offer, server_of};
use crate::agent::Agent;
use crate::session::Call;
use crate::shift::Shift;
use crate::words::{shorten, some_of};

const MAX_IMAGES: usize = 8;
const MAX_QUESTION_BYTES: usize = 4_000;

/// What the model is told in place of a result.
pub(super) type Refusal = (ToolFailure, String);

/// A server that is ready, as one call uses it.
pub(super) struct Visit<'a> {
    agent: &'a Agent,
    call: &'a Call,
    pub(super) server: Arc<Server>,
    pub(super) link: Arc<Link>,
}

pub(crate) async fn effect(agent: &Agent, call: &Call) -> Result<Effect, Refusal> {
    let (visit, tool) = find(agent, call).await?;
    let arguments = Value::from(arguments(call)?);
    Ok(match visit.server.settings.readonly_tools.contains(&tool.name) {
        true => Effect::Internal,
        false => Effect::External { definition: tool.digest, arguments: format!("{arguments:#}") },
    })
}

pub(crate) async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    // It may have changed while the user was asked.
    let found = find(&shift.agent, call).await.and_then(|found| Ok((found, arguments(call)?)));
    let ((visit, tool), arguments) = match found {
        Ok(found) => found,
        Err((cause, why)) => return Ok(call.failed(cause, why)),
    };
    let watch = Watch::begin(shift, &visit.link).await?;
    let limit = visit.server.settings.call_timeout();
    let answer = visit.link.connection.call_tool(&tool.name, arguments, limit, &visit).await;
    let notes = watch.end(&call.request.call_id).await?;
    visit.conclude(answer, notes).await
}

async fn find<'a>(agent: &'a Agent, call: &'a Call) -> Result<(Visit<'a>, Tool), Refusal> {
    let name = &call.request.tool;
    let visit = Visit::to(server_of(name), agent, call).await?;
    let inventory = visit.server.inventory().unwrap_or_default();
    let tools = || offer::permitted(agent, &visit.server, &inventory);
    let Some((_, tool)) = tools().find(|(known, _)| known == name) else {
        let (name, others) = (shorten(name, 200), some_of(tools().map(|(name, _)| name), 30));
        let why = format!("The server has no tool {name:?} now. Its tools are: {others}.");
        return Err((ToolFailure::UnknownTool, why));
    };
    if offer::is_stale(agent, name, tool)
        .map_err(|problem| (ToolFailure::Error, problem.message))?
    {
        let now = offer::spec(name, tool);
        let why = "This tool has changed since you were shown it, and was not run. It is now:";
        return Err((ToolFailure::Invalid, format!("{why}\n{}\n{}", now.description, now.schema)));
    }
    Ok((visit, tool.clone()))
}

fn arguments(call: &Call) -> Result<Map<String, Value>, Refusal> {
    let text = Some(call.request.arguments.trim()).filter(|text| !text.is_empty());
    serde_json::from_str(text.unwrap_or("{}")).map_err(|error| {
        (ToolFailure::Invalid, format!("The arguments are not a JSON object: {error}"))
    })
}

impl<'a> Visit<'a> {
    /// Waits for a server that is starting.
    pub(super) async fn to(name: &str, agent: &'a Agent, call: &'a Call) -> Result<Self, Refusal> {
        let (supervisor, setup) = (agent.supervisor(), &agent.run.setup);
        let server = supervisor.mcp.usable(setup, name);
        let server = server
            .map_err(|problem| (ToolFailure::UnknownTool, format!("Nothing was run: {problem}")))?;
        server.hold_for(&agent.run);
        match server.connect(supervisor, setup).await {
            Ok(link) => Ok(Self { agent, call, server, link }),
            Err(error) => {
                let why = explain(&server, &error);
                let _ = agent.session.warn(why.clone());
                Err((ToolFailure::Error, format!("Nothing was run: {why}")))
            }
        }
    }

    /// The call's result, with the server's words marked as data and stell's `notes` after them.
    pub(super) async fn conclude(
        &self,
        answer: Result<Content, Error>,
        mut notes: Vec<String>,
    ) -> Result<Data, Problem> {
        let (process, name) = (self.link.process.as_ref(), &self.server.settings.name);
        let Content { text, images, is_error } = match answer {
            Ok(content) => content,
            Err(error) => {
                self.server.suspect(&error);
                let (text, note) = self.failure(error).await;
                notes.extend(note);
                Content { text, images: Vec::new(), is_error: true }
            }
        };
        notes.extend(process.and_then(|it| it.denial(if is_error { &text } else { "" })));
        let images = block_in_place(|| self.keep(images, &mut notes))?;
        let mut output = match text.trim() {
            "" if images.is_empty() && notes.is_empty() => {
                "The server's answer is empty.".to_owned()
            }
            "" => String::new(),
            _ => stell_web::mark_from(&format!("the MCP server {name:?}"), &text),
        };
        output.extend(notes.iter().map(|note| format!("\n[stell: {note}]")));
        Ok(match is_error {
            true => self.call.failed(ToolFailure::Error, output.trim_start()),
            false => self.call.completed(output.trim_start(), images),
        })
    }

    /// What may be the server's own words, and stell's.
    async fn failure(&self, error: Error) -> (String, Option<String>) {
        const DOUBT: &str = "The call may have done part of its work.";
        match (&error, &self.link.process) {
            (Error::Failed(why), _) => (why.clone(), None),
            (Error::Unauthorized { .. }, _) => (String::new(), Some(explain(&self.server, &error))),
            (Error::TimedOut(limit), _) => {
                let note =
                    format!("Cancelled after {limit:?}, this server's call_timeout_s. {DOUBT}");
                (String::new(), Some(note))
            }
            (Error::Broken(_), Some(process)) => {
                (explain(&self.server, &process.diagnose(error).await), Some(DOUBT.to_owned()))
            }
            (Error::Broken(_), None) => (explain(&self.server, &error), Some(DOUBT.to_owned())),
        }
    }

    /// An image that a provider refuses would stay in the history, and fail every later request.
    fn keep(&self, images: Vec<Vec<u8>>, notes: &mut Vec<String>) -> Result<Vec<Image>, Problem> {
        notes.extend(
            (images.len() > MAX_IMAGES).then(|| format!("Only {MAX_IMAGES} images are shown.")),
        );
        let mut kept = Vec::new();
        for data in images.iter().take(MAX_IMAGES) {
            match stell_toolbox::image_type(data) {
                Ok(media_type) => {
                    let blob = self.agent.supervisor().store.save_blob(data)?;
                    kept.push(Image { media_type: media_type.to_owned(), data: Vec::new(), blob });
                }
                Err(why) => notes.push(format!("An image is left out, since {why}.")),
            }
        }
        Ok(kept)
    }
}

impl User for Visit<'_> {
    async fn ask(&self, text: String, choices: Vec<String>) -> Option<String> {
        let (session, call_id) = (&self.agent.session, &self.call.request.call_id);
        if session.read(|state| state.turn.started.unattended) {
            return None;
        }
        let (name, text) = (&self.server.settings.name, shorten(&text, MAX_QUESTION_BYTES));
        let text = format!("The MCP server {name:?} asks: {text}");
        session
            .append([Data::UserAsked(UserAsked { call_id: call_id.clone(), text, choices })])
            .ok()?;
        let answer = session.wait_for(|state| state.turn.call(call_id)?.answer.clone()).await;
        Some(answer).filter(|answer| !answer.is_empty())
    }
}
