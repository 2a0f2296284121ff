//! Requests to the model, within the turn's limits.

mod reply;

use std::sync::Arc;
use std::time::Instant;

use stell_gateway::{Error, ErrorKind, Progress, Reply, Route};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{
    AgentRole, ContextSize, ModelRequest, ModelRequested, ModelWaiting, Part, Stop, ToolSpec,
};
use stell_proto::worker::v1::{GenerateRequest, Summary};

use self::reply::Streaming;
use super::Shift;
use crate::history::records;
use crate::run::Request;
use crate::{hooks, lock};

/// Below this, no window is too small, so the provider need not be asked for its own.
const SMALLEST_WINDOW: u64 = 3000;
/// What a server is taken to allow a reply, where nothing says more.
const USUAL_OUTPUT_LIMIT: u64 = 4096;

impl Shift {
    /// Logs a request and its reply. Returns whether the provider found the request too long.
    pub(super) async fn generate(
        self: &Arc<Self>,
        request: GenerateRequest,
    ) -> Result<bool, Problem> {
        let (session, models) = (&self.agent.session, &self.agent.models);
        if self.take_in().await? {
            return Ok(false);
        }
        let (supervisor, sent) = (self.agent.supervisor(), self.begin_request().await?);
        let mut context = request.context.unwrap_or_default();
        let mut request = request.request.unwrap_or_default();
        request.max_output_tokens = self.raised_output_limit(context.size.unwrap_or_default());
        self.load_images(&mut request);
        context.tools = self.keep_tools(&request.tools)?;
        if models.has_discovered_window() {
            // The figure is brought up to date while the model thinks.
            models.discover_window(supervisor).await;
        }

        let model = session.read(|state| state.turn.started.model.clone());
        let requested = Data::ModelRequested(ModelRequested { model });
        session.note_with(|_| vec![Data::ContextBuilt(context), requested])?;
        let (began, streaming) = (Instant::now(), Streaming::new(session));
        self.scan_ahead();
        let reply = match &self.agent.run.setup.playback {
            Some(playback) => Some(playback.reply(session).await?),
            None => self.ask(models.routes()?, request, &|it| streaming.show(it)).await?,
        };
        let Some(reply) = reply else {
            models.discover_window(supervisor).await;
            return Ok(true);
        };
        let (tokens, cost) = (reply.usage.total_tokens(), models.cost(&reply));
        sent.charge(&reply, cost, true);
        streaming.finish(reply, cost, began.elapsed().as_millis() as u64).await?;
        if tokens >= SMALLEST_WINDOW {
            models.discover_window(supervisor).await;
        }
        Ok(false)
    }

    fn keep_tools(&self, tools: &[ToolSpec]) -> Result<String, Problem> {
        let mut kept = lock(&self.kept_tools);
        if let Some((_, name)) = kept.as_ref().filter(|(last, _)| last.as_slice() == tools) {
            return Ok(name.clone());
        }
        let name = records::keep_tools(self.agent.supervisor(), tools)?;
        *kept = Some((tools.to_vec(), name.clone()));
        Ok(name)
    }

    /// A request that is no step of the turn. What comes of it is logged with the compaction.
    pub(super) async fn summarise(&self, request: ModelRequest) -> Result<Summary, Problem> {
        let (session, models) = (&self.agent.session, &self.agent.models);
        hooks::before_compaction(self).await?;
        if self.agent.run.setup.playback.is_some() {
            // No model will read it, so the worker's own outline will do.
            return Ok(Summary::default());
        }
        let sent = self.begin_request().await?;
        let wait = |reason: String, delay_ms| {
            session.append([Data::ModelWaiting(ModelWaiting { reason, delay_ms })])
        };
        wait("compacting the conversation".to_owned(), 0)?;
        let show = |progress| {
            if let Progress::Waiting { reason, delay } = progress {
                let _ = wait(reason, delay.map_or(0, |delay| delay.as_millis() as u64));
            }
        };
        let request = ModelRequest { tools: Vec::new(), ..request };
        let reply = match self.ask(models.routes()?, request, &show).await {
            Ok(Some(reply)) => reply,
            Ok(None) => return Ok(Summary { overflowed: true, ..Default::default() }),
            // It would be refused again. With no text, the worker writes an outline instead.
            Err(error) if error.kind() == ErrorKind::Provider => {
                let warning = format!("the model wrote no summary: {error}");
                return session.warn(warning).map(|()| Summary::default());
            }
            Err(error) => return Err(error.into()),
        };
        let texts = reply.parts.iter().filter_map(Part::as_text);
        let text = texts.filter(|_| reply.stop != Stop::Refused).collect();
        let (usage, cost) = (Some(reply.usage), models.cost(&reply));
        sent.charge(&reply, cost, false);
        Ok(Summary { text, cost, usage, overflowed: false })
    }

