//! The list of sessions, newest first. A page is fetched when it is reached.

use std::path::Path;

use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use stell_proto::v1::{ListSessionsRequest, ListSessionsResponse, Session};
use tonic::Status;

use crate::Connection;

impl Connection {
    /// Every session whose prompts and answers hold the words of `query`.
    pub fn list_sessions(&self, query: &str) -> BoxStream<'static, Result<Session, Status>> {
        let first = ListSessionsRequest { query: query.to_owned(), ..Default::default() };
        let sessions =
            |page: ListSessionsResponse| stream::iter(page.sessions).map(Ok::<_, Status>);
        self.session_pages(first).map_ok(sessions).try_flatten().boxed()
    }

    /// The newest top session that has had a turn in the project that holds `directory`.
    pub async fn newest_session_in(&self, directory: &str) -> Result<Option<Session>, Status> {
        let mut sessions = self.list_sessions("");
        while let Some(session) = sessions.try_next().await? {
            let holds = |root: &str| !root.is_empty() && Path::new(directory).starts_with(root);
            let is_near = holds(&session.workspace) || holds(&session.checkout);
            if is_near && session.parent.is_none() && session.turn_seq > 0 {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }

    /// The page that `first` asks for, and all after it.
    pub fn session_pages(
        &self,
        first: ListSessionsRequest,
    ) -> BoxStream<'static, Result<ListSessionsResponse, Status>> {
        let connection = self.clone();
        let step = move |request: Option<ListSessionsRequest>| {
            let mut sessions = connection.sessions();
            async move {
                let Some(request) = request else { return Ok::<_, Status>(None) };
                let page = sessions.list_sessions(request.clone()).await?.into_inner();
                let token = Some(page.next_page_token.clone()).filter(|token| !token.is_empty());
                let next = token.map(|page_token| ListSessionsRequest { page_token, ..request });
                Ok(Some((page, next)))
            }
        };
        stream::try_unfold(Some(first), step).boxed()
    }
}
