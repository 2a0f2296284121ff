//! Goes through the places where files are kept, from the weakest claim on a name to the strongest.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::shelf::Shelf;
use super::{Library, Unscreened};
use crate::disk::Extent;
use crate::front_matter::HEAD_BYTES;
use crate::instructions::Gatherer;
use crate::reader::{Reader, Wanted};
use crate::skill::{Body, Naming, Placeholders, Slot};
use crate::{Agent, AgentError, Cache, Level, Origin, Skill, Sources, plugins};

/// Reads all that is there. It cannot fail: what cannot be read is listed as skipped.
pub fn load(sources: &Sources<'_>, cache: &Cache) -> Unscreened {
    let Sources { stell_home, user_home, workspace, directory, may_read, .. } = *sources;
    let mut loader = Loader::new(may_read, cache);
    loader.add_built_in();
    plugins::add_installed(&mut loader, stell_home);

    loader.reader.skipped.extend_from_slice(&sources.relocations.refused);
    let user = |path: &str| Level::User.at(sources.users(path));
    loader.add_skills(&user(".codex/skills"));
    loader.add_commands(&user(".codex/prompts"), Placeholders::Codex);
    loader.add_codex_config(&user(".codex/config.toml"));
    loader.note_unread_in_codex(&user(".codex"));
    loader.add_skills(&user(".agents/skills"));
    loader.add_prompts(&user(".claude"));
    loader.add_settings(&user(".claude/settings.json"));
    loader.add_prompts(&Level::User.at(stell_home));
    loader.add_hooks_file(&Level::User.at(stell_home.join("hooks.json")));

    // Where the workspace is the home folder, the user's files are not the project's as well.
    let project = |path: &str| Level::Project.at(workspace.join(path));
    if workspace != user_home {
        loader.add_skills(&project(".codex/skills"));
        loader.add_codex_config(&project(".codex/config.toml"));
        loader.note_unread_in_codex(&project(".codex"));
        loader.add_skills(&project(".agents/skills"));
        loader.add_prompts(&project(".claude"));
        loader.add_settings(&project(".claude/settings.json"));
    }
    loader.add_settings(&project(".claude/settings.local.json"));
    if workspace.join(".stell") != stell_home {
        loader.add_prompts(&project(".stell"));
        loader.add_hooks_file(&project(".stell/hooks.json"));
    }
    loader.add_claude_servers(&user(".claude.json"), &project(".mcp.json"), sources);
    if directory != workspace && directory.join(".claude").is_dir() {
        let reason = "only instructions are read here; the rest belongs at the workspace's root";
        loader.reader.skipped.push(Level::Project.at(directory.join(".claude")).warning(reason));
    }

    // Only the root's files are asked, so that trust does not depend on where a session starts.
    let mut gatherer = Gatherer::new(sources, cache, &[], &[]);
    gatherer.add_folder(workspace);
    loader.library.outsiders = gatherer.withheld;
    Unscreened(loader.finish())
}

