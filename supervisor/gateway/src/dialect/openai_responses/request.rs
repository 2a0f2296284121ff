//! A prompt in the words of the Responses API.

use crate::prompt::{
    Choice, Offer, Outcome, Picture, Prompt, Said, Shape, Shown, Speech, Turn, portable_name,
};
use crate::wire::chat::{FormatKind, ToolMode};
use crate::wire::responses::{
    Entry, Format, Include, Item, ItemKind, Part, PartKind, Reasoning, Request, TextOptions, Tool,
    ToolChoice, ToolKind,
};
use crate::wire::{self, Arguments, Content, Role, Text, filled};
use crate::{Effort, Route};

pub(super) fn of<'a>(route: &'a Route, prompt: &'a Prompt<'_>) -> Request<'a> {
    let mut input = Vec::new();
    for turn in &prompt.turns {
        match turn {
            Turn::User { outcomes, shown } => {
                input.extend(outcomes.iter().map(result).chain(user(shown)).map(Entry::Item));
            }
            Turn::Assistant(said) => input.extend(said.iter().filter_map(entry)),
        }
    }
    let options = prompt.options;
    let reasons = prompt.effort.is_some_and(|effort| effort != Effort::None);
    let summary = reasons.then_some(Text::Borrowed("auto"));
    let format = options.shape.as_ref().map(format);
    let verbosity = options.verbosity.as_ref().map(Text::from);
    Request {
        model: route.model().into(),
        stream: true,
        store: false,
        instructions: prompt.system.map(Text::from),
        input: Content::List(input),
        tools: filled(prompt.offers().map(tool)),
        max_output_tokens: prompt.max_output_tokens,
        reasoning: prompt.effort.map(|effort| Reasoning { effort: Some(effort), summary }),
        include: reasons.then(|| vec![Include::EncryptedReasoning]),
        temperature: options.temperature,
        top_p: options.top_p,
        tool_choice: choice(&options.choice),
        parallel_tool_calls: options.is_serial.then_some(false),
        text: (format.is_some() || verbosity.is_some())
            .then_some(TextOptions { format, verbosity }),
    }
}

fn tool(Offer { name, description, schema, is_strict }: Offer<'_>) -> Tool<'_> {
    Tool {
        kind: ToolKind::Function,
        name: Some(name.into()),
        description: Some(description.into()),
        parameters: Some(schema),
        // The default is strict, under which a model fills in every optional argument.
        strict: Some(is_strict),
        ..Tool::default()
    }
}

fn choice(choice: &Choice) -> Option<ToolChoice<'_>> {
    Some(match choice {
        Choice::Auto => return None,
        Choice::None => ToolChoice::Mode(ToolMode::None),
        Choice::Any => ToolChoice::Mode(ToolMode::Required),
        Choice::Tool(name) => {
            ToolChoice::Named { kind: ToolKind::Function, name: portable_name(name) }
        }
    })
}

fn format(shape: &Shape) -> Format<'_> {
    match &shape.schema {
        None => Format { kind: FormatKind::JsonObject, ..Format::default() },
        Some(schema) => Format {
            kind: FormatKind::JsonSchema,
            name: Some(shape.name().into()),
            description: shape.description.clone(),
            schema: Some(schema.clone()),
            strict: shape.strict,
        },
    }
}

fn text(text: &str) -> Part<'_> {
    Part::text(PartKind::InputText, text)
}

fn image<'a>(image: &Picture<'_>) -> Part<'a> {
    let (image_url, detail) = (Some(image.data_url().into()), Some("auto".into()));
    Part { kind: PartKind::InputImage, image_url, detail, ..Part::default() }
}

fn user<'a>(shown: &'a [Shown<'_>]) -> Option<Item<'a>> {
    let parts = filled(shown.iter().map(|shown| match shown {
        Shown::Text(words) => text(words),
        Shown::Image(picture) => image(picture),
    }));
    parts.map(|parts| Item::message(Role::User, Content::List(parts)))
}

fn result<'a>(outcome: &'a Outcome<'_>) -> Item<'a> {
    let output = match &outcome.images[..] {
        [] => Content::Text(Text::Borrowed(&outcome.output)),
        images => {
            let parts = [text(&outcome.output)].into_iter().chain(images.iter().map(image));
            Content::List(parts.collect())
        }
    };
    let call_id = Some(outcome.call_id.into());
    Item { call_id, output: Some(output), ..Item::of(ItemKind::FunctionCallOutput) }
}

/// The seal of reasoning is its whole item, and that of a message is its phase.
fn entry<'a>(said: &'a Said<'_>) -> Option<Entry<'a>> {
    Some(match &said.speech {
        Speech::Reasoning(_) => Entry::Sealed(wire::json(said.seal()?)?),
        Speech::Text(text) => Entry::Item(Item {
            phase: said.seal().map(Text::from),
            ..Item::message(Role::Assistant, Content::Text(Text::Borrowed(text)))
        }),
        Speech::Call(call) => Entry::Item(Item {
            call_id: Some(call.id.into()),
            name: Some(Text::Borrowed(&call.tool)),
            arguments: Some(Arguments::Text(call.arguments.into())),
            ..Item::of(ItemKind::FunctionCall)
        }),
    })
}
