//! What a client brings to a turn: its project, its environment, and the settings that follow from
//! them. Nothing here comes from the shell that started the supervisor.

mod environment;
mod extensions;
pub(crate) mod keys;
mod masking;
mod playback;
mod project;
#[cfg(test)]
mod reference;
mod routes;
mod save;
mod serve;
mod settings;
mod trust;
mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use stell_extensions::{Instructions, Library, Privilege, Relocations};
use stell_permissions::Mode;
use stell_proto::v1::{Caller, McpForge, Overrides, SessionCreated};
use stell_proto::{Home, Problem};
use stell_sandbox::Level;
use stell_settings::{Layer, Stack};
use stell_workspace::Location;

pub(crate) use self::environment::Variables;
use self::extensions::Finder;
pub(crate) use self::masking::{masked, masked_text, masked_words, names_secret};
pub(crate) use self::project::Project;
pub(crate) use self::save::{edit_settings, save_setting};
pub(crate) use self::serve::Serve;
use self::settings::Settings;
pub(crate) use self::trust::Review;
pub(crate) use self::wire::Wire;
use crate::paths::project_root;
use crate::scenarios::Playback;
use crate::words::some_of;

const SYSTEM_FILE: &str = "/etc/stell/config.toml";
/// A forge's agent may be unable to run its server, and so first see it work on trial.
const MORE_REPAIRS_IN_A_FORGE: u32 = 2;

/// How a file of settings is read.
type ReadLayer = fn(&Path) -> Result<Layer, stell_settings::Error>;

#[derive(Debug)]
pub(crate) struct Setup {
    pub(crate) project: Project,
    /// Where commands start.
    pub(crate) directory: PathBuf,
    /// The user's home directory, with its links resolved.
    pub(crate) user_home: PathBuf,
    pub(crate) settings: Settings,
    /// The mode that the files set, unless that is `plan` too.
    pub(crate) mode_after_plan: Mode,
    pub(crate) stack: Stack,
    pub(crate) warnings: Vec<String>,
    pub(crate) library: Library,
    pub(crate) review: Review,
    pub(crate) is_trusted: bool,
    /// Set while a scenario is played.
    pub(crate) playback: Option<Arc<Playback>>,
    /// It was made by `without_settings`.
    lacks_settings: bool,
    finder: Finder,
    instructions: OnceLock<Instructions>,
    /// Those of `.mcp.json` and its kin.
    declared_servers: Vec<stell_mcp::ServerSettings>,
    /// All of the client's, with its secrets.
    clients_variables: Variables,
    variables: Variables,
    /// What that leaves out of the client's PATH.
    agents_path: String,
    /// The MCP servers that the client has brought, as JSON by name.
    clients_servers: Variables,
}

impl Setup {
    /// For the workspace in which the caller stands.
    pub(crate) fn of_caller(
        home: &Home,
        caller: Caller,
        flags: &Overrides,
    ) -> Result<Self, Problem> {
        Self::where_caller_stands(home, caller, flags)?.guarded()
    }

    /// The caller's library as if the project were trusted, and what of it is withheld since it is
    /// not. It works even where a broken file keeps agents from running.
    pub(crate) fn survey(
        home: &Home,
        caller: Caller,
    ) -> Result<(Library, Vec<Privilege>), Problem> {
        let setup = Self::where_caller_stands(home, caller, &Overrides::default())?;
        let found = setup.finder.load();
        let mut withheld = if setup.is_trusted { Vec::new() } else { found.needs_trust() };
        let running: Vec<_> = setup.library.hooks().iter().map(Privilege::from).collect();
        withheld.retain(|privilege| !running.contains(privilege));
        Ok((found.screened(true), withheld))
    }

    fn guarded(self) -> Result<Self, Problem> {
        extensions::require_guards(&self.library).map(|()| self)
    }

    fn where_caller_stands(
        home: &Home,
        caller: Caller,
        flags: &Overrides,
    ) -> Result<Self, Problem> {
        let directory = real_directory(&caller.directory)?;
        let location = Location::find(&directory, &environment::home_in(&caller.environment));
        Self::new(home, location, directory, caller, flags, Settings::read)
    }

