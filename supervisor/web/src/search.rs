//! Searching through the service that the user has chosen. Its key goes to that service alone.

mod service;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::service::{Hit, Service};
use crate::body::Form;
use crate::{Client, Error, Network, Request, page};

/// Brave's limits, which the others are held to as well.
const MAX_QUERY_CHARACTERS: usize = 400;
const MAX_HITS: usize = 20;
const DEFAULT_HITS: usize = 8;

/// The `[web]` table. The comments on its fields go into docs/reference/settings.md.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The service that `web_search` [asks](../web.md#search).
    search: Search,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Search {
    /// Without one, `web_search` is not offered.
    service: Option<Service>,
    /// The name of the variable that holds the key. `searxng` needs none, and is sent one that you
    /// name as a bearer token. Default: `BRAVE_API_KEY` or `TAVILY_API_KEY`.
    api_key_env: Option<String>,
    /// The service's address. For `searxng` it is required: your instance, whose `search.formats`
    /// must include `json`. Default: `https://api.search.brave.com` or `https://api.tavily.com`.
    base_url: Option<BaseUrl>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct BaseUrl(String);

/// What to search for, and how many results to give.
#[derive(Debug)]
pub struct Query {
    text: String,
    count: usize,
}

impl Settings {
    /// Whether a search service is set up.
    pub fn can_search(&self) -> bool {
        self.search.service.is_some()
    }

    /// The variable that holds the search service's key, which is a secret whatever its name.
    pub fn key_variable(&self) -> Option<&str> {
        self.search.api_key_env.as_deref().or_else(|| self.search.service?.key_variable())
    }
}

impl TryFrom<String> for BaseUrl {
    type Error = Error;

    fn try_from(url: String) -> Result<Self, Error> {
        Request::new("GET", &url).map(|_| Self(url))
    }
}

impl Query {
    pub fn new(text: &str, count: Option<usize>) -> Result<Self, Error> {
        let text = text.trim().to_owned();
        if !(1..=MAX_QUERY_CHARACTERS).contains(&text.chars().count()) {
            let problem = format!("the query must have 1 to {MAX_QUERY_CHARACTERS} characters");
            return Err(Error::Invalid(problem));
        }
        let count = count.filter(|count| *count > 0).unwrap_or(DEFAULT_HITS).min(MAX_HITS);
        Ok(Self { text, count })
    }

    /// The text as one short line.
    pub fn summary(&self) -> String {
        page::line(&self.text, 120)
    }
}

impl<N: Network> Client<'_, N> {
    /// The results, marked as data. No redirect is followed, since the key would not go with it.
    pub async fn search(&mut self, settings: &Settings, query: &Query) -> Result<String, Error> {
        let Search { service, base_url, .. } = &settings.search;
        let service = service.ok_or_else(|| unset("web.search.service"))?;
        let base = base_url.as_ref().map(|url| url.0.as_str()).or(service.base_url());
        let base = base.ok_or_else(|| unset("web.search.base_url"))?;
        let key = settings.key_variable().map(|name| {
            let key = self.environment.get(name).map(|key| key.trim());
            key.filter(|key| !key.is_empty()).ok_or_else(|| unset(&format!("the variable {name}")))
        });
        let key = key.transpose()?;

        let reply = self.send(service.request(base, key, query)?).await?;
        let text = match reply.body.content().form {
            Form::Text(text) | Form::Html(text) => text,
            Form::Binary(_) => String::new(),
        };
        // A service may quote the key. It is removed first, or a cut could leave most of it.
        let quote = |text: &str, bytes| match key {
            Some(key) => page::line(&text.replace(key, "[key]"), bytes),
            None => page::line(text, bytes),
        };
        match service.hits(&text).filter(|_| reply.status.is_success()) {
            Some(hits) if hits.is_empty() => Ok("No results. Try other words.".into()),
            Some(hits) => Ok(page::mark(&list(&hits[..hits.len().min(query.count)], quote))),
            None => Err(Error::Failed(format!(
                "The search service at {} answered {} without results. {}\n{}",
                reply.request.endpoint,
                reply.status,
                service.advice(reply.status, settings.key_variable()),
                page::mark(&quote(&text, 500)),
            ))),
        }
    }
}

/// The budgets are such that [`MAX_HITS`] of them fit in a result.
fn list(hits: &[Hit], quote: impl Fn(&str, usize) -> String) -> String {
    let entry = |(index, hit): (usize, &Hit)| {
        let part = |text: &Option<String>, bytes| quote(text.as_deref().unwrap_or_default(), bytes);
        let (title, url, excerpt) =
            (part(&hit.title, 200), part(&hit.url, 900), part(&hit.content, 1000));
        format!("{}. {title}\n{url}\n{excerpt}\n", index + 1)
    };
    hits.iter().enumerate().map(entry).collect::<Vec<_>>().join("\n")
}

fn unset(what: &str) -> Error {
    Error::Failed(format!("cannot search: {what} is not set; go on without, and tell the user"))
}
