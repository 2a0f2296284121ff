//! `JobService`.

use std::num::NonZeroU16;

use stell_proto::Problem;
use stell_proto::v1::job_service_server::{JobService, JobServiceServer};
use stell_proto::v1::{
    self, Forward, ForwardPortRequest, ForwardPortResponse, KillJobRequest, KillJobResponse,
    ListJobsRequest, ListJobsResponse,
};
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply};

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(JobServiceServer::new(api));
}

impl JobService for Api {
    async fn list_jobs(&self, request: Request<ListJobsRequest>) -> Reply<ListJobsResponse> {
        let mut running = self.0.jobs.running();
        if !request.get_ref().session.is_empty() {
            let session = self.0.sessions.find(&request.get_ref().session)?;
            running.retain(|job| job.session == session.id);
        }
        let mut jobs = Vec::new();
        for job in running {
            jobs.push(v1::Job {
                session: job.session.to_string(),
                job: job.name().to_owned(),
                command: job.command.clone(),
                forwards: job.process.forwards().await.into_iter().map(forward).collect(),
            });
        }
        Ok(ListJobsResponse { jobs }.into())
    }

    async fn kill_job(&self, request: Request<KillJobRequest>) -> Reply<KillJobResponse> {
        let KillJobRequest { session, job } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let job = self.0.jobs.find(&session, &job)?;
        let yard = self.0.jobs.lease(&session.id).await;
        job.end("killed by the user").await;
        if let Some(yard) = yard {
            yard.release().await;
        }
        Ok(KillJobResponse {}.into())
    }

    async fn forward_port(
        &self,
        request: Request<ForwardPortRequest>,
    ) -> Reply<ForwardPortResponse> {
        let ForwardPortRequest { session, job, port } = request.into_inner();
        let port = u16::try_from(port).ok().and_then(NonZeroU16::new).map(u16::from);
        let port = port.ok_or_else(|| Problem::invalid("a port is a number from 1 to 65535"))?;
        let job = self.0.jobs.find(&*self.0.sessions.find(&session)?, &job)?;
        let host_port = self.finish(async move { job.forward(port).await }).await?;
        Ok(ForwardPortResponse { forward: Some(forward((port, host_port))) }.into())
    }
}

fn forward((port, host_port): (u16, u16)) -> Forward {
    Forward { port: port.into(), host_port: host_port.into() }
}
