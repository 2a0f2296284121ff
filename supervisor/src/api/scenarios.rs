//! `ScenarioService`.

use stell_proto::v1::scenario_service_server::{ScenarioService, ScenarioServiceServer};
use stell_proto::v1::{
    ListScenarioRunsRequest, ListScenarioRunsResponse, ListScenariosRequest, ListScenariosResponse,
    RecordScenarioRequest, RecordScenarioResponse, RunScenarioRequest, RunScenarioResponse,
};
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply, required};
use crate::scenarios;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(ScenarioServiceServer::new(api));
}

impl ScenarioService for Api {
    async fn record_scenario(
        &self,
        request: Request<RecordScenarioRequest>,
    ) -> Reply<RecordScenarioResponse> {
        let RecordScenarioRequest { session, name, replace } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        Ok(self.finish(scenarios::record(self.0.clone(), session, name, replace)).await?.into())
    }

    async fn list_scenarios(
        &self,
        request: Request<ListScenariosRequest>,
    ) -> Reply<ListScenariosResponse> {
        let project = self.setup_of(request.into_inner().caller)?.project;
        Ok(block_in_place(|| scenarios::list(&project))?.into())
    }

    async fn run_scenario(
        &self,
        request: Request<RunScenarioRequest>,
    ) -> Reply<RunScenarioResponse> {
        self.refuse_if_stopping()?;
        let (RunScenarioRequest { caller, name }, cancel) =
            (request.into_inner(), CancellationToken::new());
        let _on_hanging_up = cancel.clone().drop_guard();
        let run = self.finish(scenarios::play(self.0.clone(), required(caller)?, name, cancel));
        Ok(RunScenarioResponse { run: Some(run.await?) }.into())
    }

    async fn list_scenario_runs(
        &self,
        request: Request<ListScenarioRunsRequest>,
    ) -> Reply<ListScenarioRunsResponse> {
        let ListScenarioRunsRequest { caller, name } = request.into_inner();
        let project = self.setup_of(caller)?.project;
        let runs = block_in_place(|| scenarios::runs(&project, &name))?;
        Ok(ListScenarioRunsResponse { runs }.into())
    }
}
