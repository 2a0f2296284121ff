//! A caller's request in a form that belongs to no format, and the checks that all formats share.

use std::collections::{HashMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use stell_proto::v1::part::Kind;
use stell_proto::v1::{
    Image, Message, ModelRequest, Opaque, Part, Role, ToolCall, ToolResult, ToolSpec,
};

use super::refusal::{Reason, Refusal};
use super::{Format, Host, envelope};
use crate::prompt::{Choice, Options, plain_origin};
use crate::reply::sealed;
use crate::wire::{Json, Text};
use crate::{Api, Route};

const MAX_MODEL_NAME: usize = 256;

#[derive(Default)]
pub(super) struct Order {
    pub(super) model: String,
    pub(super) is_streamed: bool,
    pub(super) request: ModelRequest,
    pub(super) options: Options,
    /// By the id of the call that each is for.
    call_seals: HashMap<String, Opaque>,
}

/// What a user or a tool shows.
pub(super) enum Shown {
    Text(String),
    Image(Image),
}

impl Order {
    pub(super) fn new(
        model: &str,
        is_streamed: bool,
        limit: Option<u32>,
        options: Options,
    ) -> Self {
        let request = ModelRequest { max_output_tokens: limit.unwrap_or(0), ..Default::default() };
        let options = Options { is_relayed: true, ..options };
        Self { model: model.to_owned(), is_streamed, request, options, ..Self::default() }
    }

    pub(super) fn offer(
        &mut self,
        name: &str,
        description: &str,
        schema: Option<&Json<'_>>,
        strict: Option<bool>,
    ) {
        let schema = schema.map(|schema| schema.get().to_owned()).unwrap_or_default();
        self.request.tools.push(ToolSpec {
            name: name.into(),
            description: description.into(),
            schema,
        });
        self.options.strict_tools.extend((strict == Some(true)).then(|| name.to_owned()));
    }

    /// Not every API has a place for system text after the start. There it goes as the user's.
    pub(super) fn instruct(&mut self, shown: Shown) {
        match shown {
            Shown::Text(text) if self.request.messages.is_empty() => {
                let system = &mut self.request.system;
                let gap = if system.is_empty() { "" } else { "\n\n" };
                system.extend([gap, text.as_str()]);
            }
            shown => self.show(shown),
        }
    }

    pub(super) fn show(&mut self, shown: Shown) {
        let kind = match shown {
            Shown::Text(text) if text.trim().is_empty() => return,
            Shown::Text(text) => Kind::Text(text),
            Shown::Image(image) => Kind::Image(image),
        };
        self.add(Role::User, kind.into());
    }

    pub(super) fn result(&mut self, call_id: &str, shown: Vec<Shown>, failed: bool) {
        let mut result = ToolResult { call_id: call_id.to_owned(), failed, ..Default::default() };
        for shown in shown {
            match shown {
                Shown::Text(text) if result.output.is_empty() => result.output = text,
                Shown::Text(text) => result.output.extend(["\n", text.as_str()]),
                Shown::Image(image) => result.images.push(image),
            }
        }
        self.add(Role::User, Kind::Result(result).into());
    }

    /// A `plain` seal is no secret and has no envelope. It counts at any model of the caller's API.
    pub(super) fn say(&mut self, shown: Shown, plain: Option<&str>) -> Result<(), Refusal> {
        match shown {
            Shown::Text(text) if text.is_empty() => {}
            Shown::Text(text) => {
                self.add(Role::Assistant, sealed(Kind::Text(text), plain.map(str::to_owned)));
            }
            Shown::Image(_) => return Err(untranslatable("an image in the assistant's message")),
        }
        Ok(())
    }

    /// Reasoning with a plain seal, which is the name of its field.
    pub(super) fn think(&mut self, text: Text<'_>, field: &str) {
        self.add(Role::Assistant, sealed(Kind::Reasoning(text.into()), Some(field.to_owned())));
    }

    pub(super) fn call(&mut self, id: &str, tool: &str, arguments: String) {
        let call = ToolCall { id: id.to_owned(), tool: tool.to_owned(), arguments };
        self.add(Role::Assistant, Kind::Call(call).into());
    }

    /// Takes back what an envelope holds. Says whether that was reasoning.
    pub(super) fn unseal(&mut self, envelope: &str) -> bool {
        match envelope::unpack(envelope) {
            Some(Part { kind: Some(Kind::Call(call)), opaque: Some(seal) }) => {
                self.call_seals.insert(call.id, seal);
                false
            }
            Some(part) if matches!(part.kind, Some(Kind::Reasoning(_))) => {
                self.add(Role::Assistant, part);
                true
            }
            _ => false,
        }
    }

    fn add(&mut self, role: Role, part: Part) {
        match self.request.messages.last_mut() {
            Some(last) if last.role() == role => last.parts.push(part),
            _ => self.request.messages.push(Message { role: role.into(), parts: vec![part] }),
        }
    }

    /// Refuses what `prompt` would drop or make up, which is right only for stell's own histories.
    /// A call without a result passes, since agents leave one behind when they are interrupted.
    pub(super) fn complete(&mut self) -> Result<(), Refusal> {
        // In some APIs the name is part of the address.
        let is_odd = |c: char| c.is_control() || matches!(c, '%' | '\\');
        let Self { model, request, options, call_seals, .. } = self;
        if !(1..=MAX_MODEL_NAME).contains(&model.len())
            || model.contains(is_odd)
            || model.contains("..")
        {
            return Err(Refusal::of_field("model", "expected PROVIDER/MODEL, or \"default\""));
        }
        if request.tools.iter().any(|tool| tool.name.is_empty()) {
            return Err(Refusal::of_field("tools", "a tool has no name"));
        }
        match request.messages.last().map(Message::role) {
            Some(Role::User) => {}
            Some(_) => return Err(untranslatable("a last message that is the assistant's")),
            None => return Err(Refusal::invalid("the request has no message from the user")),
        }
        let mut waiting = HashSet::new();
        for message in &mut request.messages {
            if message.role() == Role::Assistant {
                waiting.clear();
            }
            for Part { kind, opaque } in &mut message.parts {
                match kind {
                    Some(Kind::Call(ToolCall { id, .. })) => {
                        if !waiting.insert(id.clone()) {
                            return Err(Refusal::invalid(format!("two calls have the id {id:?}")));
                        }
                        *opaque = call_seals.remove(id.as_str());
                    }
                    Some(Kind::Result(ToolResult { call_id, .. })) => {
                        let words = || format!("the result {call_id:?} answers no open call");
                        waiting.take(call_id.as_str()).ok_or_else(|| Refusal::invalid(words()))?;
                    }
                    _ => {}
                }
            }
        }
        settle(options, &request.tools)
    }

    /// The routes that can take all of it, of which the first must be one.
    pub(super) fn routes(
        &mut self,
        host: &dyn Host,
        format: Format,
    ) -> Result<Vec<Route>, Refusal> {
        let routes = host.routes(&self.model);
        let mut routes = routes.map_err(|problem| Refusal::new(Reason::NoModel, problem))?;
        let first =
            routes.first().ok_or_else(|| Refusal::new(Reason::NoModel, "no model is set"))?;
        if let Some(error) = first.lacks_key() {
            return Err(error.into());
        } else if let Some(lack) = self.lack_at(first) {
            return Err(Refusal::invalid(format!("{} cannot be given {lack}", first.name())));
        }
        if first.api() == format.api() {
            let origin = plain_origin(first);
            let parts = self.request.messages.iter_mut().flat_map(|message| &mut message.parts);
            let plain = parts.filter_map(|part| part.opaque.as_mut());
            plain
                .filter(|seal| seal.origin.is_empty())
                .for_each(|it| it.origin.clone_from(&origin));
        }
        routes.retain(|route| self.lack_at(route).is_none());
        if routes.iter().any(|route| !matches!(route.api(), Api::Anthropic | Api::Gemini)) {
            self.spell_out_failures();
        }
        Ok(routes)
    }

    /// For an API whose results have no mark of failure.
    fn spell_out_failures(&mut self) {
        for part in self.request.messages.iter_mut().flat_map(|message| &mut message.parts) {
            if let Some(Kind::Result(ToolResult { failed: true, output, .. })) = &mut part.kind {
                output.insert_str(0, "Error: ");
            }
        }
    }

    fn lack_at(&self, route: &Route) -> Option<&'static str> {
        let mut parts = self.request.messages.iter().flat_map(|message| &message.parts);
        let has_image = |part: &Part| match &part.kind {
            Some(Kind::Result(result)) => !result.images.is_empty(),
            kind => matches!(kind, Some(Kind::Image(_))),
        };
        if route.settings.images == Some(false) && parts.any(has_image) {
            return Some("images, since its provider has `images = false`");
        }
        route.api().dialect()?.lacks().iter().find_map(|&need| self.options.has(need))
    }
}

