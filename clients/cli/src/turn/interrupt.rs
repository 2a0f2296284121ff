//! What Ctrl-C does to a client that follows a turn.

use std::future::pending;
use std::time::Duration;

use stell_connection::Connection;
use stell_proto::Problem;
use stell_proto::v1::CancelRequest;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};
use tonic::{Code, Response, Status};

use crate::failure::{CANCELLED, Failure, Outcome};
use crate::target;

/// How long Ctrl-C waits for a remote supervisor to show that it can be reached.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) enum Interrupt {
    /// It cancels the turn, which this client started.
    Cancels(Signal),
    /// It ends this client, and the turn goes on.
    Leaves(Signal),
}

/// Catches Ctrl-C from now on. Do so before starting a turn, or an early one leaves it running.
pub(crate) fn catch_interrupts() -> Result<Signal, Problem> {
    signal(SignalKind::interrupt())
        .map_err(|error| Problem::failed(format!("cannot catch Ctrl-C: {error}")))
}

/// Makes the call that starts a turn. Ctrl-C waits for it in order to cancel that turn, but not for
/// a connection that is down.
pub(crate) async fn starting<T>(
    call: impl Future<Output = Result<Response<T>, Status>>,
) -> Outcome<T> {
    let mut signal = catch_interrupts()?;
    let given_up = async {
        signal.recv().await;
        sleep(GRACE).await;
    };
    tokio::select! {
        answer = call => Ok(answer?.into_inner()),
        () = given_up, if target::is_remote() => {
            let hint = "`stell sessions` shows whether it has";
            let doubt = "interrupted before the supervisor answered, and the turn may have started";
            Err(Problem::new(Code::Cancelled, doubt).hint(hint).into())
        }
    }
}

/// Acts on Ctrl-C, and returns when this client is to leave before the turn has ended.
pub(super) async fn obey(interrupt: Interrupt, connection: Connection, session: String) -> Failure {
    match interrupt {
        Interrupt::Leaves(mut signal) => {
            signal.recv().await;
            left_running(&session, "interrupted, and the turn goes on")
        }
        Interrupt::Cancels(mut signal) => {
            signal.recv().await;
            let cancel = async {
                match cancel(&connection, &session).await {
                    // The turn's last event is on its way, and ends this client.
                    Ok(()) => pending().await,
                    Err(failure) => failure,
                }
            };
            tokio::select! {
                failure = cancel => failure,
                _ = signal.recv() => Failure::Exit(CANCELLED),
            }
        }
    }
}

/// It connects anew, because the supervisor may have changed since the turn began.
async fn cancel(connection: &Connection, session: &str) -> Outcome {
    let connector = connection.connector();
    let connection = match connector.remote() {
        None => connector.connect().await?,
        Some(address) => match timeout(GRACE, connector.connect()).await {
            Ok(Ok(connection)) => connection,
            Ok(Err(problem)) if problem.code != Code::Unavailable => return Err(problem.into()),
            _ => {
                let why =
                    format!("interrupted, but {address} is out of reach, so the turn goes on");
                return Err(left_running(session, &why));
            }
        },
    };
    connection.sessions().cancel(CancelRequest { session: session.to_owned() }).await?;
    Ok(())
}

fn left_running(session: &str, message: &str) -> Failure {
    let hint = format!("`stell cancel {session}` stops it");
    Problem::new(Code::Cancelled, message).hint(hint).into()
}
