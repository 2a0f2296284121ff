//! What all agents' requests to one provider share: how many may run at once, and whether the
//! provider is worth trying.

mod breaker;
mod throttle;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use reqwest::Url;
use tokio::sync::Notify;

use self::breaker::Breaker;
use self::throttle::Throttle;
use crate::fault::Cause;
use crate::reply::Watcher;
use crate::route::Server;
use crate::{Progress, Route, lock};

/// By name and address, since two projects may mean different servers by one name.
#[derive(Default)]
pub(crate) struct Providers(Mutex<HashMap<(String, Url), Arc<Traffic>>>);

impl Providers {
    pub(crate) fn traffic(&self, route: &Route, server: &Server) -> Arc<Traffic> {
        let provider = (route.provider().to_owned(), server.base_url.clone());
        Arc::clone(lock(&self.0).entry(provider).or_default())
    }
}

#[derive(Default)]
pub(crate) struct Traffic {
    state: Mutex<State>,
    left: Notify,
}

#[derive(Default)]
struct State {
    running: u32,
    throttle: Throttle,
    breaker: Breaker,
}

impl Traffic {
    /// Whether the breaker is open.
    pub(crate) fn is_resting(&self) -> bool {
        lock(&self.state).breaker.is_open()
    }

    /// Whether a request that could go elsewhere should come here.
    pub(crate) fn may_try(&self) -> bool {
        lock(&self.state).breaker.admits(Instant::now())
    }

    /// Waits for room, and says so if there is none.
    pub(crate) async fn enter(&self, route: &Route, watcher: Watcher<'_>) -> Permit<'_> {
        let mut is_shown = false;
        loop {
            // Made before the look, so that no departure after it is missed.
            let left = self.left.notified();
            let limit = match self.try_enter(route.settings.max_concurrent_requests) {
                Ok(permit) => return permit,
                Err(limit) => limit,
            };
            if !std::mem::replace(&mut is_shown, true) {
                let provider = route.provider();
                let reason =
                    format!("queued for provider {provider:?}, which takes {limit} at a time");
                watcher(Progress::Waiting { reason, delay: None });
            }
            left.await;
        }
    }

    fn try_enter(&self, ceiling: Option<u32>) -> Result<Permit<'_>, u32> {
        let mut state = lock(&self.state);
        // Requests with nowhere else to go probe a failing provider one by one.
        let probing = state.breaker.is_open().then_some(1);
        match [ceiling, state.throttle.limit(), probing].into_iter().flatten().min() {
            Some(limit) if state.running >= limit => Err(limit),
            _ => {
                state.running += 1;
                Ok(Permit(self))
            }
        }
    }
}

/// Room for one request. A cancelled request gives it back by dropping it.
pub(crate) struct Permit<'a>(&'a Traffic);

impl Permit<'_> {
    pub(crate) fn leave(self, failure: Option<Cause>) {
        let State { running, throttle, breaker } = &mut *lock(&self.0.state);
        match failure {
            None => {
                throttle.succeeded();
                breaker.succeeded();
            }
            Some(Cause::RateLimited) => throttle.refused(*running),
            Some(Cause::Unreachable | Cause::Silent(_) | Cause::Passing) => {
                breaker.failed(Instant::now());
            }
            // The request or its key is at fault, which says nothing of other requests.
            Some(_) => {}
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).running -= 1;
        self.0.left.notify_waiters();
    }
}
