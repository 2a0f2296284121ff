//! Callers that speak the Responses API: reading their requests.

mod tools;
mod voice;

use self::tools::Tools;
use self::voice::Items;
use super::chat;
use super::order::{Order, Shown, untranslatable};
use super::refusal::Refusal;
use super::speaker::Voice;
use crate::prompt::{Choice, Options, Shape};
use crate::wire::chat::ToolMode;
use crate::wire::responses::{
    Entry, Format, Item, ItemKind, Part, PartKind, Request, TextOptions, ToolChoice, ToolKind,
};
use crate::wire::{self, Content, OrEmpty, Role, Text};

pub(super) fn read(request: Request<'static>) -> Result<(Order, Box<dyn Voice>), Refusal> {
    let offered = request.tools.unwrap_or_default();
    let choice = request.tool_choice.unwrap_or(ToolChoice::Mode(ToolMode::Auto));
    let (tools_echo, choice_echo) = (wire::raw(&offered), wire::raw(&choice));
    let TextOptions { format, verbosity } = request.text.unwrap_or_default();
    let is_serial = request.parallel_tool_calls == Some(false);
    let options = Options {
        temperature: request.temperature,
        top_p: request.top_p,
        choice: match choice {
            ToolChoice::Mode(mode) => chat::choice(mode),
            ToolChoice::Named { kind: ToolKind::Function | ToolKind::Custom, name } => {
                Choice::Tool(name.into_owned())
            }
            ToolChoice::Named { .. } => return Err(untranslatable("this type of tool_choice")),
        },
        is_serial,
        shape: format.and_then(|Format { kind, name, description, schema, strict }| {
            chat::shape(kind, Shape { schema, name, description, strict })
        }),
        effort: request.reasoning.and_then(|reasoning| reasoning.effort),
        verbosity: verbosity.map(Text::into_owned),
        ..Options::default()
    };
    let mut order = Order::new(&request.model, request.stream, request.max_output_tokens, options);
    let mut tools = Tools::default();
    tools.offer(&offered, None, &mut order)?;
    order.instruct(Shown::text(request.instructions));
    let from_user = |text| Entry::Item(Item::message(Role::User, Content::Text(text)));
    for entry in request.input.into_list(from_user) {
        if let Entry::Item(item) = entry {
            add(item, &mut tools, &mut order)?;
        }
    }
    let voice = Items { tools, tools_echo, choice_echo, is_serial, sequence_number: 0 };
    Ok((order, Box::new(voice)))
}

fn add(item: Item<'_>, tools: &mut Tools, order: &mut Order) -> Result<(), Refusal> {
    match item.kind.unwrap_or(ItemKind::Message) {
        ItemKind::Message => {
            let role =
                item.role.ok_or_else(|| untranslatable("an item without a type or a role"))?;
            for shown in shown(item.content)? {
                match role {
                    Role::System | Role::Developer => order.instruct(shown),
                    Role::User => order.show(shown),
                    Role::Assistant => order.say(shown, item.phase.as_deref())?,
                    Role::Tool | Role::Other => {
                        return Err(untranslatable("this role of a message"));
                    }
                }
            }
        }
        ItemKind::Reasoning => {
            order.unseal(item.encrypted_content.text());
        }
        ItemKind::FunctionCall | ItemKind::CustomToolCall | ItemKind::ToolSearchCall => {
            let (tool, arguments) = tools::as_function_call(&item);
            order.call(item.call_id.text(), &tool, arguments);
        }
        ItemKind::FunctionCallOutput | ItemKind::CustomToolCallOutput => {
            order.result(item.call_id.text(), shown(item.output)?, false);
        }
        ItemKind::ToolSearchOutput => {
            let found = tools.offer(item.tools.as_deref().unwrap_or_default(), None, order)?;
            let words = format!("Tools found: [{}]", found.join(", "));
            order.result(item.call_id.text(), vec![Shown::Text(words)], false);
        }
        ItemKind::Other => return Err(untranslatable("this type of item")),
    }
    Ok(())
}

fn shown<'a>(content: Option<Content<'a, Part<'a>>>) -> Result<Vec<Shown>, Refusal> {
    let parts = content.unwrap_or_default().into_list(|text| Part::text(PartKind::InputText, text));
    let shown = parts.into_iter().map(|part| match part.kind {
        PartKind::InputImage => Shown::image_at(part.image_url.text()),
        PartKind::Other => Err(untranslatable("a part without a type")),
        _ => Ok(Shown::text(part.text.or(part.refusal))),
    });
    shown.collect()
}