    /// For a workspace that was chosen before.
    pub(crate) fn of_session(
        home: &Home,
        created: &SessionCreated,
        caller: Caller,
        flags: &Overrides,
    ) -> Result<Self, Problem> {
        let (location, directory) = place_of(created);
        let setup = Self::new(home, location, directory, caller, flags, Settings::read)?;
        setup.suited_to(created.forge.as_ref()).guarded()
    }

    /// A forge's worktree holds none of the project's folders, and needs none of its setting up.
    pub(crate) fn suited_to(mut self, forge: Option<&McpForge>) -> Self {
        if forge.is_some() {
            self.directory.clone_from(&self.project.location.root);
            self.settings.worktrees.setup = None;
            let agents = &mut self.settings.agents;
            agents.repairs = agents.repairs.saturating_add(MORE_REPAIRS_IN_A_FORGE);
            agents.verify = None;
        }
        self
    }

    /// Only for ending a turn whose settings are broken. With its walls unknown, it starts no worker.
    pub(crate) fn without_settings(
        home: &Home,
        created: &SessionCreated,
        environment: Variables,
    ) -> Result<Self, Problem> {
        let ((location, directory), flags) = (place_of(created), Overrides::default());
        let caller = Caller { environment, ..Caller::default() };
        let mut setup =
            Self::new(home, location, directory, caller, &flags, |_| Ok(Layer::default()))?;
        (setup.settings.memory.extract, setup.settings.memory.consolidate) = (false, false);
        Ok(Self { lacks_settings: true, declared_servers: Vec::new(), ..setup })
    }

    fn new(
        home: &Home,
        location: Location,
        directory: PathBuf,
        caller: Caller,
        flags: &Overrides,
        read: ReadLayer,
    ) -> Result<Self, Problem> {
        let Caller { environment: variables, mcp_servers: clients_servers, .. } = caller;
        let project = Project::new(home, location);
        let mut stack = Stack::default();
        stack.push(Settings::built_in());
        stack.push(read(Path::new(SYSTEM_FILE))?);
        stack.push(read(&home.config_file())?);
        let (mut review, user_home) =
            (Review::of(&project, read)?, environment::home_in(&variables));
        let relocations = Relocations::new(&variables, &user_home, &project.location.root);
        let finder =
            Finder::new(&project, &directory, &user_home, relocations, &review.hide(&stack))?;
        let found = finder.load();
        review.add(found.needs_trust());
        review.add_entries(crate::tasks::workflow::needs_trust(&project));
        let is_trusted = review.is_trusted();
        let (counted, withheld) = review.screen(is_trusted, &stack)?;
        stack.push(counted);
        stack.push(read(&project.approvals_file())?);
        let mode_in_files = stack.entries().find(|entry| entry.path == ["mode"]);
        let mode_in_files = mode_in_files.and_then(|entry| entry.value.as_str()?.parse().ok());
        let mode_after_plan = mode_in_files.filter(|mode| *mode != Mode::Plan).unwrap_or_default();
        settings::from_client(&variables, flags)?.into_iter().for_each(|layer| stack.push(layer));

        let mut settings = stack.resolve::<Settings>()?;
        let library = found.screened_keeping(is_trusted, |hook| review.was_trusted(hook));
        let (declared_servers, mut warnings) = extensions::adopt(&library, &mut settings);
        let root = &project.location.root;
        let granted = settings
            .sandbox
            .allow_write
            .iter()
            .map(|path| stell_sandbox::absolute(path, root, &user_home));
        let writable: Vec<_> = granted.chain([root.clone(), home.path().to_owned()]).collect();
        let (mut own_variables, mut agents_path) = (variables.clone(), String::new());
        if let Some(path) = own_variables.get_mut("PATH") {
            (*path, agents_path) = environment::split_path(path, &writable);
            // An empty PATH would mean the current directory.
            path.extend(path.is_empty().then_some("/usr/bin:/bin"));
        }
        warnings.extend(untrusted(&withheld));
        if matches!(settings.sandbox.level, Level::Workspace | Level::FullAccess) {
            warnings.extend(missing_grants(&writable, root));
        }
        Ok(Self {
            project,
            directory,
            user_home,
            settings,
            mode_after_plan,
            stack,
            warnings,
            library,
            review,
            is_trusted,
            playback: None,
            lacks_settings: false,
            finder,
            instructions: OnceLock::new(),
            declared_servers,
            clients_variables: variables,
            variables: own_variables,
            agents_path,
            clients_servers,
        })
    }

