//! `git status` in a session's workspace. It runs confined and can write nothing there, since an
//! agent's repository may name programs of the agent's choosing.

use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::{Caller, GetGitStatusResponse, GitChange, Overrides};
use stell_sandbox::Level;

use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::visit::Visit;
use crate::walls::git;
use crate::walls::site::Kind;

const ARGUMENTS: &[&str] =
    &["--no-optional-locks", "status", "--porcelain=v2", "--branch", "-z", "-unormal"];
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
    let mut policy = site.policy(level);
    policy.readable.extend(site.private_git());
    let failed = |why: String| Problem::failed(format!("`git status` failed: {why}"));
    let output = git::run(&supervisor, site, policy, None, ARGUMENTS).await;
    let output = output.map_err(|error| failed(error.to_string()))?;
    let is_cut = output.stdout.len() == git::MAX_OUTPUT_BYTES;
    if !output.status.success() && !is_cut {
        return Err(failed(git::complaint(&output)));
    }

    let (mut status, hidden) = (parse(&String::from_utf8_lossy(&output.stdout)), site.hidden());
    // The sandbox masks these, so that git would take them for changed.
    status.changes.retain(|change| !hidden.contains(&site.workspace.join(&change.path)));
    status.truncated = status.changes.len() > MAX_CHANGES || is_cut;
    status.changes.truncate(MAX_CHANGES);
    Ok(status)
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
