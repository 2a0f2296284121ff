//! `CommandService`.

use std::sync::Arc;

use stell_proto::v1::command_service_server::{CommandService, CommandServiceServer};
use stell_proto::v1::{
    ListCommandsRequest, ListCommandsResponse, RunCommandRequest, RunCommandResponse,
    RunShellRequest, RunShellResponse,
};
use tokio_util::sync::CancellationToken;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply, required};
use crate::between_turns;
use crate::commands::{self, Asking};
use crate::setup::Setup;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(CommandServiceServer::new(api));
}

impl CommandService for Api {
    async fn list_commands(
        &self,
        request: Request<ListCommandsRequest>,
    ) -> Reply<ListCommandsResponse> {
        let setup = Arc::new(self.setup_of(request.into_inner().caller)?);
        Ok(ListCommandsResponse { commands: commands::list(&self.0, &setup).await }.into())
    }

    async fn run_command(&self, request: Request<RunCommandRequest>) -> Reply<RunCommandResponse> {
        let RunCommandRequest { caller, session, line, overrides } = request.into_inner();
        let (caller, flags) = (required(caller)?, overrides.unwrap_or_default());
        let session = (!session.is_empty()).then(|| self.0.sessions.find(&session)).transpose()?;
        let setup = match &session {
            Some(session) => {
                Setup::of_session(&self.0.home, &session.top().created(), caller, &flags)
            }
            None => Setup::of_caller(&self.0.home, caller, &flags),
        };
        let asking = Asking { supervisor: self.0.clone(), setup: Arc::new(setup?), session };
        Ok(RunCommandResponse { output: commands::run(&asking, &line).await? }.into())
    }

    async fn run_shell(&self, request: Request<RunShellRequest>) -> Reply<RunShellResponse> {
        self.refuse_if_stopping()?;
        let RunShellRequest { caller, session, command, overrides } = request.into_inner();
        let (session, flags) = (self.0.sessions.find(&session)?, overrides.unwrap_or_default());
        let (caller, cancel) = (required(caller)?, CancellationToken::new());
        let _on_hanging_up = cancel.clone().drop_guard();
        let run = between_turns::run_shell(self.0.clone(), session, caller, flags, command, cancel);
        Ok(self.finish(run).await?.into())
    }
}
