//! One request to the model, within the turn's limits.

use std::mem;
use std::sync::Arc;
use std::time::Instant;

use stell_gateway::{Progress, Reply};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{
    Change, ModelCompleted, ModelDelta, ModelRequest, ModelRequested, ModelToolCallRequested,
    ModelWaiting,
};
use stell_proto::worker::v1::GenerateRequest;

use super::Shift;
use crate::tools;

impl Shift {
    pub(super) async fn generate(
        self: &Arc<Self>,
        request: GenerateRequest,
    ) -> Result<(), Problem> {
        let (session, run) = (&self.agent.session, &self.agent.run);
        self.agent.slot.take(session).await?;
        self.check_limits()?;
        let context = request.context.unwrap_or_default();
        let mut request = request.request.unwrap_or_default();
        self.load_images(&mut request);

        let model = session.read(|state| state.turn.started.model.clone());
        session.append([
            Data::ContextBuilt(context),
            Data::ModelRequested(ModelRequested { model }),
        ])?;
        let began = Instant::now();
        let show = |progress| self.show(progress);
        self.scan_ahead();
        let reply = run.supervisor.gateway.generate(&run.routes, &request, &show).await?;
        self.log_reply(reply, began.elapsed().as_millis() as u64)
    }

    fn check_limits(&self) -> Result<(), Problem> {
        let (limits, steps, has_open_calls) = self.agent.session.read(|state| {
            let turn = &state.turn;
            (turn.started.overrides.clone().unwrap_or_default(), turn.steps, !turn.calls.is_empty())
        });
        let spent = self.agent.run.tokens();
        let reached = if has_open_calls {
            return Err(Problem::failed("the worker asked for a reply while calls were open"));
        } else if limits.max_steps > 0 && steps >= limits.max_steps {
            format!("the limit of {} steps was reached", limits.max_steps)
        } else if limits.max_tokens > 0 && spent >= limits.max_tokens {
            format!("the limit of {} tokens was reached, with {spent}", limits.max_tokens)
        } else {
            return Ok(());
        };
        Err(Problem::limit(reached))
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
                let scan = async { shift.files().await.log_checkpoint(Change::Outside).await };
                if let Err(status) = shift.handle(scan).await {
                    tracing::debug!(%status, "the first scan is left to the first change");
                }
            });
        }
    }

    fn show(&self, progress: Progress) {
        let session = &self.agent.session;
        let delta =
            |text, reasoning| session.show(Data::ModelDelta(ModelDelta { text, reasoning }));
        match progress {
            Progress::Text(text) => delta(text, String::new()),
            Progress::Reasoning(reasoning) => delta(String::new(), reasoning),
            Progress::Waiting { reason, delay } => {
                let delay_ms = delay.map_or(0, |delay| delay.as_millis() as u64);
                // If the log cannot be written, logging the reply will say so.
                let _ = session.append([Data::ModelWaiting(ModelWaiting { reason, delay_ms })]);
            }
        }
    }

    fn log_reply(&self, reply: Reply, duration_ms: u64) -> Result<(), Problem> {
        let Reply { model, mut parts, usage, stop, warnings } = reply;
        warnings.into_iter().try_for_each(|warning| self.agent.session.warn(warning))?;
        let mut events = Vec::new();
        for part in &mut parts {
            if let Some(Kind::Call(call)) = &mut part.kind {
                events.push(Data::ModelToolCallRequested(ModelToolCallRequested {
                    call_id: call.id.clone(),
                    tool: call.tool.clone(),
                    summary: tools::summary(&call.tool, &call.arguments),
                    arguments: mem::take(&mut call.arguments),
                }));
            }
        }
        let (stop, tokens) = (stop.into(), usage.total_tokens());
        events.push(Data::ModelCompleted(ModelCompleted {
            model,
            parts,
            stop,
            usage: Some(usage),
            duration_ms,
            cost: None,
        }));
        self.agent.run.spend(tokens);
        self.agent.session.append(events)
    }
}
