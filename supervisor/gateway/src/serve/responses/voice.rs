//! A reply in the words of the Responses API. An envelope goes as encrypted reasoning.

use stell_proto::v1::Stop;

use super::tools::Tools;
use crate::Reply;
use crate::serve::Format;
use crate::serve::refusal::Refusal;
use crate::serve::speaker::{Events, Head, Moment, Piece, Voice};
use crate::wire::responses::{
    Event, EventKind, IncompleteDetails, Item, ItemKind, Part, PartKind, Response, Status,
};
use crate::wire::{self, Arguments, Content, Json, Role, Text};

pub(super) struct Items {
    pub(super) tools: Tools,
    /// A response repeats these three from its request.
    pub(super) tools_echo: Json<'static>,
    pub(super) choice_echo: Json<'static>,
    pub(super) is_serial: bool,
    /// That of the next event.
    pub(super) sequence_number: u64,
}

impl Voice for Items {
    fn tell(&mut self, head: &Head, moment: Moment<'_>, events: &mut Events) {
        let mut next = self.sequence_number;
        if let Moment::Failure(refusal) = &moment {
            // The API gives the error's fields at the top, and the SDKs raise only a nested one.
            let mut error = refusal.body(Format::Responses);
            for field in ["code", "message", "param"] {
                error[field] = error["error"][field].clone();
            }
            error["type"] = "error".into();
            error["sequence_number"] = next.into();
            events.named("error", &error);
            next += 1;
        }
        for event in self.events(head, moment) {
            events.named(
                &stell_proto::name_of(event.kind),
                &Event { sequence_number: next, ..event },
            );
            next += 1;
        }
        self.sequence_number = next;
    }

    fn whole(&self, head: &Head, pieces: &[Piece], reply: &Reply) -> String {
        wire::write(&self.ended(head, pieces, reply))
    }
}

impl Items {
    fn events<'a>(&'a self, head: &'a Head, moment: Moment<'a>) -> Vec<Event<'a>> {
        let about = |kind, response| vec![Event { response: Some(response), ..Event::of(kind) }];
        match moment {
            Moment::Begin => about(EventKind::Created, self.begun(head)),
            Moment::Silence => about(EventKind::InProgress, self.begun(head)),
            Moment::Failure(refusal) => about(EventKind::Failed, self.failed(head, refusal)),
            Moment::End(pieces, reply) => {
                let response = self.ended(head, pieces, reply);
                let is_whole = response.status == Status::Completed;
                about(if is_whole { EventKind::Completed } else { EventKind::Incomplete }, response)
            }
            Moment::Open(index, piece) => {
                let item = blank(self.item(head, index, piece));
                vec![Event {
                    output_index: Some(index),
                    item: Some(item),
                    ..Event::of(EventKind::ItemAdded)
                }]
            }
            Moment::More(index, piece, more) => {
                let Some(run) = Run::of(piece) else { return Vec::new() };
                let within = |kind| within(head, index, piece, kind);
                let opening = (run.text.len() == more.len())
                    .then(|| Event { part: Some(Part::text(run.part, "")), ..within(run.added) });
                let delta = Event { delta: Some(more.into()), ..within(run.delta) };
                opening.into_iter().chain([delta]).collect()
            }
            Moment::Close(index, piece) => {
                let (item, within) =
                    (self.item(head, index, piece), |kind| within(head, index, piece, kind));
                let mut events = match (Run::of(piece), &item.arguments) {
                    (Some(run), _) => vec![
                        Event { text: Some(run.text.into()), ..within(run.text_done) },
                        Event { part: Some(Part::text(run.part, run.text)), ..within(run.done) },
                    ],
                    (None, Some(Arguments::Text(text))) => vec![
                        Event { delta: Some(text.clone()), ..within(EventKind::ArgumentsDelta) },
                        Event { arguments: Some(text.clone()), ..within(EventKind::ArgumentsDone) },
                    ],
                    _ => Vec::new(),
                };
                let (output_index, item) = (Some(index), Some(item));
                events.push(Event { output_index, item, ..Event::of(EventKind::ItemDone) });
                events
            }
        }
    }

    fn begun<'a>(&'a self, head: &'a Head) -> Response<'a> {
        Response {
            id: format!("resp_{}", head.id).into(),
            object: "response".into(),
            created_at: head.created,
            model: head.model.as_str().into(),
            status: Status::InProgress,
            tools: Some(Json::Borrowed(&*self.tools_echo)),
            tool_choice: Some(Json::Borrowed(&*self.choice_echo)),
            parallel_tool_calls: !self.is_serial,
            ..Response::default()
        }
    }

    fn failed<'a>(&'a self, head: &'a Head, refusal: &Refusal) -> Response<'a> {
        let error = Some(wire::raw(&refusal.body(Format::Responses)["error"]));
        Response { status: Status::Failed, error, ..self.begun(head) }
    }

    fn ended<'a>(&'a self, head: &'a Head, pieces: &'a [Piece], reply: &Reply) -> Response<'a> {
        let reason = match reply.stop {
            Stop::Truncated => Some("max_output_tokens"),
            Stop::Refused => Some("content_filter"),
            _ => None,
        };
        Response {
            status: if reason.is_some() { Status::Incomplete } else { Status::Completed },
            incomplete_details: reason.map(|reason| IncompleteDetails { reason: reason.into() }),
            output: (0..).zip(pieces).map(|(index, piece)| self.item(head, index, piece)).collect(),
            usage: Some(reply.usage.into()),
            ..self.begun(head)
        }
    }

    fn item<'a>(&'a self, head: &Head, index: u64, piece: &'a Piece) -> Item<'a> {
        let parts = Vec::from_iter(Run::of(piece).map(|run| Part::text(run.part, run.text)));
        let item = match piece {
            Piece::Reasoning { envelope, .. } => Item {
                summary: Some(parts),
                encrypted_content: envelope.as_ref().map(Text::from),
                ..Item::of(ItemKind::Reasoning)
            },
            Piece::Text { phase, .. } => Item {
                status: Some(Status::Completed),
                phase: phase.map(Text::from),
                ..Item::message(Role::Assistant, Content::List(parts))
            },
            Piece::Call(call) => self.tools.item(call),
        };
        Item { id: Some(item_id(head, index, piece)), ..item }
    }
}

