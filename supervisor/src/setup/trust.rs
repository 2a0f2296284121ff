//! A project's own settings come with a clone, so only its restrictions count by themselves. The
//! rest counts while it is exactly what the user trusted.

use std::fs;
use std::path::PathBuf;

use stell_extensions::Privilege;
use stell_proto::Problem;
use stell_sandbox::TierChoice;
use stell_settings::{Entry, Layer, Stack};

use super::{Project, ReadLayer, Settings};

/// Lists that can only take rights away.
const RESTRICTIONS: [&str; 5] =
    ["permissions.deny", "permissions.ask", "sandbox.hide", "sandbox.protect", "tools.disabled"];

/// What there is to trust in a project.
#[derive(Debug)]
pub(crate) struct Review {
    settings: Layer,
    /// What its other files do that needs trust: hooks, MCP servers, rules that allow.
    privileges: Vec<Entry>,
    restrictions: Layer,
    record: PathBuf,
    /// Its lines: the digest of all that was trusted, and then that of each hook in it.
    trusted: Vec<String>,
}

impl Review {
    pub(super) fn of(project: &Project, read: ReadLayer) -> Result<Self, Problem> {
        let file = project.location.root.join(".stell/config.toml");
        // In the home directory that file is the user's own.
        let is_users = file.canonicalize().ok() == project.home.config_file().canonicalize().ok();
        let layer = if is_users { Layer::default() } else { read(&file)? };
        let (restrictions, entries) =
            layer.entries.into_iter().partition(|entry| RESTRICTIONS.contains(&&*entry.key()));
        let record = project.folder.join("trusted.v1");
        Ok(Self {
            settings: Layer { entries },
            privileges: Vec::new(),
            restrictions: Layer { entries: restrictions },
            trusted: fs::read_to_string(&record)
                .unwrap_or_default()
                .lines()
                .map(Into::into)
                .collect(),
            record,
        })
    }

    /// The patterns of `sandbox.hide`, the project's on top of those `below`.
    pub(super) fn hide(&self, below: &Stack) -> Vec<String> {
        let entries = below.entries().chain(&self.restrictions.entries);
        let lists = entries
            .filter(|it| it.path == ["sandbox", "hide"])
            .filter_map(|it| it.value.as_array());
        lists.flatten().filter_map(|pattern| Some(pattern.as_str()?.to_owned())).collect()
    }

    pub(super) fn add(&mut self, privileges: Vec<Privilege>) {
        self.add_entries(privileges.into_iter().map(entry_of));
    }

    pub(super) fn add_entries(&mut self, entries: impl IntoIterator<Item = Entry>) {
        self.privileges.extend(entries);
    }

    /// All that needs trust.
    pub(crate) fn content(&self) -> Layer {
        Layer { entries: [&self.settings.entries[..], &self.privileges].concat() }
    }

    pub(super) fn is_trusted(&self) -> bool {
        self.trusted.first() == Some(&self.content().digest())
    }

    /// Whether this hook was, just so, a part of what was last trusted.
    pub(super) fn was_trusted(&self, hook: Privilege) -> bool {
        self.knows(&entry_of(hook))
    }

    fn knows(&self, hook: &Entry) -> bool {
        self.trusted.iter().skip(1).any(|digest| *digest == digest_of(hook))
    }

    /// The project's settings that count on top of `below`, and all that is withheld.
    pub(super) fn screen(
        &self,
        is_trusted: bool,
        below: &Stack,
    ) -> Result<(Layer, Layer), Problem> {
        let entries = self.settings.entries.clone();
        let (mut counted, mut withheld) = if entries.is_empty() || is_trusted {
            (entries, Vec::new())
        } else {
            let mut with_project = below.clone();
            with_project.push(self.settings.clone());
            let (old, new) = (below.resolve()?, with_project.resolve()?);
            entries.into_iter().partition(|entry| tightens(entry, &old, &new))
        };
        counted.extend_from_slice(&self.restrictions.entries);
        withheld
            .extend(self.privileges.iter().filter(|it| !is_trusted && !self.knows(it)).cloned());
        Ok((Layer { entries: counted }, Layer { entries: withheld }))
    }

    /// Trusts the content with this digest, or nothing if it is empty.
    pub(crate) fn trust(&self, digest: &str) -> Result<(), Problem> {
        if !digest.is_empty() && digest != self.content().digest() {
            return Err(Problem::failed(
                "the project's settings have changed since they were shown",
            )
            .hint("run `stell trust` again"));
        }
        let hooks = self.privileges.iter().filter(|it| !digest.is_empty() && it.path[0] == "hooks");
        let lines: Vec<_> = [digest.to_owned()].into_iter().chain(hooks.map(digest_of)).collect();
        Ok(stell_store::replace_file(&self.record, lines.join("\n").as_bytes())?)
    }
}

fn entry_of(Privilege { key, value, file }: Privilege) -> Entry {
    let path = key.split('.').map(str::to_owned).collect();
    Entry { path, value: value.into(), origin: file.display().to_string() }
}

fn digest_of(entry: &Entry) -> String {
    Layer { entries: vec![entry.clone()] }.digest()
}

fn tightens(entry: &Entry, old: &Settings, new: &Settings) -> bool {
    let lowers = |cap: fn(&Settings) -> u64| cap(old) == 0 || (1..=cap(old)).contains(&cap(new));
    match entry.key().as_str() {
        "mode" => new.mode <= old.mode,
        "sandbox.level" => new.sandbox.level <= old.sandbox.level,
        "sandbox.tier" => new.sandbox.tier == TierChoice::Full,
        "sandbox.max_processes" => lowers(|settings| settings.sandbox.max_processes),
        "sandbox.max_memory_mib" => lowers(|settings| settings.sandbox.max_memory_mib),
        "sandbox.max_temp_mib" => lowers(|settings| settings.sandbox.max_temp_mib),
        "agents.max_parallel" => new.agents.max_parallel <= old.agents.max_parallel,
        "agents.max_depth" => new.agents.max_depth <= old.agents.max_depth,
        "agents.max_count" => new.agents.max_count <= old.agents.max_count,
        "agents.coordinator" => new.agents.coordinator,
        // It only says where in the project some Markdown is.
        "wiki.folder" => true,
        "telemetry.content" => entry.value == false.into(),
        "memory.recall" | "memory.extract" | "memory.consolidate" => entry.value == false.into(),
        _ => false,
    }
}
