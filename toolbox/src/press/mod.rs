//! Making documents, and pictures of their pages, with the programs that do it best.
//!
//! Markdown becomes HTML first, so every format takes the same dialect. The programs see only
//! copies in a scratch folder, and are kept from following what those refer to: the rules on
//! reading are applied here, where the copies are made.

mod cjk;
mod html;
mod pandoc;
mod print;
mod problem;
mod references;
mod render;

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

pub(crate) use self::html::from_markdown;
pub(crate) use self::problem::Problem;
pub(crate) use self::references::Manuscript;
pub(crate) use self::render::LastExport;
use crate::Workbench;
use crate::shell::{self, Ending};
use crate::text;

const TIME: Duration = Duration::from_secs(120);
const PRINTED_BYTES: usize = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Docx,
    Pdf,
    Pptx,
    Xlsx,
}

impl Format {
    pub(crate) fn of(path: &str) -> Result<Self, Problem> {
        let path = path.to_ascii_lowercase();
        let ending = path.rsplit_once('.').map(|(_, ending)| ending);
        let all = [Self::Docx, Self::Pdf, Self::Pptx, Self::Xlsx];
        all.into_iter().find(|format| Some(format.extension()) == ending).ok_or(Problem::Format)
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Docx => "docx",
            Self::Pdf => "pdf",
            Self::Pptx => "pptx",
            Self::Xlsx => "xlsx",
        }
    }

    /// What a document of this format is made of.
    pub(crate) fn unit(self) -> &'static str {
        match self {
            Self::Docx | Self::Pdf => "page",
            Self::Pptx => "slide",
            Self::Xlsx => "sheet",
        }
    }
}

/// A finished document.
#[derive(Debug)]
pub(crate) struct Made {
    pub(crate) content: Vec<u8>,
    pub(crate) warnings: String,
}

#[derive(Debug)]
struct Program {
    name: &'static str,
    /// How to get it.
    install: &'static str,
}

/// The scratch folder of one call, which goes with it.
#[derive(Debug)]
pub(crate) struct Press<'a> {
    bench: &'a Workbench,
    folder: TempDir,
}

impl<'a> Press<'a> {
    pub(crate) fn new(bench: &'a Workbench) -> Result<Self, Problem> {
        Ok(Self { bench, folder: TempDir::with_prefix("document-")? })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    async fn put(&self, name: &str, content: impl AsRef<[u8]>) -> Result<(), Problem> {
        Ok(tokio::fs::write(self.path(name), content).await?)
    }

    async fn take(&self, name: &str) -> Result<Vec<u8>, Problem> {
        Ok(tokio::fs::read(self.path(name)).await?)
    }

    fn search_path(&self) -> &str {
        self.bench.variable("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin")
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        let folders = env::split_paths(self.search_path()).filter(|folder| folder.is_absolute());
        folders.map(|folder| folder.join(name)).find(|path| {
            path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
        })
    }

    fn require(&self, program: &Program) -> Result<PathBuf, Problem> {
        self.find(program.name).ok_or_else(|| program.missing())
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = self.bench.command(&program.to_string_lossy());
        command.current_dir(self.folder.path()).env("PWD", self.folder.path());
        // The proxy is the sandbox's way out, and a document has no business there.
        for name in ["http_proxy", "https_proxy", "all_proxy"] {
            command.env_remove(name).env_remove(name.to_ascii_uppercase());
        }
        command
    }

    /// Returns what the program printed.
    async fn run(&self, program: &'static str, command: Command) -> Result<String, Problem> {
        match shell::run_program(command, TIME, &|_| ()).await? {
            (Ending::Exited(status), printed) if status.success() => Ok(printed),
            (Ending::Exited(status), printed) => {
                Err(Problem::Failed { program, status, printed: abridged(&printed) })
            }
            (Ending::TimedOut, _) => Err(Problem::TooSlow { program, time: TIME }),
        }
    }
}

impl Program {
    fn missing(&self) -> Problem {
        Problem::Missing { what: format!("{} is not installed", self.name), hint: self.install }
    }
}

fn abridged(printed: &str) -> String {
    text::abridge(printed.trim(), PRINTED_BYTES).into_owned()
}
