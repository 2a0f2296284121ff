//! `MemoryService`.

use std::sync::Arc;

use stell_memory::{Action, Candidate, Cause, Error, Kind, Library, Memory, Revision, Source};
use stell_proto::Problem;
use stell_proto::v1::memory_service_server::{MemoryService, MemoryServiceServer};
use stell_proto::v1::{
    self, AcceptCandidateRequest, AcceptCandidateResponse, AddMemoryRequest, AddMemoryResponse,
    Caller, ConsolidateRequest, ConsolidateResponse, EditMemoryRequest, EditMemoryResponse,
    ForgetMemoryRequest, ForgetMemoryResponse, GetMemoryRequest, GetMemoryResponse,
    ListCandidatesRequest, ListCandidatesResponse, ListMemoriesRequest, ListMemoriesResponse,
    ListRevisionsRequest, ListRevisionsResponse, MemoryAction, MemoryCandidate, MemoryCause,
    MemoryKind, MemoryRevision, MemorySource, RejectCandidateRequest, RejectCandidateResponse,
    RollBackRequest, RollBackResponse,
};
use tokio::task::block_in_place;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::pages::page;
use super::{Api, Reply};
use crate::memory::Desk;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(MemoryServiceServer::new(api));
}

impl MemoryService for Api {
    async fn list_memories(
        &self,
        request: Request<ListMemoriesRequest>,
    ) -> Reply<ListMemoriesResponse> {
        let ListMemoriesRequest { caller, query, limit, page_size, page_token } =
            request.into_inner();
        let listing = match query.as_str() {
            "" => self.in_library(caller, Library::list)?,
            query => self.memory_desk(caller)?.search(query, at_most(limit)).await?,
        };
        let all = Vec::from_iter(listing.items.into_iter().take(at_most(limit)).map(memory));
        let (memories, next_page_token) = page(all, page_size, &page_token, |it| it.id.clone())?;
        Ok(ListMemoriesResponse { memories, warnings: listing.warnings, next_page_token }.into())
    }

    async fn get_memory(&self, request: Request<GetMemoryRequest>) -> Reply<GetMemoryResponse> {
        let GetMemoryRequest { caller, id } = request.into_inner();
        let found = self.in_library(caller, |library| library.get(&id))?;
        Ok(GetMemoryResponse { memory: Some(memory(found)) }.into())
    }

    async fn add_memory(&self, request: Request<AddMemoryRequest>) -> Reply<AddMemoryResponse> {
        let kind = match request.get_ref().kind() {
            MemoryKind::User => Kind::User,
            MemoryKind::Feedback => Kind::Feedback,
            MemoryKind::Project | MemoryKind::Unspecified => Kind::Project,
            MemoryKind::Reference => Kind::Reference,
        };
        let AddMemoryRequest { caller, text, .. } = request.into_inner();
        let revision = self.revise(caller, |library| library.add(kind, &text))?;
        Ok(AddMemoryResponse { revision }.into())
    }

    async fn edit_memory(&self, request: Request<EditMemoryRequest>) -> Reply<EditMemoryResponse> {
        let EditMemoryRequest { caller, id, text } = request.into_inner();
        let revision = self.revise(caller, |library| library.edit(&id, &text))?;
        Ok(EditMemoryResponse { revision }.into())
    }

    async fn forget_memory(
        &self,
        request: Request<ForgetMemoryRequest>,
    ) -> Reply<ForgetMemoryResponse> {
        let ForgetMemoryRequest { caller, id } = request.into_inner();
        let revision = self.revise(caller, |library| library.forget(&id))?;
        Ok(ForgetMemoryResponse { revision }.into())
    }

    async fn list_candidates(
        &self,
        request: Request<ListCandidatesRequest>,
    ) -> Reply<ListCandidatesResponse> {
        let listing = self.in_library(request.into_inner().caller, Library::candidates)?;
        let candidates = listing.items.into_iter().map(candidate).collect();
        Ok(ListCandidatesResponse { candidates, warnings: listing.warnings }.into())
    }

    async fn accept_candidate(
        &self,
        request: Request<AcceptCandidateRequest>,
    ) -> Reply<AcceptCandidateResponse> {
        let AcceptCandidateRequest { caller, id, text } = request.into_inner();
        let revision = self.revise(caller, |library| library.accept(&id, text.as_deref()))?;
        Ok(AcceptCandidateResponse { revision }.into())
    }

    async fn reject_candidate(
        &self,
        request: Request<RejectCandidateRequest>,
    ) -> Reply<RejectCandidateResponse> {
        let RejectCandidateRequest { caller, id } = request.into_inner();
        self.in_library(caller, |library| library.reject(&id))?;
        Ok(RejectCandidateResponse {}.into())
    }

