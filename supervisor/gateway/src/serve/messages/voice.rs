//! A reply in the words of the Messages API. An envelope goes as the signature of thinking.

use stell_proto::v1::{self, Stop};

use crate::Reply;
use crate::serve::Format;
use crate::serve::speaker::{Events, Head, Moment, Piece, Voice};
use crate::wire::anthropic::{Answer, Block, BlockKind, Delta, Event, EventKind};
use crate::wire::{self, Role, Text};

pub(super) struct Blocks;

impl Voice for Blocks {
    fn tell(&mut self, head: &Head, moment: Moment<'_>, events: &mut Events) {
        match moment {
            Moment::Begin => {
                let message = Some(answer(head, v1::Usage::default()));
                send(events, Event { message, ..Event::of(EventKind::MessageStart) });
            }
            Moment::Open(index, piece) => {
                let mut block = block(piece);
                block.input = block.input.map(|_| wire::object(""));
                let (index, content_block) = (Some(index), Some(block));
                send(
                    events,
                    Event { index, content_block, ..Event::of(EventKind::ContentBlockStart) },
                );
            }
            Moment::More(index, Piece::Text { .. }, more) => {
                grow(events, index, Delta { text: Some(more.into()), ..delta("text_delta") });
            }
            Moment::More(index, _, more) => {
                grow(
                    events,
                    index,
                    Delta { thinking: Some(more.into()), ..delta("thinking_delta") },
                );
            }
            Moment::Close(index, piece) => {
                match piece {
                    Piece::Reasoning { envelope: Some(envelope), .. } => {
                        let signature = Some(envelope.into());
                        grow(events, index, Delta { signature, ..delta("signature_delta") });
                    }
                    Piece::Call(call) => {
                        let partial_json = Some(call.arguments.as_str().into());
                        grow(events, index, Delta { partial_json, ..delta("input_json_delta") });
                    }
                    _ => {}
                }
                send(
                    events,
                    Event { index: Some(index), ..Event::of(EventKind::ContentBlockStop) },
                );
            }
            Moment::Silence => send(events, Event::of(EventKind::Ping)),
            Moment::End(pieces, reply) => {
                let (delta, usage) = (Some(ending(pieces, reply)), Some(reply.usage.into()));
                send(events, Event { delta, usage, ..Event::of(EventKind::MessageDelta) });
                send(events, Event::of(EventKind::MessageStop));
            }
            Moment::Failure(refusal) => events.named("error", &refusal.body(Format::Messages)),
        }
    }

    fn whole(&self, head: &Head, pieces: &[Piece], reply: &Reply) -> String {
        let Delta { stop_reason, stop_sequence, .. } = ending(pieces, reply);
        let content = pieces.iter().map(block).collect();
        wire::write(&Answer { content, stop_reason, stop_sequence, ..answer(head, reply.usage) })
    }
}

fn send(events: &mut Events, event: Event<'_>) {
    events.named(&stell_proto::name_of(event.kind), &event);
}

fn grow(events: &mut Events, index: u64, delta: Delta<'_>) {
    let (index, delta) = (Some(index), Some(delta));
    send(events, Event { index, delta, ..Event::of(EventKind::ContentBlockDelta) });
}

fn delta(kind: &str) -> Delta<'_> {
    Delta { kind: Some(kind.into()), ..Delta::default() }
}

fn answer(head: &Head, usage: v1::Usage) -> Answer<'_> {
    Answer {
        id: format!("msg_{}", head.id).into(),
        kind: "message".into(),
        role: Role::Assistant,
        model: head.model.as_str().into(),
        usage: usage.into(),
        ..Answer::default()
    }
}

fn block(piece: &Piece) -> Block<'_> {
    match piece {
        Piece::Reasoning { text, envelope } => Block {
            thinking: Some(text.into()),
            signature: Some(envelope.as_deref().unwrap_or_default().into()),
            ..Block::of(BlockKind::Thinking)
        },
        Piece::Text { text, .. } => Block::text(text),
        Piece::Call(call) => {
            Block::call(call.id.as_str().into(), &call.tool, wire::object(&call.arguments))
        }
    }
}

fn ending<'a>(pieces: &[Piece], reply: &'a Reply) -> Delta<'a> {
    let reason = match reply.stop {
        Stop::Truncated => "max_tokens",
        Stop::Refused => "refusal",
        _ if reply.stop_sequence.is_some() => "stop_sequence",
        _ if pieces.iter().any(Piece::is_call) => "tool_use",
        _ => "end_turn",
    };
    let stop_sequence = reply.stop_sequence.as_ref().map(Text::from);
    Delta { stop_reason: Some(reason.into()), stop_sequence, ..Delta::default() }
}
