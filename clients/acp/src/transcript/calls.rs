//! Tool calls from their request to their result, and the questions that they raise.
//!
//! A subagent's call stays out of sight unless it has a question.

use std::mem;

use agent_client_protocol::v1::schema::{
    SessionUpdate, ToolCall, ToolCallContent, ToolCallId, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind,
};
pub(crate) use stell_connection::Request;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Change, CheckpointCreated, Event, ModelToolCallRequested, PermissionRequested, Verdict,
};
use stell_wording::words::tells_of_failure;

use super::Transcript;
use crate::markdown::block;
use crate::patch::Hunk;
use crate::tools;

/// Each update replaces all of a call's content, so only the end of a running one's is sent.
const LIVE_OUTPUT_BYTES: usize = 4 << 10;

/// Names a card among those of one agent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Call(String),
    /// A question that is not about a call as a whole, such as a command's connection.
    Question(String),
    /// stell's own check of the work.
    Check,
    /// A request to the model is held up.
    Wait,
}

/// What an editor calls a tool call.
#[derive(Debug)]
pub(super) struct Card {
    /// Its `content` holds only diffs.
    pub(super) call: ToolCall,
    is_shown: bool,
    output: String,
}

/// A question that waits for its answer.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub(crate) id: QuestionId,
    /// The agent that asks.
    pub(crate) session: String,
    /// Its name, if it is a subagent.
    pub(crate) subagent: Option<String>,
    pub(crate) request: Request,
    pub(crate) call: ToolCall,
}

/// The session and the `seq` of the event that asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct QuestionId(String, u64);

/// Models use their own ids again, so a card is named for the event that made it.
pub(super) fn id_of(event: &Event) -> ToolCallId {
    format!("{}-{}", event.session, event.seq).into()
}

impl Card {
    pub(super) fn new(call: ToolCall) -> Self {
        Self { call, is_shown: false, output: String::new() }
    }

    /// Shows it in this state, with its diffs and then `text`.
    pub(super) fn show(&mut self, status: ToolCallStatus, text: Option<String>) -> SessionUpdate {
        self.call.status = status;
        let ToolCall { tool_call_id, kind, content: diffs, locations, .. } = &self.call;
        // An edit that fails has changed nothing, but a command may have.
        let are_real = status != ToolCallStatus::Failed || *kind == ToolKind::Execute;
        let diffs = diffs.iter().filter(|_| are_real).cloned();
        let content = Vec::from_iter(diffs.chain(text.map(ToolCallContent::from)));
        if mem::replace(&mut self.is_shown, true) {
            let fields = ToolCallUpdateFields::new().status(status).content(content);
            let fields = fields.locations(locations.clone());
            SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(tool_call_id.clone(), fields))
        } else {
            SessionUpdate::ToolCall(self.call.clone().content(content))
        }
    }
}

impl Transcript {
    pub(super) fn follow_calls(&mut self, event: &Event, data: &Data) {
        use ToolCallStatus::{Completed, Failed, InProgress};
        let (session, call) = (&event.session, |id: &String| Key::Call(id.clone()));
        self.questions.retain(|open| open.session != *session || !open.request.is_closed_by(data));
        // Whatever the agent does next ends a wait, which is not held back for the reply.
        if let Some(mut wait) =
            self.agent(session).cards.remove(&Key::Wait).filter(|it| it.is_shown)
        {
            self.out.push(wait.show(Completed, None));
        }
        match data {
            Data::ModelToolCallRequested(request) => self.announce(event, request),
            Data::ToolStarted(started) => {
                self.note_step(session, &call(&started.call_id));
                self.advance(session, &call(&started.call_id), InProgress, "");
            }
            Data::ToolDelta(delta) => {
                self.advance(session, &call(&delta.call_id), InProgress, &delta.text);
            }
            Data::ToolCompleted(it) => {
                let status =
                    if tells_of_failure(&it.tool, &it.output) { Failed } else { Completed };
                self.close(session, &call(&it.call_id), status, &it.output);
            }
            Data::ToolFailed(it) => self.close(session, &call(&it.call_id), Failed, &it.output),
            Data::VerifyStarted(check) => {
                self.close(session, &Key::Check, Failed, "It was interrupted.");
                let call = ToolCall::new(id_of(event), format!("Check: {}", check.command));
                self.begin(session, Key::Check, call.kind(ToolKind::Execute));
            }
            Data::ModelWaiting(waiting) if self.is_live => {
                let call = ToolCall::new(id_of(event), format!("Waiting: {}", waiting.reason));
                self.begin(session, Key::Wait, call);
            }
            Data::VerifyCompleted(check) => {
                let status = if check.verdict() == Verdict::Pass { Completed } else { Failed };
                self.close(session, &Key::Check, status, &check.output);
            }
            Data::PermissionRequested(request) => self.ask_permission(event, request),
            Data::PermissionResolved(verdict) => {
                let status = if verdict.allowed { Completed } else { Failed };
                self.close(session, &Key::Question(verdict.question.clone()), status, "");
            }
            Data::UserAsked(asked) => {
                self.ask(event, call(&asked.call_id), Request::Words(asked.clone()));
            }
            Data::TurnCompleted(_) | Data::TurnFailed(_) => self.close_all(session),
            _ => {}
        }
    }

