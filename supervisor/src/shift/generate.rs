//! Requests to the model, within the turn's limits.

mod reply;

use std::sync::Arc;
use std::time::Instant;

use stell_gateway::{Error, ErrorKind, Progress, Reply};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{ContextSize, ModelRequest, ModelRequested, ModelWaiting, Part};
use stell_proto::worker::v1::{GenerateRequest, Summary};

use self::reply::Streaming;
use super::Shift;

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
        let (session, run) = (&self.agent.session, &self.agent.run);
        self.agent.slot.take(session).await?;
        self.check_limits()?;
        let context = request.context.unwrap_or_default();
        let mut request = request.request.unwrap_or_default();
        request.max_output_tokens = self.raised_output_limit(context.size.unwrap_or_default());
        self.load_images(&mut request);

        let model = session.read(|state| state.turn.started.model.clone());
        session.append([
            Data::ContextBuilt(context),
            Data::ModelRequested(ModelRequested { model }),
        ])?;
        let (began, streaming) = (Instant::now(), Streaming::new(session));
        self.scan_ahead();
        let Some(reply) = self.ask(request, &|progress| streaming.show(progress)).await? else {
            return Ok(true);
        };
        let (tokens, cost) = (reply.usage.total_tokens(), run.charge(&reply));
        streaming.finish(reply, cost, began.elapsed().as_millis() as u64).await?;
        if tokens >= SMALLEST_WINDOW {
            run.discover_window().await;
        }
        Ok(false)
    }

    /// A request that is no step of the turn. What comes of it is logged with the compaction.
    pub(super) async fn summarise(&self, request: ModelRequest) -> Result<Summary, Problem> {
        let (session, run) = (&self.agent.session, &self.agent.run);
        self.agent.slot.take(session).await?;
        self.check_limits()?;
        let wait = |reason: String, delay_ms| {
            session.append([Data::ModelWaiting(ModelWaiting { reason, delay_ms })])
        };
        wait("compacting the conversation".to_owned(), 0)?;
        let show = |progress| {
            if let Progress::Waiting { reason, delay } = progress {
                let _ = wait(reason, delay.map_or(0, |delay| delay.as_millis() as u64));
            }
        };
        Ok(match self.ask(ModelRequest { tools: Vec::new(), ..request }, &show).await? {
            None => Summary { overflowed: true, ..Default::default() },
            Some(reply) => Summary {
                text: reply.parts.iter().filter_map(Part::as_text).collect(),
                cost: run.charge(&reply),
                usage: Some(reply.usage),
                overflowed: false,
            },
        })
    }

    /// `None` if the request is too long.
    async fn ask(
        &self,
        mut request: ModelRequest,
        show: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Option<Reply>, Error> {
        let run = &self.agent.run;
        loop {
            match run.supervisor.gateway.generate(&run.routes, &request, show).await {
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

    fn check_limits(&self) -> Result<(), Problem> {
        let (limits, steps, has_open_calls) = self.agent.session.read(|state| {
            let turn = &state.turn;
            (turn.started.overrides.clone().unwrap_or_default(), turn.steps, !turn.calls.is_empty())
        });
        let spent = self.agent.run.spent();
        let reached = if has_open_calls {
            return Err(Problem::failed("the worker asked for a reply while calls were open"));
        } else if limits.max_steps > 0 && steps >= limits.max_steps {
            format!("the limit of --max-steps {} was reached", limits.max_steps)
        } else if limits.max_tokens > 0 && spent.tokens >= limits.max_tokens {
            format!("the limit of {} tokens was reached, with {}", limits.max_tokens, spent.tokens)
        } else if limits.max_cost > 0.0 && spent.cost >= limits.max_cost {
            format!(
                "the limit of --max-cost {} was reached, with {:.4}",
                limits.max_cost, spent.cost
            )
        } else {
            return Ok(());
        };
        Err(Problem::limit(reached))
    }

    /// Twice as much after each reply that was cut off, as far as the window has room. Otherwise zero.
    fn raised_output_limit(&self, size: ContextSize) -> u32 {
        let run = &self.agent.run;
        let (cut_offs, reached) =
            self.agent.session.read(|state| (state.turn.cut_offs, state.turn.last_output));
        let provider =
            run.routes.first().and_then(|route| run.setup.settings.providers.get(route.provider()));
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
