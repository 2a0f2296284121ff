//! What a server sends of its own accord: questions, logs, and word that its lists have changed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rmcp::model::{
    ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationCapability, Implementation, ProtocolVersion,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use tokio::sync::{mpsc, oneshot};

use crate::{Log, lock};

/// Where one request takes the questions that it gives rise to.
type Desk = mpsc::Sender<Question>;
pub(crate) type Question = (ElicitRequestParams, oneshot::Sender<ElicitResult>);

/// Questions that may wait behind the one that is being answered.
const MAX_WAITING: usize = 8;

tokio::task_local! {
    /// Since 2026-07-28 a question is part of a request's answer, and is handled on its task.
    static OWN_DESK: Desk;
}

pub(crate) struct Handler {
    log: Log,
    pub(crate) has_changed: Arc<AtomicBool>,
    /// Before then, nothing ties a question to a request, and the latest gets it.
    desks: Mutex<Vec<Desk>>,
}

impl Handler {
    pub(crate) fn new(log: Log) -> Self {
        Self { log, has_changed: Arc::default(), desks: Mutex::default() }
    }

    /// The request, and the questions that are asked while it is under way.
    pub(crate) fn attend<F: Future>(
        &self,
        request: F,
    ) -> (impl Future<Output = F::Output>, mpsc::Receiver<Question>) {
        let (desk, questions) = mpsc::channel(MAX_WAITING);
        let mut desks = lock(&self.desks);
        desks.retain(|desk| !desk.is_closed());
        desks.push(desk.clone());
        (OWN_DESK.scope(desk, request), questions)
    }

    pub(crate) fn is_attending(&self) -> bool {
        lock(&self.desks).iter().any(|desk| !desk.is_closed())
    }

    async fn relay(&self, question: ElicitRequestParams) -> Option<ElicitResult> {
        let latest = || lock(&self.desks).iter().rfind(|desk| !desk.is_closed()).cloned();
        let desk = OWN_DESK.try_get().ok().or_else(latest)?;
        let (reply, answer) = oneshot::channel();
        desk.try_send((question, reply)).ok()?;
        answer.await.ok()
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let questions = ElicitationCapability::new().with_form(Default::default());
        let mut capabilities = ClientCapabilities::default();
        capabilities.elicitation = Some(questions.with_url(Default::default()));
        ClientConfig::new(capabilities, Implementation::new("stell", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::V_2025_11_25)
    }

    async fn create_elicitation(
        &self,
        question: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let answer = context.ct.run_until_cancelled(self.relay(question)).await.flatten();
        Ok(answer.unwrap_or_else(|| ElicitResult::new(ElicitationAction::Decline)))
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.has_changed.store(true, Relaxed);
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.has_changed.store(true, Relaxed);
    }

    #[expect(deprecated, reason = "servers of the earlier era still log this way")]
    async fn on_logging_message(
        &self,
        message: rmcp::model::LoggingMessageNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let text = message.data.as_str().map_or_else(|| message.data.to_string(), str::to_owned);
        self.log.write(format!("{:?}: {text}\n", message.level));
    }
}
