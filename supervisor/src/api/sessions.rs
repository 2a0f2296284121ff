//! `SessionService`.

use futures::stream::BoxStream;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::session_service_server::{SessionService, SessionServiceServer};
use stell_proto::v1::{
    AnswerRequest, AnswerResponse, CancelRequest, CancelResponse, CloseSessionRequest,
    CloseSessionResponse, CompactRequest, CompactResponse, CompactionRequested,
    CreateSessionRequest, CreateSessionResponse, DeleteSessionRequest, DeleteSessionResponse,
    ForkRequest, ForkResponse, GetSessionRequest, GetSessionResponse, ListQuestionsRequest,
    ListQuestionsResponse, ListSessionsRequest, ListSessionsResponse, Overrides, PromptRequest,
    PromptResponse, RenameSessionRequest, RenameSessionResponse, RespondRequest, RespondResponse,
    ResumeRequest, ResumeResponse, SessionRenamed, SetModeRequest, SetModeResponse, WatchRequest,
    WatchResponse, WatchSessionsRequest, WatchSessionsResponse,
};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::door::Sender;
use super::{Api, MAX_REQUEST_BYTES, Reply, overview, required, watch};
use crate::between_turns;
use crate::session::catalog::MAX_PAGE;
use crate::tasks::check::own;
use crate::turns::{self, Order, questions, receipts};
use crate::upkeep::removal;

const MAX_TITLE_CHARS: usize = 200;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(SessionServiceServer::new(api).max_decoding_message_size(MAX_REQUEST_BYTES));
}

impl SessionService for Api {
    async fn create_session(
        &self,
        request: Request<CreateSessionRequest>,
    ) -> Reply<CreateSessionResponse> {
        self.refuse_if_stopping()?;
        let id = Sender::of(&request).request;
        let CreateSessionRequest { caller, prompt, worktree } = request.into_inner();
        let order = prompt.map(|prompt| Order::of(&self.0, prompt)).transpose()?;
        let session = receipts::create(&self.0, &id, required(caller)?, order, worktree).await?;
        Ok(CreateSessionResponse { session: Some(session.summary()) }.into())
    }

    async fn prompt(&self, request: Request<PromptRequest>) -> Reply<PromptResponse> {
        self.refuse_if_stopping()?;
        let id = Sender::of(&request).request;
        let PromptRequest { session, caller, prompt } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let order = Order::of(&self.0, prompt.unwrap_or_default())?;
        receipts::prompt(&self.0, &id, &session, required(caller)?, order).await?;
        Ok(PromptResponse { session: Some(session.summary()) }.into())
    }

    async fn resume(&self, request: Request<ResumeRequest>) -> Reply<ResumeResponse> {
        self.refuse_if_stopping()?;
        let id = Sender::of(&request).request;
        let ResumeRequest { session, caller, overrides, unattended } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let mut overrides = Order::inheriting(&session, overrides.unwrap_or_default());
        if own::command(&overrides.verify)?.is_empty() {
            let last = session.read(|state| state.turn.started.overrides.clone());
            overrides.verify = last.unwrap_or_default().verify;
        }
        let stays_open = session.read(|state| state.intake.stays_open);
        let order = Order {
            overrides: Overrides { best_of: 0, ..overrides },
            unattended,
            stays_open,
            ..Order::default()
        };
        receipts::prompt(&self.0, &id, &session, required(caller)?, order).await?;
        Ok(ResumeResponse { session: Some(session.summary()) }.into())
    }

    async fn fork(&self, request: Request<ForkRequest>) -> Reply<ForkResponse> {
        let origin = self.0.sessions.find(&request.get_ref().session)?;
        let fork = receipts::fork(&self.0, &Sender::of(&request).request, &origin)?;
        Ok(ForkResponse { session: Some(fork.summary()) }.into())
    }

