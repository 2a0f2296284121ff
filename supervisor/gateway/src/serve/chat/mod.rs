//! Callers that speak Chat Completions: reading their requests.

mod voice;

use serde_json::Value;

use self::voice::Chunks;
use super::order::{Order, Shown, untranslatable};
use super::refusal::Refusal;
use super::speaker::Voice;
use crate::dialect::REASONING_FIELDS;
use crate::json::Lenient;
use crate::prompt::{Choice, Options, Shape};
use crate::wire::chat::{
    FormatKind, Message, Part, PartKind, Request, ResponseFormat, Schema, Tool, ToolChoice,
    ToolMode,
};
use crate::wire::{Arguments, OrEmpty, Role, Text};

pub(super) fn read(request: Request<'static>) -> Result<(Order, Box<dyn Voice>), Refusal> {
    let stop = request.stop.unwrap_or_default().into_list(|only| only);
    let options = Options {
        temperature: request.temperature,
        top_p: request.top_p,
        top_k: request.top_k,
        seed: request.seed,
        frequency_penalty: request.frequency_penalty,
        presence_penalty: request.presence_penalty,
        stop: stop.into_iter().map(Text::into_owned).collect(),
        choice: match request.tool_choice {
            None => Choice::Auto,
            Some(ToolChoice::Mode(mode)) => choice(mode),
            Some(ToolChoice::Named { function, .. }) => Choice::Tool(function.name.into_owned()),
        },
        is_serial: request.parallel_tool_calls == Some(false),
        shape: request.response_format.and_then(|ResponseFormat { kind, json_schema }| {
            let Schema { name, description, schema, strict } = json_schema.unwrap_or_default();
            shape(kind, Shape { schema, name: Some(name), description, strict })
        }),
        effort: request.reasoning_effort,
        verbosity: request.verbosity.map(Text::into_owned),
        ..Options::default()
    };
    let limit = request.max_completion_tokens.or(request.max_tokens);
    let mut order = Order::new(&request.model, request.stream, limit, options);
    for Tool { function, .. } in request.tools.unwrap_or_default() {
        let (description, schema) = (function.description.text(), function.parameters.as_ref());
        order.offer(&function.name, description, schema, function.strict);
    }
    for message in request.messages {
        add(message, &mut order)?;
    }
    let wants_usage = request.stream_options.is_some_and(|options| options.include_usage);
    Ok((order, Box::new(Chunks::new(wants_usage))))
}

/// The Responses API has the same modes.
pub(super) fn choice(mode: ToolMode) -> Choice {
    match mode {
        ToolMode::None => Choice::None,
        ToolMode::Auto => Choice::Auto,
        ToolMode::Required => Choice::Any,
    }
}

/// It has the same kinds of format too.
pub(super) fn shape(kind: FormatKind, given: Shape) -> Option<Shape> {
    match kind {
        FormatKind::Text => None,
        FormatKind::JsonObject => Some(Shape::default()),
        FormatKind::JsonSchema => Some(given),
    }
}

fn add(mut message: Message<'_>, order: &mut Order) -> Result<(), Refusal> {
    let parts = message.content.take().unwrap_or_default().into_list(Part::text);
    let mut shown = parts.into_iter().map(shown).collect::<Result<Vec<_>, _>>()?;
    let has_calls = message.tool_calls.as_ref().is_some_and(|calls| !calls.is_empty());
    match message.role.unwrap_or_default() {
        role if role != Role::Assistant && has_calls => {
            return Err(untranslatable("tool_calls in a message that is not the assistant's"));
        }
        Role::System | Role::Developer => shown.into_iter().for_each(|it| order.instruct(it)),
        Role::User => {
            // Other APIs have no field for who is speaking.
            if let Some(name) = &message.name {
                shown.insert(0, Shown::Text(format!("{name}:")));
            }
            shown.into_iter().for_each(|shown| order.show(shown));
        }
        Role::Tool => order.result(message.tool_call_id.text(), shown, false),
        Role::Assistant => {
            add_reasoning(&mut message, order);
            shown.push(Shown::text(message.refusal));
            shown.into_iter().try_for_each(|shown| order.say(shown, None))?;
            for call in message.tool_calls.unwrap_or_default() {
                let arguments = call.function.arguments.as_ref().map(Arguments::to_text);
                order.call(
                    call.id.text(),
                    call.function.name.text(),
                    arguments.unwrap_or_default(),
                );
            }
        }
        Role::Other => return Err(Refusal::invalid("a message has no role")),
    }
    Ok(())
}

fn add_reasoning(message: &mut Message<'_>, order: &mut Order) {
    let details = message.reasoning_details.as_ref();
    let details: Value =
        details.and_then(|it| serde_json::from_str(it.get()).ok()).unwrap_or_default();
    let mut is_sealed = false;
    for detail in details.list() {
        is_sealed |= order.unseal(detail["data"].text());
    }
    // Some servers demand their reasoning back, and many callers keep only its text.
    let texts = [message.reasoning_content.take(), message.reasoning.take()];
    let mut plain = texts.into_iter().zip(REASONING_FIELDS).filter(|_| !is_sealed);
    if let Some((Some(text), field)) = plain.find(|(text, _)| !text.text().is_empty()) {
        order.think(text, field);
    }
}

fn shown(part: Part<'_>) -> Result<Shown, Refusal> {
    match part.kind {
        PartKind::Text => Ok(Shown::text(part.text)),
        PartKind::Refusal => Ok(Shown::text(part.refusal)),
        PartKind::ImageUrl => Shown::image_at(&part.image_url.unwrap_or_default().url),
        PartKind::Other => Err(untranslatable("a part without a type")),
    }
}
