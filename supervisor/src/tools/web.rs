//! The web tools. They run here, unconfined, so each hop gets the checks of the commands' proxy.

use std::collections::BTreeMap;
use std::net::IpAddr;

use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::{Effect, Source};
use stell_proto::Problem;
use stell_proto::v1::ToolFailure;
use stell_proto::v1::event::Data;
use stell_sandbox::Tier;
use stell_toolbox::{parse_arguments, schema_of};
use stell_web::{Client, Endpoint, Error, Network, Query, Request, Route};

use super::{Nature, Tool};
use crate::agent::{Agent, Ruling};
use crate::session::Call;
use crate::walls::gate::route;

const FETCH: &str = "web_fetch";
const REQUEST: &str = "http_request";
const SEARCH: &str = "web_search";
const SUMMARY_BYTES: usize = 120;

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: FETCH,
        description: "Read a web page, with HTML as Markdown. The user may be asked about the host.",
        schema: schema_of::<Fetch>,
        listed: true,
        nature: Nature::Reads,
        is_offered: |_| true,
        inspect: |arguments| {
            let (request, _) = Fetch::parse(arguments)?;
            Ok((request.shown_url(SUMMARY_BYTES), effect(&request)))
        },
        run: |shift, call| Box::pin(conclude(call, fetch(&shift.agent, call))),
    },
    Tool {
        name: REQUEST,
        description: "Make an HTTP request to an API, with any method, headers and body. Returns \
            the status, the headers and the body as they came. The user may be asked about the host.",
        schema: schema_of::<Exchange>,
        listed: false,
        nature: Nature::Acts,
        is_offered: |_| true,
        inspect: |arguments| {
            let (request, _) = Exchange::parse(arguments)?;
            let summary = format!("{} {}", request.method(), request.shown_url(SUMMARY_BYTES));
            Ok((summary, effect(&request)))
        },
        run: |shift, call| Box::pin(conclude(call, exchange(&shift.agent, call))),
    },
    Tool {
        name: SEARCH,
        description: "Search the web. Returns titles, URLs and excerpts; web_fetch reads a result.",
        schema: schema_of::<Search>,
        listed: false,
        nature: Nature::Reads,
        is_offered: |agent| agent.run.setup.settings.web.can_search(),
        inspect: |arguments| Ok((Search::parse(arguments)?.summary(), Effect::Internal)),
        run: |shift, call| Box::pin(conclude(call, search(&shift.agent, call))),
    },
];

#[derive(Deserialize, JsonSchema)]
struct Fetch {
    url: String,
    /// Where to go on in a long page, as its last result said.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Exchange {
    url: String,
    /// GET (the default), HEAD, OPTIONS, POST, PUT, PATCH or DELETE.
    method: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    body: Option<String>,
    /// By default 30, at most 300.
    timeout_s: Option<f64>,
    /// Where to go on in a long reply to a GET, as its last result said.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    query: String,
    /// How many results; by default 8, at most 20.
    count: Option<usize>,
}

impl Fetch {
    fn parse(arguments: &str) -> Result<(Request, usize), stell_toolbox::Error> {
        let Self { url, offset } = parse_arguments(FETCH, arguments)?;
        Ok((Request::new("GET", &url).map_err(invalid(FETCH))?, offset.unwrap_or(0)))
    }
}

impl Exchange {
    fn parse(arguments: &str) -> Result<(Request, usize), stell_toolbox::Error> {
        let Self { url, method, headers, body, timeout_s, offset } =
            parse_arguments(REQUEST, arguments)?;
        let given = |field: Option<String>| field.filter(|text| !text.is_empty());
        let request = Request::new(given(method).as_deref().unwrap_or("GET"), &url);
        let mut request = request.map_err(invalid(REQUEST))?.timeout(timeout_s.unwrap_or(0.0));
        for (name, value) in headers.iter().flatten() {
            request = request.header(name, value).map_err(invalid(REQUEST))?;
        }
        Ok((given(body).into_iter().fold(request, Request::body), offset.unwrap_or(0)))
    }
}

impl Search {
    fn parse(arguments: &str) -> Result<Query, stell_toolbox::Error> {
        let Self { query, count } = parse_arguments(SEARCH, arguments)?;
        Query::new(&query, count).map_err(invalid(SEARCH))
    }
}

fn invalid(tool: &str) -> impl Fn(Error) -> stell_toolbox::Error {
    move |error| stell_toolbox::Error::Arguments { tool: tool.into(), problem: error.to_string() }
}

fn effect(request: &Request) -> Effect {
    let Endpoint { host, port, .. } = request.endpoint().clone();
    match request.is_safe() {
        true => Effect::Connect { host, port },
        false => Effect::Submit { method: request.method().into(), host, port },
    }
}

