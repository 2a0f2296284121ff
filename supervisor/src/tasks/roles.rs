//! The kinds of agent that a task can name.

use stell_proto::Problem;
use stell_proto::v1::AgentRole;

use crate::setup::Setup;
use crate::shorten;

pub(crate) const GENERAL: &str = "general";
pub(super) const REVIEW: &str = "review";

const EDITORS: [&str; 4] = ["write_file", "edit_file", "apply_patch", "notebook_edit"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Files {
    Read,
    Try,
    Change,
}

const BUILT_IN: [(&str, &str, Files, &str); 5] = [
    (GENERAL, "the default", Files::Change, ""),
    ("explore", "searches", Files::Read, include_str!("roles/explore.md")),
    ("plan", "designs", Files::Read, include_str!("roles/plan.md")),
    (REVIEW, "finds faults", Files::Read, include_str!("roles/review.md")),
    ("verify", "builds and tries", Files::Try, include_str!("roles/verify.md")),
];

/// The role of this name, and the model that it asks for.
pub(super) fn find(_setup: &Setup, name: &str) -> Result<(AgentRole, Option<String>), Problem> {
    // Claude Code's skills and commands know them as `Explore`, `Plan` and `general-purpose`.
    let wanted = name.strip_suffix("-purpose").unwrap_or(name);
    let Some((name, _, files, instructions)) =
        BUILT_IN.into_iter().find(|(known, ..)| known.eq_ignore_ascii_case(wanted))
    else {
        let known = BUILT_IN.map(|(name, ..)| name).join(", ");
        return Err(Problem::invalid(format!(
            "There is no agent {:?}. There are: {known}.",
            shorten(name, 80)
        )));
    };
    let role = AgentRole {
        name: name.to_owned(),
        instructions: instructions.to_owned(),
        denied_tools: EDITORS
            .iter()
            .filter(|_| files == Files::Read)
            .map(|it| (*it).into())
            .collect(),
        read_only: files == Files::Read,
        scratch: files == Files::Try,
        ..AgentRole::default()
    };
    Ok((role, None))
}

/// For the system text.
pub(crate) fn catalogue(_setup: &Setup) -> String {
    let built_in = BUILT_IN.map(|(name, description, ..)| format!("{name} ({description})"));
    format!("Agents for `task`: {}.", built_in.join(", "))
}
