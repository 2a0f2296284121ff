//! The events of a session and of all under it, as one stream that can be resumed.
//!
//! A message holds all the events that were ready, so a long past costs a browser few callbacks.
//! Its id is a cursor, `SEQ` or `SEQ,SUBAGENT:SEQ,…`, which names only the subagents still at work.

use std::mem;
use std::sync::Arc;

use axum::Extension;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::{HeaderMap, Uri};
use axum::response::{Response, sse::Event as Message};
use futures::{StreamExt, stream};
use serde_json::json;
use stell_connection::{Cursor, Extent, Update, Watch};
use stell_proto::Problem;
use stell_proto::v1::Event;
use tonic::Code;

use crate::input::{DIRECTORY, query};
use crate::refusal::Refusal;
use crate::{Adapter, SEE_ROUTES, sse};

const MAX_BATCH: usize = 512;

pub(crate) async fn serve(
    Extension(adapter): Extension<Arc<Adapter>>,
    session: Result<Path<String>, PathRejection>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let (mut cursor, mut follow, mut descendants) = (Cursor::default(), true, true);
    for (name, text) in query(&uri) {
        let flag = || text.parse().map_err(|error| Problem::invalid(format!("{name}: {error}")));
        match &*name {
            "after" => cursor = parse(&text)?,
            "follow" => follow = flag()?,
            "descendants" => descendants = flag()?,
            DIRECTORY => {}
            _ => {
                let problem = Problem::invalid(format!("the events take no parameter {name:?}"));
                return Err(problem.hint(SEE_ROUTES).into());
            }
        }
    }
    // A browser that reconnects repeats the address, whose `after` is then out of date.
    if let Some(id) = headers.get("last-event-id").filter(|id| !id.is_empty()) {
        cursor = parse(&String::from_utf8_lossy(id.as_bytes()))?;
    }
    let connection = adapter.connector.connect().await?;
    let session = connection.session(&session.map_err(Problem::invalid)?).await?.id;
    let watch = Watch {
        session: session.clone(),
        after_seq: cursor.seq,
        descendants,
        extent: if follow { Extent::StoredThenLive } else { Extent::Stored },
        caller: Some(adapter.caller.clone()),
    };
    let updates = connection.follow_from(watch, cursor.subagents.clone());
    let mut batcher = Batcher { session, cursor, events: Vec::new() };
    let batches = updates.ready_chunks(MAX_BATCH);
    Ok(sse::respond(batches.flat_map(move |updates| stream::iter(batcher.messages(updates)))))
}

struct Batcher {
    session: String,
    cursor: Cursor,
    events: Vec<Event>,
}

impl Batcher {
    fn messages(&mut self, updates: Vec<Result<Update, Problem>>) -> Vec<Result<Message, Problem>> {
        let mut messages = Vec::new();
        for update in updates {
            let other = match update {
                Ok(Update::Event(event)) => {
                    self.cursor.advance(&self.session, &event);
                    self.events.push(*event);
                    continue;
                }
                Ok(Update::Notice(text)) => Ok(sse::named("notice", &json!({"message": text}))),
                // The browser then connects again, for as long as its page is open.
                Ok(Update::Lost(outage)) => Err(Problem::new(Code::Unavailable, outage)),
                Ok(Update::CaughtUp) => Ok(sse::named("caught_up", &json!({}))),
                Ok(Update::Reconnected(_)) => Ok(sse::named("reconnected", &json!({}))),
                Err(problem) => Err(problem),
            };
            messages.extend(self.take_batch().into_iter().chain([other]));
        }
        messages.extend(self.take_batch());
        messages
    }

    fn take_batch(&mut self) -> Option<Result<Message, Problem>> {
        let events = Some(mem::take(&mut self.events)).filter(|events| !events.is_empty())?;
        let message = serde_json::to_string(&events).map(|json| sse::message(&json));
        // Deltas leave the cursor where it is, and with many agents it is longer than they are.
        let has_moved = events.iter().any(|event| event.seq > 0);
        let message = message.map(|it| if has_moved { it.id(write(&self.cursor)) } else { it });
        Some(message.map_err(Problem::failed))
    }
}

fn write(cursor: &Cursor) -> String {
    let subagents = cursor.subagents.iter().map(|(id, seq)| format!(",{id}:{seq}"));
    [cursor.seq.to_string()].into_iter().chain(subagents).collect()
}

fn parse(text: &str) -> Result<Cursor, Problem> {
    let subagent = |part: &str| {
        let (id, seq) = part.split_once(':')?;
        Some((id.parse::<stell_proto::SessionId>().ok()?.to_string(), seq.parse().ok()?))
    };
    let read = || {
        let mut parts = text.split(',');
        let seq = parts.next()?.parse().ok()?;
        Some(Cursor { seq, subagents: parts.map(subagent).collect::<Option<_>>()? })
    };
    read().ok_or_else(|| {
        Problem::invalid(format!("{text:?} is no place in a stream of events"))
            .hint("give the id of one of its messages, or an event's `seq`")
    })
}
