//! Streams as server-sent events, and how they end.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use serde_json::{Value, json};
use stell_proto::Problem;
use tonic::Code;

use crate::refusal::Refusal;

/// How soon a browser is to connect again.
const RETRY: Duration = Duration::from_millis(500);

pub(crate) fn message(json: &str) -> Event {
    Event::default().data(json)
}

pub(crate) fn named(name: &str, data: &Value) -> Event {
    Event::default().event(name).data(data.to_string())
}

/// The last event is `end` or `problem`. There is none if the supervisor was lost, so that the
/// browser connects again, which starts another.
pub(crate) fn respond(
    events: impl Stream<Item = Result<Event, Problem>> + Send + 'static,
) -> Response {
    let events = stream::unfold(Some(events.boxed()), |rest| async {
        let mut rest = rest?;
        match rest.next().await {
            Some(Ok(event)) => Some((event, Some(rest))),
            Some(Err(problem)) if problem.code == Code::Unavailable => None,
            Some(Err(problem)) => Some((named("problem", &Refusal(problem).to_json()), None)),
            None => Some((named("end", &json!({})), None)),
        }
    });
    let events = stream::iter([Event::default().retry(RETRY)]).chain(events);
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new()).into_response()
}
