//! What in a project's files runs a program, names an endpoint or widens a permission.

use std::collections::BTreeMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Effect, Library};
use crate::hooks::Hook;
use crate::{Level, Origin, Skill};

/// What was found, before it is known whether the project is trusted. Nothing in it can be used.
#[derive(Clone, Debug)]
pub struct Unscreened(pub(super) Library);

/// One thing that a file asks for. A key may come more than once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Privilege {
    pub key: String,
    pub value: String,
    pub file: PathBuf,
}

impl From<&Hook> for Privilege {
    fn from(hook: &Hook) -> Self {
        let key = match hook.matcher() {
            "" => format!("hooks.{}", hook.event),
            matcher => format!("hooks.{}({matcher})", hook.event),
        };
        let key = key + &hook.condition.as_ref().map(|it| format!(" if {it}")).unwrap_or_default();
        Self { key, value: hook.command.clone(), file: hook.origin.path.clone() }
    }
}

impl Unscreened {
    /// What counts only in a trusted project, sorted. It is the same wherever a session starts.
    pub fn needs_trust(&self) -> Vec<Privilege> {
        self.0.privileges(|level| *level == Level::Project)
    }

    pub fn screened(self, is_trusted: bool) -> Library {
        self.screened_keeping(is_trusted, |_| false)
    }

    /// A hook that `was_trusted` as it is stays, so that no change beside it disarms a guard.
    pub fn screened_keeping(
        self,
        is_trusted: bool,
        was_trusted: impl Fn(Privilege) -> bool,
    ) -> Library {
        let mut library = self.0;
        if !is_trusted {
            library.hooks.retain(|it| it.origin.level != Level::Project || was_trusted(it.into()));
            library.withhold();
        }
        // Only now, so that an untrusted entry does not take the place of one of the user's.
        let servers = mem::take(&mut library.mcp_servers).into_iter();
        let by_name: BTreeMap<_, _> = servers.map(|server| (server.name.clone(), server)).collect();
        library.mcp_servers = by_name.into_values().collect();
        library
    }
}

impl Library {
    /// Whatever is listed here is taken away in [`Unscreened::screened_keeping`].
    pub(crate) fn privileges(&self, is_asked: impl Fn(&Level) -> bool) -> Vec<Privilege> {
        let hooks = self.hooks.iter().filter(|hook| is_asked(&hook.origin.level));
        let mut all: Vec<_> = hooks.map(Privilege::from).collect();
        let mut add = |file: &Path, key: String, value: &str| {
            all.push(Privilege { key, value: value.to_owned(), file: file.to_owned() });
        };
        for rule in self.rules.iter().filter(|rule| is_asked(&rule.origin.level)) {
            if rule.effect == Effect::Allow {
                add(&rule.origin.path, "permissions.allow".into(), &rule.text);
            }
        }
        for server in self.mcp_servers.iter().filter(|server| is_asked(&server.origin.level)) {
            let mut entry = server.entry.clone();
            entry.sort_all_objects();
            add(&server.origin.path, format!("mcpServers.{}", server.name), &entry.to_string());
        }
        for (kind, shelf) in [("skills", &self.skills), ("commands", &self.commands)] {
            for skill in shelf.iter().filter(|skill| is_asked(&skill.origin.level)) {
                for (field, value) in privileges_of(skill) {
                    add(&skill.origin.path, format!("{kind}.{}.{field}", skill.name), value);
                }
            }
        }
        for agent in self.agents().filter(|agent| is_asked(&agent.origin.level)) {
            for (field, value) in [("model", &agent.model), ("runner", &agent.runner)] {
                if let Some(value) = value {
                    add(&agent.origin.path, format!("agents.{}.{field}", agent.name), value);
                }
            }
        }
        for outsider in &self.outsiders {
            add(&outsider.named_in, "imports".into(), &outsider.real.to_string_lossy());
        }
        all.sort();
        all.dedup();
        all
    }

    fn withhold(&mut self) {
        let is_the_projects = |origin: &Origin| origin.level == Level::Project;

        self.rules.retain(|rule| !is_the_projects(&rule.origin) || rule.effect != Effect::Allow);
        self.mcp_servers.retain(|server| !is_the_projects(&server.origin));
        for skill in self.skills.iter_mut().chain(self.commands.iter_mut()) {
            if is_the_projects(&skill.origin) && privileges_of(skill).next().is_some() {
                let skill = Arc::make_mut(skill);
                skill.allowed_tools.clear();
                skill.commands.clear();
                skill.model = None;
            }
        }
        for agent in self.agents.iter_mut().flatten() {
            if is_the_projects(&agent.origin) && (agent.model.is_some() || agent.runner.is_some()) {
                let agent = Arc::make_mut(agent);
                (agent.model, agent.runner) = (None, None);
            }
        }
        self.outsiders.clear();
    }
}

fn privileges_of(skill: &Skill) -> impl Iterator<Item = (&'static str, &String)> {
    let rules = skill.allowed_tools.iter().map(|rule| ("allowed-tools", rule));
    let commands = skill.commands.iter().map(|command| ("runs", command));
    rules.chain(commands).chain(skill.model.iter().map(|model| ("model", model)))
}
