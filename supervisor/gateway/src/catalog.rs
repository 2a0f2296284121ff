//! The models that a provider offers.

use crate::fault::Fault;
use crate::http::Exchange;
use crate::route::{Server, Target};
use crate::{Error, Gateway, Route};

/// Against a server whose pages never end.
const MAX_PAGES: usize = 20;

/// A model as its provider lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    /// Without the provider's name.
    pub name: String,
    pub context_window: Option<u32>,
}

impl Gateway {
    /// Lists the models of a route's provider, by name. It asks once, without retries.
    pub async fn models(&self, route: &Route) -> Result<Vec<Model>, Error> {
        let Target::Server(server) = &route.target else { return Ok(Vec::new()) };
        let exchange = Exchange::prepare(self, route, server, &|_| ()).await?;
        let mut models =
            list(&exchange, server).await.map_err(|fault| fault.explain(route, server))?;
        models.retain(|model| !model.name.is_empty());
        models.sort_by(|a, b| a.name.cmp(&b.name));
        models.dedup();
        Ok(models)
    }
}

async fn list(exchange: &Exchange<'_>, server: &Server) -> Result<Vec<Model>, Fault> {
    let dialect = server.dialect;
    let mut models = Vec::new();
    let mut cursor = None;
    for _ in 0..MAX_PAGES {
        let url = dialect.catalog_url(&server.base_url, cursor.as_deref());
        let page = dialect.catalog_page(&exchange.fetch(url, None).await?);
        models.extend(page.models);
        cursor = page.next;
        if cursor.is_none() {
            break;
        }
    }
    for model in &mut models {
        // A model whose details cannot be had is still worth listing.
        if let Some(query) = dialect.window_query(&server.base_url, &model.name)
            && let Ok(details) = exchange.fetch(query.url, Some(&query.body)).await
        {
            model.context_window = (query.read)(&details);
        }
    }
    Ok(models)
}
