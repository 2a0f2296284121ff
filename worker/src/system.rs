//! The system text. It is built once in a session and repeated from the log, so that every request
//! extends the last.

use std::env::consts::{ARCH, OS};

use stell_proto::v1::SessionCreated;

/// `extra` is the supervisor's part: the role, the user's instructions, skills and agents.
pub(crate) fn build(session: &SessionCreated, extra: &str) -> String {
    let SessionCreated { workspace, directory, .. } = session;
    let mut sections = vec![include_str!("system.md").to_owned()];
    if !session.parent.is_empty() {
        sections.push(include_str!("subagent.md").to_owned());
    }
    sections.push(format!(
        "Workspace: {workspace}\nCommands and relative paths start in: {directory}\n\
         Platform: {OS} {ARCH}\n"
    ));
    sections.extend((!extra.is_empty()).then(|| format!("{extra}\n")));
    sections.join("\n")
}
