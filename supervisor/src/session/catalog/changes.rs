//! Telling watchers which sessions have changed. One that is slow holds one entry for each session.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex, Weak};

use stell_proto::SessionId;
use stell_proto::v1::{Session, WatchSessionsResponse};
use tokio::sync::Notify;

use crate::lock;

#[derive(Debug, Default)]
pub(crate) struct Changes(Mutex<Vec<Weak<Inbox>>>);

#[derive(Debug, Default)]
pub(crate) struct Inbox {
    /// `None` for a session that is gone.
    unread: Mutex<BTreeMap<SessionId, Option<Session>>>,
    bell: Notify,
}

impl Changes {
    pub(crate) fn subscribe(&self) -> Arc<Inbox> {
        let inbox = Arc::default();
        lock(&self.0).push(Arc::downgrade(&inbox));
        inbox
    }

    pub(super) fn tell(&self, id: &SessionId, session: Option<&Session>) {
        lock(&self.0).retain(|inbox| {
            let Some(inbox) = inbox.upgrade() else { return false };
            lock(&inbox.unread).insert(id.clone(), session.cloned());
            inbox.bell.notify_one();
            true
        });
    }
}

impl Inbox {
    /// Waits for a change, and gives all that there are.
    pub(crate) async fn next(&self) -> WatchSessionsResponse {
        let mut changes = WatchSessionsResponse::default();
        while changes == WatchSessionsResponse::default() {
            self.bell.notified().await;
            for (id, session) in mem::take(&mut *lock(&self.unread)) {
                match session {
                    Some(session) => {
                        changes.sessions.push(Session { id: id.to_string(), ..session })
                    }
                    None => changes.deleted.push(id.to_string()),
                }
            }
        }
        changes
    }
}
