//! A request made fit to send. A dialect only words a [`Prompt`], and need check nothing.
//!
//! All that is done here depends only on what came earlier in the history, so that each request
//! extends the last one and the provider's cache stays warm.

mod history;
mod schema;
mod seals;
mod tools;

use stell_proto::v1::{ModelRequest, Stop};

pub(crate) use self::history::{Outcome, Picture, Said, Shown, Speech, Turn};
pub(crate) use self::seals::Binding;
pub(crate) use self::tools::{Tool, portable_name};
use crate::{Reply, Route};

/// What a request can do without, if the server does not want it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extra {
    Reasoning,
    Images,
}

pub(crate) struct Prompt<'a> {
    pub(crate) request: &'a ModelRequest,
    pub(crate) system: Option<&'a str>,
    pub(crate) tools: Vec<Tool<'a>>,
    /// They alternate, and both the first and the last are the user's.
    pub(crate) turns: Vec<Turn<'a>>,
    pub(crate) max_output_tokens: Option<u32>,
    /// The origin of the seals in the reply to this prompt.
    origin: String,
    warnings: Vec<String>,
}

impl<'a> Prompt<'a> {
    pub(crate) fn new(
        route: &Route,
        binding: Binding,
        request: &'a ModelRequest,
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
        Self { request, system, tools, turns, max_output_tokens, origin, warnings }
    }

    pub(crate) fn holds(&self, extra: Extra) -> bool {
        self.turns.iter().any(|turn| match (extra, turn) {
            (Extra::Reasoning, Turn::Assistant(said)) => {
                said.iter().any(|said| said.seal().is_some())
            }
            (Extra::Images, Turn::User { outcomes, shown }) => {
                outcomes.iter().any(|outcome| !outcome.images.is_empty())
                    || shown.iter().any(|shown| matches!(shown, Shown::Image(_)))
            }
            _ => false,
        })
    }

    /// Completes a reply with what only its prompt knows.
    pub(crate) fn adopt(self, mut reply: Reply) -> Reply {
        for seal in reply.parts.iter_mut().filter_map(|part| part.opaque.as_mut()) {
            seal.origin.clone_from(&self.origin);
        }
        // llama.cpp's Responses endpoint calls a reply complete even when the limit cut it off.
        let is_at_limit = self.max_output_tokens.map(u64::from) == Some(reply.usage.output_tokens);
        if is_at_limit && reply.stop == Stop::Finished {
            reply.stop = Stop::Truncated;
        }
        Reply { warnings: self.warnings, ..reply }
    }
}
