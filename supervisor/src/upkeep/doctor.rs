//! `stell doctor`: what a run from the caller's directory would need, and whether it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;
use std::sync::Arc;

use stell_extensions::{Origin, plugins};
use stell_proto::Problem;
use stell_proto::v1::{Caller, DiagnoseResponse, Finding, Health, Overrides};
use stell_sandbox::{Level, Status, Tier, TierChoice};
use tokio::process::Command;

use crate::setup::Setup;
use crate::supervisor::{Supervisor, executable_path};
use crate::words::some_of;
use crate::{browser, commands};

pub(crate) async fn examine(supervisor: &Supervisor, caller: Caller) -> DiagnoseResponse {
    let setup = match Setup::of_caller(&supervisor.home, caller, &Overrides::default()) {
        Ok(setup) => Arc::new(setup),
        Err(problem) => {
            return DiagnoseResponse {
                findings: vec![finding("settings", Health::Broken, problem)],
                advice: vec![],
            };
        }
    };
    let skipped: Vec<_> = setup.library.skipped().iter().map(ToString::to_string).collect();
    let warnings: Vec<_> =
        setup.warnings.iter().filter(|it| !skipped.contains(it)).cloned().collect();
    let mut findings = vec![match &warnings[..] {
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
    let (health, detail) = browser::examine(supervisor, &setup).await;
    findings.push(finding("browser", health, detail));
    findings.extend(extensions(&setup));
    let telemetry = supervisor.telemetry.examine(&setup).await;
    findings.extend(telemetry.map(|(health, detail)| finding("telemetry", health, detail)));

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

/// What was loaded, from where, and what was left out and why.
fn extensions(setup: &Setup) -> Vec<Finding> {
    let (library, instructions) = (&setup.library, setup.instructions());
    let mut loaded = BTreeMap::<_, BTreeSet<_>>::new();
    // `depth` is how far below the folder of its kind an item's file lies.
    let mut note = |kind, name: String, origin: &Origin, depth: usize| {
        let path = origin.path.ancestors().nth(depth).unwrap_or(&origin.path).to_owned();
        let place = commands::source(&Origin { path, level: origin.level.clone() });
        loaded.entry((kind, place)).or_default().insert(name);
    };
    for file in &instructions.files {
        let name = file.origin.path.file_name().unwrap_or_default().display().to_string();
        note("instructions", name, &file.origin, 1);
    }
    for origin in &instructions.waiting {
        let name = origin.path.file_name().unwrap_or_default().display().to_string();
        note("instructions by path", name, origin, 1);
    }
    library.skills().for_each(|it| note("skills", it.name.clone(), &it.origin, 2));
    let commands = library.commands().into_iter().filter(|it| library.skill(&it.name).is_none());
    commands.for_each(|it| note("commands", it.name.clone(), &it.origin, 1));
    library.agents().for_each(|it| note("agents", it.name.clone(), &it.origin, 1));
    library.hooks().iter().for_each(|it| note("hooks", it.event.to_string(), &it.origin, 0));
    let rules =
        library.rules().iter().filter(|it| it.text.parse::<stell_permissions::Rule>().is_ok());
    rules.for_each(|it| note("rules", it.text.clone(), &it.origin, 0));
    library.mcp_servers().iter().for_each(|it| note("MCP servers", it.name.clone(), &it.origin, 0));

    let loaded = loaded.into_iter().map(|((kind, place), names)| {
        finding(kind, Health::Good, format!("{} ({place})", some_of(names, 30)))
    });
    let plugins = plugins::list(setup.project.home.path()).into_iter().flatten();
    let plugins =
        plugins.map(|it| finding("plugin", Health::Good, format!("{} ({})", it.name, it.source)));
    let skipped = library.skipped().iter().chain(&instructions.skipped);
    loaded.chain(plugins).chain(skipped.map(|it| finding("skipped", Health::Limited, it))).collect()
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
