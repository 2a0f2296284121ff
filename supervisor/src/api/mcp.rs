//! `McpService`.

use std::sync::Arc;

use futures::future::join_all;
use futures::stream::{self, BoxStream, StreamExt};
use stell_mcp::{Error, ServerSettings};
use stell_proto::Problem;
use stell_proto::v1::mcp_service_server::{McpService, McpServiceServer};
use stell_proto::v1::{
    AddMcpServerRequest, AddMcpServerResponse, GetMcpServerLogRequest, GetMcpServerLogResponse,
    ListMcpServersRequest, ListMcpServersResponse, LogInToMcpServerRequest,
    LogInToMcpServerResponse, LogOutOfMcpServerRequest, LogOutOfMcpServerResponse,
    RemoveMcpServerRequest, RemoveMcpServerResponse, RestartMcpServerRequest,
    RestartMcpServerResponse,
};
use tokio::task::block_in_place;
use tonic::service::RoutesBuilder;
use tonic::{Request, Status};

use super::{Api, Reply};
use crate::mcp::{self, Server, declarations, remote};
use crate::paths::text;
use crate::setup::Setup;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(McpServiceServer::new(api));
}

impl McpService for Api {
    async fn list_mcp_servers(
        &self,
        request: Request<ListMcpServersRequest>,
    ) -> Reply<ListMcpServersResponse> {
        let (_busy, ListMcpServersRequest { caller, start, name }) =
            (self.0.busy(), request.into_inner());
        let setup = Arc::new(self.setup_of(caller)?);
        let servers = match name.as_str() {
            "" => self.0.mcp.declared(&setup),
            name => vec![self.0.mcp.named(&setup, name)?],
        };
        if start {
            join_all(servers.iter().map(|server| self.start_mcp_server(server, &setup))).await;
        }
        let mut warnings = setup.warnings.clone();
        warnings.extend(servers.iter().filter_map(|server| mcp::warning(server)));
        let servers = servers.iter().map(|server| mcp::describe(server)).collect();
        Ok(ListMcpServersResponse { servers, warnings }.into())
    }

    async fn add_mcp_server(
        &self,
        request: Request<AddMcpServerRequest>,
    ) -> Reply<AddMcpServerResponse> {
        let AddMcpServerRequest { caller, settings, project } = request.into_inner();
        let settings: serde_json::Value =
            serde_json::from_str(&settings).map_err(Problem::invalid)?;
        let settings: ServerSettings =
            serde_json::from_value(settings).map_err(Problem::invalid)?;
        let setup = self.setup_of(caller)?;
        let file = block_in_place(|| declarations::add(&setup.project, &settings, project))?;
        Ok(AddMcpServerResponse { file: text(&file) }.into())
    }

    async fn remove_mcp_server(
        &self,
        request: Request<RemoveMcpServerRequest>,
    ) -> Reply<RemoveMcpServerResponse> {
        let RemoveMcpServerRequest { caller, name } = request.into_inner();
        let setup = self.setup_of(caller)?;

        let Some(file) = block_in_place(|| declarations::remove(&setup.project, &name))? else {
            self.0.mcp.named(&setup, &name).map_err(|it| self.unless_draft(&name, it))?;
            return Err(Problem::invalid(format!(
                "{name:?} is not declared in stell's own settings"
            ))
            .hint("`stell doctor` says which file declares it")
            .into());
        };
        self.0.mcp.stop(&setup.project, &name).await;
        let package =
            setup.mcp_servers().into_iter().find(|it| it.name == name).and_then(|it| it.package);
        if let Some(digest) = package.filter(|_| file == setup.project.home.config_file()) {
            self.0.mcp.uninstall(&setup.project, &digest).await;
        }
        Ok(RemoveMcpServerResponse { file: text(&file) }.into())
    }

    async fn restart_mcp_server(
        &self,
        request: Request<RestartMcpServerRequest>,
    ) -> Reply<RestartMcpServerResponse> {
        let (_busy, RestartMcpServerRequest { caller, name }) =
            (self.0.busy(), request.into_inner());
        let setup = Arc::new(self.setup_of(caller)?);
        let server = self.0.mcp.named(&setup, &name)?;
        self.0.mcp.stop(&setup.project, &server.settings.name).await;
        self.start_mcp_server(&server, &setup).await;
        Ok(RestartMcpServerResponse { server: Some(mcp::describe(&server)) }.into())
    }

    type LogInToMcpServerStream = BoxStream<'static, Result<LogInToMcpServerResponse, Status>>;

    async fn log_in_to_mcp_server(
        &self,
        request: Request<LogInToMcpServerRequest>,
    ) -> Reply<Self::LogInToMcpServerStream> {
        let (busy, LogInToMcpServerRequest { caller, name }) =
            (self.0.busy(), request.into_inner());
        let setup = self.setup_of(caller)?;
        let server = self.0.mcp.usable(&setup, &name)?;
        let failed =
            move |error: Error| Problem::failed(format!("cannot log in to {name:?}: {error}"));
        let remote = remote::of(&server.settings, &setup).map_err(&failed)?;
        let login = Box::pin(remote.begin_login(server.challenge())).await.map_err(&failed)?;
        let url = LogInToMcpServerResponse { url: login.url().to_owned() };

        let stopping = self.0.stopping.clone();
        let finish = async move {
            let outcome = stopping.run_until_cancelled(login.finish()).await;
            let outcome =
                outcome.unwrap_or(Err(Error::Failed("the supervisor was stopped".into())));
            if outcome.is_ok() {
                server.stop().await;
            }
            drop(busy);
            outcome.err().map(|error| Err(failed(error).into()))
        };
        let end = stream::once(finish).filter_map(async |failure| failure);
        Ok(stream::iter([Ok(url)]).chain(end).boxed().into())
    }

    async fn log_out_of_mcp_server(
        &self,
        request: Request<LogOutOfMcpServerRequest>,
    ) -> Reply<LogOutOfMcpServerResponse> {
        let LogOutOfMcpServerRequest { caller, name } = request.into_inner();
        let setup = self.setup_of(caller)?;
        let server = self.0.mcp.usable(&setup, &name)?;
        let failed = |why: &dyn std::fmt::Display| {
            Problem::failed(format!("cannot log out of {name:?}: {why}"))
        };
        let remote = remote::of(&server.settings, &setup).map_err(|error| failed(&error))?;
        server.stop().await;
        let removed = remote.log_out().map_err(|error| failed(&error))?;
        Ok(LogOutOfMcpServerResponse { removed }.into())
    }

    async fn get_mcp_server_log(
        &self,
        request: Request<GetMcpServerLogRequest>,
    ) -> Reply<GetMcpServerLogResponse> {
        let GetMcpServerLogRequest { caller, name } = request.into_inner();
        let server = self.0.mcp.named(&self.setup_of(caller)?, &name)?;
        Ok(GetMcpServerLogResponse { text: server.log() }.into())
    }
}

impl Api {
    /// Its state says how that went.
    async fn start_mcp_server(&self, server: &Arc<Server>, setup: &Arc<Setup>) {
        if !server.settings.disabled {
            server.forgive();
            server.doubt();
            let _ = server.connect(&self.0, setup).await;
        }
    }
}
