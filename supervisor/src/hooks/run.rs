//! Running the hooks of one occasion, inside the agent's sandbox.

use std::time::Instant;

use stell_extensions::Mode;
use stell_extensions::hooks::{Exit, Hook, Occasion, Outcome, Permission, Run, Session};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, HookCompleted};
use stell_proto::worker::v1::{ExecuteRequest, Execution};

use crate::agent::Agent;
use crate::shift::{Shift, Traces};
use crate::turns::message;
use crate::worker::text;

const MODES: [Mode; 5] = [Mode::Plan, Mode::Ask, Mode::AcceptEdits, Mode::Auto, Mode::Bypass];

/// Logs what the hooks say, on top of `about`, and returns why they block if they do. A hook that
/// stops the turn is an error.
pub(super) async fn run(
    shift: &Shift,
    occasion: Occasion<'_>,
    about: HookCompleted,
) -> Result<Option<String>, Problem> {
    let (agent, began) = (&shift.agent, Instant::now());
    let hooks = agent.run.setup.library.hooks_for(&occasion);
    if hooks.is_empty() {
        return Ok(None);
    }
    let payloads = payloads(agent, &occasion);
    let pairs =
        || payloads.iter().flat_map(|payload| hooks.iter().map(move |hook| (*hook, payload)));
    let requests = pairs().map(|(hook, payload)| request(agent, hook, payload)).collect();
    let executions = shift.execute(requests, Traces::Keep).await?;
    let runs: Vec<_> =
        pairs().zip(executions).map(|((hook, _), execution)| as_run(hook, execution)).collect();
    let Outcome { block, stop, permission, updated_arguments, context, warnings } =
        Outcome::of(&occasion, &runs);
    let question = match &permission {
        Some(Permission::Ask { reason }) => Some(reason.clone()),
        _ => None,
    };
    // To allow one file of a patch is not to allow the others.
    let allows = |runs| Outcome::of(&occasion, runs).permission == Some(Permission::Allow);
    let allows = runs.chunks(hooks.len()).all(allows);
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
    let is_read = !matches!(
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

fn payloads(agent: &Agent, occasion: &Occasion<'_>) -> Vec<serde_json::Value> {
    let mode = MODES.into_iter().find(|mode| mode.name() == agent.mode().to_string());
    occasion.payloads(&Session {
        id: agent.session.top().id.as_str(),
        subagent: agent.parent.as_ref().map(|_| (agent.session.id.as_str(), &*agent.role.name)),
        transcript: &agent.supervisor().store.folder(&agent.session.id).join("events.jsonl"),
        directory: &agent.site.directory,
        user_home: &agent.run.setup.user_home,
        mode: mode.unwrap_or(Mode::Plan),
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
