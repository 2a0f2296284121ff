//! Running git for the git tools: confined like any command, and blind to hidden paths.

mod words;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use bstr::ByteSlice;

pub(crate) use self::words::{Revision, Words, reading};
use crate::error::Failure;
use crate::shell::{self, Ending};
use crate::text;
use crate::workbench::Call;

/// Long enough for a hook that runs tests.
const TIMEOUT: Duration = Duration::from_secs(600);

/// Keeps git from writing the index, and from running a monitor, when it only has to look.
const ONLY_LOOK: [&str; 5] =
    ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "diff.autoRefreshIndex=false"];

/// Each would change the meaning of the pathspecs that leave hidden paths out.
const PATHSPEC_VARIABLES: [&str; 4] =
    ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

pub(crate) struct Git<'a>(pub(crate) Call<'a>);

/// Pathspecs that leave out hidden paths.
#[derive(Default)]
pub(crate) struct Exclusions(Vec<OsString>);

impl Git<'_> {
    /// Runs a subcommand that only reads, and returns what it printed.
    pub(crate) async fn look(&self, words: &Words, hidden: &Exclusions) -> Result<String, Failure> {
        self.run(self.command(&ONLY_LOOK, words), hidden).await
    }

    /// Runs a subcommand that writes, with the user's hooks, and returns what it printed.
    pub(crate) async fn act(&self, words: &Words, hidden: &Exclusions) -> Result<String, Failure> {
        self.run(self.command(&[], words), hidden).await
    }

    /// Fails unless all of `paths` lie in the repository.
    pub(crate) async fn require_inside(&self, paths: &[String]) -> Result<(), Failure> {
        self.list(&Words::of(&["ls-files", "--unmerged"]).paths(paths)).await.map(drop)
    }

    /// The hidden paths among those that are changed, staged or untracked.
    pub(crate) async fn hidden_changes(&self, paths: &[String]) -> Result<Exclusions, Failure> {
        let status = Words::of(&["status", "--porcelain", "-z", "--no-renames", "-uall"]);
        let entries = self.list(&status.paths(paths)).await?;
        self.exclusions(entries.split_str("\0").filter_map(|entry| entry.get("XY ".len()..))).await
    }

    /// The hidden paths among those that `listing` prints, from the top and each ended by a NUL.
    pub(crate) async fn hidden_among(&self, listing: &Words) -> Result<Exclusions, Failure> {
        let names = self.list(listing).await?;
        self.exclusions(names.split_str("\0").filter(|name| !name.is_empty())).await
    }

    async fn exclusions(&self, names: impl Iterator<Item = &[u8]>) -> Result<Exclusions, Failure> {
        let top = self.list(&Words::of(&["rev-parse", "--show-toplevel"])).await?;
        let top = Path::new(OsStr::from_bytes(top.strip_suffix(b"\n").unwrap_or(&top)));
        let walls = &self.0.bench.walls;
        let hidden = names.map(OsStr::from_bytes).filter(|name| walls.hides(&top.join(name)));
        let pathspec = |name| OsString::from_iter([OsStr::new(":(top,exclude,literal)"), name]);
        Ok(Exclusions(hidden.map(pathspec).collect()))
    }

    fn command(&self, options: &[&str], words: &Words) -> Command {
        let mut command = self.0.bench.command("git");
        for name in PATHSPEC_VARIABLES {
            command.env_remove(name);
        }
        command.args(["-c", "color.ui=never", "-c", "core.quotePath=false"]);
        command.args(options).args(words.iter());
        command
    }

    async fn run(&self, mut command: Command, hidden: &Exclusions) -> Result<String, Failure> {
        command.args(&hidden.0);
        let ran = shell::run_program(command, TIMEOUT, self.0.live).await;
        match ran.map_err(|error| self.not_run(error))? {
            (Ending::Exited(status), printed) if status.success() => Ok(printed),
            (Ending::Exited(status), printed) => Err(Failure::Git { status, printed }),
            (Ending::TimedOut, _) => Err(self.not_run(io::ErrorKind::TimedOut.into())),
        }
    }

    /// All of stdout, which is for this code to read and not the model.
    async fn list(&self, words: &Words) -> Result<Vec<u8>, Failure> {
        let mut command = tokio::process::Command::from(self.command(&ONLY_LOOK, words));
        let output = tokio::time::timeout(TIMEOUT, command.kill_on_drop(true).output()).await;
        let output = output.unwrap_or_else(|elapsed| Err(elapsed.into()));
        let std::process::Output { status, stdout, stderr } =
            output.map_err(|error| self.not_run(error))?;
        match status.success() {
            true => Ok(stdout),
            false => Err(Failure::Git { status, printed: stderr.to_str_lossy().into_owned() }),
        }
    }

    fn not_run(&self, error: io::Error) -> Failure {
        // The usual advice for a missing file would send the model looking for a path.
        Failure::io("run git in", &self.0.bench.directory)(io::Error::other(error))
    }
}

impl Exclusions {
    /// What git printed, or else `nothing`, and a word on what was left out.
    pub(crate) fn annotate(&self, printed: String, nothing: &str) -> crate::Output {
        let text = if printed.is_empty() { format!("{nothing}\n") } else { printed };
        match self.0.len() {
            0 => text.into(),
            count => format!("{text}[{} left out]\n", text::count(count, "hidden path")).into(),
        }
    }
}
