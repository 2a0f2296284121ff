//! The files that users keep for their agents, and how they join the settings.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use stell_extensions::{
    Cache, Effect, Instructions, Library, McpFormat, Severity, Sources, Unscreened,
};
use stell_mcp::ServerSettings;
use stell_proto::Problem;
use stell_sandbox::PathSet;
use tokio::task::block_in_place;

use super::{Project, Settings, Setup};

static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);

/// Where to look, and what no link in a project may lead to.
#[derive(Debug)]
pub(super) struct Finder {
    stell_home: PathBuf,
    user_home: PathBuf,
    workspace: PathBuf,
    directory: PathBuf,
    hidden: PathSet,
}

impl Finder {
    pub(super) fn new(
        project: &Project,
        directory: &Path,
        user_home: &Path,
        hide: &[String],
    ) -> Result<Self, Problem> {
        let (stell_home, workspace) = (project.home.path(), &project.location.root);
        let hide = PathSet::new(hide, workspace, user_home).map_err(Problem::invalid)?;
        let secrets = stell_sandbox::secrets(user_home).union(&PathSet::literal(stell_home));
        Ok(Self {
            hidden: secrets.sparing(workspace).union(&hide),
            stell_home: stell_home.to_owned(),
            user_home: user_home.to_owned(),
            workspace: workspace.clone(),
            directory: directory.to_owned(),
        })
    }

    fn read<T>(&self, read: impl FnOnce(&Sources<'_>, &Cache) -> T) -> T {
        let Self { stell_home, user_home, workspace, directory, hidden } = self;
        let may_read = &|path: &Path| !hidden.contains(path);
        block_in_place(|| {
            read(&Sources { stell_home, user_home, workspace, directory, may_read }, &CACHE)
        })
    }

    pub(super) fn load(&self) -> Unscreened {
        self.read(stell_extensions::load)
    }
}

/// Adds the library's rules to the settings. Returns its MCP servers, and what to warn of.
pub(super) fn adopt(
    library: &Library,
    settings: &mut Settings,
) -> (Vec<ServerSettings>, Vec<String>) {
    let skipped = library.skipped().iter().filter(|it| it.severity == Severity::Warning);
    let (mut servers, mut warnings): (_, Vec<_>) =
        (Vec::new(), skipped.map(ToString::to_string).collect());
    for rule in library.rules() {
        let rules = &mut settings.permissions;
        let list = match rule.effect {
            Effect::Deny => &mut rules.deny,
            Effect::Ask => &mut rules.ask,
            Effect::Allow => &mut rules.allow,
        };
        match rule.text.parse() {
            Ok(rule) => list.push(rule),
            Err(error) => warnings.push(format!("{}: {error}", rule.origin.path.display())),
        }
    }
    for server in library.mcp_servers() {
        let read = match server.format {
            McpFormat::Claude => ServerSettings::from_claude,
            McpFormat::Codex => ServerSettings::from_codex,
        };
        match read(&server.name, &server.entry) {
            Ok(server) => servers.push(server),
            Err(error) => warnings.push(format!("{}: {error}", server.origin.path.display())),
        }
    }
    (servers, warnings)
}

impl Setup {
    /// The user's, and the project's from its root down to the starting directory.
    pub(crate) fn instructions(&self) -> &Instructions {
        self.instructions.get_or_init(|| {
            self.finder.read(|sources, cache| self.library.instructions(sources, cache))
        })
    }

    /// Those of a folder in the user's checkout, but for the files in `seen`.
    pub(crate) fn instructions_in(&self, folder: &Path, seen: &[PathBuf]) -> Instructions {
        self.finder.read(|sources, cache| self.library.deeper(sources, cache, folder, seen))
    }

    /// The folders in `STELL_HOME` with the scripts of the user's skills, hooks and plugins.
    pub(crate) fn script_folders(&self) -> Vec<PathBuf> {
        let folders =
            ["skills", "hooks", "plugins"].map(|name| self.project.home.path().join(name));
        folders.into_iter().filter(|folder| folder.is_dir()).collect()
    }
}