/// The one run of text in a piece: the kind of its part, and the events that tell of it.
struct Run<'a> {
    text: &'a str,
    part: PartKind,
    added: EventKind,
    delta: EventKind,
    text_done: EventKind,
    done: EventKind,
}

impl<'a> Run<'a> {
    fn of(piece: &'a Piece) -> Option<Self> {
        let run = match piece {
            Piece::Text { text, .. } => Self {
                text,
                part: PartKind::OutputText,
                added: EventKind::PartAdded,
                delta: EventKind::TextDelta,
                text_done: EventKind::TextDone,
                done: EventKind::PartDone,
            },
            Piece::Reasoning { text, .. } => Self {
                text,
                part: PartKind::SummaryText,
                added: EventKind::SummaryPartAdded,
                delta: EventKind::SummaryDelta,
                text_done: EventKind::SummaryDone,
                done: EventKind::SummaryPartDone,
            },
            Piece::Call(_) => return None,
        };
        (!run.text.is_empty()).then_some(run)
    }
}

/// An item as it is when it is added.
fn blank(mut item: Item<'_>) -> Item<'_> {
    item.status = item.status.and(Some(Status::InProgress));
    if let Some(Arguments::Text(text)) = &mut item.arguments {
        *text = Text::default();
    }
    item
}

/// An event about something in an item.
fn within<'a>(head: &Head, index: u64, piece: &Piece, kind: EventKind) -> Event<'a> {
    Event {
        output_index: Some(index),
        item_id: Some(item_id(head, index, piece)),
        content_index: matches!(piece, Piece::Text { .. }).then_some(0),
        summary_index: matches!(piece, Piece::Reasoning { .. }).then_some(0),
        logprobs: matches!(kind, EventKind::TextDelta | EventKind::TextDone).then_some([]),
        ..Event::of(kind)
    }
}

fn item_id<'a>(head: &Head, index: u64, piece: &Piece) -> Text<'a> {
    let prefix = match piece {
        Piece::Reasoning { .. } => "rs",
        Piece::Text { .. } => "msg",
        Piece::Call(_) => "fc",
    };
    format!("{prefix}_{}{index}", head.id).into()
}
