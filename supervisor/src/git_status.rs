//! `git status` in a session's workspace. It runs confined and can write nothing there, since an
//! agent's repository may name programs of the agent's choosing.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader};
use std::sync::Arc;
use std::time::Duration;

use stell_proto::Problem;
use stell_proto::v1::{Caller, GetGitStatusResponse, GitChange, Overrides};
use stell_sandbox::{Launch, Level, Pen, PenOptions, Program};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::time::timeout;

use crate::session::Session;
use crate::site::{Kind, Site};
use crate::supervisor::Supervisor;
use crate::visit::Visit;
use crate::{abridge, pen};

const COMMAND: &str =
    "git --no-optional-locks -c core.fsmonitor=false status --porcelain=v2 --branch -z -unormal";
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_OUTPUT_BYTES: usize = 4 << 20;
const MAX_CHANGES: usize = 1000;

pub(crate) async fn of(
    supervisor: Arc<Supervisor>,
    session: Arc<Session>,
    caller: Caller,
) -> Result<GetGitStatusResponse, Problem> {
    let visit = Visit::to(&supervisor, &session, caller, &Overrides::default())?;
    let site = &visit.site;
    if site.kind != Kind::Worktree && site.users_git().is_none() {
        return Ok(GetGitStatusResponse::default());
    }
    let level = if visit.level == Level::Unrestricted { visit.level } else { Level::ReadOnly };
    let options = PenOptions { proxy: false, ..pen::options(site, level) };
    let pen = Pen::open(&supervisor.executable, options).await.map_err(Problem::failed)?;
    let output = timeout(PATIENCE, run(&pen, site, level)).await;
    pen.close().await;
    let output = output.map_err(|_| Problem::failed("`git status` took over 30 seconds"))?;
    let output =
        output.map_err(|error| Problem::failed(format!("`git status` failed: {error}")))?;

    let (mut status, hidden) = (parse(&String::from_utf8_lossy(&output)), site.hidden());
    // The sandbox masks these, so that git would take them for changed.
    status.changes.retain(|change| !hidden.contains(&site.workspace.join(&change.path)));
    status.truncated = status.changes.len() > MAX_CHANGES || output.len() == MAX_OUTPUT_BYTES;
    status.changes.truncate(MAX_CHANGES);
    Ok(status)
}

async fn run(pen: &Pen, site: &Site, level: Level) -> io::Result<Vec<u8>> {
    let mut policy = site.policy(level);
    policy.readable.extend(site.private_git());
    let mut environment = site.setup.variables().clone();
    environment.retain(|name, _| matches!(name.as_str(), "PATH" | "HOME" | "XDG_CONFIG_HOME"));
    let ((output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
    let launch = Launch {
        policy,
        program: Program::Command(COMMAND.split(' ').map(OsString::from).collect()),
        directory: site.workspace.clone(),
        environment,
        stdio: [File::open("/dev/null")?.into(), stdout.into(), stderr.into()],
    };
    let git = pen.spawn(launch).await.map_err(io::Error::other)?;
    let (output, errors) = tokio::try_join!(read(output), read(errors))?;
    if git.wait().await.success() || output.len() == MAX_OUTPUT_BYTES {
        Ok(output)
    } else {
        Err(io::Error::other(abridge(String::from_utf8_lossy(&errors).trim(), 2_000)))
    }
}

/// At the limit the pipe is closed, which ends git.
async fn read(source: PipeReader) -> io::Result<Vec<u8>> {
    let (source, mut bytes) = (pipe::Receiver::from_owned_fd(source.into())?, Vec::new());
    source.take(MAX_OUTPUT_BYTES as u64).read_to_end(&mut bytes).await?;
    Ok(bytes)
}

fn parse(output: &str) -> GetGitStatusResponse {
    let mut status = GetGitStatusResponse { repository: true, ..Default::default() };
    let mut records = output.split_inclusive('\0').filter_map(|record| record.strip_suffix('\0'));
    while let Some((kind, rest)) = records.next().and_then(|record| record.split_once(' ')) {
        let fields_before_path = match kind {
            "#" => {
                take_header(&mut status, rest);
                continue;
            }
            "1" => 7,
            "2" => 8,
            "u" => 9,
            _ => 0,
        };
        let letters = if kind == "?" { ".?" } else { rest };
        let letter =
            |at: usize| letters.get(at..=at).filter(|it| *it != ".").unwrap_or_default().into();
        status.changes.push(GitChange {
            path: rest.splitn(fields_before_path + 1, ' ').last().unwrap_or_default().into(),
            staged: letter(0),
            unstaged: letter(1),
            from: (kind == "2").then(|| records.next()).flatten().unwrap_or_default().into(),
        });
    }
    status
}

fn take_header(status: &mut GetGitStatusResponse, header: &str) {
    match header.split_once(' ') {
        Some(("branch.oid", commit)) if commit != "(initial)" => status.commit = commit.into(),
        Some(("branch.head", branch)) if branch != "(detached)" => status.branch = branch.into(),
        Some(("branch.upstream", upstream)) => status.upstream = upstream.into(),
        Some(("branch.ab", counts)) => {
            let (ahead, behind) = counts.split_once(" -").unwrap_or_default();
            (status.ahead, status.behind) =
                (ahead.parse().unwrap_or(0), behind.parse().unwrap_or(0));
        }
        _ => {}
    }
}
