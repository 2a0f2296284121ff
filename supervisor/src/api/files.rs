//! `FileService`.

use stell_proto::v1::file_service_server::{FileService, FileServiceServer};
use stell_proto::v1::{
    GetGitStatusRequest, GetGitStatusResponse, ListFilesRequest, ListFilesResponse,
    ReadFileRequest, ReadFileResponse,
};
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply, piece, required};
use crate::history::browse;
use crate::visit::git_status;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(FileServiceServer::new(api));
}

impl FileService for Api {
    async fn list_files(&self, request: Request<ListFilesRequest>) -> Reply<ListFilesResponse> {
        let ListFilesRequest { session, seq, path } = request.into_inner();
        Ok(browse::list(&self.0, &self.0.sessions.find(&session)?, seq, &path)?.into())
    }

    async fn read_file(&self, request: Request<ReadFileRequest>) -> Reply<ReadFileResponse> {
        let ReadFileRequest { session, seq, path, offset } = request.into_inner();
        let (kind, whole) = browse::read(&self.0, &self.0.sessions.find(&session)?, seq, &path)?;
        let (data, size) = (piece(&whole, offset), whole.len() as u64);
        Ok(ReadFileResponse { data, size, kind: kind.into() }.into())
    }

    async fn get_git_status(
        &self,
        request: Request<GetGitStatusRequest>,
    ) -> Reply<GetGitStatusResponse> {
        let GetGitStatusRequest { session, caller } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        Ok(self.finish(git_status::of(self.0.clone(), session, required(caller)?)).await?.into())
    }
}
