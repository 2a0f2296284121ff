//! Sending an order upstream, and its reply back.
//!
//! The request is no task of its own. The response drives it, so that dropping the response cancels
//! it, a slow caller slows it, and the first byte crosses no thread.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use futures::{FutureExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Bytes, Frame};
use stell_proto::v1::{GatewayOutcome, GatewayServed};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::endpoints::{Response, json_response, response};
use super::order::Order;
use super::refusal::{Reason, Refusal};
use super::speaker::{Moment, Speaker, Voice};
use super::{Format, Host, messages};
use crate::{Error, Progress, Reply, Route};

/// A call is sent only when it is whole, and a long one takes minutes.
const SIGN_OF_LIFE: Duration = Duration::from_secs(15);

pub(super) async fn answer(
    host: Arc<dyn Host>,
    format: Format,
    mut order: Order,
    voice: Box<dyn Voice>,
) -> Result<Response, Refusal> {
    let routes: Arc<[Route]> = order.routes(&*host, format)?.into();
    let (is_streamed, (sender, progress)) = (order.is_streamed, unbounded_channel());
    let mut tab = Tab::new(host.clone(), format, routes.clone());
    let work = async move {
        let watcher = move |route: usize, news: Progress| {
            if is_streamed {
                let _ = sender.send((route, news));
            }
        };
        host.gateway().generate_with(&routes, &order.request, &order.options, &watcher).await
    };
    let speaker = Speaker::new(voice, is_streamed);
    if !is_streamed {
        let outcome = work.await;
        tab.settle(outcome.as_ref().ok());
        let reply = outcome?;
        if format == Format::Messages {
            messages::require_objects(&reply)?;
        }
        return Ok(json_response(speaker.whole(&reply)));
    }

    let mut relay = Relay { work: Some(work.boxed()), progress, speaker, tab };
    // Until there is something to say, a failure can still have its own status.
    while !relay.speaker.has_begun() {
        relay.advance().await?;
    }
    let body = StreamBody::new(stream::unfold(relay, Relay::next_frame));
    Ok(response("text/event-stream", body.boxed_unsync()))
}

/// A streamed request.
struct Relay {
    /// None once it has ended.
    work: Option<BoxFuture<'static, Result<Reply, Error>>>,
    /// Each with the index of its route. It is emptied whenever `work` has run.
    progress: UnboundedReceiver<(usize, Progress)>,
    speaker: Speaker,
    tab: Tab,
}

impl Relay {
    async fn next_frame(mut self) -> Option<(Result<Frame<Bytes>, Infallible>, Self)> {
        loop {
            let events = self.speaker.take();
            if !events.is_empty() {
                return Some((Ok(Frame::data(events.into())), self));
            } else if self.work.is_none() {
                return None;
            }
            if let Err(refusal) = self.advance().await {
                self.speaker.tell(Moment::Failure(&refusal));
            }
        }
    }

    /// Waits for something to happen, and has the speaker tell it. An error is the end.
    async fn advance(&mut self) -> Result<(), Refusal> {
        let Some(work) = &mut self.work else { return Ok(()) };
        let (mut news, has_begun) = (Vec::new(), self.speaker.has_begun());
        let outcome = tokio::select! {
            biased;
            outcome = work => Some(outcome),
            Some(first) = self.progress.recv() => {
                news.push(first);
                None
            }
            () = tokio::time::sleep(SIGN_OF_LIFE), if has_begun => {
                self.speaker.tell(Moment::Silence);
                None
            }
        };
        news.extend(std::iter::from_fn(|| self.progress.try_recv().ok()));
        if let Some(outcome) = &outcome {
            self.work = None;
            self.tab.settle(outcome.as_ref().ok());
        }
        let reply = outcome.transpose()?;

        // A retry starts the reply afresh, and what has been sent cannot be taken back.
        let retry = news.iter().enumerate().rev().find_map(|(place, (_, news))| match news {
            Progress::Waiting { reason, delay: Some(_) } => Some((place, reason)),
            _ => None,
        });
        let void = match retry {
            Some((_, reason)) if has_begun => {
                if self.work.take().is_some() {
                    self.tab.settle(None);
                }
                return Err(Refusal::new(Reason::Failed, format!("the reply broke off: {reason}")));
            }
            Some((place, _)) => place + 1,
            None => 0,
        };
        for (route, news) in news.into_iter().skip(void) {
            self.speaker.hear(self.tab.routes[route].name(), news);
        }
        if let Some(reply) = &reply {
            self.speaker.end(reply);
        }
        Ok(())
    }
}

/// Accounts for a request when it is dropped, which is how a cancelled one ends.
struct Tab {
    host: Arc<dyn Host>,
    routes: Arc<[Route]>,
    began: Instant,
    served: GatewayServed,
}

impl Tab {
    fn new(host: Arc<dyn Host>, format: Format, routes: Arc<[Route]>) -> Self {
        let served = GatewayServed {
            api: stell_proto::name_of(format.api()),
            model: routes.first().map(|route| route.name().to_owned()).unwrap_or_default(),
            outcome: GatewayOutcome::Cancelled.into(),
            ..Default::default()
        };
        Self { host, routes, began: Instant::now(), served }
    }

    fn settle(&mut self, reply: Option<&Reply>) {
        let Some(reply) = reply else { return self.served.set_outcome(GatewayOutcome::Failed) };
        let route = self.routes.iter().find(|route| route.name() == reply.model);
        self.served.set_outcome(GatewayOutcome::Replied);
        self.served.model.clone_from(&reply.model);
        self.served.usage = Some(reply.usage);
        self.served.cost = route.and_then(|route| route.cost(&reply.usage));
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.served.duration_ms = self.began.elapsed().as_millis() as u64;
        self.host.account(std::mem::take(&mut self.served));
    }
}
