//! The model that an agent uses, with those that stand in for it.

use std::time::Duration;

use stell_gateway::{Gateway, Reply, Route};
use stell_proto::Problem;
use tokio::sync::OnceCell;
use tokio::time::timeout;

const DISCOVERY: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) struct Models {
    /// An error matters only to a request, so that a turn can be wound up without a model.
    routes: Result<Vec<Route>, Problem>,
    /// What the provider says of the model's window, once it has been asked.
    discovered_window: OnceCell<Option<u32>>,
}

impl Models {
    pub(super) fn new(routes: Result<Vec<Route>, Problem>) -> Self {
        Self { routes, discovered_window: OnceCell::new() }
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
        stated.or_else(|| *self.discovered_window.get()?).map_or(0, u64::from)
    }

    /// Asks the provider for the window, once, if the settings do not give it.
    pub(crate) async fn discover_window(&self, gateway: &Gateway) {
        let Some(route) = self.first().filter(|route| route.context_window().is_none()) else {
            return;
        };
        let discover = async || {
            let models = timeout(DISCOVERY, gateway.models(route)).await.ok()?.ok()?;
            // A server with one model serves it under any name.
            let named =
                models.iter().find(|model| model.name == route.model() || models.len() == 1);
            named?.context_window
        };
        self.discovered_window.get_or_init(discover).await;
    }
}
