//! The search services: how each is asked, and how it answers.

use reqwest::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Query;
use crate::{Error, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Service {
    Brave,
    Tavily,
    Searxng,
}

#[derive(Deserialize)]
pub(super) struct Hit {
    pub(super) title: Option<String>,
    pub(super) url: Option<String>,
    #[serde(alias = "description")]
    pub(super) content: Option<String>,
}

impl Service {
    pub(super) fn base_url(self) -> Option<&'static str> {
        match self {
            Self::Brave => Some("https://api.search.brave.com"),
            Self::Tavily => Some("https://api.tavily.com"),
            Self::Searxng => None,
        }
    }

    pub(super) fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::Brave => Some("BRAVE_API_KEY"),
            Self::Tavily => Some("TAVILY_API_KEY"),
            Self::Searxng => None,
        }
    }

    pub(super) fn request(
        self,
        base: &str,
        key: Option<&str>,
        query: &Query,
    ) -> Result<Request, Error> {
        let Query { text, count } = query;
        let at = |method, path| Request::new(method, &[base.trim_end_matches('/'), path].concat());
        let get = |path, parameters: &[(&str, &str)]| {
            let mut request = at("GET", path)?;
            request.url.query_pairs_mut().append_pair("q", text).extend_pairs(parameters);
            Ok::<_, Error>(request)
        };
        let request = match self {
            Self::Brave => get(
                "/res/v1/web/search",
                &[("count", &count.to_string()), ("text_decorations", "false")],
            )?,
            Self::Tavily => at("POST", "/search")?
                .header("content-type", "application/json")?
                .body(json!({ "query": text, "max_results": count }).to_string()),
            Self::Searxng => get("/search", &[("format", "json")])?,
        };
        let request = request.header("accept", "application/json")?;
        match (self, key) {
            (_, None) => Ok(request),
            (Self::Brave, Some(key)) => request.header("x-subscription-token", key),
            (_, Some(key)) => request.header("authorization", &format!("Bearer {key}")),
        }
    }

    /// `None` if this is not the service's form of an answer.
    pub(super) fn hits(self, answer: &str) -> Option<Vec<Hit>> {
        let answer: Value = serde_json::from_str(answer).ok()?;
        let results = match self {
            // Brave leaves out the section when it has found nothing.
            Self::Brave if answer["type"] == "search" && answer["web"].is_null() => &json!([]),
            Self::Brave => &answer["web"]["results"],
            Self::Tavily | Self::Searxng => &answer["results"],
        };
        Some(results.as_array()?.iter().filter_map(|hit| Hit::deserialize(hit).ok()).collect())
    }

    pub(super) fn advice(self, status: StatusCode, key_variable: Option<&str>) -> String {
        match (status.as_u16(), key_variable) {
            (403, _) if self == Self::Searxng => {
                "The user must add `json` to `search.formats` in SearXNG's settings.yml.".into()
            }
            (401 | 403 | 422, Some(name)) => format!("The user should check the key in {name}."),
            (402 | 429 | 432 | 433, _) => "Its rate limit or quota may be used up.".into(),
            (500.., _) => "Try again later.".into(),
            _ => "The user should check web.search.service and web.search.base_url.".into(),
        }
    }
}
