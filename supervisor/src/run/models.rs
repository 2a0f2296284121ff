//! The model that an agent uses, with those that stand in for it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use stell_gateway::{Reply, Route};
use stell_proto::Problem;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::Run;
use crate::lock;
use crate::supervisor::Supervisor;

const DISCOVERY: Duration = Duration::from_secs(3);

/// What a provider has last said of a model's window, or zero if nothing. `None` until it is asked.
type Window = Arc<Mutex<Option<u32>>>;

/// By the model's name and the provider's address, for as long as the supervisor lives.
#[derive(Debug, Default)]
pub(crate) struct Windows(Mutex<HashMap<(String, Option<String>), Window>>);

#[derive(Debug)]
pub(crate) struct Models {
    /// An error matters only to a request, so that a turn can be wound up without a model.
    routes: Result<Vec<Route>, Problem>,
    discovered_window: Window,
    /// Set once this run has asked. Until then an old figure must not refuse a prompt.
    asked: OnceCell<()>,
}

impl Models {
    pub(super) fn new(run: &Run, name: &str) -> Self {
        let routes = run.setup.usable_routes(name, &run.flags);
        let key = routes.iter().flatten().next().map(|route| {
            let provider = run.setup.settings.providers.get(route.provider());
            (route.name().to_owned(), provider.and_then(|it| it.base_url.clone()))
        });
        let mut windows = lock(&run.supervisor.windows.0);
        let discovered_window = windows.entry(key.unwrap_or_default()).or_default().clone();
        Self { routes, discovered_window, asked: OnceCell::new() }
    }

    pub(crate) fn routes(&self) -> Result<&[Route], Problem> {
        self.routes.as_deref().map_err(Problem::clone)
    }

    pub(crate) fn first(&self) -> Option<&Route> {
        self.routes.as_ref().ok()?.first()
    }

    pub(crate) fn cost(&self, reply: &Reply) -> Option<f64> {
        self.routes.iter().flatten().find(|route| route.name() == reply.model)?.cost(&reply.usage)
    }

    /// The context window in tokens, or zero if it is not known.
    pub(crate) fn window(&self) -> u64 {
        let stated = self.first().and_then(Route::context_window);
        let discovered = || lock(&self.discovered_window).filter(|_| self.asked.initialized());
        stated.or_else(discovered).map_or(0, u64::from)
    }

    /// Whether the provider has been asked for the window, in any turn.
    pub(crate) fn has_discovered_window(&self) -> bool {
        lock(&self.discovered_window).is_some()
    }

    /// Asks the provider for the window, if the settings do not give it. Each run asks once, since a
    /// server may be restarted with another, but only the first waits for the answer.
    pub(crate) async fn discover_window(&self, supervisor: &Arc<Supervisor>) {
        let Some(route) = self.first().filter(|route| route.context_window().is_none()) else {
            return;
        };
        let discover = async || {
            let window = self.discovered_window.clone();
            let asking = tokio::spawn(ask(supervisor.clone(), route.clone(), window));
            if !self.has_discovered_window() {
                let _ = asking.await;
            }
        };
        self.asked.get_or_init(discover).await;
    }
}

async fn ask(supervisor: Arc<Supervisor>, route: Route, window: Window) {
    let answer = timeout(DISCOVERY, supervisor.gateway.models(&route)).await;
    let models = answer.ok().and_then(Result::ok).unwrap_or_default();
    // A server with one model serves it under any name.
    let named = models.iter().find(|model| model.name == route.model() || models.len() == 1);
    let mut known = lock(&window);
    *known = Some(named.and_then(|model| model.context_window).or(*known).unwrap_or(0));
}
