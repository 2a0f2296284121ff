//! `InboxService`.

use std::collections::HashSet;
use std::future;

use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use stell_proto::v1::inbox_service_server::{InboxService, InboxServiceServer};
use stell_proto::v1::{
    ListInboxRequest, ListInboxResponse, SessionState, WatchInboxRequest, WatchInboxResponse,
    WatchSessionsResponse,
};
use tokio::sync::watch;
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::{Api, Reply, overview, required};
use crate::unattended::inbox;

type News = BoxStream<'static, Result<WatchInboxResponse, Status>>;

const INBOX: WatchInboxResponse =
    WatchInboxResponse { inbox: true, schedules: false, goals: false };

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(InboxServiceServer::new(api));
}

impl InboxService for Api {
    async fn list_inbox(&self, request: Request<ListInboxRequest>) -> Reply<ListInboxResponse> {
        let caller = required(request.into_inner().caller)?;
        self.0.unattended.recognise(Some(&caller));
        let questions = overview::questions(&self.0, "")?;
        Ok(inbox::gather(&self.0, caller, questions).await?.into())
    }

    type WatchInboxStream = News;

    async fn watch_inbox(&self, _: Request<WatchInboxRequest>) -> Reply<News> {
        let (unattended, mut running) = (&self.0.unattended, HashSet::new());
        // This one keeps the supervisor, and ends the whole with an error when that stops.
        let sessions = overview::changes(&self.0).try_filter_map(move |changes| {
            future::ready(Ok(is_news(&mut running, changes).then_some(INBOX)))
        });
        let sources = [
            sessions.boxed(),
            on(unattended.schedules.changes(), WatchInboxResponse { schedules: true, ..INBOX }),
            on(unattended.goals.changes(), WatchInboxResponse { goals: true, ..INBOX }),
        ];
        let all = WatchInboxResponse { schedules: true, goals: true, ..INBOX };
        Ok(Response::new(stream::iter([Ok(all)]).chain(stream::select_all(sources)).boxed()))
    }
}

/// The steps of a session that goes on running change nothing that waits.
fn is_news(running: &mut HashSet<String>, changes: WatchSessionsResponse) -> bool {
    changes.sessions.into_iter().fold(!changes.deleted.is_empty(), |any, session| {
        if session.state() == SessionState::Running {
            running.insert(session.id) || any
        } else {
            running.remove(&session.id);
            true
        }
    })
}

fn on(changes: watch::Receiver<()>, news: WatchInboxResponse) -> News {
    let next = move |mut changes: watch::Receiver<()>| async move {
        changes.changed().await.ok()?;
        Some((Ok(news), changes))
    };
    stream::unfold(changes, next).boxed()
}
