//! `ScheduleService`.

use stell_proto::v1::schedule_service_server::{ScheduleService, ScheduleServiceServer};
use stell_proto::v1::{
    AddScheduleRequest, AddScheduleResponse, GetScheduleRequest, GetScheduleResponse,
    ListSchedulesRequest, ListSchedulesResponse, PauseScheduleRequest, PauseScheduleResponse,
    RemoveScheduleRequest, RemoveScheduleResponse, ResumeScheduleRequest, ResumeScheduleResponse,
    RunScheduleRequest, RunScheduleResponse,
};
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply, required};
use crate::unattended::schedules;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(ScheduleServiceServer::new(api));
}

impl ScheduleService for Api {
    async fn add_schedule(
        &self,
        request: Request<AddScheduleRequest>,
    ) -> Reply<AddScheduleResponse> {
        self.refuse_if_stopping()?;
        let mut request = request.into_inner();
        Ok(schedules::add(&self.0, required(request.caller.take())?, request)?.into())
    }

    async fn list_schedules(
        &self,
        request: Request<ListSchedulesRequest>,
    ) -> Reply<ListSchedulesResponse> {
        self.0.unattended.recognise(request.get_ref().caller.as_ref());
        let warnings = self.0.unattended.schedules.warnings();
        Ok(ListSchedulesResponse { schedules: schedules::list(&self.0), warnings }.into())
    }

    async fn get_schedule(
        &self,
        request: Request<GetScheduleRequest>,
    ) -> Reply<GetScheduleResponse> {
        let GetScheduleRequest { id, caller } = request.into_inner();
        self.0.unattended.recognise(caller.as_ref());
        Ok(GetScheduleResponse { schedule: Some(schedules::get(&self.0, &id)?) }.into())
    }

    async fn pause_schedule(
        &self,
        request: Request<PauseScheduleRequest>,
    ) -> Reply<PauseScheduleResponse> {
        let schedule = Some(schedules::pause(&self.0, &request.get_ref().id)?);
        Ok(PauseScheduleResponse { schedule }.into())
    }

    async fn resume_schedule(
        &self,
        request: Request<ResumeScheduleRequest>,
    ) -> Reply<ResumeScheduleResponse> {
        self.refuse_if_stopping()?;
        let ResumeScheduleRequest { id, caller } = request.into_inner();
        let schedule = Some(schedules::resume(&self.0, &id, &required(caller)?)?);
        Ok(ResumeScheduleResponse { schedule }.into())
    }

    async fn run_schedule(
        &self,
        request: Request<RunScheduleRequest>,
    ) -> Reply<RunScheduleResponse> {
        self.refuse_if_stopping()?;
        let RunScheduleRequest { id, caller } = request.into_inner();
        let session = schedules::run(&self.0, &id, &required(caller)?).await?;
        Ok(RunScheduleResponse { session }.into())
    }

    async fn remove_schedule(
        &self,
        request: Request<RemoveScheduleRequest>,
    ) -> Reply<RemoveScheduleResponse> {
        let schedule = Some(schedules::remove(&self.0, &request.get_ref().id)?);
        Ok(RemoveScheduleResponse { schedule }.into())
    }
}
