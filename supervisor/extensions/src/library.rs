//! All that was found and counts, by name.

mod loader;
mod servers;
mod settings;
mod shelf;
mod trust;
mod unread;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use loader::Loader;
pub use loader::load;
pub(crate) use settings::json;
pub use settings::{Effect, Rule};
use shelf::Shelf;
pub use trust::{Privilege, Unscreened};

use crate::hooks::{Hook, Occasion};
use crate::instructions::{Gatherer, Outsider};
use crate::words::{keywords, one_line};
use crate::{
    Agent, AgentError, Cache, Instructions, Level, McpServer, Skill, Skipped, Sources, catalogue,
};

#[derive(Clone, Debug)]
pub struct Library {
    skills: Shelf<Arc<Skill>>,
    commands: Shelf<Arc<Skill>>,
    /// A broken file keeps its place, so that no agent with wider limits stands in for it.
    agents: Shelf<Result<Arc<Agent>, AgentError>>,
    hooks: Vec<Hook>,
    rules: Vec<Rule>,
    mcp_servers: Vec<McpServer>,
    outsiders: Vec<Outsider>,
    skipped: Vec<Skipped>,
}

impl Library {
    pub fn skills(&self) -> impl Iterator<Item = &Arc<Skill>> {
        self.skills.iter()
    }

    /// Whoever asks for the model checks `is_model_invocable`.
    pub fn skill(&self, name: &str) -> Option<&Arc<Skill>> {
        self.skills.get(name)
    }

    /// The skills that the model may load, in at most `max_bytes`.
    pub fn skill_catalogue(&self, max_bytes: usize) -> String {
        let mut skills: Vec<_> = self.skills().filter(|skill| skill.is_model_invocable).collect();
        skills.sort_by_key(|skill| Reverse(&skill.origin.level));
        let entries: Vec<_> = skills.iter().map(|it| (&*it.name, &*it.description)).collect();
        catalogue::render(&entries, max_bytes)
    }

    /// The skills that the model may load and that have to do with `query`, the best first.
    pub fn search_skills(&self, query: &str, limit: usize) -> Vec<&Arc<Skill>> {
        let keywords = keywords(&query[..query.floor_char_boundary(1024)]);
        let skills = self.skills().filter(|skill| skill.is_model_invocable);
        let mut scored: Vec<_> = skills.map(|skill| (skill.relevance(&keywords), skill)).collect();
        scored.retain(|(score, _)| *score > 0);
        scored.sort_by_key(|(score, _)| Reverse(*score));
        scored.into_iter().take(limit).map(|(_, skill)| skill).collect()
    }

    /// The skills with a trigger that `prompt` holds.
    pub fn triggered_by(&self, prompt: &str) -> Vec<&Arc<Skill>> {
        let prompt = one_line(prompt).to_lowercase();
        self.skills()
            .filter(|skill| skill.is_model_invocable && skill.is_triggered_by(&prompt))
            .collect()
    }

    /// What `/name` runs: a skill before a command, but a built-in one last.
    pub fn command(&self, name: &str) -> Option<&Arc<Skill>> {
        let both = [self.skills.get(name), self.commands.get(name)].into_iter().flatten();
        both.filter(|skill| skill.is_user_invocable)
            .min_by_key(|skill| (skill.origin.level == Level::BuiltIn, skill.name != name))
    }

    /// All that can follow a slash, skills included, by name.
    pub fn commands(&self) -> Vec<&Arc<Skill>> {
        let mut all: Vec<_> = self.skills.iter().chain(self.commands.iter()).collect();
        all.retain(|it| self.command(&it.name).is_some_and(|winner| Arc::ptr_eq(winner, it)));
        all.sort_by_key(|skill| &skill.name);
        all
    }

    pub fn agents(&self) -> impl Iterator<Item = &Arc<Agent>> {
        self.agents.iter().flatten()
    }

    pub fn agent(&self, name: &str) -> Result<&Arc<Agent>, AgentError> {
        match self.agents.get(name) {
            Some(found) => found.as_ref().map_err(Clone::clone),
            None => Err(AgentError::Unknown { name: name.to_owned() }),
        }
    }

    /// The declared agents, in at most `max_bytes`.
    pub fn agent_catalogue(&self, max_bytes: usize) -> String {
        let mut agents: Vec<_> = self.agents().collect();
        agents.sort_by_key(|agent| Reverse(&agent.origin.level));
        let describe = |agent: &&Arc<Agent>| match &agent.when_to_use {
            Some(when) if *when != agent.description => format!("{} {when}", agent.description),
            _ => agent.description.clone(),
        };
        let descriptions: Vec<_> = agents.iter().map(describe).collect();
        let entries = agents.iter().zip(&descriptions).map(|(it, text)| (&*it.name, &**text));
        catalogue::render(&entries.collect::<Vec<_>>(), max_bytes)
    }

    pub fn hooks(&self) -> &[Hook] {
        &self.hooks
    }

    /// The hooks to run. A command that several files give runs once.
    pub fn hooks_for(&self, occasion: &Occasion<'_>) -> Vec<&Hook> {
        let mut seen = HashSet::new();
        let hooks = self.hooks.iter().filter(|hook| hook.applies_to(occasion));
        hooks
            .filter(|hook| {
                seen.insert((&hook.command, &hook.condition, hook.origin.level.plugin_root()))
            })
            .collect()
    }

    /// The scripts in the workspace that judge calls, from its root.
    pub fn guard_scripts(&self, workspace: &Path) -> Vec<PathBuf> {
        let guards = self.hooks.iter().filter(|hook| hook.event.guards());
        guards.flat_map(|hook| hook.scripts(workspace)).collect()
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// One for each name.
    pub fn mcp_servers(&self) -> &[McpServer] {
        &self.mcp_servers
    }

    /// What was left out, but for instructions, which have a list of their own.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The user's instructions, then the project's from its root down to the starting directory.
    pub fn instructions(&self, sources: &Sources<'_>, cache: &Cache) -> Instructions {
        let mut gatherer = Gatherer::new(sources, cache, &self.outsiders, &[]);
        gatherer.add_global();
        gatherer.add_folder(sources.workspace);
        let below = sources.directory.strip_prefix(sources.workspace).unwrap_or(Path::new(""));
        let mut folder = sources.workspace.to_owned();
        for name in below {
            folder.push(name);
            gatherer.add_folder(&folder);
        }
        gatherer.finish()
    }

    /// What is added to the instructions of the `start` by touching these paths, which start at the
    /// workspace's root. The files with a real path in `seen` are left out.
    pub fn deeper(
        &self,
        sources: &Sources<'_>,
        cache: &Cache,
        start: &Instructions,
        touched: &[&Path],
        seen: &[PathBuf],
    ) -> Instructions {
        let seen: Vec<_> = start.files.iter().map(|it| &it.real).chain(seen).cloned().collect();
        let mut gatherer = Gatherer::new(sources, cache, &self.outsiders, &seen);
        let folders = touched.iter().flat_map(|path| path.ancestors());
        for folder in BTreeSet::from_iter(folders.map(|it| sources.workspace.join(it))) {
            if !sources.directory.starts_with(&folder) && folder.is_dir() {
                gatherer.add_folder(&folder);
            }
        }
        gatherer.add_concerned(&start.waiting, touched);
        gatherer.finish()
    }
}
