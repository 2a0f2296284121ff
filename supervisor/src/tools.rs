//! The tools that an agent is offered, and what a call of one would do.
//!
//! Most are the toolbox's and run in the worker. Those that only the supervisor can run are here.

mod exit_plan_mode;
mod jobs;
pub(crate) mod task;
mod web;

use std::collections::BTreeMap;
use std::path::PathBuf;

use futures::future::BoxFuture;
use stell_permissions::{Effect, Target};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Image, ToolCompleted, ToolFailed, ToolFailure, ToolSpec};
use stell_toolbox::{Error, Risk};

use crate::agent::Agent;
use crate::session::Call;
use crate::shift::Shift;

pub(crate) const INTERRUPTED: &str = "The call was interrupted before it had a result, and has not \
    been run again. It may have done part or all of its work: look before you repeat it.";
pub(crate) const NEVER_STARTED: &str = "The turn was interrupted before this call started.";

const OWN: [&[Tool]; 3] = [&[task::TOOL, exit_plan_mode::TOOL], jobs::TOOLS, web::TOOLS];

/// A tool of the supervisor's own.
pub(crate) struct Tool {
    name: &'static str,
    description: &'static str,
    schema: fn() -> String,
    /// Whether it is in the list sent to the model. If not, `tool_search` finds it.
    listed: bool,
    nature: Nature,
    is_offered: fn(&Agent) -> bool,
    /// The arguments in a few words, and what they would do.
    inspect: fn(&str) -> Result<(String, Effect), Error>,
    /// Returns the call's `tool.completed` or `tool.failed`.
    pub(crate) run: for<'a> fn(&'a Shift, &'a Call) -> BoxFuture<'a, Result<Data, Problem>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nature {
    /// It changes nothing, so it may run beside others of its kind, and before its reply has ended.
    Reads,
    /// After a crash it is reported as interrupted, and never run again.
    Acts,
    /// It only waits for others, so after a crash it is made again and rejoins them.
    Waits,
}

pub(crate) fn nature(name: &str) -> Nature {
    let reads = || stell_toolbox::specs().iter().any(|tool| tool.name == name && tool.read_only);
    own(name).map_or_else(|| if reads() { Nature::Reads } else { Nature::Acts }, |tool| tool.nature)
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    let own = OWN.into_iter().flatten().map(|tool| tool.name);
    stell_toolbox::specs().iter().map(|tool| tool.name).chain(own)
}

pub(crate) fn own(name: &str) -> Option<&'static Tool> {
    OWN.into_iter().flatten().find(|tool| tool.name == name)
}

/// The same for a session's whole life, so that each request extends the last.
pub(crate) fn offered(agent: &Agent) -> Vec<ToolSpec> {
    let spec = |name: &str, description: &str, schema: String| ToolSpec {
        name: name.to_owned(),
        description: description.trim().to_owned(),
        schema,
    };
    let listed = stell_toolbox::specs().iter().filter(|tool| tool.listed);
    let own = OWN.into_iter().flatten().filter(|tool| tool.listed && (tool.is_offered)(agent));
    let listed = listed.map(|tool| spec(tool.name, tool.description, tool.schema.clone()));
    listed.chain(own.map(|tool| spec(tool.name, tool.description, (tool.schema)()))).collect()
}

/// Whether a call of this tool can change the workspace while a worker runs it.
pub(crate) fn changes_files(name: &str) -> bool {
    stell_toolbox::specs().iter().any(|tool| tool.name == name && !tool.read_only)
}

pub(crate) fn summary(name: &str, arguments: &str) -> String {
    match own(name) {
        Some(tool) => (tool.inspect)(arguments).map(|(summary, _)| summary),
        None => stell_toolbox::inspect(name, arguments).map(|inspection| inspection.summary),
    }
    .unwrap_or_default()
}

/// What a call would do, or what the model is told is wrong with it. Of `targets`, the worker's
/// word on where each path leads, the kernel has the last.
pub(crate) fn effect(
    agent: &Agent,
    call: &Call,
    targets: &BTreeMap<String, String>,
) -> Result<Effect, String> {
    let (name, arguments) = (&call.request.tool, &call.request.arguments);
    if let Some(tool) = own(name) {
        return (tool.inspect)(arguments)
            .map(|(_, effect)| effect)
            .map_err(|error| error.to_string());
    }
    let target = |path: String| {
        let given =
            stell_sandbox::absolute(&path, &agent.site.directory, &agent.run.setup.user_home);
        let real = targets.get(&path).map_or_else(|| given.clone(), PathBuf::from);
        Target { given, real: stell_sandbox::absolute(real, "/", "/") }
    };
    match stell_toolbox::inspect(name, arguments).map(|inspection| inspection.risk) {
        Ok(Risk::Read(paths)) => Ok(Effect::Read(paths.into_iter().map(target).collect())),
        Ok(Risk::Write(paths)) => Ok(Effect::Write(paths.into_iter().map(target).collect())),
        Ok(Risk::Command { line, escalate }) => Ok(Effect::Command { line, escalate }),
        Err(Error::UnknownTool(name)) => {
            let names: Vec<_> = offered(agent).into_iter().map(|tool| tool.name).collect();
            Err(format!(
                "There is no tool {:?}. The tools are: {}.",
                crate::shorten(&name, 80),
                names.join(", ")
            ))
        }
        Err(error) => Err(error.to_string()),
    }
}

impl Call {
    pub(crate) fn completed(&self, output: impl Into<String>, images: Vec<Image>) -> Data {
        let (call_id, tool) = (self.request.call_id.clone(), self.request.tool.clone());
        let (output, duration_ms) = (output.into(), self.duration_ms());
        Data::ToolCompleted(ToolCompleted {
            call_id,
            tool,
            output,
            images,
            duration_ms,
            file: String::new(),
        })
    }

    pub(crate) fn failed(&self, cause: ToolFailure, output: impl Into<String>) -> Data {
        let (call_id, tool) = (self.request.call_id.clone(), self.request.tool.clone());
        let (output, duration_ms) = (output.into(), self.duration_ms());
        Data::ToolFailed(ToolFailed { call_id, tool, output, cause: cause.into(), duration_ms })
    }

    fn duration_ms(&self) -> u64 {
        let now = stell_proto::millis(stell_proto::now());
        self.started.map_or(0, |started| now.saturating_sub(started))
    }
}
