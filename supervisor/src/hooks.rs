//! The moments at which users' hooks run, and what follows from their answers.

mod run;

use std::sync::Arc;

use stell_extensions::hooks::{self, Event, Occasion};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, Decider, HookCompleted, PermissionResolved, Purpose};
use stell_toolbox::Risk;

use self::run::run;
use crate::agent::{Agent, Ruling};
use crate::session::{Call, Prompt};
use crate::shift::{Duty, Shift};
use crate::words::{message, notice};

/// How often in a turn hooks may keep an agent from stopping.
const MAX_GO_ONS: u32 = 8;

fn exist(agent: &Agent, events: &[Event]) -> bool {
    agent.run.setup.library.hooks().iter().any(|hook| events.contains(&hook.event))
}

/// Unless they have run in this turn. Their block is an error.
async fn run_once(shift: &Shift, occasion: Occasion<'_>) -> Result<(), Problem> {
    let event = occasion.event();
    if shift.agent.session.read(|state| state.turn.hooks.contains(&event.to_string())) {
        return Ok(());
    }
    let block = run(shift, occasion, HookCompleted::default()).await?;
    block.map_or(Ok(()), |reason| {
        Err(Problem::failed(format!("a {event} hook has blocked the turn: {reason}")))
    })
}

pub(crate) async fn at_start_of_turn(shift: &Shift) -> Result<(), Problem> {
    let session = &shift.agent.session;
    if session.parent.is_some() {
        return Ok(());
    }
    if !session.read(|state| state.intake.is_open) {
        let source = if session.summary().usage.is_some() { "resume" } else { "startup" };
        run_once(shift, Occasion::SessionStart { source }).await?;
    }
    run_once(shift, Occasion::TurnStart).await
}

/// Their block is in the log, and takes the prompt out of the conversation.
pub(crate) async fn on_prompt(shift: &Shift, prompt: &Prompt) -> Result<(), Problem> {
    let about = HookCompleted { message_seq: prompt.seq, ..Default::default() };
    run(shift, Occasion::UserPromptSubmit { prompt: &prompt.text }, about).await.map(drop)
}

/// What they say is in the log, and so in the call.
pub(crate) async fn before_call(shift: &Shift, call: &Call) -> Result<(), Problem> {
    let Some(described) = Described::of(&shift.agent, call, Event::PreToolUse) else {
        return Ok(());
    };
    let about = HookCompleted { call_id: call.request.call_id.clone(), ..Default::default() };
    run(shift, Occasion::PreToolUse { call: described.call(call) }, about).await.map(drop)
}

/// Why they refuse a check that a model has written, which they see as a command.
pub(crate) async fn before_check(shift: &Shift, command: &str) -> Result<Option<String>, Problem> {
    let arguments = &serde_json::json!({ "command": command });
    let call = hooks::Call { id: "", tool: "run_shell", arguments, patched: &[], command: None };
    let block = run(shift, Occasion::PreToolUse { call }, HookCompleted::default()).await?;
    Ok(block.map(|reason| format!("A hook of the user's says: {reason}")))
}

pub(crate) fn refusal(hook: HookCompleted) -> Ruling {
    let (HookCompleted { call_id, reason, .. }, decided_by) = (hook, Decider::Hook.into());
    let outcome = Err(format!("A hook of the user's says: {reason}"));
    let verdict = PermissionResolved { call_id, decided_by, reason, ..Default::default() };
    Ruling { unlogged: Some(Data::PermissionResolved(verdict)), outcome }
}

pub(crate) async fn after_call(shift: &Shift, call: &Call, result: &Data) -> Result<(), Problem> {
    // As in Claude Code, they hear only of a call that has worked.
    let Data::ToolCompleted(done) = result else { return Ok(()) };
    let (agent, request) = (&shift.agent, &call.request);
    let Some(described) = Described::of(agent, call, Event::PostToolUse) else { return Ok(()) };
    let occasion = Occasion::PostToolUse { call: described.call(call), output: &done.output };
    let about = HookCompleted { call_id: request.call_id.clone(), ..Default::default() };
    let feedback = run(shift, occasion, about).await?;
    let feedback = feedback
        .map(|it| format!("A hook of the user's says of your {} call:\n{it}", request.tool));
    agent.session.append(feedback.map(|text| message(Author::Stell, &text)))
}

/// What a hook is told of a call beyond its name.
struct Described {
    arguments: serde_json::Value,
    patched: Vec<std::path::PathBuf>,
    command: Option<String>,
}