    /// `None` if the request is too long.
    async fn ask(
        &self,
        routes: &[Route],
        mut request: ModelRequest,
        show: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Option<Reply>, Error> {
        loop {
            match self.agent.supervisor().gateway.generate(routes, &request, show).await {
                // The raised limit may be more than the model allows.
                Err(error)
                    if request.max_output_tokens > 0
                        && matches!(error.kind(), ErrorKind::Provider | ErrorKind::Overflow) =>
                {
                    let reason = format!("{error}; trying the usual output limit");
                    show(Progress::Waiting { reason, delay: Some(Default::default()) });
                    request.max_output_tokens = 0;
                }
                Err(error) if error.is_overflow() => return Ok(None),
                reply => return reply.map(Some),
            }
        }
    }

    async fn begin_request(&self) -> Result<Request<'_>, Problem> {
        let agent = &self.agent;
        agent.slot.take(&agent.session).await?;
        let (steps, has_open_calls) =
            agent.session.read(|state| (state.turn.steps, !state.turn.calls.is_empty()));
        let AgentRole { name, max_steps, .. } = &agent.role;
        if has_open_calls {
            Err(Problem::failed("the worker asked for a reply while calls were open"))
        } else if (1..=steps).contains(max_steps) {
            Err(Problem::limit(format!("the agent {name} may take only {max_steps} steps")))
        } else {
            agent.run.request()
        }
    }

    /// Twice as much after each reply that was cut off, as far as the window has room. Otherwise zero.
    fn raised_output_limit(&self, size: ContextSize) -> u32 {
        let run = &self.agent.run;
        let (cut_offs, reached) =
            self.agent.session.read(|state| (state.turn.cut_offs, state.turn.last_output));
        let provider = self
            .agent
            .models
            .first()
            .and_then(|route| run.setup.settings.providers.get(route.provider()));
        let usual = provider
            .and_then(|provider| provider.max_output_tokens)
            .map_or(USUAL_OUTPUT_LIMIT, u64::from);
        let wanted = reached.saturating_mul(2).max(usual << cut_offs.min(8));
        let room = if size.window > 0 { size.window.saturating_sub(size.total) } else { u64::MAX };
        Some(wanted.min(room))
            .filter(|limit| cut_offs > 0 && *limit > reached)
            .and_then(|limit| limit.try_into().ok())
            .unwrap_or(0)
    }

    fn load_images(&self, request: &mut ModelRequest) {
        for part in request.messages.iter_mut().flat_map(|message| &mut message.parts) {
            let images = match &mut part.kind {
                Some(Kind::Image(image)) => std::slice::from_mut(image),
                Some(Kind::Result(result)) => &mut result.images,
                _ => continue,
            };
            for image in images {
                // The gateway leaves out an image that has no bytes, and says so.
                image.data = self.agent.supervisor().store.blob(&image.blob).unwrap_or_default();
            }
        }
    }

    /// The first scan is the slow one, so it runs while the model thinks.
    fn scan_ahead(self: &Arc<Self>) {
        if self.view.try_lock().is_ok_and(|view| view.is_blank()) {
            let shift = self.clone();
            tokio::spawn(async move {
                let scan = async { shift.files().await.note_others().await };
                if let Err(status) = shift.handle(scan).await {
                    tracing::debug!(%status, "the first scan is left to the first change");
                }
            });
        }
    }
}
