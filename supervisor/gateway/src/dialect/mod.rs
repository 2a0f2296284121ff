//! The providers' APIs. Each is one file that words a prompt and reads events, and does no I/O.

mod anthropic;
mod gemini;
mod ollama;
mod openai_chat;
mod openai_responses;

use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::openai_chat::REASONING_FIELDS;
use crate::fault::Fault;
use crate::http::Framing;
use crate::json::Lenient;
use crate::prompt::{Binding, Need, Prompt};
use crate::reply::Draft;
use crate::{Model, Route};

/// The value of a provider's `api` setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    #[serde(rename = "openai-chat")]
    OpenAiChat,
    #[serde(rename = "openai-responses")]
    OpenAiResponses,
    Anthropic,
    Gemini,
    Ollama,
    Script,
}

impl Api {
    /// None for a script, which has no server.
    pub(crate) fn dialect(self) -> Option<&'static dyn Dialect> {
        match self {
            Self::OpenAiChat => Some(&openai_chat::OpenAiChat),
            Self::OpenAiResponses => Some(&openai_responses::OpenAiResponses),
            Self::Anthropic => Some(&anthropic::Anthropic),
            Self::Gemini => Some(&gemini::Gemini),
            Self::Ollama => Some(&ollama::Ollama),
            Self::Script => None,
        }
    }
}

/// One API. What it leaves unsaid is done in OpenAI's way, which most servers follow.
pub(crate) trait Dialect: Sync {
    /// Where a request for a reply is posted.
    fn url(&self, base: &Url, model: &str) -> Url;

    fn body(&self, route: &Route, base: &Url, prompt: &Prompt<'_>) -> String;

    /// The options that `body` cannot word. No prompt that has one comes here.
    fn lacks(&self) -> &'static [Need];

    fn reader(&self) -> Box<dyn Reader>;

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}"))))
    }

    fn framing(&self) -> Framing {
        Framing::ServerSentEvents
    }

    fn binding(&self) -> Binding {
        Binding::Model
    }

    /// The window of an API in which the request sets it.
    fn default_window(&self) -> Option<u32> {
        None
    }

    fn catalog_url(&self, base: &Url, _cursor: Option<&str>) -> Url {
        below(base, "models")
    }

    fn catalog_page(&self, page: &Value) -> Page {
        Page { models: listed_models(page), next: None }
    }

    /// Where embeddings are asked for in OpenAI's form, if anywhere.
    fn embeddings_url(&self, base: &Url) -> Option<Url> {
        Some(below(base, "embeddings"))
    }

    /// How to learn a model's window, where the list does not tell it.
    fn window_query(&self, _base: &Url, _model: &str) -> Option<WindowQuery> {
        None
    }
}

/// Folds the events of one stream into a draft. Error events never reach it.
pub(crate) trait Reader: Send {
    fn read(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault>;

    /// Adds what was held back until the stream's end.
    fn finish(&mut self, _draft: &mut Draft<'_>) {}
}

/// Whether more events are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    More,
    End,
}

/// Part of a provider's list of models.
pub(crate) struct Page {
    pub(crate) models: Vec<Model>,
    /// The cursor of the next page.
    pub(crate) next: Option<String>,
}

pub(crate) struct WindowQuery {
    pub(crate) url: Url,
    pub(crate) body: Value,
    pub(crate) read: fn(&Value) -> Option<u32>,
}

/// A list in OpenAI's form. That has no field for the window, so each server has added its own.
fn listed_models(page: &Value) -> Vec<Model> {
    const WINDOWS: [&str; 6] = [
        "/max_input_tokens",   // Anthropic
        "/context_length",     // OpenRouter
        "/max_model_len",      // vLLM
        "/context_window",     // Groq
        "/max_context_length", // Mistral
        "/meta/n_ctx",         // llama.cpp
    ];
    let models = page["data"].list().iter().map(|model| Model {
        name: model["id"].text().to_owned(),
        context_window: WINDOWS.iter().find_map(|field| model.pointer(field)?.window()),
    });
    models.collect()
}

/// `path` under `base`, whether or not that ends in a slash.
fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}