impl Described {
    /// `None` if no hook could care, or if the call is malformed and so will not run.
    fn of(agent: &Agent, call: &Call, event: Event) -> Option<Self> {
        exist(agent, &[event]).then_some(())?;
        let (tool, text) = (&call.request.tool, call.request.arguments.trim());
        let arguments = serde_json::from_str(if text.is_empty() { "{}" } else { text }).ok()?;
        let absolute =
            |path| stell_sandbox::absolute(path, &agent.site.directory, &agent.run.setup.user_home);
        let (patched, command) = match stell_toolbox::inspect(tool, text).map(|it| it.risk) {
            Ok(Risk::Write(paths)) if tool == "apply_patch" => {
                (paths.into_iter().map(absolute).collect(), None)
            }
            Ok(Risk::Command { line, .. }) if tool.starts_with("git_") => (Vec::new(), Some(line)),
            _ => Default::default(),
        };
        Some(Self { arguments, patched, command })
    }

    fn call<'a>(&'a self, call: &'a Call) -> hooks::Call<'a> {
        let (id, tool) = (&call.request.call_id, &call.request.tool);
        hooks::Call {
            id,
            tool,
            arguments: &self.arguments,
            patched: &self.patched,
            command: self.command.as_deref(),
        }
    }
}

pub(crate) async fn before_compaction(shift: &Shift) -> Result<(), Problem> {
    let is_asked_for = shift.agent.session.read(|state| state.wants_compaction);
    let trigger = if is_asked_for { "manual" } else { "auto" };
    run_once(shift, Occasion::PreCompact { trigger }).await
}

pub(crate) async fn after_compaction(shift: &Shift) -> Result<(), Problem> {
    if shift.agent.parent.is_none() {
        run(shift, Occasion::SessionStart { source: "compact" }, HookCompleted::default()).await?;
    }
    Ok(())
}

/// Whether a hook has given the agent more to do in place of this answer.
pub(crate) async fn keep_going(shift: &Shift, last_message: &str) -> Result<bool, Problem> {
    let (agent, session) = (&shift.agent, &shift.agent.session);
    let go_ons = session.read(|state| state.turn.go_ons);
    let is_continued = go_ons > 0;
    let occasion = match agent.parent {
        None => Occasion::Stop { is_continued, last_message },
        Some(_) => Occasion::SubagentStop { agent: &agent.role.name, is_continued, last_message },
    };
    match run(shift, occasion, HookCompleted::default()).await? {
        Some(reason) if go_ons < MAX_GO_ONS => {
            let text = format!("A hook of the user's says that you are not done:\n{reason}");
            session.append([notice(Purpose::GoOn, 0, text)]).map(|()| true)
        }
        Some(reason) => {
            let warning = format!(
                "a hook has kept the agent from stopping {MAX_GO_ONS} times, and still says: {reason}"
            );
            session.warn(warning).map(|()| false)
        }
        None => Ok(false),
    }
}

/// For a top agent, whose worker may be gone.
pub(crate) async fn at_end_of_turn(agent: &Arc<Agent>, end: &Data) -> Result<(), Problem> {
    let outcome = match end {
        Data::TurnFailed(failed) if failed.cause() == stell_proto::v1::TurnFailure::Cancelled => {
            "cancelled"
        }
        Data::TurnFailed(_) => "failed",
        _ => "completed",
    };
    let closes = !agent.session.read(|state| state.intake.stays_open);
    let session_end = closes.then_some(Occasion::SessionEnd { reason: "other" });
    at_an_end(agent, [Occasion::TurnEnd { outcome }].into_iter().chain(session_end).collect()).await
}

pub(crate) async fn at_close(agent: &Arc<Agent>) -> Result<(), Problem> {
    at_an_end(agent, vec![Occasion::SessionEnd { reason: "prompt_input_exit" }]).await
}

/// Nothing that goes wrong here undoes the end.
async fn at_an_end(agent: &Arc<Agent>, occasions: Vec<Occasion<'static>>) -> Result<(), Problem> {
    let events: Vec<_> = occasions.iter().map(Occasion::event).collect();
    if !exist(agent, &events) || agent.session.read(Shift::has_loose_ends) {
        return Ok(());
    }
    let ran = Shift::briefly(agent, Duty::Aside, async |shift| {
        for occasion in occasions {
            run_once(&shift, occasion).await?;
        }
        Ok(())
    });
    ran.await.or_else(|problem| agent.session.warn(problem.message))
}
