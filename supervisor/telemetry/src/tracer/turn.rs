//! A turn that is open, and the spans that are open within it.

use std::collections::HashMap;

use serde_json::Value;
use stell_proto::name_of;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Author, CompactionCause, Event, ModelToolCallRequested, SessionCompacted, SessionCreated, Stop,
    ToolFailure, TurnStarted, Usage, Verdict, VerifyCompleted,
};

use super::content::{self, capped};
use super::{Traced, Tracer, request};
use crate::span::{Operation, Place};
use crate::{Span, key};

/// In place of a name that was not found among the tools. A model's own words may say anything.
const UNKNOWN_TOOL: &str = "(unknown)";
const CALL_ID: &str = "gen_ai.tool.call.id";
const INTERRUPTED: &str = "interrupted";
const MAX_NAME_BYTES: usize = 128;
const MAX_PROMPTS: usize = 8;

#[derive(Debug)]
pub(super) struct Turn {
    span: Span,
    model: String,
    prompts: Vec<Value>,
    request: Option<Span>,
    /// The last reply was, so its calls are refused before their tools are looked for.
    is_cut_off: bool,
    /// The first wait since the last step began or ended. A compaction opens with one.
    waiting_since: Option<u64>,
    /// By the call's id.
    calls: HashMap<String, Call>,
    /// The calls that have made tasks, by the task's number.
    origins: HashMap<u32, Place>,
}

#[derive(Debug)]
struct Call {
    span: Span,
    started: Option<u64>,
    /// It has been put to the permission engine, which sees only tools that exist.
    is_weighed: bool,
}

impl Turn {
    pub(super) fn new(
        event: &Event,
        started: &TurnStarted,
        session: &SessionCreated,
        parent: Option<Place>,
    ) -> Self {
        let operation = if started.has_leader() { Operation::Agent } else { Operation::Workflow };
        let role = session.role.as_ref().map(|role| role.name.as_str()).filter(|it| !it.is_empty());
        let agent = role.unwrap_or(if parent.is_some() { "subagent" } else { "stell" });
        let mut span = Span::open(operation, event, parent);
        span.subject = agent.to_owned();
        span.set(key::AGENT, agent);
        if operation == Operation::Workflow {
            span.set(key::WORKFLOW, agent);
        }
        span.set(key::REQUEST_MODEL, request::split(&started.model).1);
        span.set("stell.mode", name_of(started.mode()));
        span.set("stell.sandbox", name_of(started.sandbox()));
        if !session.name.is_empty() {
            span.quote("stell.task", capped(&session.name));
        }
        Self {
            span,
            model: started.model.clone(),
            prompts: Vec::new(),
            request: None,
            is_cut_off: false,
            waiting_since: None,
            calls: HashMap::new(),
            origins: HashMap::new(),
        }
    }

    pub(super) fn apply(&mut self, event: &Event, data: &Data) -> Traced {
        let (time, mut traced) = (event.millis(), Traced::default());
        let spans = &mut traced.spans;
        match data {
            Data::UserMessage(it)
                if it.author() != Author::Stell && self.prompts.len() < MAX_PROMPTS =>
            {
                self.prompts.push(content::message("user", &it.text));
            }
            Data::WorkerStarted(_) => self.waiting_since = None,
            Data::WorkerLost(_) => {
                self.span.add("stell.workers_lost", 1);
                spans.extend(self.abandon_request(INTERRUPTED, time));
            }
            Data::ModelRequested(it) => {
                // A crash leaves a request with no end.
                spans.extend(self.abandon_request(INTERRUPTED, time));
                self.request = Some(self.open_request(event, &it.model));
                self.waiting_since = None;
                self.is_cut_off = false;
            }
            Data::ModelWaiting(it) if it.delay_ms == 0 => {
                self.waiting_since.get_or_insert(time);
            }
            Data::ModelWaiting(_) => {
                if let Some(span) = &mut self.request {
                    span.add("stell.retries", 1);
                }
            }
            Data::ModelCompleted(reply) => {
                self.charge(reply.usage.unwrap_or_default());
                self.is_cut_off = reply.stop() == Stop::Truncated;
                if let Some(mut span) = self.request.take() {
                    request::note_reply(&mut span, reply);
                    spans.push(span.ended(time));
                }
            }
            Data::SessionCompacted(it) => *spans = self.compaction(event, it),
            Data::ModelToolCallRequested(it) => self.open_call(event, it),
            Data::HookCompleted(it) if !it.arguments.is_empty() => {
                if let Some(call) = self.calls.get_mut(&it.call_id) {
                    call.span.quote(key::ARGUMENTS, content::arguments(&it.arguments));
                }
            }
            Data::PermissionRequested(it) => {
                if let Some(call) = self.calls.get_mut(&it.call_id) {
                    call.is_weighed = true;
                }
            }
            Data::PermissionResolved(it) => {
                if let Some(call) = self.calls.get_mut(&it.call_id) {
                    call.is_weighed = true;
                    call.span.set("stell.decided_by", name_of(it.decided_by()));
                }
            }
            Data::ToolStarted(it) => {
                if let Some(call) = self.calls.get_mut(&it.call_id) {
                    call.started.get_or_insert(time);
                }
            }
            Data::ToolCompleted(it) => {
                let call = self.calls.remove(&it.call_id);
                spans.extend(call.map(|call| call.completed(&it.output, time)));
            }
            Data::ToolFailed(it) => {
                if let Some(call) = self.calls.remove(&it.call_id) {
                    spans.push(call.failed(it.cause(), &it.output, self.is_cut_off, time));
                }
            }
            Data::TaskCreated(it) => {
                let origin = self.calls.get(&it.call_id).map(|call| (it.task, call.span.place));
                self.origins.extend(origin);
            }
            Data::TaskStarted(it) => {
                // A teammate's later turns are started by mail, and not by the call that made it.
                let origin = self.origins.get(&it.task).filter(|_| it.after_seq == 0);
                let tracer = Tracer::new(it.after_seq, Some(*origin.unwrap_or(&self.span.place)));
                traced.subagent = it.child.parse().ok().map(|child| (child, tracer));
            }
            Data::VerifyCompleted(it) => spans.push(self.check(event, it)),
            Data::WorkJudged(it) => self.span.set(key::VERDICT, name_of(it.verdict())),
            _ => {}
        }
        traced
    }

