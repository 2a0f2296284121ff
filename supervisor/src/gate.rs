//! Which hosts an agent's commands may reach through the proxy.

use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};

use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proxy::{BoxFuture, HostPattern, SystemResolver, Upstream};
use stell_sandbox::Pen;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::agent::Agent;
use crate::setup::Setup;

struct Gate {
    allowed: Vec<HostPattern>,
    /// Who is asked about any other host. `stell sandbox` has nobody.
    agent: Weak<Agent>,
}

/// Serves the pen's proxy, if it has one, until the result is dropped.
pub(crate) fn open(
    pen: &mut Pen,
    setup: &Setup,
    agent: Weak<Agent>,
) -> Result<Option<AbortOnDropHandle<()>>, Problem> {
    let Some(listener) = pen.proxy_listener() else { return Ok(None) };
    let listener = listener.try_clone().map_err(Problem::failed)?;
    let listener = listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener));
    let gate = Arc::new(Gate { allowed: setup.settings.allowed_hosts(), agent });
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
            let is_listed = self.allowed.iter().any(|pattern| pattern.matches(host, port));
            let refusal = |reason: &dyn fmt::Display| {
                format!(
                    "{host}:{port} is blocked. {reason} sandbox.allow_hosts = [{host:?}] allows it."
                )
            };
            match self.agent.upgrade() {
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
        self.allowed.iter().any(|pattern| pattern.names_address(address))
    }
}
