//! `GoalService`.

use stell_proto::v1::goal_service_server::{GoalService, GoalServiceServer};
use stell_proto::v1::{
    AddGoalRequest, AddGoalResponse, GetGoalRequest, GetGoalResponse, ListGoalsRequest,
    ListGoalsResponse, PauseGoalRequest, PauseGoalResponse, RemoveGoalRequest, RemoveGoalResponse,
    ResumeGoalRequest, ResumeGoalResponse,
};
use stell_timetable::Tally;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply, required};
use crate::unattended::goals;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(GoalServiceServer::new(api));
}

impl GoalService for Api {
    async fn add_goal(&self, request: Request<AddGoalRequest>) -> Reply<AddGoalResponse> {
        self.refuse_if_stopping()?;
        let mut request = request.into_inner();
        Ok(goals::add(&self.0, required(request.caller.take())?, request)?.into())
    }

    async fn list_goals(&self, request: Request<ListGoalsRequest>) -> Reply<ListGoalsResponse> {
        self.0.unattended.recognise(request.get_ref().caller.as_ref());
        let warnings = self.0.unattended.goals.warnings();
        Ok(ListGoalsResponse { goals: goals::list(&self.0), warnings }.into())
    }

    async fn get_goal(&self, request: Request<GetGoalRequest>) -> Reply<GetGoalResponse> {
        let GetGoalRequest { id, caller } = request.into_inner();
        self.0.unattended.recognise(caller.as_ref());
        Ok(GetGoalResponse { goal: Some(goals::get(&self.0, &id)?) }.into())
    }

    async fn pause_goal(&self, request: Request<PauseGoalRequest>) -> Reply<PauseGoalResponse> {
        let goal = Some(goals::pause(&self.0, &request.into_inner().id).await?);
        Ok(PauseGoalResponse { goal }.into())
    }

    async fn resume_goal(&self, request: Request<ResumeGoalRequest>) -> Reply<ResumeGoalResponse> {
        self.refuse_if_stopping()?;
        let ResumeGoalRequest { id, caller, max_tokens, max_cost } = request.into_inner();
        let budget = Tally { tokens: max_tokens, cost: max_cost };
        let goal = Some(goals::resume(&self.0, &id, &required(caller)?, budget)?);
        Ok(ResumeGoalResponse { goal }.into())
    }

    async fn remove_goal(&self, request: Request<RemoveGoalRequest>) -> Reply<RemoveGoalResponse> {
        self.refuse_if_stopping()?;
        let goal = Some(self.finish(goals::remove(self.0.clone(), request.into_inner().id)).await?);
        Ok(RemoveGoalResponse { goal }.into())
    }
}
