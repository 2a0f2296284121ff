//! A prompt in the words of Chat Completions.

use reqwest::Url;

use super::REASONING_FIELDS;
use crate::Route;
use crate::prompt::{
    Choice, Offer, Outcome, Picture, Prompt, Said, Shape, Shown, Speech, Turn, portable_name,
};
use crate::wire::chat::{
    Call, FormatKind, Function, ImageUrl, Message, Name, Part, PartKind, Request, ResponseFormat,
    Schema, StreamOptions, Tool, ToolChoice, ToolKind, ToolMode,
};
use crate::wire::{self, Content, Role, Text, extend, filled};

pub(super) fn of<'a>(route: &'a Route, base: &Url, prompt: &'a Prompt<'_>) -> Request<'a> {
    let system = prompt.system.map(|text| message(Role::System, Content::Text(text.into())));
    let mut messages = Vec::from_iter(system);
    for turn in &prompt.turns {
        match turn {
            Turn::User { outcomes, shown } => {
                messages.extend(outcomes.iter().map(result));
                messages.extend(user(outcomes, shown));
            }
            Turn::Assistant(said) => messages.push(assistant(said)),
        }
    }
    // OpenAI's newer models refuse the old name of the limit, and several servers know only that.
    let host = base.host_str().unwrap_or_default();
    let is_openai = host.ends_with(".openai.com") || host.ends_with(".azure.com");
    let options = prompt.options;
    Request {
        model: route.model().into(),
        stream: true,
        stream_options: Some(StreamOptions { include_usage: true }),
        messages,
        tools: filled(prompt.offers().map(tool)),
        max_tokens: prompt.max_output_tokens.filter(|_| !is_openai),
        max_completion_tokens: prompt.max_output_tokens.filter(|_| is_openai),
        reasoning_effort: prompt.effort,
        temperature: options.temperature,
        top_p: options.top_p,
        top_k: options.top_k,
        seed: options.seed,
        frequency_penalty: options.frequency_penalty,
        presence_penalty: options.presence_penalty,
        stop: filled(options.stop.iter().map(Text::from)).map(Content::List),
        tool_choice: choice(&options.choice),
        parallel_tool_calls: options.is_serial.then_some(false),
        response_format: options.shape.as_ref().map(format),
        verbosity: options.verbosity.as_ref().map(Text::from),
    }
}

pub(crate) fn tool(Offer { name, description, schema, is_strict }: Offer<'_>) -> Tool<'_> {
    let function = Function {
        name: name.into(),
        description: Some(description.into()),
        parameters: Some(schema),
        strict: is_strict.then_some(true),
    };
    Tool { kind: ToolKind::Function, function }
}

fn choice(choice: &Choice) -> Option<ToolChoice<'_>> {
    Some(match choice {
        Choice::Auto => return None,
        Choice::None => ToolChoice::Mode(ToolMode::None),
        Choice::Any => ToolChoice::Mode(ToolMode::Required),
        Choice::Tool(name) => {
            let function = Name { name: portable_name(name) };
            ToolChoice::Named { kind: ToolKind::Function, function }
        }
    })
}

fn format(shape: &Shape) -> ResponseFormat<'_> {
    let json_schema = shape.schema.clone().map(|schema| Schema {
        name: shape.name().into(),
        description: shape.description.clone(),
        schema: Some(schema),
        strict: shape.strict,
    });
    let kind = if json_schema.is_some() { FormatKind::JsonSchema } else { FormatKind::JsonObject };
    ResponseFormat { kind, json_schema }
}

fn message<'a>(role: Role, content: Content<'a, Part<'a>>) -> Message<'a> {
    Message { role: Some(role), content: Some(content), ..Message::default() }
}

fn result<'a>(outcome: &'a Outcome<'_>) -> Message<'a> {
    let output = Content::Text(Text::Borrowed(&outcome.output));
    Message { tool_call_id: Some(outcome.call_id.into()), ..message(Role::Tool, output) }
}

fn image<'a>(image: &Picture<'_>) -> Part<'a> {
    let image_url = Some(ImageUrl { url: image.data_url().into() });
    Part { kind: PartKind::ImageUrl, image_url, ..Part::default() }
}

/// A result can hold only text, so its images follow in the user's message.
fn user<'a>(outcomes: &[Outcome<'_>], shown: &'a [Shown<'_>]) -> Option<Message<'a>> {
    let mut parts = Vec::new();
    for outcome in outcomes.iter().filter(|outcome| !outcome.images.is_empty()) {
        parts.push(Part::text(format!("From the call {}:", outcome.call_id)));
        parts.extend(outcome.images.iter().map(image));
    }
    let mut texts = Vec::new();
    for shown in shown {
        parts.push(match shown {
            Shown::Text(text) => {
                texts.push(*text);
                Part::text(*text)
            }
            Shown::Image(picture) => image(picture),
        });
    }
    // Not every chat template can read a list of parts, so text alone goes as one string.
    let content = match parts.len() {
        0 => return None,
        all if all == texts.len() => Content::Text(wire::paragraphs(&texts)),
        _ => Content::List(parts),
    };
    Some(message(Role::User, content))
}

fn assistant<'a>(said: &'a [Said<'_>]) -> Message<'a> {
    let (mut message, mut words) = (Message::default(), None);
    for said in said {
        let sealed_json = || said.seal().and_then(wire::json);
        match &said.speech {
            Speech::Text(text) => extend(&mut words, text),
            Speech::Reasoning(text) => match REASONING_FIELDS.map(|it| said.seal() == Some(it)) {
                [true, _] => extend(&mut message.reasoning_content, text),
                [_, true] => extend(&mut message.reasoning, text),
                _ => message.reasoning_details = sealed_json().or(message.reasoning_details),
            },
            Speech::Call(call) => message.tool_calls.get_or_insert_default().push(Call {
                extra_content: sealed_json(),
                ..Call::new(call.id, &call.tool, call.arguments)
            }),
        }
    }
    Message { role: Some(Role::Assistant), content: words.map(Content::Text), ..message }
}
