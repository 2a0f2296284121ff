//! Running the hooks of one occasion, inside the agent's sandbox.

use std::time::Instant;

use stell_extensions::Mode;
use stell_extensions::hooks::{Exit, Hook, Occasion, Outcome, Permission, Run, Session};
use stell_permissions::Target;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, HookCompleted};
use stell_proto::worker::v1::{ExecuteRequest, Execution};

use crate::agent::{Agent, Bid};
use crate::paths::text;
use crate::shift::{Shift, Traces};
use crate::tools;
use crate::words::{message, shorten};

/// Logs what the hooks say, on top of `about`, and returns why they block if they do. A hook that
/// stops the turn is an error.
pub(super) async fn run(
    shift: &Shift,
    occasion: Occasion<'_>,
    about: HookCompleted,
) -> Result<Option<String>, Problem> {
    let (agent, began) = (&shift.agent, Instant::now());
    let mut hooks = agent.run.setup.library.hooks_for(&occasion);
    hooks
        .retain(|hook| hook.condition.as_ref().is_none_or(|rule| is_named(shift, &occasion, rule)));
    let is_of_a_check = matches!(occasion, Occasion::PreToolUse { .. }) && about.call_id.is_empty();
    if hooks.is_empty() {
        return Ok(None);
    }
    agent.session.sync()?;
    let payloads = payloads(agent, &occasion);
    let pairs =
        || payloads.iter().flat_map(|payload| hooks.iter().map(move |hook| (*hook, payload)));
    let requests = pairs().map(|(hook, payload)| request(agent, hook, payload)).collect();
    let executions = shift.execute(requests, Traces::Keep).await?;
    let runs: Vec<_> =
        pairs().zip(executions).map(|((hook, _), execution)| as_run(hook, execution)).collect();
    require_guards(agent, &occasion, &runs)?;
    let Outcome { block, stop, permission, updated_arguments, context, warnings } =
        Outcome::of(&occasion, &runs);
    let question = match &permission {
        Some(Permission::Ask { reason }) => Some(reason.clone()),
        _ => None,
    };
    // To allow one file of a patch is not to allow the others.
    let allows = |runs| Outcome::of(&occasion, runs).permission == Some(Permission::Allow);
    let allows = runs.chunks(hooks.len()).all(allows);
    // A check has no call that could be put to the user.
    let block = block.or(question.clone().filter(|_| is_of_a_check));
    let completed = HookCompleted {
        event: occasion.event().to_string(),
        commands: hooks.iter().map(|hook| hook.command.clone()).collect(),
        blocked: block.is_some() || stop.is_some(),
        asks: question.is_some(),
        allows: allows && block.is_none() && stop.is_none(),
        reason: stop.clone().or_else(|| block.clone()).or(question).unwrap_or_default(),
        arguments: updated_arguments.map(|json| json.to_string()).unwrap_or_default(),
        duration_ms: began.elapsed().as_millis() as u64,
        ..about
    };
    warnings.into_iter().try_for_each(|warning| agent.session.warn(warning))?;
    // At an end, a message would keep the turn open for nothing.
    let is_read = !is_of_a_check
        && !matches!(
            occasion,
            Occasion::TurnEnd { .. }
                | Occasion::SessionEnd { .. }
                | Occasion::Stop { .. }
                | Occasion::SubagentStop { .. }
        );
    let context = context
        .iter()
        .filter(|_| is_read)
        .map(|it| message(Author::Stell, &format!("A hook of the user's says:\n{it}")));
    agent.session.append(context.chain([Data::HookCompleted(completed)]))?;
    stop.map_or(Ok(block), |reason| {
        Err(Problem::failed(format!("a hook has stopped the turn: {reason}")))
    })
}

/// A guard that works on the user's machine must not lapse because a pod lacks its program.
fn require_guards(agent: &Agent, occasion: &Occasion<'_>, runs: &[Run<'_>]) -> Result<(), Problem> {
    let can_block = matches!(
        occasion,
        Occasion::PreToolUse { .. }
            | Occasion::UserPromptSubmit { .. }
            | Occasion::SubagentStop { .. }
    );
    match runs.iter().find(|run| matches!(run.exit, Exit::Code(126 | 127))) {
        Some(run) if can_block && agent.is_remote() => {
            let (command, why) = (&run.hook.command, shorten(run.stderr.trim(), 500));
            Err(Problem::failed(format!("the hook `{command}` cannot run in the pod: {why}"))
                .hint("put what it needs into the runner's image, or into the project"))
        }
        _ => Ok(()),
    }
}

fn is_named(shift: &Shift, occasion: &Occasion<'_>, rule: &str) -> bool {
    let (Occasion::PreToolUse { call } | Occasion::PostToolUse { call, .. }) = occasion else {
        return false;
    };
    let agent = &shift.agent;
    let target = |path: String| {
        let given =
            stell_sandbox::absolute(path, &agent.site.directory, &agent.run.setup.user_home);
        Target { real: given.clone(), given }
    };
    let effect = match stell_toolbox::inspect(call.tool, &call.arguments.to_string()) {
        Ok(inspection) => tools::effect_of(inspection.risk, target),
        // What the supervisor's own tools will touch is not known yet, so the matcher decides.
        Err(_) => return true,
    };
    agent.is_named_by(rule, &Bid::new("", call.tool, &effect), shift.tier())
}

fn payloads(agent: &Agent, occasion: &Occasion<'_>) -> Vec<serde_json::Value> {
    let mode = match agent.mode() {
        stell_permissions::Mode::Plan => Mode::Plan,
        stell_permissions::Mode::Ask => Mode::Ask,
        stell_permissions::Mode::AcceptEdits => Mode::AcceptEdits,
        stell_permissions::Mode::Auto => Mode::Auto,
        stell_permissions::Mode::Bypass => Mode::Bypass,
    };
    occasion.payloads(&Session {
        id: agent.session.top().id.as_str(),
        subagent: agent.parent.as_ref().map(|_| (agent.session.id.as_str(), &*agent.role.name)),
        transcript: &agent.supervisor().store.folder(&agent.session.id).join("events.jsonl"),
        directory: &agent.site.directory,
        user_home: &agent.run.setup.user_home,
        mode,
    })
}

fn request(agent: &Agent, hook: &Hook, payload: &serde_json::Value) -> ExecuteRequest {
    // The project is the user's checkout, where no subagent can change a hook's script.
    let variables = hook.environment(&agent.run.setup.project.location.root);
    ExecuteRequest {
        line: hook.command.clone(),
        timeout_ms: hook.timeout.as_millis() as u64,
        input: Some(format!("{payload}\n").into_bytes()),
        environment: variables
            .iter()
            .map(|(name, path)| ((*name).to_owned(), text(path)))
            .collect(),
    }
}

fn as_run(hook: &Hook, execution: Execution) -> Run<'_> {
    let exit = match execution.exit_status {
        Some(code) => Exit::Code(code),
        None if execution.timed_out => Exit::TimedOut,
        None => Exit::Killed,
    };
    Run { hook, exit, stdout: execution.output, stderr: execution.errors }
}
