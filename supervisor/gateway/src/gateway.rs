//! The way in: one request, tried on a model and then on its fallbacks.

use std::fmt;
use std::time::Duration;

use stell_proto::v1::ModelRequest;

use crate::http::Clients;
use crate::key::Keys;
use crate::prompt::Options;
use crate::reply::Watcher;
use crate::retry::{Attempts, Fallback};
use crate::route::Target;
use crate::script::{self, LastScript};
use crate::traffic::Providers;
use crate::{Error, Progress, Reply, Route};

/// What all requests share: connections, keys from commands, and each provider's load and health.
#[derive(Default)]
pub struct Gateway {
    pub(crate) clients: Clients,
    pub(crate) keys: Keys,
    pub(crate) providers: Providers,
    script: LastScript,
}

impl Gateway {
    /// Does no work: all is set up by the first request that needs it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the first route for a reply and, when it cannot give one, each of the others in turn.
    /// Dropping the future cancels the request.
    pub async fn generate(
        &self,
        routes: &[Route],
        request: &ModelRequest,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Reply, Error> {
        self.generate_with(routes, request, &Options::default(), &|_, news| progress(news)).await
    }

    /// As `generate`. Progress comes with the index of the route that makes it.
    pub(crate) async fn generate_with(
        &self,
        routes: &[Route],
        request: &ModelRequest,
        options: &Options,
        progress: &(dyn Fn(usize, Progress) + Send + Sync),
    ) -> Result<Reply, Error> {
        let mut failure: Option<Error> = None;
        for (index, route) in routes.iter().enumerate() {
            let (next, progress) = (routes.get(index + 1), |news| progress(index, news));
            let fallback = next.map_or(Fallback::None, |_| Fallback::Available);
            let error = match self.ask(route, fallback, request, options, &progress).await {
                // The caller can mend an overflow, and should not lose its model over one.
                Err(error) if !error.is_overflow() => error,
                outcome => return outcome,
            };
            if let Some(next) = next {
                let reason = format!("{error}; switching to {}", next.name());
                progress(Progress::Waiting { reason, delay: Some(Duration::ZERO) });
            }
            failure = Some(match failure {
                Some(earlier) => earlier.followed_by(&error),
                None => error,
            });
        }
        Err(failure.unwrap_or_else(|| {
            Error::settings("no model is set").with_hint("pass --model PROVIDER/MODEL")
        }))
    }

    async fn ask(
        &self,
        route: &Route,
        fallback: Fallback,
        request: &ModelRequest,
        options: &Options,
        watcher: Watcher<'_>,
    ) -> Result<Reply, Error> {
        match &route.target {
            Target::Script(path) => script::play(&self.script, path, route, request, watcher).await,
            Target::Server(server) => {
                let gateway = self;
                Attempts { gateway, route, server, request, options, fallback, watcher }.run().await
            }
        }
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gateway").finish_non_exhaustive()
    }
}
