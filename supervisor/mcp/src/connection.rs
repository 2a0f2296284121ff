//! One conversation with a server, over any transport.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, ClientRequest, CustomRequest, GetPromptRequestParams,
    ReadResourceRequestParams, SubscriptionFilter,
};
use rmcp::service::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::Transport;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Map, Value, json};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::handler::Handler;
use crate::{Content, Error, Inventory, Log, User, form};

/// Of one list.
const MAX_PAGES: usize = 1_000;
const MAX_ITEMS: usize = 10_000;

/// Dropping a request's future cancels it at the server, and dropping this hangs up.
pub struct Connection {
    service: RunningService<RoleClient, Handler>,
    _subscription: AbortOnDropHandle<()>,
}

impl Connection {
    pub(crate) async fn open(
        transport: impl Transport<RoleClient> + 'static,
        lifecycle: ClientLifecycleMode,
        log: Log,
    ) -> Result<Self, Error> {
        let service = Handler::new(log).serve_with_lifecycle(transport, lifecycle).await?;
        service.set_response_cache_config(ClientCacheConfig::disabled()).await;
        let subscription = subscribe(service.peer().clone(), service.service().has_changed.clone());
        Ok(Self { service, _subscription: AbortOnDropHandle::new(tokio::spawn(subscription)) })
    }

    pub fn is_closed(&self) -> bool {
        self.service.is_transport_closed()
    }

    /// Whether a call is under way.
    pub fn is_busy(&self) -> bool {
        self.service.service().is_attending()
    }

    /// Whether the server has said, since the last [`Self::inventory`], that its lists have changed.
    pub fn has_changed(&self) -> bool {
        self.service.service().has_changed.load(Relaxed)
    }

    /// Says goodbye: with the end of the server's input, or by deleting the HTTP session.
    pub fn hang_up(&self) {
        self.service.cancellation_token().cancel();
    }

    pub async fn inventory(&self) -> Result<Inventory, Error> {
        self.service.service().has_changed.store(false, Relaxed);
        let server = self.service.peer_info().ok_or(ServiceError::TransportClosed)?;
        let tools = match self.list("tools/list", "tools").await {
            // Some servers have tools without saying so.
            Err(Error::Failed(_)) if server.capabilities.tools.is_none() => Vec::new(),
            tools => tools?,
        };
        let prompts = match server.capabilities.prompts {
            Some(_) => self.list("prompts/list", "prompts").await.unwrap_or_default(),
            None => Vec::new(),
        };
        Ok(Inventory::new(&server, tools, prompts))
    }

    /// `limit` is on the server's time, and starts anew after each answer of the user's.
    pub async fn call_tool(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        limit: Duration,
        user: &impl User,
    ) -> Result<Content, Error> {
        let request = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        self.attend(self.service.call_tool(request), limit, user).await.map(Content::of_call)
    }

    pub async fn get_prompt(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        limit: Duration,
        user: &impl User,
    ) -> Result<Content, Error> {
        let request = GetPromptRequestParams::new(name).with_arguments(arguments);
        let prompt = self.attend(self.service.get_prompt(request), limit, user).await?;
        Ok(prompt.messages.into_iter().map(|message| message.content).collect())
    }

    pub async fn read_resource(
        &self,
        uri: &str,
        limit: Duration,
        user: &impl User,
    ) -> Result<Content, Error> {
        let request = self.service.read_resource(ReadResourceRequestParams::new(uri));
        Ok(Content::of_resources(self.attend(request, limit, user).await?.contents))
    }

    /// The resources and their templates, one a line.
    pub async fn list_resources(&self, limit: Duration) -> Result<Content, Error> {
        let lists = async {
            let mut all = self.list("resources/list", "resources").await?;
            let templates = self.list("resources/templates/list", "resourceTemplates").await;
            all.extend(templates.unwrap_or_default());
            Ok(Content::of_listing(&all))
        };
        timeout(limit, lists).await.map_err(|_| Error::TimedOut(limit))?
    }

    async fn attend<T>(
        &self,
        request: impl Future<Output = Result<T, ServiceError>>,
        limit: Duration,
        user: &impl User,
    ) -> Result<T, Error> {
        let (request, mut questions) = self.service.service().attend(request);
        let patience = async {
            while let Ok(Some((question, mut reply))) = timeout(limit, questions.recv()).await {
                tokio::select! {
                    answer = form::put(question, user) => drop(reply.send(answer)),
                    () = reply.closed() => {}
                }
            }
        };
        tokio::select! {
            result = request => Ok(result?),
            () = patience => Err(Error::TimedOut(limit)),
        }
    }

    /// As plain JSON, since the library's types would refuse a whole list for one odd item.
    async fn list(&self, method: &str, key: &str) -> Result<Vec<Value>, Error> {
        let (mut items, mut parameters) = (Vec::new(), json!({}));
        for _ in 0..MAX_PAGES {
            let request =
                ClientRequest::CustomRequest(CustomRequest::new(method, Some(parameters)));
            let page = self.service.send_request(request).await?;
            let mut page = serde_json::to_value(page).map_err(Error::failed)?;
            items
                .append(page.get_mut(key).and_then(Value::as_array_mut).unwrap_or(&mut Vec::new()));
            parameters = match page["nextCursor"].as_str() {
                _ if items.len() > MAX_ITEMS => break,
                Some(cursor) => json!({ "cursor": cursor }),
                None => return Ok(items),
            };
        }
        Err(Error::Failed(format!("its {key} go on past {MAX_ITEMS} items or {MAX_PAGES} pages")))
    }
}

/// Since 2026-07-28 a server tells of changes only when it is asked to.
async fn subscribe(server: Peer<RoleClient>, has_changed: Arc<AtomicBool>) {
    let Some(info) = server.peer_info().filter(|info| !info.protocol_version.has_initialize())
    else {
        return;
    };
    let mut filter = SubscriptionFilter::default();
    let offers = &info.capabilities;
    filter.tools_list_changed = offers.tools.as_ref().and_then(|tools| tools.list_changed);
    filter.prompts_list_changed = offers.prompts.as_ref().and_then(|prompts| prompts.list_changed);
    if [filter.tools_list_changed, filter.prompts_list_changed].contains(&Some(true))
        && let Ok(mut changes) = server.listen(filter).await
    {
        while let Ok(Some(_)) = changes.next().await {
            has_changed.store(true, Relaxed);
        }
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").finish_non_exhaustive()
    }
}
