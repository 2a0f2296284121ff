//! Which hosts an agent's commands may reach through the proxy.

use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, Weak};

use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proxy::{BoxFuture, HostPattern, SystemResolver, Upstream};
use stell_sandbox::Pen;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::agent::Agent;
use crate::lock;
use crate::setup::Setup;

/// A pen's proxy, which is served until this is dropped.
#[derive(Debug)]
pub(crate) struct Proxy {
    gate: Arc<Gate>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Debug)]
struct Gate(Mutex<Rules>);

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
        *lock(&self.gate.0) = Rules { allowed, agent: Arc::downgrade(agent) };
    }
}

/// Serves the pen's proxy, if it has one.
pub(crate) fn open(
    pen: &Pen,
    setup: &Setup,
    agent: Weak<Agent>,
) -> Result<Option<Arc<Proxy>>, Problem> {
    let gate = Arc::new(Gate(Mutex::new(Rules { allowed: setup.settings.allowed_hosts(), agent })));
    Ok(serve(pen, setup, gate.clone())?.map(|server| Arc::new(Proxy { gate, _server: server })))
}

/// Serves it behind any gate, until the handle is dropped.
pub(crate) fn serve(
    pen: &Pen,
    setup: &Setup,
    gate: Arc<dyn stell_proxy::Gate>,
) -> Result<Option<AbortOnDropHandle<()>>, Problem> {
    let Some(listener) = pen.proxy_listener() else { return Ok(None) };
    let listener = listener.try_clone().map_err(Problem::failed)?;
    let listener = listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener));
    let upstream = Upstream::from_environment(setup.variables());
    let proxy = stell_proxy::serve(
        listener.map_err(Problem::failed)?,
        gate,
        Arc::new(SystemResolver),
        upstream,
    );
    Ok(Some(AbortOnDropHandle::new(tokio::spawn(proxy))))
}

impl stell_proxy::Gate for Gate {
    fn admit<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async move {
            let (is_listed, agent) = {
                let Rules { allowed, agent } = &*lock(&self.0);
                (allowed.iter().any(|pattern| pattern.matches(host, port)), agent.upgrade())
            };
            let refusal = |reason: &dyn fmt::Display| {
                format!(
                    "{host}:{port} is blocked. {reason} sandbox.allow_hosts = [{host:?}] allows it."
                )
            };
            match agent {
                Some(agent) => {
                    let effect = Effect::Connect { host: host.to_owned(), port };
                    let verdict = agent.judge_connection(effect).await;
                    let verdict = verdict.map_err(|problem| refusal(&problem))?;
                    verdict.map_err(|reason| refusal(&reason))
                }
                None if is_listed => Ok(()),
                None => Err(refusal(&"It is not on the list.")),
            }
        })
    }

    fn grants_address(&self, address: SocketAddr) -> bool {
        lock(&self.0).allowed.iter().any(|pattern| pattern.names_address(address))
    }
}
