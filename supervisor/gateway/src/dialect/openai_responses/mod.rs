//! OpenAI's Responses API, used without any state on the server.

mod request;

use reqwest::Url;
use serde_json::Value;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Part, Stop, ToolCall};

use super::{Dialect, Flow, Reader, below};
use crate::fault::Fault;
use crate::json::Lenient;
use crate::prompt::{Need, Prompt};
use crate::reply::{Draft, sealed};
use crate::wire::responses::{Event, EventKind, Item, ItemKind, PartKind, Response, Status};
use crate::wire::{self, Arguments, Content, OrEmpty};
use crate::{Progress, Route};

pub(super) struct OpenAiResponses;

impl Dialect for OpenAiResponses {
    fn url(&self, base: &Url, _model: &str) -> Url {
        below(base, "responses")
    }

    fn body(&self, route: &Route, _base: &Url, prompt: &Prompt<'_>) -> String {
        wire::write(&request::of(route, prompt))
    }

    fn lacks(&self) -> &'static [Need] {
        &[Need::TopK, Need::Seed, Need::FrequencyPenalty, Need::PresencePenalty, Need::Stop]
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Items>::default()
    }
}

/// Deltas are only shown. The reply is made of the whole items that follow them.
#[derive(Default)]
struct Items(Vec<Done>);

struct Done {
    /// None for a kind of item that a reply has no part for.
    part: Option<Part>,
    is_cut_off: bool,
    is_refusal: bool,
}

impl Reader for Items {
    fn read(&mut self, given: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let Event { kind, delta, item, output_index, response, .. } = wire::lenient(given);
        let delta = delta.unwrap_or_default().into_owned();
        match kind {
            EventKind::TextDelta | EventKind::RefusalDelta => {
                (draft.watcher)(Progress::Text(delta))
            }
            EventKind::SummaryDelta | EventKind::ReasoningDelta => {
                (draft.watcher)(Progress::Reasoning(delta));
            }
            EventKind::ItemDone => {
                let is_next = output_index.is_none_or(|index| index == self.0.len() as u64);
                let done = Done::of(&item.unwrap_or_default(), &given["item"]);
                if let Some(part @ Part { opaque: Some(_), .. }) = &done.part {
                    draft.tell(part.clone());
                }
                self.0.push(done);
                if is_next {
                    draft.announce(self.ended_calls(draft.announced()));
                }
            }
            EventKind::Failed => {
                let error = response.and_then(|response| response.error);
                let words = error.as_ref().map_or("the response failed", |error| error.get());
                return Err(Fault::of_stream(words));
            }
            EventKind::Completed | EventKind::Incomplete => {
                let mut response = response.unwrap_or_default();
                if kind == EventKind::Incomplete {
                    response.status = Status::Incomplete;
                }
                self.end(response, given["response"]["output"].list(), draft);
                return Ok(Flow::End);
            }
            _ => {}
        }
        Ok(Flow::More)
    }
}

impl Items {
    /// The calls from `first` on, up to one that was cut off.
    fn ended_calls(&self, first: usize) -> impl Iterator<Item = (ToolCall, Option<String>)> {
        let calls = self.0.iter().filter_map(|done| Some((done, done.part.as_ref()?.as_call()?)));
        calls.skip(first).map_while(|(done, call)| (!done.is_cut_off).then(|| (call.clone(), None)))
    }

    fn end(&mut self, response: Response<'_>, given: &[Value], draft: &mut Draft<'_>) {
        // An item that was cut off is never done, and appears only in the response.
        if response.output.len() > self.0.len() {
            let listed = response.output.iter().zip(given);
            self.0 = listed.map(|(item, given)| Done::of(item, given)).collect();
        }
        let is_filtered =
            response.incomplete_details.is_some_and(|it| it.reason == "content_filter");
        draft.stop = Some(match response.status {
            _ if is_filtered || self.0.iter().any(|done| done.is_refusal) => Stop::Refused,
            Status::Incomplete => Stop::Truncated,
            _ => Stop::Finished,
        });
        draft.usage = response.usage.unwrap_or_default().into();
        draft.parts.extend(self.0.drain(..).filter_map(|done| done.part));
    }
}

impl Done {
    /// `given` is the item as it came, with any fields that its type does not know.
    fn of(item: &Item<'_>, given: &Value) -> Self {
        let content = item.content.as_ref().map(Content::list).unwrap_or_default();
        let part = match item.kind {
            Some(ItemKind::Message) => {
                let text = content.iter().flat_map(|part| [part.text.text(), part.refusal.text()]);
                Some(sealed(Kind::Text(text.collect()), item.phase.as_deref().map(str::to_owned)))
            }
            Some(ItemKind::Reasoning) => {
                let texts = item.summary.iter().flatten().chain(content).map(|it| it.text.text());
                // Without its encrypted content an item only refers to what the server has not stored.
                let seal = (!item.encrypted_content.text().is_empty()).then(|| seal(given));
                Some(sealed(Kind::Reasoning(Vec::from_iter(texts).join("\n\n")), seal))
            }
            Some(ItemKind::FunctionCall) => Some(Part::from(Kind::Call(ToolCall {
                id: item.call_id.text().to_owned(),
                tool: item.name.text().to_owned(),
                arguments: item.arguments.as_ref().map(Arguments::to_text).unwrap_or_default(),
            }))),
            _ => None,
        };
        let is_refusal = content.iter().any(|part| part.kind == PartKind::Refusal);
        Self { part, is_cut_off: item.status == Some(Status::Incomplete), is_refusal }
    }
}

fn seal(reasoning: &Value) -> String {
    let fields = reasoning.as_object().into_iter().flatten();
    let fields = fields.filter(|(field, value)| *field != "status" && !value.is_null());
    Value::from_iter(fields.map(|(field, value)| (field, value.clone()))).to_string()
}
