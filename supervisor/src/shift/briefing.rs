//! What the supervisor tells a model of its surroundings: its part of the system text, which a
//! session's first request fixes for good, and the instructions of folders that it comes to later.

use stell_extensions::{Instructions, Severity};
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::InstructionsLoaded;

use crate::agent::Agent;
use crate::mcp;
use crate::paths::text;
use crate::tasks::roles;
use crate::tools::{self, task};

const SKILL_CATALOGUE_BYTES: usize = 8_000;

pub(crate) fn system_text(agent: &Agent) -> Result<String, Problem> {
    let setup = &agent.run.setup;
    let skipped = setup.instructions().skipped.iter().filter(|it| it.severity == Severity::Warning);
    skipped
        .filter(|_| agent.parent.is_none())
        .try_for_each(|it| agent.session.warn(it.to_string()))?;
    let skills = || {
        format!(
            "Skills for `load_skill`:\n{}",
            setup.library.skill_catalogue(SKILL_CATALOGUE_BYTES)
        )
    };
    let sections = [
        Some(agent.role.instructions.clone()),
        task::is_available(agent).then(|| roles::catalogue(setup)),
        tools::is_permitted(agent, "load_skill").then(skills),
        Some(mcp::overview(agent)),
        Some(as_seen_by(agent, setup.instructions().clone()).text()),
    ];
    let sections =
        sections.iter().flatten().map(|section| section.trim()).filter(|it| !it.is_empty());
    Ok(sections.collect::<Vec<_>>().join("\n\n"))
}

/// The instructions that are news to an agent which makes this call. They are read from the user's
/// checkout, since the supervisor opens nothing in a worktree.
pub(crate) fn deeper_instructions(agent: &Agent, effect: &Effect) -> Vec<InstructionsLoaded> {
    let targets = match effect {
        Effect::Read(targets) | Effect::Write(targets) => &targets[..],
        Effect::Convert { product, .. } => std::slice::from_ref(product),
        _ => return Vec::new(),
    };
    let touched = targets.iter().filter_map(|it| it.real.strip_prefix(&agent.site.workspace).ok());
    let seen = agent.session.read(|state| state.intake.instructions.clone());
    let found = agent.run.setup.instructions_for(&Vec::from_iter(touched), &seen);
    let files = as_seen_by(agent, found).files.into_iter();
    files.map(|file| InstructionsLoaded { path: text(&file.real), text: file.section() }).collect()
}

/// Names the project's files by their place in the agent's own workspace.
fn as_seen_by(agent: &Agent, mut instructions: Instructions) -> Instructions {
    for file in &mut instructions.files {
        if let Ok(inner) = file.origin.path.strip_prefix(&agent.run.setup.project.location.root) {
            file.origin.path = agent.site.workspace.join(inner);
        }
    }
    instructions
}