    /// Gives the call or the subagent that led to a checkpoint the changes that it really made.
    pub(crate) fn attribute(&mut self, point: &CheckpointCreated, hunks: Vec<Hunk>) {
        let Some(top) = self.agents.get(&self.top) else { return };
        let changes = tools::changes(hunks, |path| self.place.locate(&top.created.workspace, path));
        let card = if point.cause() == Change::Merge {
            let merged = top.merging.clone();
            self.agent(&merged).task.as_mut().map(|task| &mut task.card)
        } else {
            self.agent(&self.top.clone()).cards.get_mut(&Key::Call(point.call_id.clone()))
        };
        if let Some(Card { call, .. }) = card {
            (call.content, call.locations) = changes;
        }
    }

    fn announce(&mut self, event: &Event, request: &ModelToolCallRequested) {
        let directory = self.agent(&event.session).created.directory.clone();
        let call = tools::describe(id_of(event), request, |it| self.place.locate(&directory, it));
        let key = Key::Call(request.call_id.clone());
        self.agent(&event.session).cards.insert(key.clone(), Card::new(call));
        // The plan is shown as a plan.
        if event.session == self.top && request.tool != "update_plan" {
            self.reveal(&event.session, &key, ToolCallStatus::Pending);
        }
    }

    /// Something that stell does for the agent has begun.
    fn begin(&mut self, session: &str, key: Key, call: ToolCall) {
        self.agent(session).cards.insert(key.clone(), Card::new(call));
        self.note_step(session, &key);
        if session == self.top {
            self.reveal(session, &key, ToolCallStatus::InProgress);
            self.out.release();
        }
    }

    fn reveal(&mut self, session: &str, key: &Key, status: ToolCallStatus) {
        if let Some(card) = self.agent(session).cards.get_mut(key).filter(|card| !card.is_shown) {
            let update = card.show(status, None);
            self.out.push_after_reply(update);
        }
    }

    fn advance(&mut self, session: &str, key: &Key, status: ToolCallStatus, more: &str) {
        let Some(card) = self.agent(session).cards.get_mut(key) else { return };
        card.call.status = status;
        if card.is_shown {
            card.output += more;
            let excess = card.output.len().saturating_sub(LIVE_OUTPUT_BYTES);
            card.output.drain(..card.output.ceil_char_boundary(excess));
            let update = card.show(status, quote(&card.output));
            self.out.push_after_reply(update);
        }
    }

    fn close(&mut self, session: &str, key: &Key, status: ToolCallStatus, output: &str) {
        if let Some(mut card) = self.agent(session).cards.remove(key).filter(|card| card.is_shown) {
            let ToolCall { kind, content: diffs, .. } = &card.call;
            let diffs_tell_all =
                *kind == ToolKind::Edit && status == ToolCallStatus::Completed && !diffs.is_empty();
            self.out.push_after_reply(card.show(status, quote(output).filter(|_| !diffs_tell_all)));
        }
    }

    pub(super) fn close_all(&mut self, session: &str) {
        self.questions.retain(|open| open.session != session);
        for key in Vec::from_iter(self.agent(session).cards.keys().cloned()) {
            self.close(session, &key, ToolCallStatus::Failed, "");
        }
    }

    fn ask_permission(&mut self, event: &Event, request: &PermissionRequested) {
        let (cards, mut key) =
            (&mut self.agent(&event.session).cards, Key::Call(request.call_id.clone()));
        if cards.get(&key).is_none_or(|card| card.call.status != ToolCallStatus::Pending) {
            key = Key::Question(request.question.clone());
            let call = ToolCall::new(id_of(event), format!("Allow {}", request.subject));
            cards.entry(key.clone()).or_insert_with(|| Card::new(call));
        }
        self.ask(event, key, Request::Permission(request.clone()));
    }

    fn ask(&mut self, event: &Event, key: Key, request: Request) {
        let session = event.session.clone();
        let agent = self.agent(&session);
        let subagent = agent.task.as_ref().map(|task| task.name.clone());
        let Some(card) = agent.cards.get_mut(&key) else { return };
        if let Some(name) = subagent.as_ref().filter(|_| !card.is_shown) {
            card.call.title = format!("Subagent {name}: {}", card.call.title);
        }
        let (id, call) = (QuestionId(session.clone(), event.seq), card.call.clone());
        self.reveal(&session, &key, call.status);
        self.out.release();
        self.questions.push(Question { id, session, subagent, request, call });
    }
}

fn quote(output: &str) -> Option<String> {
    (!output.trim().is_empty()).then(|| block(output))
}
