//! `TerminalService`.

use futures::stream::{BoxStream, StreamExt};
use stell_proto::Problem;
use stell_proto::v1::terminal_service_server::{TerminalService, TerminalServiceServer};
use stell_proto::v1::{
    OpenTerminalRequest, OpenTerminalResponse, ResizeTerminalRequest, ResizeTerminalResponse,
    WriteTerminalRequest, WriteTerminalResponse,
};
use stell_sandbox::Screen;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::{Api, Reply, required};
use crate::visit::{Visit, terminals};

const MAX_CELLS: u32 = 1000;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(TerminalServiceServer::new(api));
}

impl TerminalService for Api {
    type OpenTerminalStream = BoxStream<'static, Result<OpenTerminalResponse, Status>>;

    async fn open_terminal(
        &self,
        request: Request<OpenTerminalRequest>,
    ) -> Reply<Self::OpenTerminalStream> {
        self.refuse_if_stopping()?;
        let OpenTerminalRequest { session, caller, overrides, columns, rows } =
            request.into_inner();
        let (session, screen) = (self.0.sessions.find(&session)?, screen(columns, rows)?);
        let visit =
            Visit::to(&self.0, &session, required(caller)?, &overrides.unwrap_or_default())?;
        let (out, stream) = mpsc::channel(4);
        terminals::open(self.0.clone(), session, (visit, screen), out)?;
        Ok(Response::new(ReceiverStream::new(stream).boxed()))
    }

    async fn write_terminal(
        &self,
        request: Request<WriteTerminalRequest>,
    ) -> Reply<WriteTerminalResponse> {
        let WriteTerminalRequest { terminal, input } = request.into_inner();
        let written = self.0.terminals.find(&terminal)?.write(&input).await;
        written
            .map_err(|error| Problem::failed(format!("cannot type into the terminal: {error}")))?;
        Ok(WriteTerminalResponse {}.into())
    }

    async fn resize_terminal(
        &self,
        request: Request<ResizeTerminalRequest>,
    ) -> Reply<ResizeTerminalResponse> {
        let ResizeTerminalRequest { terminal, columns, rows } = request.into_inner();
        let resized = self.0.terminals.find(&terminal)?.resize(screen(columns, rows)?);
        resized.map_err(|error| Problem::failed(format!("cannot resize the terminal: {error}")))?;
        Ok(ResizeTerminalResponse {}.into())
    }
}

fn screen(columns: u32, rows: u32) -> Result<Screen, Problem> {
    let cells = |given, usual| match given {
        0 => Ok(usual),
        1..=MAX_CELLS => Ok(given as u16),
        _ => Err(Problem::invalid(format!("a terminal has at most {MAX_CELLS} columns and rows"))),
    };
    Ok(Screen { columns: cells(columns, 80)?, rows: cells(rows, 24)? })
}
