//! Callers that speak Anthropic's Messages API: reading their requests.

mod voice;

use stell_proto::v1::{Part, Stop};

use self::voice::Blocks;
use super::order::{Order, Shown, untranslatable};
use super::refusal::{Reason, Refusal};
use super::speaker::Voice;
use crate::Reply;
use crate::json::is_object;
use crate::prompt::{Choice, Options, Shape, Thinking};
use crate::wire::anthropic::{
    Block, BlockKind, ChoiceKind, Message, OutputConfig, Request, ThinkingKind,
};
use crate::wire::{Content, OrEmpty, Role, Text};

pub(super) fn read(request: Request<'static>) -> Result<(Order, Box<dyn Voice>), Refusal> {
    if request.max_tokens == 0 {
        return Err(Refusal::of_field("max_tokens", "expected a number of 1 or more"));
    }
    let OutputConfig { effort, format } = request.output_config.unwrap_or_default();
    let choice = request.tool_choice.unwrap_or_default();
    let options = Options {
        temperature: request.temperature,
        top_p: request.top_p,
        top_k: request.top_k,
        stop: request.stop_sequences.into_iter().flatten().map(Text::into_owned).collect(),
        choice: match choice.kind {
            ChoiceKind::Auto => Choice::Auto,
            ChoiceKind::None => Choice::None,
            ChoiceKind::Any => Choice::Any,
            ChoiceKind::Tool => Choice::Tool(choice.name.text().to_owned()),
        },
        is_serial: choice.disable_parallel_tool_use == Some(true),
        // This API promises an answer that fits.
        shape: format.map(|it| Shape { schema: it.schema, strict: Some(true), ..Shape::default() }),
        effort,
        thinking: request.thinking.map(|thinking| match (thinking.kind, thinking.budget_tokens) {
            (ThinkingKind::Disabled, _) => Thinking::Off,
            (ThinkingKind::Enabled, Some(tokens)) => Thinking::Budget(tokens),
            _ => Thinking::Adaptive,
        }),
        ..Options::default()
    };
    let mut order = Order::new(&request.model, request.stream, Some(request.max_tokens), options);
    for tool in request.tools.unwrap_or_default() {
        order.offer(&tool.name, tool.description.text(), tool.input_schema.as_ref(), tool.strict);
    }
    for block in blocks(request.system) {
        order.instruct(shown(block)?);
    }
    for Message { role, content, output_config } in request.messages {
        let OutputConfig { effort, format } = output_config.unwrap_or_default();
        if format.is_some() {
            return Err(untranslatable("a format in a message's output_config"));
        }
        order.options.effort = effort.or(order.options.effort);
        blocks(Some(content)).into_iter().try_for_each(|block| add(role, block, &mut order))?;
    }
    Ok((order, Box::new(Blocks)))
}

/// A whole reply has no place for arguments that are not an object, and with `{}` in their stead
/// the caller would run the tool. That a reply is cut off, it can tell from the stop reason.
pub(super) fn require_objects(reply: &Reply) -> Result<(), Refusal> {
    let mut calls = reply.parts.iter().filter_map(Part::as_call);
    match calls.find(|call| !is_object(&call.arguments)) {
        Some(call) if reply.stop != Stop::Truncated => {
            let (model, tool) = (&reply.model, &call.tool);
            let message = format!("{model} called {tool:?} with arguments that are no JSON object");
            Err(Refusal::new(Reason::Failed, message))
        }
        _ => Ok(()),
    }
}

fn blocks<'a>(content: Option<Content<'a, Block<'a>>>) -> Vec<Block<'a>> {
    content.unwrap_or_default().into_list(Block::text)
}

fn add(role: Role, block: Block<'_>, order: &mut Order) -> Result<(), Refusal> {
    match (role, block.kind) {
        (Role::System, _) => order.instruct(shown(block)?),
        (Role::User, BlockKind::ToolResult) => {
            let shown = blocks(block.content).into_iter().map(shown).collect::<Result<_, _>>()?;
            order.result(block.tool_use_id.text(), shown, block.is_error == Some(true));
        }
        (Role::User, _) => order.show(shown(block)?),
        (Role::Assistant, BlockKind::Thinking | BlockKind::RedactedThinking) => {
            order.unseal(block.signature.text());
        }
        (Role::Assistant, BlockKind::ToolUse) => {
            let arguments = block.input.map(|input| input.get().to_owned());
            order.call(block.id.text(), block.name.text(), arguments.unwrap_or_default());
        }
        (Role::Assistant, _) => order.say(shown(block)?, None)?,
        _ => return Err(Refusal::invalid("the role of a message is user, assistant or system")),
    }
    Ok(())
}

fn shown(block: Block<'_>) -> Result<Shown, Refusal> {
    // Every tool has been on offer from the start, so it only takes a word to load one.
    let loaded = |name: &str| Ok(Shown::Text(format!("The tool {name} is available.")));
    match (block.kind, block.source, block.tool) {
        (BlockKind::Text, ..) => Ok(Shown::text(block.text)),
        (BlockKind::Image, Some(source), _) => Shown::image(&source.media_type, &source.data),
        (BlockKind::ToolReference, ..) => loaded(block.tool_name.text()),
        (BlockKind::ToolAddition, _, Some(tool)) => loaded(tool.name.text()),
        (kind, ..) => {
            Err(untranslatable(&format!("a block of type {} here", stell_proto::name_of(kind))))
        }
    }
}
