//! A reply in the words of Chat Completions. Reasoning has no field there, so it goes in DeepSeek's,
//! and its envelope in OpenRouter's.

use serde_json::{Value, json};
use stell_proto::v1::{Stop, ToolCall};

use crate::Reply;
use crate::serve::Format;
use crate::serve::speaker::{Events, Head, Moment, Piece, Voice};
use crate::wire::chat::{Call, Choice, Completion, Message};
use crate::wire::{self, Content, Role, Text, extend};

pub(super) struct Chunks {
    wants_usage: bool,
    calls: u64,
    details: usize,
}

impl Chunks {
    pub(super) fn new(wants_usage: bool) -> Self {
        Self { wants_usage, calls: 0, details: 0 }
    }
}

impl Voice for Chunks {
    fn tell(&mut self, head: &Head, moment: Moment<'_>, events: &mut Events) {
        let mut delta = Message::default();
        match moment {
            Moment::Begin => delta.role = Some(Role::Assistant),
            Moment::More(_, Piece::Text { .. }, more) => {
                delta.content = Some(Content::Text(more.into()));
            }
            Moment::More(_, _, more) => delta.reasoning_content = Some(more.into()),
            Moment::Close(_, Piece::Reasoning { envelope: Some(envelope), .. }) => {
                delta.reasoning_details = Some(wire::raw(&[detail(self.details, envelope)]));
                self.details += 1;
            }
            Moment::Close(_, Piece::Call(whole)) => {
                delta.tool_calls = Some(vec![Call { index: Some(self.calls), ..call(whole) }]);
                self.calls += 1;
            }
            Moment::Open(..) | Moment::Close(..) => return,
            Moment::Silence => return events.line(": waiting"),
            Moment::Failure(refusal) => return events.unnamed(&refusal.body(Format::Chat)),
            Moment::End(pieces, reply) => {
                events.unnamed(&chunk(head, delta, Some(finish_reason(pieces, reply))));
                if self.wants_usage {
                    let usage = Some(reply.usage.into());
                    events.unnamed(&Completion { usage, ..completion(head, CHUNK, None) });
                }
                return events.line("data: [DONE]");
            }
        }
        events.unnamed(&chunk(head, delta, None));
    }

    fn whole(&self, head: &Head, pieces: &[Piece], reply: &Reply) -> String {
        let mut message = Message { role: Some(Role::Assistant), ..Message::default() };
        let (mut words, mut details) = (None, Vec::new());
        for piece in pieces {
            match piece {
                Piece::Text { text, .. } => extend(&mut words, text),
                Piece::Call(whole) => message.tool_calls.get_or_insert_default().push(call(whole)),
                Piece::Reasoning { text, envelope } => {
                    if !text.is_empty() {
                        extend(&mut message.reasoning_content, text);
                    }
                    if let Some(envelope) = envelope {
                        details.push(detail(details.len(), envelope));
                    }
                }
            }
        }
        message.content = words.map(Content::Text);
        message.reasoning_details = (!details.is_empty()).then(|| wire::raw(&details));
        let finish_reason = Some(finish_reason(pieces, reply));
        let choice = Choice { message: Some(message), finish_reason, ..Choice::default() };
        let usage = Some(reply.usage.into());
        wire::write(&Completion { usage, ..completion(head, "chat.completion", Some(choice)) })
    }
}

const CHUNK: &str = "chat.completion.chunk";

fn completion<'a>(head: &'a Head, object: &'a str, choice: Option<Choice<'a>>) -> Completion<'a> {
    Completion {
        id: format!("chatcmpl-{}", head.id).into(),
        object: object.into(),
        created: head.created,
        model: head.model.as_str().into(),
        choices: Vec::from_iter(choice),
        usage: None,
    }
}

fn chunk<'a>(
    head: &'a Head,
    delta: Message<'a>,
    finish_reason: Option<Text<'a>>,
) -> Completion<'a> {
    completion(head, CHUNK, Some(Choice { delta: Some(delta), finish_reason, ..Choice::default() }))
}

fn call(call: &ToolCall) -> Call<'_> {
    Call::new(&call.id, &call.tool, &call.arguments)
}

fn detail(index: usize, envelope: &str) -> Value {
    json!({ "type": "reasoning.encrypted", "index": index, "data": envelope })
}

fn finish_reason(pieces: &[Piece], reply: &Reply) -> Text<'static> {
    Text::Borrowed(match reply.stop {
        Stop::Truncated => "length",
        Stop::Refused => "content_filter",
        _ if pieces.iter().any(Piece::is_call) => "tool_calls",
        _ => "stop",
    })
}
