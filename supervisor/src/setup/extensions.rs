//! The files that users keep for their agents, and how they join the settings.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use stell_extensions::{
    Cache, Effect, Instructions, Library, McpFormat, Relocations, Severity, Sources, Unscreened,
};
use stell_mcp::ServerSettings;
use stell_permissions::{Call, Mode, Place, Places, Scope, Source, Target, Verdict, decide};
use stell_proto::Problem;
use stell_sandbox::PathSet;
use tokio::task::block_in_place;

use super::{Project, Settings, Setup};

type Rules = stell_permissions::Settings;

static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);

/// Where to look, and what no link in a project may lead to.
#[derive(Debug)]
pub(super) struct Finder {
    stell_home: PathBuf,
    user_home: PathBuf,
    pub(super) relocations: Relocations,
    workspace: PathBuf,
    directory: PathBuf,
    hidden: PathSet,
}

impl Finder {
    pub(super) fn new(
        project: &Project,
        directory: &Path,
        user_home: &Path,
        relocations: Relocations,
        hide: &[String],
    ) -> Result<Self, Problem> {
        let (stell_home, workspace) = (project.home.path(), &project.location.root);
        let hide = PathSet::new(hide, workspace, user_home).map_err(Problem::invalid)?;
        let secrets = with_relocated(stell_sandbox::secrets(user_home), &relocations)
            .union(&PathSet::literal(stell_home));
        Ok(Self {
            hidden: secrets.sparing(workspace).union(&hide),
            stell_home: stell_home.to_owned(),
            user_home: user_home.to_owned(),
            relocations,
            workspace: workspace.clone(),
            directory: directory.to_owned(),
        })
    }

    fn read<T>(&self, rules: &Rules, read: impl FnOnce(&Sources<'_>, &Cache) -> T) -> T {
        let Self { stell_home, user_home, relocations, workspace, directory, hidden } = self;
        let may_read = &|path: &Path| !hidden.contains(path);
        let is_ruled_out = &|given: &Path, real: &Path| !self.lets_read(rules, given, real);
        let sources = Sources {
            stell_home,
            user_home,
            relocations,
            workspace,
            directory,
            may_read,
            is_ruled_out,
        };
        block_in_place(|| read(&sources, &CACHE))
    }

    /// Whether the rules would let `read_file` have it with no question.
    fn lets_read(&self, rules: &Rules, given: &Path, real: &Path) -> bool {
        let scope = Scope {
            mode: Mode::Auto,
            rules,
            grants: &[],
            workspace: &self.workspace,
            directory: &self.directory,
            home: &self.user_home,
            places: &NothingHidden,
            git_is_read_only: false,
            read_only_sandbox: false,
        };
        let target = Target { given: stell_sandbox::absolute(given, "/", "/"), real: real.into() };
        let effect = stell_permissions::Effect::Read(vec![target]);
        let call = Call { tool: "read_file", effect, source: Source::Model };
        decide(&call, &scope).verdict == Verdict::Allow
    }

    pub(super) fn load(&self) -> Unscreened {
        self.read(&Rules::default(), stell_extensions::load)
    }
}

fn with_relocated(paths: PathSet, relocations: &Relocations) -> PathSet {
    paths.literals().into_iter().fold(paths, |all, usual| {
        let real = relocations.locate(usual.clone());
        if real == usual { all } else { all.union(&PathSet::literal(&real)) }
    })
}

/// `Sources::may_read` has seen to what is hidden.
struct NothingHidden;

impl Places for NothingHidden {
    fn place(&self, _: &Path) -> Place {
        Place::Workspace
    }
}

/// No agent runs without a restriction that the user believes in.
pub(super) fn require_guards(library: &Library) -> Result<(), Problem> {
    let files = library.skipped().iter().filter(|it| it.severity == Severity::Error);
    // A whole rule that is not understood is about a tool that stell does not have.
    let is_cut = |text: &str| text.contains('(') && !text.trim_end().ends_with(')');
    let rules = library.rules().iter().filter(|it| it.effect != Effect::Allow && is_cut(&it.text));
    let rules = rules
        .map(|it| format!("{}: the rule `{}` lacks its `)`", it.origin.path.display(), it.text));
    files.map(ToString::to_string).chain(rules).next().map_or(Ok(()), |broken| {
        Err(Problem::invalid(broken).hint("mend the file: a rule or a hook in it is meant to restrict agents, and would not count"))
    })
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
            let rules = &self.settings.permissions;
            self.finder.read(rules, |sources, cache| self.library.instructions(sources, cache))
        })
    }

    /// Those that come with these relative paths in the user's checkout, but for the files in `seen`.
    pub(crate) fn instructions_for(&self, touched: &[&Path], seen: &[PathBuf]) -> Instructions {
        let start = self.instructions();
        self.finder.read(&self.settings.permissions, |sources, cache| {
            self.library.deeper(sources, cache, start, touched, seen)
        })
    }

    /// These paths, and those to which the user has moved Claude Code's and Codex's among them.
    pub(crate) fn with_relocated(&self, paths: PathSet) -> PathSet {
        with_relocated(paths, &self.finder.relocations)
    }

    /// The folders in `STELL_HOME` with the scripts of the user's skills, commands, hooks and plugins.
    pub(crate) fn script_folders(&self) -> Vec<PathBuf> {
        let folders = ["skills", "commands", "hooks", "plugins"]
            .map(|name| self.project.home.path().join(name));
        folders.into_iter().filter(|folder| folder.is_dir()).collect()
    }
}