pub(crate) struct Loader<'a> {
    pub(crate) reader: Reader<'a>,
    pub(super) library: Library,
    /// The names of the servers that the user has turned off in Claude Code's `.mcp.json` list.
    pub(super) declined_servers: Vec<String>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(may_read: &'a dyn Fn(&Path) -> bool, cache: &'a Cache) -> Self {
        let library = Library {
            skills: Shelf::new(),
            commands: Shelf::new(),
            agents: Shelf::new(),
            hooks: Vec::new(),
            rules: Vec::new(),
            mcp_servers: Vec::new(),
            outsiders: Vec::new(),
            skipped: Vec::new(),
        };
        Self { reader: Reader::new(may_read, cache), library, declined_servers: Vec::new() }
    }

    pub(crate) fn finish(self) -> Library {
        Library { skipped: self.reader.skipped, ..self.library }
    }

    fn add_built_in(&mut self) {
        static SKILLS: LazyLock<[Arc<Skill>; 3]> = LazyLock::new(|| {
            [
                built_in("commit", include_str!("../prompts/commit.md")),
                built_in("debug", include_str!("../prompts/debug.md")),
                built_in("review", include_str!("../prompts/review.md")),
            ]
        });
        static INIT: LazyLock<Arc<Skill>> =
            LazyLock::new(|| built_in("init", include_str!("../prompts/init.md")));
        for skill in SKILLS.iter() {
            shelve(&mut self.library.skills, skill);
        }
        shelve(&mut self.library.commands, &INIT);
    }

    /// Adds the `skills`, `commands` and `agents` in a folder.
    pub(crate) fn add_prompts(&mut self, folder: &Origin) {
        let below = |name: &str| folder.level.at(folder.path.join(name));
        self.add_skills(&below("skills"));
        self.add_commands(&below("commands"), Placeholders::Claude);
        self.add_agents(&below("agents"));
    }

    pub(crate) fn add_skills(&mut self, folder: &Origin) {
        for origin in self.reader.find(folder, Wanted::Skills) {
            self.add_skill(&origin);
        }
    }

    pub(crate) fn add_skill(&mut self, origin: &Origin) {
        let folder = origin.path.parent().and_then(Path::file_name).unwrap_or_default();
        let folder = folder.to_string_lossy();
        let name = Naming::Fallback(&folder);
        if let Some(skill) = self.read(Slot { origin, name, placeholders: Placeholders::Claude }) {
            shelve(&mut self.library.skills, &skill);
            self.library.skills.alias(&origin.level.qualify(&folder), &skill.name);
        }
    }

    pub(crate) fn add_commands(&mut self, folder: &Origin, placeholders: Placeholders) {
        for origin in self.reader.find(folder, Wanted::Markdown) {
            self.add_command(&origin, &folder.path, placeholders);
        }
    }

    /// `git/sync.md` below `folder` is called `git:sync`.
    pub(crate) fn add_command(
        &mut self,
        origin: &Origin,
        folder: &Path,
        placeholders: Placeholders,
    ) {
        let path = origin.path.strip_prefix(folder).unwrap_or(&origin.path).with_extension("");
        let name = path.to_string_lossy().replace('/', ":");
        if let Some(command) = self.read(Slot { origin, name: Naming::Fixed(&name), placeholders })
        {
            shelve(&mut self.library.commands, &command);
            if placeholders == Placeholders::Codex {
                self.library.commands.alias(&format!("prompts:{name}"), &command.name);
            }
        }
    }

    pub(crate) fn add_agents(&mut self, folder: &Origin) {
        for origin in self.reader.find(folder, Wanted::Markdown) {
            self.add_agent(&origin);
        }
    }

    pub(crate) fn add_agent(&mut self, origin: &Origin) {
        let broken = |text: &str, reason: String| (Agent::intended_name(text, origin), reason);
        let parsed = self.reader.try_read(origin, Extent::USUAL, |file| {
            Agent::parse(file.text, origin).map(Arc::new).map_err(|why| broken(file.text, why))
        });
        match parsed.unwrap_or_else(|error| Err(broken("", error.to_string()))) {
            Ok(agent) => {
                self.note_unsupported(origin, &agent.unsupported);
                self.library.agents.put(&agent.name, Ok(agent.clone()));
            }
            Err((name, reason)) => {
                self.reader.skipped.push(origin.warning(&reason));
                let error =
                    AgentError::Broken { name: name.clone(), path: origin.path.clone(), reason };
                self.library.agents.put(&name, Err(error));
            }
        }
    }

    fn read(&mut self, slot: Slot<'_>) -> Option<Arc<Skill>> {
        let origin = slot.origin;
        // The commands in a body must be known in advance, unless the file is the user's own.
        let is_own = origin.level == Level::User;
        let extent = if is_own { Extent::Head(HEAD_BYTES) } else { Extent::USUAL };
        let skill = self.reader.read(origin, extent, |file| {
            Skill::parse(file.text, slot, Body::File(file.real.to_owned())).map(Arc::new)
        })?;
        self.note_unsupported(origin, &skill.unsupported);
        Some(skill)
    }

    fn note_unsupported(&mut self, origin: &Origin, keys: &[&str]) {
        let warning =
            |key| origin.warning(format!("`{key}` in front matter has no effect in stell"));
        self.reader.skipped.extend(keys.iter().map(warning));
    }
}

fn shelve(shelf: &mut Shelf<Arc<Skill>>, skill: &Arc<Skill>) {
    // Only built-in items are shelved before a plugin's, which takes over their short name.
    if let (Level::Plugin { .. }, Some((_, short))) =
        (&skill.origin.level, skill.name.split_once(':'))
        && shelf.get(short).is_some_and(|other| other.origin.level == Level::BuiltIn)
    {
        shelf.remove(short);
    }
    shelf.put(&skill.name, skill.clone());
}

fn built_in(name: &str, text: &'static str) -> Arc<Skill> {
    let origin = &Level::BuiltIn.at("");
    let slot = Slot { origin, name: Naming::Fixed(name), placeholders: Placeholders::Claude };
    Arc::new(Skill::parse(text, slot, Body::BuiltIn(text)).expect("a built-in prompt is valid"))
}
