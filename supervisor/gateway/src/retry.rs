//! Asking one server until it replies, or until asking again is of no use.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use stell_proto::v1::ModelRequest;
use stell_proto::v1::part::Kind;

use crate::fault::{Cause, Fault};
use crate::http::Exchange;
use crate::key::KeySource;
use crate::prompt::{Extra, Options, Prompt};
use crate::reply::Watcher;
use crate::route::Server;
use crate::{Error, ErrorKind, Gateway, Progress, Reply, Route};

const DEFAULT_RETRIES: u32 = 6;
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_max_delay(Duration::from_secs(30))
    .with_jitter();
/// A server that is not there is most often one that was never started, so the user hears soon.
const RECONNECT_WITHIN: Duration = Duration::from_millis(400);
/// A longer delay is passed on to a caller of the local gateway, which sees nothing while it waits.
const RELAYED_PATIENCE: Duration = Duration::from_secs(10);

/// Whether another model could take the request over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fallback {
    Available,
    None,
}

impl Fallback {
    /// The longest delay that a server may ask for.
    fn patience(self, options: &Options) -> Duration {
        match self {
            _ if options.is_relayed => RELAYED_PATIENCE,
            Self::Available => Duration::from_secs(30),
            Self::None => Duration::from_secs(600),
        }
    }
}

/// One request on one route.
pub(crate) struct Attempts<'a> {
    pub(crate) gateway: &'a Gateway,
    pub(crate) route: &'a Route,
    pub(crate) server: &'a Server,
    pub(crate) request: &'a ModelRequest,
    pub(crate) options: &'a Options,
    pub(crate) fallback: Fallback,
    pub(crate) watcher: Watcher<'a>,
}

impl Attempts<'_> {
    pub(crate) async fn run(self) -> Result<Reply, Error> {
        let Self { gateway, route, server, request, options, fallback, watcher } = self;
        let traffic = gateway.providers.traffic(route, server);
        let gives_way = || fallback == Fallback::Available && traffic.is_resting();
        let patience = fallback.patience(options);
        let mut schedule = Schedule::new(route, request, patience);
        let mut refused = Vec::new();
        loop {
            if fallback == Fallback::Available && !traffic.may_try() {
                let message = format!("provider {:?} keeps failing", route.provider());
                return Err(Error::new(ErrorKind::Provider, message));
            }
            let prompt = Prompt::new(route, server.dialect.binding(), request, options, &refused);
            prompt.require_whole()?;
            let stamping = |progress| watcher(prompt.stamp(progress));
            let exchange = Exchange::prepare(gateway, route, server, &stamping).await?;
            let permit = traffic.enter(route, watcher).await;
            let started = Instant::now();
            let outcome = exchange.generate(&prompt).await;
            permit.leave(outcome.as_ref().err().map(|fault| fault.cause));
            let fault = match outcome {
                Ok(draft) => return Ok(prompt.adopt(draft.finish(route.name()))),
                Err(fault) => fault,
            };

            let error = fault.explain(route, server).caused_by(fault.cause, fault.delay);
            tracing::warn!(model = route.name(), %error, "a request failed");
            let delay = match (fault.cause, &route.key) {
                (Cause::Unwanted(extra), _) if prompt.can_spare(extra) => {
                    refused.push(extra);
                    Some(Duration::ZERO)
                }
                (Cause::Key, KeySource::Command(command)) => {
                    gateway.keys.forget(command);
                    schedule.once(fault.cause).then_some(Duration::ZERO)
                }
                _ if gives_way() => None,
                _ => schedule.delay_after(&fault, started.elapsed()),
            };
            let Some(delay) = delay else {
                return Err(match fault.delay.filter(|&delay| delay > patience) {
                    Some(delay) => error.with_hint(format!("try again in {} s", delay.as_secs())),
                    None => error,
                });
            };
            let reason = match fault.cause {
                Cause::Unwanted(Extra::Reasoning) => {
                    format!("{error}; leaving out earlier reasoning")
                }
                Cause::Unwanted(Extra::Images) => format!("{error}; leaving out the images"),
                _ => error.to_string(),
            };
            watcher(Progress::Waiting { reason, delay: Some(delay) });
            tokio::time::sleep(delay).await;
        }
    }
}

/// How long to wait before each further attempt.
struct Schedule {
    backoff: ExponentialBackoff,
    patience: Duration,
    is_mid_turn: bool,
    /// The causes that have had their one retry.
    spent: Vec<Cause>,
}

impl Schedule {
    fn new(route: &Route, request: &ModelRequest, patience: Duration) -> Self {
        let retries = route.settings.max_retries.unwrap_or(DEFAULT_RETRIES);
        let backoff = BACKOFF.with_max_times(retries as usize).build();
        let mut last = request.messages.last().into_iter().flat_map(|message| &message.parts);
        let is_mid_turn = last.any(|part| matches!(part.kind, Some(Kind::Result(_))));
        Self { backoff, patience, is_mid_turn, spent: Vec::new() }
    }

    fn once(&mut self, cause: Cause) -> bool {
        let is_first = !self.spent.contains(&cause);
        self.spent.push(cause);
        is_first
    }

    /// `None` is the end.
    fn delay_after(&mut self, fault: &Fault, took: Duration) -> Option<Duration> {
        let is_worth_it = match fault.cause {
            Cause::Passing | Cause::RateLimited => true,
            // The server was there a step ago, and a gap in the network should not end a long run.
            Cause::Unreachable if self.is_mid_turn => true,
            Cause::Unreachable => took < RECONNECT_WITHIN && self.once(fault.cause),
            // Each of these attempts takes minutes.
            Cause::Silent(_) => self.once(fault.cause),
            _ => false,
        };
        let own = self.backoff.next().filter(|_| is_worth_it)?;
        fault.delay.map_or(Some(own), |asked| (asked <= self.patience).then_some(asked))
    }
}
