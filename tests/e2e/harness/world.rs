//! One test's scratch user: a home, a project, settings and a model, all gone when it ends.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use nix::sys::signal::Signal;
use serde_json::Value;
use tempfile::TempDir;

use super::{Finished, Launch, Model, Process, Session, Tier, User, signal, wait_until};

/// The key that each client has for the scripted provider, and the variable that holds it.
pub(crate) const KEY: &str = "sk-scripted-0f6c1d9a4b7e";
pub(crate) const KEY_VARIABLE: &str = "SCRIPTED_API_KEY";

const GIT_CONFIG: &str = "\
[user]
name = Scratch User
email = scratch@example.invalid
[init]
defaultBranch = main
";

/// Everything that a test touches. Relative paths given to its methods start at [`Self::project`].
pub(crate) struct World {
    pub(crate) home: PathBuf,
    /// `~/.stell`.
    pub(crate) stell_home: PathBuf,
    /// Where commands start: `~/my project`, a repository on `main` with `README.md` committed.
    /// A test may point it elsewhere.
    pub(crate) project: PathBuf,
    /// The provider `scripted`, whose `scripted/model` is the model in the user's settings.
    pub(crate) model: Model,
    pub(crate) tier: Tier,
    pub(crate) user: User,
    root: TempDir,
}

impl World {
    /// With the best tier that the machine has, as whoever runs the tests.
    pub(crate) fn new() -> Self {
        Self::with(Tier::Auto, User::current())
    }

    /// Ask [`can_run`](super::can_run) first.
    pub(crate) fn with(tier: Tier, user: User) -> Self {
        // Not in /tmp, which the sandbox treats specially, and short enough for a socket's path.
        Self::within(TempDir::with_prefix_in("stell-", "/var/tmp").unwrap(), tier, user)
    }

    /// In a folder of the test's choosing.
    pub(crate) fn within(root: TempDir, tier: Tier, user: User) -> Self {
        fs::set_permissions(&root, Permissions::from_mode(0o755)).unwrap();
        let home = root.path().join("home");
        let (stell_home, project) = (home.join(".stell"), home.join("my project"));
        let world = Self { home, stell_home, project, model: Model::start(), tier, user, root };
        world.install(env!("CARGO_BIN_EXE_stell"));
        world.install(env!("CARGO_BIN_EXE_stell-worker"));
        world.write_settings();
        world.write(world.home.join(".gitconfig"), GIT_CONFIG);
        world.write("README.md", "# A project\n");
        world.sh("git init -q && git add . && git commit -qm 'Begin'");
        world
    }

    /// The folder that holds the home and the executables. It belongs to whoever runs the tests.
    pub(crate) fn root(&self) -> &Path {
        self.root.path()
    }

    /// Puts an executable where any user can run it, and where its path marks it as this world's.
    fn install(&self, built: &str) {
        let installed = self.root().join(Path::new(built).file_name().unwrap());
        if fs::hard_link(built, &installed).is_err() {
            // A fork by another test could inherit a file that this process writes, and keep it busy.
            Command::new("cp").arg(built).arg(installed).run().success();
        }
    }

    fn write_settings(&self) {
        self.set("model", "scripted/model");
        self.set("providers.scripted.api", "openai-chat");
        self.set("providers.scripted.base_url", self.model.url.as_str());
        self.set("providers.scripted.api_key_env", KEY_VARIABLE);
        match self.tier {
            Tier::Auto => {}
            Tier::Full => self.set("sandbox.tier", "full"),
            Tier::Landlock | Tier::LandlockAbi4 => self.set("sandbox.tier", "landlock"),
        }
        if self.tier == Tier::LandlockAbi4 {
            self.set("sandbox.max_landlock_abi", 4);
        }
    }

    /// The user's `config.toml`, which holds one dotted key a line.
    pub(crate) fn settings_file(&self) -> PathBuf {
        self.stell_home.join("config.toml")
    }

    /// Sets a dotted key in the user's settings to a string, a number, a flag or a list of them.
    pub(crate) fn set(&self, key: &str, value: impl Into<Value>) {
        let old = fs::read_to_string(self.settings_file()).unwrap_or_default();
        let start = format!("{key} = ");
        let kept: String = old.split_inclusive('\n').filter(|it| !it.starts_with(&start)).collect();
        self.write(self.settings_file(), format!("{kept}{start}{}\n", value.into()));
    }

    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    pub(crate) fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    #[track_caller]
    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {}: {error}", path.display()),
        }
    }

    /// Writes a file and the folders that it lacks, all owned by the scratch user.
    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        let new: Vec<_> = path.ancestors().take_while(|path| !path.exists()).collect();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        for path in new {
            chown(path, self.user.other_id(), self.user.other_id()).unwrap();
        }
    }

    /// Any program, as the scratch user in the project. [`Launch`] runs it.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.user.command(program);
        command.current_dir(&self.project).env("HOME", &self.home).env("LANG", "C.UTF-8");
        command.env("STELL_HOME", &self.stell_home).env(KEY_VARIABLE, KEY);
        command
    }

    /// Runs a shell script as the user would, unconfined. It must succeed, and gives its stdout.
    #[track_caller]
    pub(crate) fn sh(&self, script: impl AsRef<str>) -> String {
        self.command("sh").args(["-ec", script.as_ref()]).run().success().stdout
    }

    /// `stell` with these arguments. [`Launch`] runs it.
    pub(crate) fn stell<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Command {
        let mut command = self.command(self.root().join("stell"));
        command.args(arguments);
        command
    }

    /// Runs `stell exec PROMPT` to its end.
    #[track_caller]
    pub(crate) fn exec(&self, prompt: &str) -> Finished {
        self.stell(["exec", prompt]).run()
    }

    /// Runs `stell exec --detach PROMPT`.
    #[track_caller]
    pub(crate) fn detach(&self, prompt: &str) -> Session {
        self.session_by_id(self.stell(["exec", "--detach", prompt]).run().success().stdout.trim())
    }

    /// The supervisor's pid, if one is running. Asking starts none.
    #[track_caller]
    pub(crate) fn supervisor(&self) -> Option<u32> {
        let status = self.stell(["status", "--json"]).run().success().json();
        status["pid"].as_u64().map(|pid| pid.try_into().unwrap())
    }

    #[track_caller]
    pub(crate) fn kill_supervisor(&self) {
        let pid = self.supervisor().unwrap();
        signal(pid, Signal::SIGKILL);
        wait_until("the supervisor's end", || Process::find(pid).is_none());
    }
}

impl Drop for World {
    fn drop(&mut self) {
        wait_until("the end of the test's processes", || {
            let left = self.processes();
            for process in &left {
                signal(process.pid, Signal::SIGKILL);
            }
            left.is_empty()
        });
        let diagnostics = fs::read_to_string(self.stell_home.join("supervisor.log"));
        eprintln!("--- supervisor.log\n{}", diagnostics.unwrap_or_default());
        if fs::remove_dir_all(&self.home).is_err() {
            // Package managers leave read-only folders behind.
            let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(&self.home).output();
        }
        if let Some(complaint) = self.model.complaints().first() {
            eprintln!("--- the model refused a request\n{complaint}");
            assert!(thread::panicking(), "the model refused a request");
        }
    }
}