    /// By then every call has its result.
    pub(super) fn end(mut self, event: &Event, data: &Data) -> Vec<Span> {
        let mut cause = INTERRUPTED.to_owned();
        match data {
            Data::TurnCompleted(it) => {
                self.span.quote(key::OUTPUT, vec![content::message("assistant", &it.answer)]);
            }
            Data::TurnFailed(it) => {
                cause = name_of(it.cause());
                self.span.set(key::ERROR, cause.as_str());
                self.span.content.error = capped(&it.message);
            }
            _ => {}
        }
        let mut spans = Vec::from_iter(self.abandon_request(&cause, event.millis()));
        if !self.prompts.is_empty() {
            self.span.quote(key::INPUT, self.prompts);
        }
        spans.push(self.span.ended(event.millis()));
        spans
    }

    fn open(&self, operation: Operation, event: &Event) -> Span {
        let mut span = Span::open(operation, event, Some(self.span.place));
        span.set(key::AGENT, self.span.subject.as_str());
        span
    }

    fn open_request(&mut self, event: &Event, model: &str) -> Span {
        self.span.add(key::INFERENCE_CALLS, 1);
        let mut span = self.open(Operation::Chat, event);
        request::note_model(&mut span, model);
        span
    }

    fn abandon_request(&mut self, cause: &str, time: u64) -> Option<Span> {
        let mut span = self.request.take()?;
        span.set(key::ERROR, cause);
        Some(span.ended(time))
    }

    /// For a request that has been answered.
    fn charge(&mut self, usage: Usage) {
        self.span.add(key::INPUT_TOKENS, usage.input_tokens);
        self.span.add(key::OUTPUT_TOKENS, usage.output_tokens);
        self.waiting_since = None;
    }

    /// The request that was too long, if there was one, and the request for the summary.
    fn compaction(&mut self, event: &Event, compacted: &SessionCompacted) -> Vec<Span> {
        let start = self.waiting_since.take().unwrap_or(event.millis());
        let has_overflowed = compacted.cause() == CompactionCause::Overflow;
        let cause = if has_overflowed { "overflow" } else { INTERRUPTED };
        let mut spans = Vec::from_iter(self.abandon_request(cause, start));
        if let Some(usage) = compacted.usage {
            self.charge(usage);
            let model = self.model.clone();
            let mut span = Span { start, ..self.open_request(event, &model) };
            span.set("stell.compaction", name_of(compacted.cause()));
            request::note_spending(&mut span, usage, compacted.cost);
            span.quote(key::OUTPUT, vec![content::message("assistant", &compacted.summary)]);
            spans.push(span.ended(event.millis()));
        }
        spans
    }

    fn open_call(&mut self, event: &Event, call: &ModelToolCallRequested) {
        self.span.add(key::TOOL_CALLS, 1);
        let mut span = self.open(Operation::Tool, event);
        span.subject = if is_name(&call.tool) { call.tool.as_str() } else { UNKNOWN_TOOL }.into();
        span.set(key::TOOL_TYPE, "function");
        if is_name(&call.call_id) {
            span.set(CALL_ID, call.call_id.as_str());
        }
        span.quote(key::ARGUMENTS, content::arguments(&call.arguments));
        self.calls.insert(call.call_id.clone(), Call { span, started: None, is_weighed: false });
    }

    fn check(&self, event: &Event, check: &VerifyCompleted) -> Span {
        let mut span = self.open(Operation::Check, event);
        span.start = span.end.saturating_sub(check.duration_ms);
        span.set(key::VERDICT, name_of(check.verdict()));
        if check.verdict() != Verdict::Pass {
            span.set(key::ERROR, name_of(check.verdict()));
        }
        span.quote("stell.check.command", capped(&check.command));
        span.quote("stell.check.output", capped(&check.output));
        span
    }
}

impl Call {
    fn completed(mut self, output: &str, time: u64) -> Span {
        self.span.quote("gen_ai.tool.call.result", capped(output));
        self.ended(time)
    }

    fn failed(mut self, cause: ToolFailure, output: &str, is_cut_off: bool, time: u64) -> Span {
        let is_found = match cause {
            ToolFailure::UnknownTool => false,
            ToolFailure::Denied | ToolFailure::Error => true,
            ToolFailure::Invalid if !is_cut_off => true,
            _ => self.is_weighed || self.started.is_some(),
        };
        if !is_found {
            self.span.subject = UNKNOWN_TOOL.to_owned();
            // Some providers make the id from the name.
            self.span.attributes.remove(CALL_ID);
        }
        self.span.set(key::ERROR, name_of(cause));
        self.span.content.error = capped(output);
        self.ended(time)
    }

    /// One that never ran took no time.
    fn ended(self, time: u64) -> Span {
        let mut span = Span { start: self.started.unwrap_or(time), ..self.span };
        span.set(key::TOOL, span.subject.clone());
        span.ended(time)
    }
}

fn is_name(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte);
    (1..=MAX_NAME_BYTES).contains(&text.len()) && text.bytes().all(is_plain)
}