    async fn consolidate(
        &self,
        request: Request<ConsolidateRequest>,
    ) -> Reply<ConsolidateResponse> {
        let desk = self.memory_desk(request.into_inner().caller)?;
        let mut response = ConsolidateResponse::default();
        if let Some(findings) = desk.consolidate().await? {
            (response.usage, response.cost) = (findings.spent.usage, findings.spent.cost);
            response.candidates = findings.candidates?.into_iter().map(candidate).collect();
        }
        let left = block_in_place(|| desk.library.unexamined(1)).map_err(Problem::from)?;
        Ok(ConsolidateResponse { more: !left.is_empty(), ..response }.into())
    }

    async fn list_revisions(
        &self,
        request: Request<ListRevisionsRequest>,
    ) -> Reply<ListRevisionsResponse> {
        let ListRevisionsRequest { caller, limit, page_size, page_token } = request.into_inner();
        let listing = self.in_library(caller, |library| library.history(at_most(limit)))?;
        let all = Vec::from_iter(listing.items.into_iter().map(revision));
        let (revisions, next_page_token) = page(all, page_size, &page_token, |it| it.id.clone())?;
        Ok(ListRevisionsResponse { revisions, warnings: listing.warnings, next_page_token }.into())
    }

    async fn roll_back(&self, request: Request<RollBackRequest>) -> Reply<RollBackResponse> {
        let RollBackRequest { caller, id } = request.into_inner();
        let id = Some(id.as_str()).filter(|id| !id.is_empty());
        Ok(RollBackResponse { revision: self.revise(caller, |library| library.roll_back(id))? }
            .into())
    }
}

impl Api {
    fn memory_desk(&self, caller: Option<Caller>) -> Result<Desk, Problem> {
        Ok(Desk::new(&self.0, Arc::new(self.setup_of(caller)?)))
    }

    fn in_library<T>(
        &self,
        caller: Option<Caller>,
        work: impl FnOnce(&Library) -> Result<T, Error>,
    ) -> Result<T, Problem> {
        block_in_place(|| Ok(work(&self.memory_desk(caller)?.library)?))
    }

    fn revise(
        &self,
        caller: Option<Caller>,
        change: impl FnOnce(&Library) -> Result<Revision, Error>,
    ) -> Result<Option<MemoryRevision>, Problem> {
        let desk = self.memory_desk(caller)?;
        let made = block_in_place(|| change(&desk.library))?;
        desk.embed_soon();
        Ok(Some(revision(made)))
    }
}

fn at_most(limit: u32) -> usize {
    if limit == 0 { usize::MAX } else { limit as usize }
}

fn kind(kind: Kind) -> i32 {
    i32::from(match kind {
        Kind::User => MemoryKind::User,
        Kind::Feedback => MemoryKind::Feedback,
        Kind::Project => MemoryKind::Project,
        Kind::Reference => MemoryKind::Reference,
    })
}

fn memory(memory: Memory) -> v1::Memory {
    v1::Memory {
        id: memory.id.to_string(),
        kind: kind(memory.kind),
        text: memory.text,
        file: memory.path.display().to_string(),
        updated: Some(memory.updated.into()),
    }
}

fn candidate(candidate: Candidate) -> MemoryCandidate {
    let action = match candidate.action() {
        Action::New => MemoryAction::New,
        Action::Change => MemoryAction::Change,
        Action::Merge => MemoryAction::Merge,
        Action::Forget => MemoryAction::Forget,
    };
    let source = match candidate.source {
        Source::Remember => MemorySource::Remember,
        Source::Extraction => MemorySource::Extraction,
        Source::Consolidation => MemorySource::Consolidation,
    };
    let replaces = candidate.replaces().map(|id| id.to_string()).collect();
    MemoryCandidate {
        diff: candidate.diff(),
        id: candidate.id,
        action: action.into(),
        kind: kind(candidate.kind),
        text: candidate.text,
        replaces,
        reason: candidate.reason,
        source: source.into(),
        session: candidate.session.unwrap_or_default(),
        created: Some(candidate.created.into()),
    }
}

fn revision(revision: Revision) -> MemoryRevision {
    let cause = match revision.cause {
        Cause::Accept => MemoryCause::Accept,
        Cause::Add => MemoryCause::Add,
        Cause::Edit => MemoryCause::Edit,
        Cause::Forget => MemoryCause::Forget,
        Cause::Rollback => MemoryCause::Rollback,
    };
    let memories = revision.memories().map(|id| id.to_string()).collect();
    let (diff, time) = (revision.diff(), Some(revision.time.into()));
    MemoryRevision { id: revision.id, cause: cause.into(), memories, diff, time }
}
