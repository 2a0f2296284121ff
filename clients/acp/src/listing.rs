//! `session/list`: the sessions that an editor can load.

use std::path::Path;

use agent_client_protocol::v1::schema::{ListSessionsRequest, ListSessionsResponse, SessionInfo};
use futures::TryStreamExt;
use stell_connection::Connector;
use stell_proto::Problem;
use stell_proto::v1::{self, ReviewTrustRequest, Session, SessionState};

use crate::place::Place;

/// Top sessions that have had a turn, newest first. A page is empty only if it is the last.
pub(crate) async fn page(
    connector: &Connector,
    there: &Path,
    request: ListSessionsRequest,
) -> Result<ListSessionsResponse, Problem> {
    let (connection, workspace) = match &request.cwd {
        Some(cwd) => {
            let (place, connection) = Place::connect(connector, there, cwd, Vec::new()).await?;
            let request = ReviewTrustRequest { caller: Some(place.caller) };
            let review = connection.supervisor().review_trust(request).await?.into_inner();
            (connection, Some(review.workspace))
        }
        None => (connector.connect().await?, None),
    };
    let describe = |session: Session| {
        let is_thread = session.parent.is_none() && session.state() != SessionState::New;
        let project =
            if session.checkout.is_empty() { session.workspace } else { session.checkout };
        (is_thread && workspace.as_ref().is_none_or(|wanted| *wanted == project)).then(|| {
            SessionInfo::new(session.id, request.cwd.clone().unwrap_or(project.into()))
                .title(Some(session.title).filter(|title| !title.is_empty()))
                .updated_at(session.updated.map(|time| time.to_string()))
        })
    };
    let page_token = request.cursor.clone().unwrap_or_default();
    let first = v1::ListSessionsRequest { page_token, ..Default::default() };
    let mut pages = connection.session_pages(first);
    while let Some(page) = pages.try_next().await? {
        let sessions = Vec::from_iter(page.sessions.into_iter().filter_map(describe));
        if !sessions.is_empty() {
            let next = Some(page.next_page_token).filter(|token| !token.is_empty());
            return Ok(ListSessionsResponse::new(sessions).next_cursor(next));
        }
    }
    Ok(ListSessionsResponse::new(Vec::new()))
}
