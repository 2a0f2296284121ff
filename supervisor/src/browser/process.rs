//! A browser's process. It is driven through its standard streams, so it has no port by which
//! anything else could drive it.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io, mem};

use stell_browser::{Browser, FileGate, Options};
use stell_chromium::Missing;
use stell_proto::Problem;
use stell_sandbox::{Launch, Level, Pen, Policy, Process, Program};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::task::block_in_place;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::setup::{Setup, Variables};
use crate::walls::pen;
use crate::walls::site::Site;
use crate::words::abridge;

/// In the agent's temp folder.
const PROFILE_FOLDER: &str = ".browser";
const DOWNLOADS_FOLDER: &str = "downloads";
/// Gives the browser a fresh folder, `$0`, and the descriptors at which it expects the pipes.
const LAUNCHER: &str = r#"command -p rm -rf "$0" && command -p mkdir -p "$0" && cd "$0" &&
    exec "$@" 3<&0 4>&1 </dev/null >&2"#;
const FLAGS: [&str; 3] = [
    "--remote-debugging-pipe",
    "--no-startup-window",
    // Frames from other sites then belong to their tab's process, where commands reach them.
    "--disable-site-isolation-trials",
];
const LOOPBACK: &str = "localhost,127.0.0.1,::1";
const KEPT_ERROR_BYTES: u64 = 16 << 10;
const SHOWN_ERROR_BYTES: usize = 600;
/// For the last words of one that has failed.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Confined {
    pub(crate) browser: Browser,
    /// The hosts that it reaches without the proxy.
    pub(super) direct: Vec<String>,
    process: Process,
    /// As the supervisor sees it.
    folder: PathBuf,
    _errors: AbortOnDropHandle<String>,
}

pub(super) fn find(setup: &Setup) -> Result<PathBuf, Missing> {
    let setting = setup.settings.browser.executable(&setup.user_home);
    let path = setup.confined_variables().remove("PATH").unwrap_or_default();
    block_in_place(|| stell_chromium::find(setting.as_deref(), OsStr::new(&path)))
}

pub(super) fn lack(missing: Missing) -> Problem {
    Problem::failed(missing).hint(stell_chromium::INSTALL)
}

impl Confined {
    /// `policy` is the agent's.
    pub(super) async fn start(
        pen: &Pen,
        policy: &Policy,
        site: &Site,
        files: FileGate,
    ) -> Result<Self, Problem> {
        let (program, temp) = (find(&site.setup).map_err(lack)?, pen.temp_dir(policy));
        let mut environment = pen::variables(pen, policy, site);
        environment.extend(stell_chromium::variables(&temp.join(PROFILE_FOLDER)));
        let (proxy, direct) = routes(&environment, pen.proxy_port().is_some());
        let options =
            Options { proxy, direct: direct.clone(), downloads: temp.join(DOWNLOADS_FOLDER) };

        let mut words = ["/bin/sh", "-c", LAUNCHER].map(OsString::from).to_vec();
        words.extend([temp.join(PROFILE_FOLDER), program.clone()].map(OsString::from));
        words.extend(stell_chromium::flags().chain(FLAGS).map(OsString::from));
        let pipes = || {
            let ((input, stdin), (stdout, output)) = (pipe::pipe()?, pipe::pipe()?);
            let (stderr, errors) = pipe::pipe()?;
            let stdio =
                [stdin.into_blocking_fd()?, stdout.into_blocking_fd()?, stderr.into_blocking_fd()?];
            io::Result::Ok((stdio, input, output, errors))
        };
        let (stdio, input, output, errors) = pipes().map_err(Problem::failed)?;
        let launch = Launch {
            policy: narrowed(policy.clone()),
            program: Program::Command(words),
            directory: site.directory.clone(),
            environment,
            stdio,
        };
        let process = pen.lodge(launch).await.map_err(Problem::failed)?;
        let errors = AbortOnDropHandle::new(tokio::spawn(first_words(errors)));

        match Browser::connect(output, input, options, files).await {
            Ok(browser) => {
                let folder = policy.temp.join(PROFILE_FOLDER);
                Ok(Self { browser, direct, process, folder, _errors: errors })
            }
            Err(error) => {
                let _ = timeout(GRACE, process.wait()).await;
                process.kill().await;
                let printed =
                    timeout(GRACE, errors).await.ok().and_then(Result::ok).unwrap_or_default();
                let hint = stell_chromium::advice(&printed)
                    .unwrap_or_else(|| stell_chromium::INSTALL.to_owned());
                // It complains of the missing D-Bus even when all is well.
                let lines = Vec::from_iter(printed.lines().filter(|line| !line.contains("dbus")));
                let printed = abridge(&lines.join("\n"), SHOWN_ERROR_BYTES);
                let why = if printed.is_empty() { error.to_string() } else { printed };
                let program = program.display();
                Err(Problem::failed(format!("{program} does not start in the sandbox: {why}"))
                    .hint(hint))
            }
        }
    }

    pub(super) async fn end(&self) {
        self.process.kill().await;
        // This follows no link, and no agent can replace the folder above.
        let _ = block_in_place(|| fs::remove_dir_all(&self.folder));
    }
}

/// A browser runs others' code without a sandbox of its own, and needs to write only its temp
/// folder. At the higher levels that cannot be had without losing the network.
fn narrowed(mut policy: Policy) -> Policy {
    if policy.level == Level::Workspace {
        policy.level = Level::ReadOnly;
        let writable = mem::take(&mut policy.writable);
        policy.readable.extend(writable);
    }
    policy
}

/// The proxy that commands are told to use, and the hosts that they reach without it.
fn routes(variables: &Variables, is_pens_own: bool) -> (Option<String>, Vec<String>) {
    let variable = |name: &str| {
        let value = variables.get(&name.to_lowercase()).or_else(|| variables.get(name));
        value.map(String::as_str).filter(|value| !value.is_empty())
    };
    let lists = variable("NO_PROXY").into_iter().chain((!is_pens_own).then_some(LOOPBACK));
    let spellings = |host| match host {
        "::1" => vec!["[::1]"],
        "localhost" => vec!["localhost", "*.localhost"],
        host => vec![host],
    };
    let direct = lists.flat_map(|list| list.split(',')).map(str::trim).flat_map(spellings);
    let proxy = variable("HTTPS_PROXY").map(|url| url.trim_end_matches('/').to_owned());
    (proxy, direct.map(str::to_owned).collect())
}

/// Reads to the end, so that the browser never waits for its pipe.
async fn first_words(mut errors: pipe::Receiver) -> String {
    let mut words = Vec::new();
    let _ = (&mut errors).take(KEPT_ERROR_BYTES).read_to_end(&mut words).await;
    let _ = tokio::io::copy(&mut errors, &mut tokio::io::sink()).await;
    String::from_utf8_lossy(&words).into_owned()
}
