//! `SessionService`.

use futures::stream::BoxStream;
use stell_proto::v1::event::Data;
use stell_proto::v1::session_service_server::SessionService;
use stell_proto::v1::{
    AnswerRequest, AnswerResponse, CancelRequest, CancelResponse, CompactRequest, CompactResponse,
    CompactionRequested, CreateSessionRequest, CreateSessionResponse, ForkRequest, ForkResponse,
    GetSessionRequest, GetSessionResponse, ListSessionsRequest, ListSessionsResponse, Overrides,
    PromptRequest, PromptResponse, RespondRequest, RespondResponse, ResumeRequest, ResumeResponse,
    SessionCreated, WatchRequest, WatchResponse,
};
use stell_proto::{Problem, VERSION};
use tonic::{Request, Response, Status};

use super::{Api, Reply, questions, required, watch};
use crate::catalog::MAX_PAGE;
use crate::turns::{self, Order};

#[tonic::async_trait]
impl SessionService for Api {
    async fn create_session(
        &self,
        request: Request<CreateSessionRequest>,
    ) -> Reply<CreateSessionResponse> {
        self.refuse_if_stopping()?;
        let CreateSessionRequest { caller, prompt } = request.into_inner();
        let order = prompt.map(|prompt| Order::of(&self.0, prompt));
        let session = turns::create(&self.0, required(caller)?, order.transpose()?)?;
        Ok(CreateSessionResponse { session: Some(session.summary()) }.into())
    }

    async fn prompt(&self, request: Request<PromptRequest>) -> Reply<PromptResponse> {
        self.refuse_if_stopping()?;
        let PromptRequest { session, caller, prompt } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let order = Order::of(&self.0, prompt.unwrap_or_default())?;
        turns::prompt(&self.0, &session, required(caller)?, order).await?;
        Ok(PromptResponse { session: Some(session.summary()) }.into())
    }

    async fn resume(&self, request: Request<ResumeRequest>) -> Reply<ResumeResponse> {
        self.refuse_if_stopping()?;
        let ResumeRequest { session, caller, overrides, unattended } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let last = session.read(|state| state.turn.started.overrides.clone().unwrap_or_default());
        let given = overrides.unwrap_or_default();
        let has_left_plan = session.read(|state| state.turn.mode != state.turn.started.mode());
        let overrides = Overrides {
            model: if given.model.is_empty() { last.model } else { given.model },
            mode: if given.mode == 0 && !has_left_plan { last.mode } else { given.mode },
            sandbox: if given.sandbox == 0 { last.sandbox } else { given.sandbox },
            ..given
        };
        let order = Order { words: Vec::new(), overrides, unattended };
        turns::prompt(&self.0, &session, required(caller)?, order).await?;
        Ok(ResumeResponse { session: Some(session.summary()) }.into())
    }

    async fn fork(&self, request: Request<ForkRequest>) -> Reply<ForkResponse> {
        let origin = self.0.sessions.find(&request.into_inner().session)?;
        if origin.parent.is_some() {
            let refusal = Problem::invalid(format!(
                "session {} is a subagent, whose workspace ends with its task",
                origin.id
            ));
            return Err(refusal
                .hint(format!("fork the session above it, {}", origin.top().id))
                .into());
        }
        let fork = self.0.sessions.open(&self.0.sessions.new_id(), None)?;
        let (forked_from, forked_seq, version) =
            (origin.id.to_string(), origin.seq(), VERSION.to_owned());
        fork.append([Data::SessionCreated(SessionCreated {
            forked_from,
            forked_seq,
            version,
            ..origin.created()
        })])?;
        Ok(ForkResponse { session: Some(fork.summary()) }.into())
    }

    type WatchStream = BoxStream<'static, Result<WatchResponse, Status>>;

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        Ok(Response::new(watch::start(&self.0, request.into_inner())?))
    }

    async fn answer(&self, request: Request<AnswerRequest>) -> Reply<AnswerResponse> {
        Ok(questions::answer(&self.0, request.into_inner())?.into())
    }

    async fn respond(&self, request: Request<RespondRequest>) -> Reply<RespondResponse> {
        Ok(questions::respond(&self.0, request.into_inner())?.into())
    }

    async fn compact(&self, request: Request<CompactRequest>) -> Reply<CompactResponse> {
        self.refuse_if_stopping()?;
        let CompactRequest { session, caller, overrides } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let words = vec![Data::CompactionRequested(CompactionRequested {})];
        let order = Order { words, overrides: overrides.unwrap_or_default(), unattended: true };
        turns::prompt(&self.0, &session, required(caller)?, order).await?;
        Ok(CompactResponse { session: Some(session.summary()) }.into())
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Reply<CancelResponse> {
        let session = self.0.sessions.find(&request.into_inner().session)?;
        Ok(CancelResponse { cancelled: turns::cancel(&self.0, &session).await? }.into())
    }

    async fn list_sessions(
        &self,
        request: Request<ListSessionsRequest>,
    ) -> Reply<ListSessionsResponse> {
        let ListSessionsRequest { page_size, page_token } = request.into_inner();
        let size = if page_size == 0 { MAX_PAGE } else { page_size.min(MAX_PAGE) };
        let (sessions, next) =
            self.0.catalog.query(|index| index.page(&page_token, size)).map_err(Problem::from)?;
        Ok(ListSessionsResponse { sessions, next_page_token: next.unwrap_or_default() }.into())
    }

    async fn get_session(&self, request: Request<GetSessionRequest>) -> Reply<GetSessionResponse> {
        let session = self.0.sessions.find(&request.into_inner().session)?;
        Ok(GetSessionResponse { session: Some(session.summary()) }.into())
    }
}
