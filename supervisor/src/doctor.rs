//! `stell doctor`: what a run from the caller's directory would need, and whether it holds.

use std::process::Stdio;

use stell_proto::Problem;
use stell_proto::v1::{Caller, DiagnoseResponse, Finding, Health, Overrides};
use stell_sandbox::{Level, Status, Tier, TierChoice};
use tokio::process::Command;

use crate::setup::Setup;
use crate::supervisor::{Supervisor, executable_path};

pub(crate) async fn examine(supervisor: &Supervisor, caller: Caller) -> DiagnoseResponse {
    let setup = match Setup::of_caller(&supervisor.home, caller, &Overrides::default()) {
        Ok(setup) => setup,
        Err(problem) => {
            return DiagnoseResponse {
                findings: vec![finding("settings", Health::Broken, problem)],
                advice: vec![],
            };
        }
    };
    let mut findings = vec![match &setup.warnings[..] {
        [] => finding("settings", Health::Good, "all are understood"),
        warnings => finding("settings", Health::Limited, warnings.join("; ")),
    }];
    findings.push(match setup.routes().map(|routes| (routes[0].lacks_key(), routes)) {
        Ok((None, routes)) => finding(
            "model",
            Health::Good,
            format!("{} is set up; it has not been contacted", routes[0].name()),
        ),
        Ok((Some(lack), _)) => finding("model", Health::Limited, lack),
        Err(Problem { message, .. }) => finding("model", Health::Limited, message),
    });
    findings.push(git(&setup).await);

    let sandbox = &setup.settings.sandbox;
    for wall in stell_sandbox::probe(&supervisor.executable, sandbox).await {
        let health = match wall.status {
            Status::Holds => Health::Good,
            Status::Open => Health::Limited,
            Status::Failed => Health::Broken,
        };
        findings.push(finding(&wall.name, health, wall.detail));
    }
    let wants_full_tier =
        sandbox.tier != TierChoice::Landlock && sandbox.level != Level::Unrestricted;
    let advice = if cfg!(target_os = "linux") && wants_full_tier {
        apparmor(supervisor).await
    } else {
        None
    };
    DiagnoseResponse { findings, advice: Vec::from_iter(advice) }
}

fn finding(name: &str, health: Health, detail: impl ToString) -> Finding {
    Finding { name: name.to_owned(), health: health.into(), detail: detail.to_string() }
}

async fn git(setup: &Setup) -> Finding {
    let mut git = Command::new("git");
    git.arg("--version")
        .env_clear()
        .envs(setup.variables().get_key_value("PATH"))
        .stdin(Stdio::null());
    match git.output().await {
        Ok(output) => finding("git", Health::Good, String::from_utf8_lossy(&output.stdout).trim()),
        Err(error) => finding(
            "git",
            Health::Limited,
            format!("subagents need it, and it cannot be run: {error}"),
        ),
    }
}

/// How to get the full tier, if it is not to be had.
async fn apparmor(supervisor: &Supervisor) -> Option<String> {
    let pen = stell_sandbox::Pen::open(&supervisor.executable, Default::default()).await.ok();
    if pen.is_some_and(|pen| pen.tier() == Tier::Full) {
        return None;
    }
    Some(format!(
        "The full tier needs user namespaces. Where AppArmor denies them, as on Ubuntu 24.04, this profile allows them for stell alone:\n\n{}",
        stell_sandbox::apparmor_profile(&executable_path().ok()?)
    ))
}