/// Unsets what asks for nothing, so that no provider is found to lack it.
fn settle(options: &mut Options, tools: &[ToolSpec]) -> Result<(), Refusal> {
    let is_offered = match &options.choice {
        Choice::Tool(name) => tools.iter().any(|tool| tool.name == *name),
        choice => !(tools.is_empty() && choice.is_forced()),
    };
    if !is_offered {
        return Err(Refusal::of_field("tool_choice", "it asks for a tool that is not offered"));
    } else if tools.is_empty() {
        options.choice = Choice::Auto;
    }
    options.is_serial &= !tools.is_empty() && options.choice != Choice::None;
    for penalty in [&mut options.frequency_penalty, &mut options.presence_penalty] {
        *penalty = penalty.filter(|&penalty| penalty != 0.0);
    }
    if options.shape.as_ref().is_some_and(|it| it.name.is_some() && it.schema.is_none()) {
        return Err(Refusal::invalid("the format json_schema has no schema"));
    }
    Ok(())
}

impl Shown {
    pub(super) fn text(text: Option<Text<'_>>) -> Self {
        Self::Text(text.unwrap_or_default().into_owned())
    }

    pub(super) fn image(media_type: &str, base64: &str) -> Result<Self, Refusal> {
        let data = BASE64_STANDARD.decode(base64).ok().filter(|data| !data.is_empty());
        let data = data.ok_or_else(|| Refusal::invalid("an image is empty, or is not base64"))?;
        Ok(Self::Image(Image { media_type: media_type.to_owned(), data, blob: String::new() }))
    }

    /// The gateway fetches nothing, so the address must hold the image.
    pub(super) fn image_at(url: &str) -> Result<Self, Refusal> {
        match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            Some((media_type, base64)) => Self::image(media_type, base64),
            None => Err(untranslatable("an image_url that is not a data URL in base64")),
        }
    }
}

pub(super) fn untranslatable(what: &str) -> Refusal {
    Refusal::invalid(format!("{what} cannot be translated"))
}
