//! Getting a plugin's files into a folder. The client does that, since it has the user's credentials.

use std::env;
use std::path::{self, Path};
use std::process::{Command, Stdio};

use stell_proto::Problem;
use tempfile::TempDir;
use url::Url;

const RUN_NOTHING: [&str; 4] = ["-c", "core.hooksPath=/dev/null", "-c", "protocol.ext.allow=never"];
/// Set where a git hook runs this, they would lead git to the user's own repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

pub(super) struct Source {
    /// An absolute path, or a URL without its login.
    pub(super) address: String,
    pub(super) folder: String,
    /// Empty for a folder that is taken as it is.
    pub(super) commit: String,
    _clone: Option<TempDir>,
}

impl Source {
    pub(super) fn fetch(given: &str, reference: Option<&str>) -> Result<Self, Problem> {
        let folder = Path::new(given).canonicalize().ok().filter(|path| path.is_dir());
        let address = folder.as_deref().map_or_else(|| without_login(given), text);
        if folder.is_some() && reference.is_none() {
            let folder = address.clone();
            return Ok(Self { address, folder, commit: String::new(), _clone: None });
        }
        let scratch = TempDir::with_prefix("stell-plugin-")
            .map_err(|error| Problem::failed(format!("cannot make a temporary folder: {error}")))?;
        let folder = path::absolute(scratch.path()).map_err(Problem::failed)?;
        clone(given, reference.is_none(), &folder).map_err(|why| {
            Problem::failed(format!("{address} is no folder, and cannot be cloned: {why}"))
        })?;
        let reference = reference.unwrap_or("HEAD");
        let commit = resolve(&folder, reference).ok_or_else(|| {
            Problem::failed(format!("{address} has no branch, tag or commit {reference:?}"))
        })?;
        run(bare_git(&folder).args(["checkout", "--quiet", "--detach", &commit]))
            .map_err(|why| Problem::failed(format!("cannot check out {commit}: {why}")))?;
        Ok(Self { address, folder: text(&folder), commit, _clone: Some(scratch) })
    }

    /// For a plugin that does not name itself.
    pub(super) fn name(&self) -> String {
        let address = self.address.trim_end_matches('/').trim_end_matches(".git");
        let last = address.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
        last.replace(' ', "-")
    }
}

/// Writes no file of the repository's yet, and so runs no filter.
fn clone(url: &str, is_shallow: bool, folder: &Path) -> Result<String, String> {
    let mut git = Command::new("git");
    for name in REPOSITORY_VARIABLES {
        git.env_remove(name);
    }
    git.args(RUN_NOTHING).args(["clone", "--quiet", "--no-checkout", "--no-recurse-submodules"]);
    git.args(["--template=", "--origin=origin"]).args(is_shallow.then_some("--depth=1"));
    run(git.arg("--").arg(url).arg(folder))
}

fn resolve(folder: &Path, reference: &str) -> Option<String> {
    [reference, &format!("origin/{reference}")].into_iter().find_map(|name| {
        let commit = format!("{name}^{{commit}}");
        run(bare_git(folder).args(["rev-parse", "--verify", "--end-of-options", &commit])).ok()
    })
}

/// Git with no settings of the user's, which define the filters that a repository can ask for.
fn bare_git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
    git.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(folder).args(RUN_NOTHING);
    git
}

/// Gives what git has printed, or its complaint.
fn run(git: &mut Command) -> Result<String, String> {
    let output = git.stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run git: {error}"))?;
    let said = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(said(&output.stdout)) } else { Err(said(&output.stderr)) }
}

/// The address is stored beside the plugin, where agents can read it.
fn without_login(address: &str) -> String {
    let url = Url::parse(address).ok().filter(|url| url.scheme().starts_with("http"));
    let Some(mut url) = url else { return address.to_owned() };
    // These fail only for a URL that cannot have a login.
    let _ = (url.set_password(None), url.set_username(""));
    url.into()
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_left_out_of_an_address() {
        assert_eq!(without_login("https://me:t@ken@host/a@b.git"), "https://host/a@b.git");
        for plain in ["https://host/a@b.git", "git@host:a/b.git", "ssh://git@host/a"] {
            assert_eq!(without_login(plain), plain);
        }
    }
}
