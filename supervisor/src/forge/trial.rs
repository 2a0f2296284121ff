//! The trial: starting the server that a checkpoint holds, and calling it with its examples. The
//! package that is started is the very one that becomes the draft.

use std::time::Duration;

use stell_package::{Example, MANIFEST, Package, Transport};
use stell_proto::Problem;
use stell_proto::v1::{McpForge, Verdict};
use stell_workspace::TreeId;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout_at};

use super::stand_in::{self, Script, StandIn};
use super::work::Work;
use super::{draft, examples, omissions, rights};
use crate::mcp::packages::{self, Specimen};
use crate::shift::Shift;
use crate::words::abridge;

const MAX_EXAMPLES: usize = 200;
const CALL_LIMIT: Duration = Duration::from_secs(60);
const LOG_BYTES: usize = 3_000;
/// A server chooses how many tools it has, and so how many faults.
const FAULTS_BYTES: usize = 12_000;
const STOOD_IN: &str = "A stand-in that the agent wrote answered in place of the real service.";

#[derive(Debug, Default)]
struct Findings {
    /// The calls that went as their examples say.
    passed: Vec<String>,
    faults: Vec<String>,
    /// The end of the server's stderr.
    log: String,
}

/// Tries the server in `tree`, and saves it as the forge's draft if it passes.
pub(crate) async fn try_out(shift: &Shift, tree: TreeId) -> Result<(Verdict, String), Problem> {
    let (agent, setup) = (&shift.agent, &shift.agent.run.setup);
    let Some(McpForge { name, http, .. }) = agent.session.created().forge else {
        return Err(Problem::invalid("only `stell mcp forge` has a trial"));
    };
    let work = shift.files().await.trees(|trees| Ok(Work::read(trees, tree)))?;
    let Work { package, script } = match work {
        Ok(work) => work,
        Err(fault) => return Ok((Verdict::Fail, fault.message)),
    };
    let manifest = package.manifest();
    let faults = faults_on_paper(&package, &script, &name, http);
    if !faults.is_empty() {
        return Ok((Verdict::Fail, faults.join("\n")));
    } else if let Some(reason) = rights::objection(shift, manifest).await? {
        return Ok((Verdict::Blocked, format!("Denied. {reason}")));
    }

    let mut caveats = omissions::explain(shift, &package).await?;
    let Script { mut variables, routes } = script;
    let stand_in = if routes.is_empty() { None } else { Some(StandIn::open(routes).await?) };
    let grants = match &stand_in {
        Some(stand_in) => {
            stand_in.introduce(&mut variables);
            stand_in.grants()
        }
        None => rights::hosts(shift, &manifest.grants.hosts).await?,
    };
    let seconds = setup.settings.agents.verify_timeout_s.get();
    let mut findings = Findings::default();
    match Specimen::start(agent.supervisor(), setup, &package, &grants, &variables).await {
        Ok(specimen) => {
            findings.call_all(&specimen, &manifest.examples, seconds).await;
            findings.faults.extend(stand_in.iter().flat_map(StandIn::faults));
            findings.keep_log(&specimen.log());
            specimen.close().await;
        }
        Err(fault) => findings.faults.push(fault.message),
    }

    caveats.extend(stand_in.map(|_| STOOD_IN.to_owned()));
    caveats.extend(rights::withheld(manifest, &grants));
    let report = findings.report(caveats);
    if !findings.faults.is_empty() {
        return Ok((Verdict::Fail, report));
    }
    block_in_place(|| draft::save(&setup.project.home, &agent.session.id, package, &report))?;
    Ok((Verdict::Pass, report))
}

/// What is wrong before anything has run.
fn faults_on_paper(package: &Package, script: &Script, name: &str, http: bool) -> Vec<String> {
    let manifest = package.manifest();
    let is_http = manifest.transport == Some(Transport::Http);
    let rules = [
        (manifest.name == name, format!("keep the name {name:?}")),
        (manifest.command.is_some(), "have a command".to_owned()),
        (is_http || !http, "keep the transport \"http\"".to_owned()),
        (!manifest.description.trim().is_empty(), "have a description".to_owned()),
        (
            (1..=MAX_EXAMPLES).contains(&manifest.examples.len()),
            format!("have from 1 to {MAX_EXAMPLES} examples"),
        ),
    ];
    let unlisted = script.variables.keys().filter(|it| !manifest.variables.contains_key(*it));
    let unlisted =
        unlisted.map(|it| format!("list the variable {it}, which {} sets", stand_in::FILE));
    let broken = rules.into_iter().filter_map(|(holds, rule)| (!holds).then_some(rule));
    let unfit = packages::check(package).err().map(|it| format!("{MANIFEST}: {}", it.message));
    broken.chain(unlisted).map(|rule| format!("{MANIFEST} must {rule}.")).chain(unfit).collect()
}

impl Findings {
    /// In their order and on one process, so that an example may build on those before it.
    async fn call_all(&mut self, specimen: &Specimen, all: &[Example], seconds: u32) {
        let deadline = Instant::now() + Duration::from_secs(seconds.into());
        let late = |_| format!("the calls have taken {seconds} s (agents.verify_timeout_s)");
        self.faults.extend(examples::gaps(specimen.inventory(), all));
        for example in all {
            if !examples::is_offered(specimen.inventory(), example) {
                continue;
            }
            let label = examples::label(example);
            let call = specimen.call(&example.tool, example.arguments.clone(), CALL_LIMIT);
            let answer = timeout_at(deadline, call).await.map_err(late);
            match answer.and_then(|answer| answer.map_err(|problem| problem.message)) {
                Ok(answer) => match examples::shortfall(example, &answer) {
                    Some(fault) => self.faults.push(format!("{label} {fault}")),
                    None => self.passed.push(format!("ok: {label}")),
                },
                // It is dead or hangs, or at best is in no state that later examples expect.
                Err(why) => {
                    self.faults.push(format!("{label} got no answer: {why}"));
                    break;
                }
            }
        }
    }

    fn keep_log(&mut self, log: &str) {
        let start = log.ceil_char_boundary(log.len().saturating_sub(LOG_BYTES));
        log[start..].trim().clone_into(&mut self.log);
    }

    /// The faults come last, since a long report is known by its end.
    fn report(&self, caveats: Vec<String>) -> String {
        let mut lines = [self.passed.clone(), caveats].concat();
        if !self.faults.is_empty() {
            if !self.log.is_empty() {
                lines.push(format!("The server's stderr:\n{}\n", self.log));
            }
            lines.push(abridge(&self.faults.join("\n"), FAULTS_BYTES));
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use stell_package::Manifest;

    use super::*;

    #[test]
    fn a_url_among_the_hosts_is_a_fault_before_anything_has_run() {
        let faults = |host: &str| {
            let manifest = json!({
                "version": 1, "name": "a", "description": "A", "command": "run",
                "grants": { "hosts": [host] }, "examples": [{ "tool": "t" }],
            });
            let manifest: Manifest = serde_json::from_value(manifest).unwrap();
            let package = Package::with_manifest(&manifest, []).unwrap();
            faults_on_paper(&package, &Script::default(), "a", false).join("\n")
        };
        assert_eq!(faults("a.test"), "");
        assert!(faults("https://a.test").contains("is not a host pattern"));
    }
}
