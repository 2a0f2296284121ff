//! What the interface shows of a project on another machine: the names of its files, and its branch.

use std::path::Path;

use futures::future::try_join_all;
use stell_connection::Connection;
use stell_proto::v1::{Caller, EntryKind, GetGitStatusRequest, ListFilesRequest};

use crate::state::exchange::Outcome;

/// Each folder is a call. This many are made at once, and this many times.
const FOLDERS_AT_ONCE: usize = 32;
const ROUNDS: usize = 8;

/// As the last checkpoint of `session` has them, or else that of the project's newest session. The
/// shallowest come first.
pub(super) async fn files(
    connection: &Connection,
    session: Option<&str>,
    directory: &str,
) -> Outcome<Vec<String>> {
    let session = match session {
        Some(id) => Some(connection.session(id).await?),
        None => connection.newest_session_in(directory).await?,
    };
    let Some(session) = session else { return Ok(Vec::new()) };
    let within = |root: &String| Path::new(directory).strip_prefix(root).ok()?.to_str();
    let start =
        within(&session.workspace).or_else(|| within(&session.checkout)).unwrap_or_default();
    let list = |path: String| {
        let (mut service, session) = (connection.files(), session.id.clone());
        async move { service.list_files(ListFilesRequest { session, seq: 0, path }).await }
    };
    let (mut folders, mut names) = (vec![start.to_owned()], Vec::new());
    for _ in 0..ROUNDS {
        let calls = Vec::from_iter(folders.drain(..folders.len().min(FOLDERS_AT_ONCE)).map(list));
        for entry in try_join_all(calls).await?.into_iter().flat_map(|it| it.into_inner().entries) {
            let name = entry.path.strip_prefix(start).unwrap_or_default().trim_start_matches('/');
            let is_folder = entry.kind() == EntryKind::Folder;
            names.push(format!("{name}{}", if is_folder { "/" } else { "" }));
            folders.extend(is_folder.then_some(entry.path));
        }
    }
    Ok(names)
}

/// Empty where it cannot be known: before there is a session, and to a narrow token.
pub(super) async fn branch(connection: &Connection, session: &str, caller: Caller) -> String {
    let request = GetGitStatusRequest { session: session.to_owned(), caller: Some(caller) };
    let status = connection.files().get_git_status(request).await;
    status.map(|status| status.into_inner().branch).unwrap_or_default()
}
