//! What a user does in a session between its turns: running a command, and leaving.

use std::sync::Arc;

use stell_permissions::Source;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Caller, Overrides, Purpose, RunShellResponse, SessionClosed};
use stell_proto::worker::v1::{ExecuteRequest, Execution};
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::hooks;
use crate::run::Run;
use crate::session::{Occupation, Session};
use crate::setup::Setup;
use crate::shift::{Duty, Shift, Traces};
use crate::supervisor::Supervisor;
use crate::walls::site::Kind;
use crate::words::{abridge, notice};
use crate::worktrees::worktree;

const SHELL_TIMEOUT_MS: u64 = 600_000;
/// Of a command's output, for the model.
const TOLD_BYTES: usize = 20_000;

/// `None` while a turn is open.
async fn occupy(
    supervisor: &Arc<Supervisor>,
    session: &Arc<Session>,
    caller: Caller,
    flags: &Overrides,
    cancel: CancellationToken,
) -> Result<Option<(Arc<Agent>, Occupation)>, Problem> {
    if session.parent.is_some() {
        return Err(Problem::invalid(format!("session {} is a subagent", session.id)));
    }
    let Some(occupation) = session.occupy_if_idle(&cancel).await else { return Ok(None) };
    let setup = Setup::of_session(&supervisor.home, &session.created(), caller, flags)?;
    crate::scenarios::refuse_a_stage(&setup.project)?;
    Ok(Some((Agent::top(Run::new(supervisor, session, setup), session, cancel)?, occupation)))
}

/// `cancel` ends the command. Dropping this would too, but would leave the sentry armed.
pub(crate) async fn run_shell(
    supervisor: Arc<Supervisor>,
    session: Arc<Session>,
    caller: Caller,
    flags: Overrides,
    line: String,
    cancel: CancellationToken,
) -> Result<RunShellResponse, Problem> {
    let idle = occupy(&supervisor, &session, caller, &flags, cancel).await?;
    let Some((agent, _occupation)) = idle else {
        return Err(
            Problem::failed("the agent is at work").hint("run the command once its turn has ended")
        );
    };
    let request =
        ExecuteRequest { line: line.clone(), timeout_ms: SHELL_TIMEOUT_MS, ..Default::default() };
    let running = Shift::briefly(&agent, Duty::Aside, async move |shift: Arc<Shift>| {
        shift.agent.unless_interrupted(execute(&shift, request)).await
    });
    let Execution { output, exit_status, .. } = running.await?;
    let status =
        exit_status.map_or_else(|| "was killed".to_owned(), |it| format!("ended with status {it}"));
    let told = format!(
        "The user ran this command, which {status}:\n$ {line}\n{}",
        abridge(&output, TOLD_BYTES)
    );
    session.append([notice(Purpose::Shell, 0, told)])?;
    Ok(RunShellResponse { output, exit_status })
}

async fn execute(shift: &Shift, request: ExecuteRequest) -> Result<Execution, Problem> {
    if shift.agent.site.kind == Kind::Worktree {
        worktree::fill(shift).await?;
    }
    shift.tie_up_loose_ends().await?;
    let reach =
        shift.permit_with(&request.line, Source::User, &[]).await?.map_err(Problem::failed)?;
    Ok(shift.execute_with(vec![request], Traces::Users, reach).await?.remove(0))
}

pub(crate) async fn close(
    supervisor: Arc<Supervisor>,
    session: Arc<Session>,
    caller: Caller,
) -> Result<(), Problem> {
    if !session.read(|state| state.intake.stays_open) {
        return Ok(());
    }
    let (flags, cancel) = (Overrides::default(), CancellationToken::new());
    let idle = occupy(&supervisor, &session, caller, &flags, cancel).await?;
    if let Some((agent, _)) = &idle {
        hooks::at_close(agent).await?;
    }
    session.append([Data::SessionClosed(SessionClosed {})])
}
