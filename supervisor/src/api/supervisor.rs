//! `SupervisorService`.

use stell_proto::v1::supervisor_service_server::{SupervisorService, SupervisorServiceServer};
use stell_proto::v1::{
    CollectGarbageRequest, CollectGarbageResponse, DiagnoseRequest, DiagnoseResponse,
    ListWorkersRequest, ListWorkersResponse, ReviewTrustRequest, ReviewTrustResponse,
    SaveSettingRequest, SaveSettingResponse, Setting, ShowSettingsRequest, ShowSettingsResponse,
    StatusRequest, StatusResponse, StopRequest, StopResponse, TrustRequest, TrustResponse,
};
use stell_settings::Entry;
use tokio::task::block_in_place;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply, required};
use crate::lock;
use crate::paths::text;
use crate::setup::{self, Setup};
use crate::upkeep::{doctor, garbage};

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(SupervisorServiceServer::new(api));
}

impl SupervisorService for Api {
    async fn status(&self, _: Request<StatusRequest>) -> Reply<StatusResponse> {
        let turns = self.0.sessions.occupied().len() as u32;
        let mut status = StatusResponse { turns, ..self.0.status.clone() };
        if let Some(station) = self.0.access.station() {
            status.listening = station.bound.to_string();
            status.directory.clone_from(&station.caller.directory);
            status.user_home = text(station.user_home());
            status.stell_home = text(self.0.home.path());
        }
        Ok(status.into())
    }

    async fn list_workers(&self, _: Request<ListWorkersRequest>) -> Reply<ListWorkersResponse> {
        Ok(ListWorkersResponse { workers: lock(&self.0.workers).values().cloned().collect() }
            .into())
    }

    async fn stop(&self, request: Request<StopRequest>) -> Reply<StopResponse> {
        let is_idle = self.0.sessions.occupied().is_empty()
            && self.0.access.station().is_none()
            && self.0.jobs.is_empty()
            && self.0.terminals.is_empty();
        let stopping = is_idle || !request.get_ref().only_if_idle;
        if stopping {
            self.0.stopping.cancel();
        }
        Ok(StopResponse { stopping }.into())
    }

    async fn show_settings(
        &self,
        request: Request<ShowSettingsRequest>,
    ) -> Reply<ShowSettingsResponse> {
        let ShowSettingsRequest { caller, overrides } = request.into_inner();
        let setup =
            Setup::of_caller(&self.0.home, required(caller)?, &overrides.unwrap_or_default())?;
        let masked = |entry: &Entry| match &entry.path[..] {
            [notify, url] if notify == "notify" && url == "url" => {
                Setting { value: "\"(hidden)\"".to_owned(), ..setting(entry) }
            }
            [providers, _, headers, _] if providers == "providers" && headers == "headers" => {
                Setting { value: "\"(hidden)\"".to_owned(), ..setting(entry) }
            }
            [servers] if servers == "mcp_servers" => masked_setting(entry),
            _ => setting(entry),
        };
        let settings = setup.stack.entries().map(masked).collect();
        Ok(ShowSettingsResponse { settings, warnings: setup.warnings }.into())
    }

    async fn save_setting(
        &self,
        request: Request<SaveSettingRequest>,
    ) -> Reply<SaveSettingResponse> {
        let (SaveSettingRequest { key, value }, file) =
            (request.into_inner(), self.0.home.config_file());
        block_in_place(|| setup::save_setting(&file, &key, &value))?;
        Ok(SaveSettingResponse { file: text(&file) }.into())
    }

    async fn review_trust(
        &self,
        request: Request<ReviewTrustRequest>,
    ) -> Reply<ReviewTrustResponse> {
        let setup = self.setup_of(request.into_inner().caller)?;
        let (workspace, content) = (text(&setup.project.location.root), setup.review.content());
        let settings = content.entries.iter().map(masked_setting).collect();
        let (digest, trusted) = (content.digest(), setup.is_trusted);
        Ok(ReviewTrustResponse { workspace, settings, digest, trusted }.into())
    }

    async fn trust(&self, request: Request<TrustRequest>) -> Reply<TrustResponse> {
        let TrustRequest { caller, digest } = request.into_inner();
        self.setup_of(caller)?.review.trust(&digest)?;
        Ok(TrustResponse {}.into())
    }

    async fn diagnose(&self, request: Request<DiagnoseRequest>) -> Reply<DiagnoseResponse> {
        Ok(doctor::examine(&self.0, required(request.into_inner().caller)?).await.into())
    }

    async fn collect_garbage(
        &self,
        request: Request<CollectGarbageRequest>,
    ) -> Reply<CollectGarbageResponse> {
        Ok(block_in_place(|| garbage::collect(&self.0, request.get_ref().keep_days))?.into())
    }
}

fn setting(entry: &Entry) -> Setting {
    Setting { key: entry.key(), value: entry.value.to_string(), origin: entry.origin.clone() }
}

fn masked_setting(entry: &Entry) -> Setting {
    Setting { value: setup::masked(entry), ..setting(entry) }
}
