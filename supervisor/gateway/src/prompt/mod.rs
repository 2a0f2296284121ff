//! A request made fit to send. A dialect only words a [`Prompt`], and need check nothing.
//!
//! All that is done here depends only on what came earlier in the history, so that each request
//! extends the last one and the provider's cache stays warm.

mod history;
mod options;
mod schema;
mod seals;
mod tools;

use std::borrow::Cow;

use stell_proto::v1::{ModelRequest, Part, Stop};

pub(crate) use self::history::{Outcome, Picture, Said, Shown, Speech, Turn};
pub(crate) use self::options::{Choice, Need, Options, Shape, Thinking};
pub(crate) use self::seals::{Binding, plain_origin};
use self::tools::Tool;
pub(crate) use self::tools::portable_name;
use crate::fault::Cause;
use crate::wire::{self, Json};
use crate::{Effort, Error, ErrorKind, Progress, Reply, Route};

/// What a request can do without, if the server does not want it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extra {
    Reasoning,
    Images,
}

pub(crate) struct Prompt<'a> {
    pub(crate) request: &'a ModelRequest,
    pub(crate) options: &'a Options,
    pub(crate) system: Option<&'a str>,
    tools: Vec<Tool<'a>>,
    /// They alternate, and both the first and the last are the user's.
    pub(crate) turns: Vec<Turn<'a>>,
    pub(crate) max_output_tokens: Option<u32>,
    pub(crate) effort: Option<Effort>,
    /// The origin of the seals in the reply to this prompt.
    origin: String,
    warnings: Vec<String>,
}

/// A tool as it is sent.
pub(crate) struct Offer<'a> {
    pub(crate) name: &'a str,
    pub(crate) description: &'a str,
    pub(crate) schema: Json<'a>,
    pub(crate) is_strict: bool,
}

impl<'a> Prompt<'a> {
    pub(crate) fn new(
        route: &Route,
        binding: Binding,
        request: &'a ModelRequest,
        options: &'a Options,
        refused: &[Extra],
    ) -> Self {
        let settings = &route.settings;
        let (tools, mut warnings) = tools::convert(&request.tools);
        let mut turns = history::tidy(&request.messages);
        if refused.contains(&Extra::Images) {
            warnings.push(format!("{} refused the images, so they were left out", route.name()));
        }
        if refused.contains(&Extra::Images) || settings.images == Some(false) {
            turns.iter_mut().for_each(Turn::drop_images);
        }

        let mut origin = seals::sift(&mut turns, route, binding, request);
        if refused.contains(&Extra::Reasoning) || settings.replay_reasoning == Some(false) {
            origin = seals::start_anew(&mut turns, origin);
        }

        let own_limit = Some(request.max_output_tokens).filter(|&limit| limit > 0);
        let max_output_tokens = own_limit.or(settings.max_output_tokens);
        let system = Some(&*request.system).filter(|text| !text.trim().is_empty());
        let effort = options.level().or(settings.reasoning_effort);
        Self { request, options, system, tools, turns, max_output_tokens, effort, origin, warnings }
    }

    pub(crate) fn offers(&self) -> impl Iterator<Item = Offer<'_>> {
        self.tools.iter().map(|tool| {
            let mut strict_names = self.options.strict_tools.iter();
            let strict = strict_names.find(|name| portable_name(name) == tool.name);
            // What makes a schema portable may loosen it, and so a strict one goes as it came.
            let spec =
                strict.and_then(|name| self.request.tools.iter().find(|it| it.name == *name));
            let given = spec.and_then(|spec| wire::json(&spec.schema));
            Offer {
                name: &tool.name,
                description: tool.description,
                schema: given.unwrap_or(Cow::Borrowed(&tool.schema)),
                is_strict: strict.is_some(),
            }
        })
    }

    /// What would be a warning for an agent is an error for another program, which gets no warnings.
    pub(crate) fn require_whole(&self) -> Result<(), Error> {
        self.warnings.first().filter(|_| self.options.is_relayed).map_or(Ok(()), |warning| {
            let message = format!("not all of the request can be translated: {warning}");
            Err(Error::new(ErrorKind::Provider, message).caused_by(Cause::Lasting, None))
        })
    }

    /// Whether it holds this, and may go without.
    pub(crate) fn can_spare(&self, extra: Extra) -> bool {
        self.turns.iter().any(|turn| match (extra, turn) {
            (Extra::Reasoning, Turn::Assistant(said)) => {
                said.iter().any(|said| said.seal().is_some())
            }
            (Extra::Images, Turn::User { outcomes, shown }) if !self.options.is_relayed => {
                outcomes.iter().any(|outcome| !outcome.images.is_empty())
                    || shown.iter().any(|shown| matches!(shown, Shown::Image(_)))
            }
            _ => false,
        })
    }

    /// Gives the seal of a part its origin.
    pub(crate) fn stamp(&self, mut progress: Progress) -> Progress {
        if let Progress::Sealed(Part { opaque: Some(seal), .. }) = &mut progress {
            seal.origin.clone_from(&self.origin);
        }
        progress
    }

    /// Completes a reply with what only its prompt knows.
    pub(crate) fn adopt(&self, mut reply: Reply) -> Reply {
        for seal in reply.parts.iter_mut().filter_map(|part| part.opaque.as_mut()) {
            seal.origin.clone_from(&self.origin);
        }
        // llama.cpp's Responses endpoint calls a reply complete even when the limit cut it off.
        let is_at_limit = self.max_output_tokens.map(u64::from) == Some(reply.usage.output_tokens);
        if is_at_limit && reply.stop == Stop::Finished {
            reply.stop = Stop::Truncated;
        }
        Reply { warnings: self.warnings.clone(), ..reply }
    }
}