/// Refuses a call whose host would be refused whatever the user answered.
pub(super) async fn screen(agent: &Agent, effect: &Effect) -> Result<(), (ToolFailure, String)> {
    let (Effect::Connect { host, port } | Effect::Submit { host, port, .. }) = effect else {
        return Ok(());
    };
    let endpoint = Endpoint { host: host.clone(), port: *port, uses_tls: false };
    let refusal = foreseen_refusal(agent, &endpoint).await;
    refusal.map_or(Ok(()), |why| Err((ToolFailure::Denied, format!("Denied. {why}"))))
}

/// Other names are resolved only once they are admitted, since a name server hears of them.
async fn foreseen_refusal(agent: &Agent, endpoint: &Endpoint) -> Option<String> {
    if endpoint.host != "localhost" && endpoint.host.parse::<IpAddr>().is_err() {
        return None;
    }
    match route_under_rules(agent, endpoint).await {
        Err(Error::Refused(why)) => Some(why),
        _ => None,
    }
}

async fn route_under_rules(agent: &Agent, endpoint: &Endpoint) -> Result<Route, Error> {
    let listed = agent.run.setup.settings.allowed_hosts();
    let is_listed = |address| listed.iter().any(|pattern| pattern.names_address(address));
    route(agent.run.setup.variables(), endpoint, &is_listed).await
}

async fn fetch(agent: &Agent, call: &Call) -> Result<String, Error> {
    let (request, offset) = Fetch::parse(&call.request.arguments).map_err(failed)?;
    UnderRules::client(agent, call, &request).fetch(request, offset).await
}

async fn exchange(agent: &Agent, call: &Call) -> Result<String, Error> {
    let (request, offset) = Exchange::parse(&call.request.arguments).map_err(failed)?;
    UnderRules::client(agent, call, &request).request(request, offset).await
}

async fn search(agent: &Agent, call: &Call) -> Result<String, Error> {
    let (setup, query) = (&agent.run.setup, Search::parse(&call.request.arguments));
    let mut client = Client::new(UsersChoice(agent), setup.variables());
    client.search(&setup.settings.web, &query.map_err(failed)?).await
}

async fn conclude(
    call: &Call,
    work: impl Future<Output = Result<String, Error>>,
) -> Result<Data, Problem> {
    Ok(match work.await {
        Ok(text) => call.completed(text, Vec::new()),
        Err(Error::Invalid(why)) => call.failed(ToolFailure::Invalid, why),
        Err(Error::Refused(why)) => call.failed(ToolFailure::Denied, format!("Denied. {why}")),
        Err(Error::Failed(why)) => call.failed(ToolFailure::Error, why),
    })
}

fn failed(error: impl ToString) -> Error {
    Error::Failed(error.to_string())
}

/// The way to hosts that the model, or a redirect, has named.
struct UnderRules<'a> {
    agent: &'a Agent,
    call: &'a Call,
    admitted: Vec<Endpoint>,
}

impl<'a> UnderRules<'a> {
    /// The request's own host was judged before the call started.
    fn client(agent: &'a Agent, call: &'a Call, request: &Request) -> Client<'a, Self> {
        let admitted = vec![request.endpoint().clone()];
        Client::new(Self { agent, call, admitted }, agent.run.setup.variables())
    }

    async fn judge(&self, endpoint: &Endpoint) -> Result<(), Error> {
        let (agent, call) = (self.agent, &self.call.request);
        let refusal =
            |why: String| Error::Refused(format!("The server redirects to {endpoint}: {why}"));
        if let Some(why) = foreseen_refusal(agent, endpoint).await {
            return Err(refusal(why));
        }
        let effect = Effect::Connect { host: endpoint.host.clone(), port: endpoint.port };
        let Ruling { unlogged, outcome } = agent
            .judge(&call.call_id, &call.tool, &effect, Source::Model, Tier::Full)
            .await
            .map_err(failed)?;
        agent.session.append(unlogged).map_err(failed)?;
        outcome.map(drop).map_err(refusal)
    }
}

impl Network for UnderRules<'_> {
    async fn admit(&mut self, endpoint: &Endpoint) -> Result<Route, Error> {
        if !self.admitted.contains(endpoint) {
            self.judge(endpoint).await?;
            self.admitted.push(endpoint.clone());
        }
        route_under_rules(self.agent, endpoint).await
    }
}

/// The way to the search service, which the user has named, and which may well be a local one.
struct UsersChoice<'a>(&'a Agent);

impl Network for UsersChoice<'_> {
    async fn admit(&mut self, endpoint: &Endpoint) -> Result<Route, Error> {
        route(self.0.run.setup.variables(), endpoint, &|_| true).await
    }
}
