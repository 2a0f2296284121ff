//! `WikiService`.

use stell_proto::Problem;
use stell_proto::v1::wiki_service_server::{WikiService, WikiServiceServer};
use stell_proto::v1::{
    Caller, ListWikiPagesRequest, ListWikiPagesResponse, ReadWikiPageRequest, ReadWikiPageResponse,
    SearchWikiRequest, SearchWikiResponse,
};
use stell_wiki::Wiki;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply};
use crate::visit::scan;

const USUAL_SECTIONS: usize = 10;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(WikiServiceServer::new(api));
}

impl Api {
    async fn consult_wiki<T>(
        &self,
        caller: Option<Caller>,
        ask: impl FnOnce(&Wiki<'_>) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let scanning = scan::of_checkout(self.0.clone(), self.setup_of(caller)?);
        let (visit, tree) = self.finish(scanning).await?;
        crate::wiki::consult(&visit.site, tree, ask)
    }
}

impl WikiService for Api {
    async fn list_wiki_pages(
        &self,
        request: Request<ListWikiPagesRequest>,
    ) -> Reply<ListWikiPagesResponse> {
        Ok(self.consult_wiki(request.into_inner().caller, |wiki| Ok(wiki.list())).await?.into())
    }

    async fn read_wiki_page(
        &self,
        request: Request<ReadWikiPageRequest>,
    ) -> Reply<ReadWikiPageResponse> {
        let ReadWikiPageRequest { caller, name } = request.into_inner();
        Ok(self.consult_wiki(caller, |wiki| wiki.read(&name)).await?.into())
    }

    async fn search_wiki(&self, request: Request<SearchWikiRequest>) -> Reply<SearchWikiResponse> {
        let SearchWikiRequest { caller, query, limit } = request.into_inner();
        let limit = if limit == 0 { USUAL_SECTIONS } else { limit as usize };
        let sections = self.consult_wiki(caller, |wiki| wiki.search(&query, limit)).await?;
        Ok(SearchWikiResponse { sections }.into())
    }
}
