//! Where one agent's calls run: its folders, its environment and the walls around it.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use crate::disk::{self, Ledger};
use crate::document::Shelf;
use crate::error::Failure;
use crate::files::Files;
use crate::press::LastExport;
use crate::text::{self, RESULT_BYTES};
use crate::{Error, Output, shell, tools};

/// What the tools need to know of the sandbox that they run in.
pub trait Walls: Send + Sync + Debug {
    /// Whether the file tools must neither show nor touch this absolute path. It must also hold
    /// for all that lies inside a hidden folder.
    fn hides(&self, path: &Path) -> bool;

    /// Whether a search of a folder must pass over this file's content.
    fn bars_search(&self, _path: &Path) -> bool {
        false
    }

    /// Called on every command before it starts.
    fn confine(&self, command: &mut Command);

    /// A note on the sandbox's part in a failure, from what the command or file operation said.
    fn explain(&self, output: &str) -> Option<String>;
}

/// Each path of a call, as the model gave it, with the real absolute path that it leads to.
pub type Targets = BTreeMap<String, PathBuf>;

/// Runs the tools for one agent. Clones share the record of which files have been read.
#[derive(Debug, Clone)]
pub struct Workbench {
    pub(crate) workspace: PathBuf,
    pub(crate) directory: PathBuf,
    pub(crate) walls: Arc<dyn Walls>,
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) browser: Option<PathBuf>,
    pub(crate) shelf: Arc<Shelf>,
    pub(crate) last_export: Arc<LastExport>,
    environment: Arc<BTreeMap<String, String>>,
}

impl Workbench {
    /// Commands and relative paths start at `directory`, and `~/` at the environment's `HOME`.
    pub fn new(
        workspace: PathBuf,
        directory: PathBuf,
        environment: BTreeMap<String, String>,
        walls: Arc<dyn Walls>,
    ) -> Self {
        Self {
            workspace: disk::resolve(&workspace),
            directory: disk::resolve(&directory),
            walls,
            ledger: Arc::default(),
            browser: None,
            shelf: Arc::default(),
            last_export: Arc::default(),
            environment: Arc::new(environment),
        }
    }

    /// Names the browser that prints PDFs. Without one, it is looked for on `PATH`.
    pub fn with_browser(self, browser: Option<PathBuf>) -> Self {
        Self { browser, ..self }
    }

    /// Where the paths of a call really lead, whether or not anything is there yet. A call that
    /// does not parse has no targets.
    pub fn targets(&self, tool: &str, arguments: &str) -> Targets {
        let Ok(inspection) = tools::inspect(tool, arguments) else { return Targets::new() };
        let paths = inspection.risk.paths().iter();
        paths.map(|path| (path.clone(), disk::resolve(&self.absolute(path)))).collect()
    }

    /// Runs a call on exactly `targets`, following no symlink on the way to them.
    ///
    /// `live` gets a running command's output, thinned. Dropping the future kills a command's
    /// process group and stops a search; a write that has begun is finished.
    pub async fn run(
        &self,
        tool: &str,
        arguments: &str,
        targets: &Targets,
        live: &(dyn Fn(&str) + Send + Sync),
    ) -> Result<Output, Error> {
        let bounded = |text: &str| text::abridge(text, RESULT_BYTES - 1).into_owned();
        match tools::start(tool, arguments, Call { bench: self, targets, live })?.await {
            Ok(output) => Ok(Output { text: bounded(&output.text), ..output }),
            Err(failure) => {
                let mut message = failure.to_string();
                if failure.is_io()
                    && let Some(note) = self.walls.explain(&message)
                {
                    message.extend(["\n", &note]);
                }
                Err(Error::Failed(bounded(&message)))
            }
        }
    }

    /// A confined command with the workbench's directory and environment and no other, null
    /// stdin, and pagers, editors and prompts turned off.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.directory)
            .env_clear()
            .envs(&*self.environment)
            .envs(shell::UNATTENDED.iter().copied())
            .env("PWD", &self.directory)
            .stdin(Stdio::null());
        self.walls.confine(&mut command);
        command
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(String::as_str)
    }

    /// `path` made absolute, with its links unresolved.
    pub(crate) fn absolute(&self, path: &str) -> PathBuf {
        match (Path::new(path).strip_prefix("~"), self.environment.get("HOME")) {
            (Ok(rest), Some(home)) => self.directory.join(home).join(rest),
            _ => self.directory.join(path),
        }
    }
}

/// What a tool is given to run with.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) bench: &'a Workbench,
    pub(crate) live: &'a (dyn Fn(&str) + Send + Sync),
    targets: &'a Targets,
}

impl Call<'_> {
    /// Does blocking file work on a thread of its own, so that the runtime stays responsive.
    pub(crate) async fn with_files<T: Send + 'static>(
        self,
        work: impl FnOnce(&Files) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let waiting = Arc::new(());
        let files = Files::new(self.bench.clone(), self.targets.clone(), Arc::downgrade(&waiting));
        match tokio::task::spawn_blocking(move || work(&files)).await {
            Ok(result) => result,
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            Err(_) => Err(Failure::Cancelled),
        }
    }
}
