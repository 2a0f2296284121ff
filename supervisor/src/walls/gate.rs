//! Which hosts an agent's commands may reach through the proxy, and how the supervisor reaches one.

use std::collections::VecDeque;
use std::net::{self, SocketAddr};
use std::sync::{Arc, Mutex, Weak};

use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proxy::{BoxFuture, HostPattern, Router, SystemResolver, Transport, Upstream};
use stell_sandbox::Pen;
use stell_web::{Endpoint, Error, Route};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::agent::Agent;
use crate::lock;
use crate::setup::{Setup, Variables};

const MAX_REFUSALS: usize = 32;

/// A pen's proxy, which is served until this is dropped.
#[derive(Debug)]
pub(crate) struct Proxy {
    gate: Arc<Gate>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Debug)]
struct Gate {
    rules: Mutex<Rules>,
    /// The latest, for a browser, which shows nothing of a proxy's answer.
    refusals: Mutex<VecDeque<Refusal>>,
}

#[derive(Debug)]
struct Refusal {
    host: String,
    port: u16,
    why: String,
}

#[derive(Debug)]
struct Rules {
    allowed: Vec<HostPattern>,
    /// Who is asked about any other host. `stell sandbox` has nobody.
    agent: Weak<Agent>,
}

impl Proxy {
    /// Passes to the agent of a later turn, and keeps the connections that jobs have open.
    pub(crate) fn answer_to(&self, agent: &Arc<Agent>) {
        let allowed = agent.run.setup.settings.allowed_hosts();
        *lock(&self.gate.rules) = Rules { allowed, agent: Arc::downgrade(agent) };
    }

    /// Why the last connection to this host was refused, if it was.
    pub(crate) fn refusal_of(&self, host: &str, port: u16) -> Option<String> {
        let refusals = lock(&self.gate.refusals);
        refusals.iter().find(|it| it.host == host && it.port == port).map(|it| it.why.clone())
    }
}

/// Serves the pen's proxy, if it has one.
pub(crate) fn open(
    pen: &Pen,
    setup: &Setup,
    agent: Weak<Agent>,
) -> Result<Option<Arc<Proxy>>, Problem> {
    pen.proxy_listener().map(|listener| open_at(listener, setup, agent).map(Arc::new)).transpose()
}

/// Serves a proxy at any listener.
pub(crate) fn open_at(
    listener: &net::TcpListener,
    setup: &Setup,
    agent: Weak<Agent>,
) -> Result<Proxy, Problem> {
    let rules = Mutex::new(Rules { allowed: setup.settings.allowed_hosts(), agent });
    let gate = Arc::new(Gate { rules, refusals: Mutex::default() });
    Ok(Proxy { _server: serve_at(listener, setup, gate.clone())?, gate })
}

/// Serves the pen's behind any gate, until the handle is dropped.
pub(crate) fn serve(
    pen: &Pen,
    setup: &Setup,
    gate: Arc<dyn stell_proxy::Gate>,
) -> Result<Option<AbortOnDropHandle<()>>, Problem> {
    pen.proxy_listener().map(|listener| serve_at(listener, setup, gate)).transpose()
}

fn serve_at(
    listener: &net::TcpListener,
    setup: &Setup,
    gate: Arc<dyn stell_proxy::Gate>,
) -> Result<AbortOnDropHandle<()>, Problem> {
    let listener = listener.try_clone().map_err(Problem::failed)?;
    let listener = listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener));
    let upstream = Upstream::from_environment(setup.variables());
    let proxy = stell_proxy::serve(
        listener.map_err(Problem::failed)?,
        gate,
        Arc::new(SystemResolver),
        upstream,
    );
    Ok(AbortOnDropHandle::new(tokio::spawn(proxy)))
}

/// The way for a request of the supervisor's own, with the proxy's checks of its addresses.
pub(crate) async fn route(
    variables: &Variables,
    endpoint: &Endpoint,
    grants_address: &(dyn Fn(SocketAddr) -> bool + Sync),
) -> Result<Route, Error> {
    let upstream = &Upstream::from_environment(variables);
    let router = Router { resolver: &SystemResolver, upstream, grants_address };
    let transport = if endpoint.uses_tls { Transport::Tunnel } else { Transport::Plain };
    match router.route(&endpoint.host, endpoint.port, transport).await {
        Ok(stell_proxy::Route::Direct(addresses)) => Ok(Route::Direct(addresses)),
        Ok(stell_proxy::Route::Through(hop)) => {
            Ok(Route::Proxy { url: hop.url(), credentials: hop.credentials })
        }
        Err(error) if error.is_refusal() => Err(Error::Refused(error.to_string())),
        Err(error) => Err(Error::Failed(error.to_string())),
    }
}

/// For a refusal that the list would have prevented, which that of a deny rule is not.
pub(crate) fn with_remedy(why: &str, host: &str) -> String {
    format!("{} sandbox.allow_hosts = [{host:?}] allows it.", why.trim_end())
}

impl Gate {
    async fn judge(&self, host: &str, port: u16) -> Result<(), String> {
        let (is_listed, agent) = {
            let Rules { allowed, agent } = &*lock(&self.rules);
            (allowed.iter().any(|pattern| pattern.matches(host, port)), agent.upgrade())
        };
        let verdict = match agent {
            Some(agent) => {
                let effect = Effect::Connect { host: host.to_owned(), port };
                let verdict = agent.judge_connection(effect).await;
                verdict.unwrap_or_else(|problem| Err(problem.to_string()))
            }
            None if is_listed => Ok(()),
            None => Err(with_remedy("It is not on the list.", host)),
        };
        verdict.map_err(|why| format!("{host}:{port} is blocked. {why}"))
    }
}

impl stell_proxy::Gate for Gate {
    fn admit<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async move {
            let verdict = self.judge(host, port).await;
            let mut refusals = lock(&self.refusals);
            refusals.retain(|it| it.host != host || it.port != port);
            if let Err(why) = &verdict {
                refusals.truncate(MAX_REFUSALS - 1);
                refusals.push_front(Refusal { host: host.to_owned(), port, why: why.clone() });
            }
            verdict
        })
    }

    fn grants_address(&self, address: SocketAddr) -> bool {
        lock(&self.rules).allowed.iter().any(|pattern| pattern.names_address(address))
    }
}
