//! The supervisor's part of the system text. A session's first request fixes it for good.

use crate::agent::Agent;
use crate::mcp;
use crate::tasks::roles;
use crate::tools::task;

pub(crate) fn system_text(agent: &Agent) -> String {
    let sections = [
        agent.role.instructions.clone(),
        if task::is_available(agent) { roles::catalogue(&agent.run.setup) } else { String::new() },
        mcp::overview(agent),
    ];
    let sections = sections.iter().map(|section| section.trim()).filter(|it| !it.is_empty());
    sections.collect::<Vec<_>>().join("\n\n")
}
