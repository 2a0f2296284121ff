//! What Ctrl-C does to a client that follows a turn.

use std::future::pending;

use stell_connection::Connection;
use stell_proto::Problem;
use stell_proto::v1::CancelRequest;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tonic::Code;

use crate::failure::{CANCELLED, Failure, Outcome};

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

/// Acts on Ctrl-C, and returns when this client is to leave before the turn has ended.
pub(super) async fn obey(interrupt: Interrupt, connection: Connection, session: String) -> Failure {
    match interrupt {
        Interrupt::Leaves(mut signal) => {
            signal.recv().await;
            let hint = format!("`stell cancel {session}` stops it");
            Problem::new(Code::Cancelled, "interrupted, and the turn goes on").hint(hint).into()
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
    let request = CancelRequest { session: session.to_owned() };
    connection.connector().connect().await?.sessions().cancel(request).await?;
    Ok(())
}