    type WatchStream = BoxStream<'static, Result<WatchResponse, Status>>;

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        let is_remote = !Sender::of(&request).token.is_empty();
        Ok(Response::new(watch::start(&self.0, request.into_inner(), is_remote)?))
    }

    async fn answer(&self, request: Request<AnswerRequest>) -> Reply<AnswerResponse> {
        let token = Sender::of(&request).token;
        Ok(questions::answer(&self.0, request.into_inner(), token)?.into())
    }

    async fn respond(&self, request: Request<RespondRequest>) -> Reply<RespondResponse> {
        let token = Sender::of(&request).token;
        Ok(questions::respond(&self.0, request.into_inner(), token)?.into())
    }

    async fn compact(&self, request: Request<CompactRequest>) -> Reply<CompactResponse> {
        self.refuse_if_stopping()?;
        let id = Sender::of(&request).request;
        let CompactRequest { session, caller, overrides } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let words = vec![Data::CompactionRequested(CompactionRequested {})];
        let overrides =
            Overrides { best_of: 0, ..Order::inheriting(&session, overrides.unwrap_or_default()) };
        let stays_open = session.read(|state| state.intake.stays_open);
        let order = Order { words, overrides, unattended: true, stays_open, ..Order::default() };
        receipts::prompt(&self.0, &id, &session, required(caller)?, order).await?;
        Ok(CompactResponse { session: Some(session.summary()) }.into())
    }

    async fn set_mode(&self, request: Request<SetModeRequest>) -> Reply<SetModeResponse> {
        let session = self.0.sessions.find(&request.get_ref().session)?;
        Ok(SetModeResponse {
            changed: turns::set_mode(&self.0, &session, request.get_ref().mode())?,
        }
        .into())
    }

    async fn close_session(
        &self,
        request: Request<CloseSessionRequest>,
    ) -> Reply<CloseSessionResponse> {
        let CloseSessionRequest { session, caller } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        self.finish(between_turns::close(self.0.clone(), session, required(caller)?)).await?;
        Ok(CloseSessionResponse {}.into())
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Reply<CancelResponse> {
        let session = self.0.sessions.find(&request.into_inner().session)?;
        Ok(CancelResponse { cancelled: turns::cancel(&self.0, &session).await? }.into())
    }

    async fn list_sessions(
        &self,
        request: Request<ListSessionsRequest>,
    ) -> Reply<ListSessionsResponse> {
        let ListSessionsRequest { page_size, page_token, query } = request.into_inner();
        let size = if page_size == 0 { MAX_PAGE } else { page_size.min(MAX_PAGE) };
        let (sessions, next) =
            self.0.catalog.page(&query, &page_token, size).map_err(Problem::from)?;
        Ok(ListSessionsResponse { sessions, next_page_token: next.unwrap_or_default() }.into())
    }

    async fn get_session(&self, request: Request<GetSessionRequest>) -> Reply<GetSessionResponse> {
        let session = self.0.sessions.find(&request.into_inner().session)?;
        Ok(GetSessionResponse { session: Some(session.summary()) }.into())
    }

    async fn rename_session(
        &self,
        request: Request<RenameSessionRequest>,
    ) -> Reply<RenameSessionResponse> {
        let RenameSessionRequest { session, title } = request.into_inner();
        let (session, title) = (self.0.sessions.find(&session)?, title.trim().to_owned());
        if title.contains(char::is_control)
            || !(1..=MAX_TITLE_CHARS).contains(&title.chars().count())
        {
            let rule = format!("a title is one line of 1 to {MAX_TITLE_CHARS} characters");
            return Err(Problem::invalid(rule).into());
        }
        session.append([Data::SessionRenamed(SessionRenamed { title })])?;
        Ok(RenameSessionResponse { session: Some(session.summary()) }.into())
    }

    async fn delete_session(
        &self,
        request: Request<DeleteSessionRequest>,
    ) -> Reply<DeleteSessionResponse> {
        self.refuse_if_stopping()?;
        let session = self.0.sessions.find(&request.into_inner().session)?;
        Ok(self.finish(removal::delete(self.0.clone(), session)).await?.into())
    }

    type WatchSessionsStream = BoxStream<'static, Result<WatchSessionsResponse, Status>>;

    async fn watch_sessions(
        &self,
        _: Request<WatchSessionsRequest>,
    ) -> Reply<Self::WatchSessionsStream> {
        Ok(Response::new(overview::changes(&self.0)))
    }

    async fn list_questions(
        &self,
        request: Request<ListQuestionsRequest>,
    ) -> Reply<ListQuestionsResponse> {
        let questions = overview::questions(&self.0, &request.into_inner().session)?;
        Ok(ListQuestionsResponse { questions }.into())
    }
}
