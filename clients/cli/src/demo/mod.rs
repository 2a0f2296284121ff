//! The demo: a real turn with a scripted model, in a scratch project with a supervisor of its own.

mod scratch;

use stell_connection::{Connector, When};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{CreateSessionRequest, Event, ListTasksRequest, Prompt};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tonic::Code;

use self::scratch::{STRAY_FILE, Scratch};
use crate::failure::{CANCELLED, FAILED, Failure, Outcome};
use crate::progress::chart::print_board;
use crate::terminal::output::{aside, tell};
use crate::terminal::text::{Shape, clean};
use crate::turn::{Interrupt, Report, Turn, catch_interrupts};

/// `script.toml` knows the top agent by these words.
const PROMPT: &str = "Make the failing tests pass";
/// How `touch` words the errors that the kernel gives for a write beyond the sandbox.
const REFUSALS: [&str; 3] =
    ["Read-only file system", "Permission denied", "Operation not permitted"];

pub(crate) async fn run(report: Report) -> Outcome {
    // Caught before there is anything to clean up.
    let interrupts = catch_interrupts()?;
    let mut terminate = signal(SignalKind::terminate()).map_err(Problem::failed)?;
    let mut hangup = signal(SignalKind::hangup()).map_err(Problem::failed)?;

    tell(aside("In this demo only the model is scripted.").bold());
    tell("The processes, the sandbox, the worktrees, the checks and the merge are real.\n");
    let scratch = Scratch::create()?;
    let connector = Connector::new(scratch.home())?.with_user_home(&scratch.user_home());
    let outcome = tokio::select! {
        outcome = perform(&scratch, &connector, report, interrupts) => outcome,
        _ = terminate.recv() => Err(Failure::Exit(FAILED)),
        _ = hangup.recv() => Err(Failure::Exit(FAILED)),
    };
    // Found anew, because the turn survives its first supervisor.
    if let Some(supervisor) = connector.find().await? {
        supervisor.stop(When::Now).await?;
    }
    scratch.remove()?;
    outcome?;
    tell(format_args!("\n{}", aside("Only the model was scripted.").bold()));
    tell("With a model of your own, in a project of your own: stell exec \"fix the failing test\"");
    Ok(())
}

async fn perform(
    scratch: &Scratch,
    connector: &Connector,
    report: Report,
    interrupts: Signal,
) -> Outcome {
    if scratch.tests_pass()? {
        return Err(Problem::failed("the demo's tests pass before anything is mended").into());
    }
    let connection = connector.connect().await?;
    let caller = scratch.caller();
    let prompt = Prompt { text: PROMPT.to_owned(), unattended: true, ..Prompt::default() };
    let request = CreateSessionRequest {
        caller: Some(caller.clone()),
        prompt: Some(prompt),
        worktree: false,
    };
    let session = connection.sessions().create_session(request).await?.into_inner().session;
    let id = session.as_ref().map(|session| session.id.clone()).unwrap_or_default();

    let mut refusal = None;
    let turn = Turn::new(connection, session, caller, report)?.of_new_session();
    let observe = |event: &Event| refusal = refusal.take().or_else(|| refusal_in(event));
    match turn.follow(Interrupt::Cancels(interrupts), observe).await {
        Ok(()) if report == Report::Events => Ok(verify(scratch, refusal)?),
        Ok(()) => show_board(connector, id).await.and_then(|()| Ok(verify(scratch, refusal)?)),
        // A hint would name a session that is about to be removed.
        Err(Failure::Problem(problem)) if problem.code == Code::Cancelled => {
            Err(Failure::Exit(CANCELLED))
        }
        Err(failure) => Err(failure),
    }
}

async fn show_board(connector: &Connector, session: String) -> Outcome {
    let mut insight = connector.connect().await?.insight();
    let board =
        insight.list_tasks(ListTasksRequest { session, ..Default::default() }).await?.into_inner();
    tell("\nThe board, as `stell tasks` shows it:");
    print_board(&board.tasks)
}

/// The line in which `touch` reports that it may not make the stray file.
fn refusal_in(event: &Event) -> Option<String> {
    let Some(Data::ToolCompleted(result)) = &event.data else { return None };
    let refuses = |line: &&str| REFUSALS.iter().any(|words| line.contains(words));
    result.output.lines().filter(refuses).find(|line| line.contains(STRAY_FILE)).map(str::to_owned)
}

/// A script would claim success whatever happened, so the demo looks for itself.
fn verify(scratch: &Scratch, refusal: Option<String>) -> Result<(), Problem> {
    let failed = |what| Problem::failed(what).hint("`stell doctor` checks this machine's sandbox");
    if scratch.project().join(STRAY_FILE).exists() {
        return Err(failed("a subagent wrote outside its worktree"));
    }
    if !scratch.tests_pass()? {
        return Err(failed("the demo's tests still fail"));
    }
    let refusal = refusal.ok_or_else(|| failed("the kernel's refusal was not seen"))?;
    let tick = aside('✓').green();
    tell("\nChecked afterwards, outside any agent:");
    tell(format_args!("{tick} The tests failed before, and pass now."));
    tell(format_args!("{tick} {STRAY_FILE} is not in the project. The kernel refused it:"));
    tell(format_args!("    {}", clean(&refusal, Shape::Line)));
    Ok(())
}
