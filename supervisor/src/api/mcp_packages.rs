//! `McpPackageService`.

use std::path::Path;

use stell_package::File;
use stell_proto::Problem;
use stell_proto::v1::mcp_package_service_server::{McpPackageService, McpPackageServiceServer};
use stell_proto::v1::{
    AcceptMcpDraftRequest, AcceptMcpDraftResponse, DiscardMcpDraftRequest, DiscardMcpDraftResponse,
    ExportMcpServerRequest, ExportMcpServerResponse, ExportedFile, ImportMcpServerRequest,
    ImportMcpServerResponse, ListMcpDraftsRequest, ListMcpDraftsResponse, ReviewMcpDraftRequest,
    ReviewMcpDraftResponse,
};
use tokio::task::block_in_place;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, MAX_REQUEST_BYTES, Reply};
use crate::mcp::packages::{self, Shelf};
use crate::paths::text;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    let service = McpPackageServiceServer::new(api);
    routes.add_service(service.max_decoding_message_size(MAX_REQUEST_BYTES));
}

impl McpPackageService for Api {
    async fn list_mcp_drafts(
        &self,
        _: Request<ListMcpDraftsRequest>,
    ) -> Reply<ListMcpDraftsResponse> {
        let (shelf, mut response) = (Shelf::of(&self.0.home), ListMcpDraftsResponse::default());
        block_in_place(|| {
            for name in shelf.names() {
                match shelf.draft(&name) {
                    Ok(draft) => response.drafts.push(draft.summary()),
                    Err(problem) => response.warnings.push(problem.message),
                }
            }
        });
        Ok(response.into())
    }

    async fn review_mcp_draft(
        &self,
        request: Request<ReviewMcpDraftRequest>,
    ) -> Reply<ReviewMcpDraftResponse> {
        let ReviewMcpDraftRequest { caller, name } = request.into_inner();
        let setup = self.setup_of(caller)?;
        Ok(block_in_place(|| packages::review(&setup, &name))?.into())
    }

    async fn accept_mcp_draft(
        &self,
        request: Request<AcceptMcpDraftRequest>,
    ) -> Reply<AcceptMcpDraftResponse> {
        let AcceptMcpDraftRequest { caller, name, digest } = request.into_inner();
        let setup = self.setup_of(caller)?;
        let file = block_in_place(|| packages::accept(&setup, &name, &digest))?;
        Ok(AcceptMcpDraftResponse { file: text(&file) }.into())
    }

    async fn discard_mcp_draft(
        &self,
        request: Request<DiscardMcpDraftRequest>,
    ) -> Reply<DiscardMcpDraftResponse> {
        block_in_place(|| Shelf::of(&self.0.home).discard(&request.get_ref().name))?;
        Ok(DiscardMcpDraftResponse {}.into())
    }

    async fn export_mcp_server(
        &self,
        request: Request<ExportMcpServerRequest>,
    ) -> Reply<ExportMcpServerResponse> {
        let ExportMcpServerRequest { caller, name, folder, files } = request.into_inner();
        let setup = self.setup_of(caller)?;
        let server = self.0.mcp.named(&setup, &name).map_err(|it| self.unless_draft(&name, it))?;
        let folder = Some(Path::new(&folder)).filter(|_| !folder.is_empty());
        if folder.map_or(!files.is_empty(), Path::is_relative) {
            return Err(Problem::invalid("`files` need the absolute path of their `folder`").into());
        }
        let file = |ExportedFile { path, content, executable }| File {
            path,
            content,
            is_executable: executable,
        };
        let files = files.into_iter().map(file).collect();
        Ok(block_in_place(|| packages::export(&setup, &server.settings, folder, files))?.into())
    }

    async fn import_mcp_server(
        &self,
        request: Request<ImportMcpServerRequest>,
    ) -> Reply<ImportMcpServerResponse> {
        let ImportMcpServerRequest { archive, name } = request.into_inner();
        let shelf = Shelf::of(&self.0.home);
        let (draft, notes) = block_in_place(|| packages::import(&shelf, &archive, &name))?;
        Ok(ImportMcpServerResponse { draft: Some(draft.summary()), notes }.into())
    }
}

impl Api {
    /// Tells the user who is told that there is no such server, if there is such a draft.
    pub(super) fn unless_draft(&self, name: &str, unknown: Problem) -> Problem {
        match Shelf::of(&self.0.home).has_draft(name) {
            true => unknown.hint(format!(
                "it is a draft, for `stell mcp accept {name}` or `stell mcp discard {name}`"
            )),
            false => unknown,
        }
    }
}
