//! A prompt in the words of the Messages API.

use crate::prompt::{
    self, Choice, Offer, Options, Outcome, Picture, Prompt, Said, Shown, Speech, Turn,
    portable_name,
};
use crate::wire::anthropic::{
    Block, BlockKind, CacheControl, ChoiceKind, Format, FormatKind, Message, OutputConfig, Request,
    Source, Thinking, ThinkingKind, Tool, ToolChoice,
};
use crate::wire::{Content, Role, Text, filled};
use crate::{Effort, Route};

/// The API requires a limit.
const DEFAULT_MAX_TOKENS: u32 = 32_000;

pub(super) fn of<'a>(route: &'a Route, prompt: &'a Prompt<'_>) -> Request<'a> {
    let room = route.context_window().map_or(u32::MAX, |window| window.div_ceil(4));
    let (options, tools) = (prompt.options, filled(prompt.offers().map(tool)));
    let mut system = prompt.system.map(|system| Content::List(vec![Block::text(system)]));
    let mut messages: Vec<_> = prompt.turns.iter().map(message).collect();
    // A request without tools is not continued, so the surcharge for caching it would be lost.
    if tools.is_some() {
        // The end of the last request is marked too, since a mark looks back only 20 blocks.
        let ends = messages.iter_mut().rev().step_by(2).take(2).map(|message| &mut message.content);
        ends.chain(system.as_mut()).for_each(mark_for_cache);
    }
    Request {
        model: route.model().into(),
        max_tokens: prompt.max_output_tokens.unwrap_or(DEFAULT_MAX_TOKENS.min(room)),
        stream: true,
        system,
        tools,
        messages,
        thinking: thinking(prompt),
        output_config: output_config(prompt),
        temperature: options.temperature,
        top_p: options.top_p,
        top_k: options.top_k,
        stop_sequences: filled(options.stop.iter().map(Text::from)),
        tool_choice: choice(options),
    }
}

fn thinking<'a>(prompt: &Prompt<'_>) -> Option<Thinking<'a>> {
    let (kind, budget_tokens) = match (prompt.options.thinking, prompt.effort) {
        (None, None) => return None,
        (Some(prompt::Thinking::Off), _) | (None, Some(Effort::None)) => {
            return Some(Thinking { kind: ThinkingKind::Disabled, ..Thinking::default() });
        }
        (Some(prompt::Thinking::Budget(tokens)), _) => (ThinkingKind::Enabled, Some(tokens)),
        (Some(prompt::Thinking::Adaptive) | None, _) => (ThinkingKind::Adaptive, None),
    };
    Some(Thinking { kind, budget_tokens, display: Some("summarized".into()) })
}

fn output_config<'a>(prompt: &Prompt<'_>) -> Option<OutputConfig<'a>> {
    let options = prompt.options;
    let effort = match options.thinking {
        // The level in the prompt only stands for these, in APIs that lack them.
        Some(prompt::Thinking::Off | prompt::Thinking::Budget(_)) => options.effort,
        _ => prompt.effort,
    };
    let effort = effort.and_then(|effort| match effort {
        Effort::None => None,
        Effort::Minimal => Some(Effort::Low),
        effort => Some(effort),
    });
    let format = options.shape.as_ref().map(|shape| shape.schema.clone());
    let format = format.map(|schema| Format { kind: FormatKind::JsonSchema, schema });
    (effort.is_some() || format.is_some()).then_some(OutputConfig { effort, format })
}

fn choice(options: &Options) -> Option<ToolChoice<'_>> {
    let (kind, name) = match &options.choice {
        Choice::Auto if !options.is_serial => return None,
        Choice::Auto => (ChoiceKind::Auto, None),
        Choice::None => (ChoiceKind::None, None),
        Choice::Any => (ChoiceKind::Any, None),
        Choice::Tool(name) => (ChoiceKind::Tool, Some(portable_name(name))),
    };
    Some(ToolChoice { kind, name, disable_parallel_tool_use: options.is_serial.then_some(true) })
}

fn mark_for_cache(content: &mut Content<'_, Block<'_>>) {
    if let Content::List(blocks) = content
        && let Some(last) = blocks.last_mut()
    {
        last.cache_control = Some(CacheControl::Ephemeral);
    }
}

fn tool(Offer { name, description, schema, is_strict }: Offer<'_>) -> Tool<'_> {
    Tool {
        kind: None,
        name: name.into(),
        description: Some(description.into()),
        input_schema: Some(schema),
        strict: is_strict.then_some(true),
    }
}

fn message<'a>(turn: &'a Turn<'_>) -> Message<'a> {
    let (role, blocks) = match turn {
        Turn::User { outcomes, shown } => {
            let shown = shown.iter().map(|shown| match shown {
                Shown::Text(words) => Block::text(*words),
                Shown::Image(picture) => image(picture),
            });
            (Role::User, outcomes.iter().map(result).chain(shown).collect())
        }
        Turn::Assistant(said) => (Role::Assistant, said.iter().filter_map(block).collect()),
    };
    Message { role, content: Content::List(blocks), output_config: None }
}

fn image<'a>(image: &'a Picture<'_>) -> Block<'a> {
    let (media_type, data) = (image.media_type.into(), image.base64().into());
    let source = Some(Source { kind: "base64".into(), media_type, data });
    Block { source, ..Block::of(BlockKind::Image) }
}

fn result<'a>(outcome: &'a Outcome<'_>) -> Block<'a> {
    let (text, images) = (Block::text(&*outcome.output), outcome.images.iter().map(image));
    Block {
        tool_use_id: Some(call_id(outcome.call_id)),
        content: Some(Content::List([text].into_iter().chain(images).collect())),
        is_error: outcome.failed.then_some(true),
        ..Block::of(BlockKind::ToolResult)
    }
}

/// The seal of thinking is its block without the text.
fn block<'a>(said: &'a Said<'_>) -> Option<Block<'a>> {
    Some(match &said.speech {
        Speech::Text(words) => Block::text(*words),
        Speech::Reasoning(text) => {
            let block: Block<'_> = serde_json::from_str(said.seal()?).ok()?;
            let thinking = (block.kind == BlockKind::Thinking).then_some(Text::Borrowed(text));
            Block { thinking, ..block }
        }
        Speech::Call(call) => Block::call(call_id(call.id), &call.tool, call.object()),
    })
}

/// Other providers' ids may hold dots and colons, which this API refuses.
fn call_id(id: &str) -> Text<'_> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if id.chars().all(is_allowed) { id.into() } else { portable_name(id) }
}
