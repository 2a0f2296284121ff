//! `RecordService`.

use stell_proto::Problem;
use stell_proto::v1::record_service_server::{RecordService, RecordServiceServer};
use stell_proto::v1::{
    GetRequestRequest, GetRequestResponse, ReadImageRequest, ReadImageResponse, ReadResultRequest,
    ReadResultResponse,
};
use tokio::task::block_in_place;
use tonic::service::RoutesBuilder;
use tonic::{Code, Request};

use super::{Api, Reply, piece};
use crate::history::records;
use crate::words::shorten;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(RecordServiceServer::new(api));
}

impl RecordService for Api {
    async fn get_request(&self, request: Request<GetRequestRequest>) -> Reply<GetRequestResponse> {
        let GetRequestRequest { session, seq } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        Ok(records::request(&self.0, &session, seq)?.into())
    }

    async fn read_image(&self, request: Request<ReadImageRequest>) -> Reply<ReadImageResponse> {
        let blob = request.into_inner().blob;
        let image = block_in_place(|| self.0.store.blob(&blob)).ok().and_then(|data| {
            let media_type = stell_toolbox::image_type(&data).ok()?.to_owned();
            Some(ReadImageResponse { data, media_type })
        });
        let unknown = format!("there is no image {:?}", shorten(&blob, 80));
        Ok(image.ok_or_else(|| Problem::new(Code::NotFound, unknown))?.into())
    }

    async fn read_result(&self, request: Request<ReadResultRequest>) -> Reply<ReadResultResponse> {
        let ReadResultRequest { session, seq, offset } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let whole = records::result(&self.0, &session, seq)?;
        Ok(ReadResultResponse { data: piece(&whole, offset), size: whole.len() as u64 }.into())
    }
}