    pub(crate) fn require_settings(&self) -> Result<(), Problem> {
        match self.lacks_settings {
            true => {
                Err(Problem::invalid("the settings cannot be read").hint("`stell doctor` says why"))
            }
            false => Ok(()),
        }
    }

    /// A session never moves to another folder because its own has gone.
    pub(crate) fn require_workspace(&self) -> Result<(), Problem> {
        let folders = [&self.project.location.root, &self.directory];
        folders.into_iter().find(|folder| !folder.is_dir()).map_or(Ok(()), |gone| {
            Err(Problem::failed(format!("the session works in {}, which is gone", gone.display()))
                .hint("put that folder back, or start a new session"))
        })
    }

    /// The MCP servers that count. Of two with one name, the later is meant. Packages come first:
    /// one that was accepted in another project must not take a server's place, and its rules.
    pub(crate) fn mcp_servers(&self) -> Vec<stell_mcp::ServerSettings> {
        let brought = self.clients_servers.iter().filter_map(|(name, json)| {
            let server = stell_mcp::ServerSettings::from_claude(name, &json.parse().ok()?);
            let mut server = server.ok()?;
            server.keep_literal();
            Some(server)
        });
        let declared = self.declared_servers.iter().chain(&self.settings.mcp_servers);
        let mut servers = Vec::from_iter(declared.cloned().chain(brought));
        servers.sort_by_key(|server| server.package.is_none());
        servers
    }
}

/// The project of a session, and its directory there.
fn place_of(created: &SessionCreated) -> (Location, PathBuf) {
    let SessionCreated { workspace, directory, checkout, .. } = created;
    let root = Path::new(project_root(checkout, workspace));
    let inner = Path::new(directory).strip_prefix(workspace).unwrap_or(Path::new(""));
    (Location::at(root), root.iter().chain(inner).collect())
}

/// The kernel can grant only what exists, and nothing says whether to make a file or a folder.
fn missing_grants(writable: &[PathBuf], workspace: &Path) -> Option<String> {
    let missing = writable.iter().filter(|path| !path.starts_with(workspace) && !path.exists());
    let paths = Some(some_of(missing.map(|path| path.display()), 5)).filter(|it| !it.is_empty())?;
    Some(format!(
        "sandbox.allow_write names {paths}, which does not exist; agents can write there only once you have created it"
    ))
}

/// A warning for each file.
fn untrusted(withheld: &Layer) -> Vec<String> {
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in &withheld.entries {
        files.entry(&entry.origin).or_default().insert(entry.key());
    }
    let warn = |(file, keys)| {
        format!("{file} sets {}, which will count only after `stell trust`", some_of(keys, 5))
    };
    files.into_iter().map(warn).collect()
}

fn real_directory(given: &str) -> Result<PathBuf, Problem> {
    let wrong = |cause: &dyn std::fmt::Display| {
        Problem::invalid(format!("cannot work in {given:?}: {cause}"))
    };
    match Path::new(given).canonicalize() {
        _ if Path::new(given).is_relative() => Err(wrong(&"it is not an absolute path")),
        Ok(real) if !real.is_dir() => Err(wrong(&"it is not a directory")),
        Ok(real) if real.to_str().is_none() => Err(wrong(&"its real path is not UTF-8")),
        real => real.map_err(|error| wrong(&error)),
    }
}
