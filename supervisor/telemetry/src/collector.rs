//! One request to a collector, over HTTP or gRPC.

mod reply;

use std::error::Error;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Limited};
use reqwest::header::{CONTENT_TYPE, TE};
use reqwest::{Body, Client, Proxy, RequestBuilder, redirect};
use stell_network::tls_config;
use tokio::time::timeout;

use self::reply::Reply;
pub(crate) use self::reply::{Fault, Remedy};
use crate::settings::Protocol;
use crate::wire::{self, Rejection, Signal};
use crate::{Destination, Environment, lock};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 64 << 10;
/// Headers that are refused while younger than this are wrong, and not out of date.
const FRESH_FOR: Duration = Duration::from_secs(60);

pub(crate) struct Collector {
    pub(crate) destination: Destination,
    /// For `headers_command`: that of the last client, whose logins are the freshest.
    pub(crate) environment: Mutex<Environment>,
    /// It holds the headers, so it comes with the time at which they were got.
    client: tokio::sync::Mutex<Option<(Client, Instant)>>,
}

impl Collector {
    pub(crate) fn new(destination: Destination) -> Self {
        Self { destination, environment: Mutex::default(), client: tokio::sync::Mutex::default() }
    }

    pub(crate) async fn post(&self, signal: Signal, message: &[u8]) -> Result<Rejection, Fault> {
        let (client, built) = self.client().await.map_err(Fault::passing)?;
        let reply = timeout(TIMEOUT, exchange(self.request(&client, signal, message))).await;
        let reply = reply
            .map_err(|_| Fault::passing(format!("no answer in {} s", TIMEOUT.as_secs())))??;
        match reply.accepted(self.destination.settings.protocol) {
            Ok(response) => Ok(wire::rejection(signal, response)),
            Err(fault) if fault.remedy == Remedy::NewHeaders && built.elapsed() > FRESH_FOR => {
                *self.client.lock().await = None;
                Err(Fault::passing(fault.cause))
            }
            Err(fault) => Err(fault),
        }
    }

    async fn client(&self) -> Result<(Client, Instant), String> {
        let mut kept = self.client.lock().await;
        if let Some(client) = &*kept {
            return Ok(client.clone());
        }
        let Destination { settings, headers, proxy, trust, .. } = &self.destination;
        let environment = lock(&self.environment).clone();
        let headers = headers.get(&environment).await?;
        let tls = tls_config(trust.clone()).await.map_err(|error| error.message)?;
        let mut builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(format!("stell/{}", stell_proto::VERSION))
            .default_headers(headers)
            .no_gzip()
            // A key in a header of the collector's own would follow a redirect to any host.
            .redirect(redirect::Policy::none())
            .no_proxy();
        if let Some(proxy) = proxy {
            // The error would quote it, with its password.
            let proxy = Proxy::all(proxy).map_err(|_| "the proxy's address is not valid")?;
            builder = builder.proxy(proxy);
        }
        if settings.protocol == Protocol::Grpc {
            builder = builder.http2_prior_knowledge();
        }
        let client = builder.build().map_err(|error| root_cause(&error))?;
        Ok(kept.insert((client, Instant::now())).clone())
    }

    fn request(&self, client: &Client, signal: Signal, message: &[u8]) -> RequestBuilder {
        let (endpoint, protocol) = (&self.destination.endpoint, self.destination.settings.protocol);
        let path = match (protocol, signal) {
            (Protocol::Http, Signal::Traces) => "v1/traces",
            (Protocol::Http, Signal::Metrics) => "v1/metrics",
            (Protocol::Grpc, Signal::Traces) => {
                "opentelemetry.proto.collector.trace.v1.TraceService/Export"
            }
            (Protocol::Grpc, Signal::Metrics) => {
                "opentelemetry.proto.collector.metrics.v1.MetricsService/Export"
            }
        };
        let request = client.post(format!("{endpoint}/{path}"));
        match protocol {
            Protocol::Http => {
                request.header(CONTENT_TYPE, "application/x-protobuf").body(message.to_vec())
            }
            // By hand, since tonic's channel knows neither the user's proxy nor the user's roots.
            Protocol::Grpc => {
                let (is_compressed, length) = ([0], (message.len() as u32).to_be_bytes());
                let frame = [&is_compressed[..], &length[..], message].concat();
                request.header(CONTENT_TYPE, "application/grpc").header(TE, "trailers").body(frame)
            }
        }
    }
}

async fn exchange(request: RequestBuilder) -> Result<Reply, Fault> {
    let response = request.send().await.map_err(|error| Fault::passing(root_cause(&error)))?;
    let (status, mut headers) = (response.status(), response.headers().clone());
    // Without its body, a reply still has a status.
    let body = Limited::new(Body::from(response), MAX_REPLY_BYTES).collect().await;
    let body = body.unwrap_or_default();
    headers.extend(body.trailers().cloned().unwrap_or_default());
    Ok(Reply { status, headers, body: body.to_bytes().to_vec() })
}

fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
