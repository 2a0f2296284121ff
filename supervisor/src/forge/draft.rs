//! A forge's draft. It replaces only one that the same session has made.

use stell_package::Package;
use stell_proto::v1::McpDraftOrigin;
use stell_proto::{Home, Problem, SessionId};

use super::name::NAMING;
use crate::lock;
use crate::mcp::packages::{Draft, Shelf};

/// The first line of a draft's report. Only stell writes that: an imported draft has none.
fn signature(session: &SessionId) -> String {
    format!("It was written in session {session}.\n")
}

/// Fails if there is a draft of this name that is not the session's.
pub(super) fn require_own(home: &Home, session: &SessionId, name: &str) -> Result<(), Problem> {
    let shelf = Shelf::of(home);
    if !shelf.has_draft(name) || shelf.draft(name)?.trial.starts_with(&signature(session)) {
        return Ok(());
    }
    Err(Problem::failed(format!(
        "there is another draft {name:?}, which the user has yet to accept or discard"
    ))
    .hint(format!("`stell mcp review {name}` shows it")))
}

pub(super) fn save(
    home: &Home,
    session: &SessionId,
    package: Package,
    report: &str,
) -> Result<(), Problem> {
    let _naming = lock(&NAMING);
    require_own(home, session, &package.manifest().name)?;
    let trial = signature(session) + report;
    Shelf::of(home).save(&Draft { package, origin: McpDraftOrigin::Forged, trial })
}
