//! Anthropic's Messages API.

mod blocks;
mod request;

use reqwest::Url;
use serde_json::Value;

use self::blocks::Blocks;
use super::{Dialect, Page, Reader, below, listed_models};
use crate::prompt::{Binding, Need, Prompt};
use crate::{Route, wire};

const VERSION: &str = "2023-06-01";

pub(super) struct Anthropic;

impl Dialect for Anthropic {
    fn url(&self, base: &Url, _model: &str) -> Url {
        below(base, "messages")
    }

    fn body(&self, route: &Route, _base: &Url, prompt: &Prompt<'_>) -> String {
        wire::write(&request::of(route, prompt))
    }

    fn lacks(&self) -> &'static [Need] {
        &[
            Need::Seed,
            Need::FrequencyPenalty,
            Need::PresencePenalty,
            Need::AnyObject,
            Need::Verbosity,
        ]
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Blocks>::default()
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        key.into_iter().chain([("anthropic-version", VERSION.to_owned())]).collect()
    }

    fn binding(&self) -> Binding {
        Binding::Prefix
    }

    fn embeddings_url(&self, _base: &Url) -> Option<Url> {
        None
    }

    fn catalog_url(&self, base: &Url, cursor: Option<&str>) -> Url {
        let mut url = below(base, "models");
        url.query_pairs_mut()
            .append_pair("limit", "1000")
            .extend_pairs(cursor.map(|id| ("after_id", id)));
        url
    }

    fn catalog_page(&self, page: &Value) -> Page {
        let next = page["last_id"].as_str().filter(|_| page["has_more"] == true);
        Page { models: listed_models(page), next: next.map(str::to_owned) }
    }
}
