//! The way of a tool call: judged, logged as started, run, and recorded with what it changed.

use std::sync::atomic::Ordering::Relaxed;

use stell_permissions::{Effect, Reach};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Change, Image, ToolFailure, ToolStarted};
use stell_proto::worker::v1::{CallResult, DispatchRequest};
use stell_sandbox::{Level, Tier};
use tokio::task::block_in_place;

use super::Shift;
use crate::agent::Ruling;
use crate::session::Call;
use crate::{shorten, tools};

/// The toolbox stays far below this. It bounds what a subverted worker can put into the log.
const MAX_OUTPUT_BYTES: usize = 256 << 10;
const CUT_OFF: &str = "Your reply was cut off at the output limit, so this call was not run. \
    Send it again, in smaller pieces if it is large.";

impl Shift {
    /// Returns whether the worker is to run the call. If not, its result is in the log.
    pub(super) async fn dispatch(&self, request: DispatchRequest) -> Result<bool, Problem> {
        let (agent, session) = (&self.agent, &self.agent.session);
        let call = self.open_call(&request.call_id)?;
        let tool = call.request.tool.as_str();
        if call.started.is_some() {
            return match tool {
                tools::task::NAME => self.run_own(&call).await.map(|()| false),
                _ => Err(Problem::failed("the worker asked to start a call twice")),
            };
        }
        let refuse = |before, cause, why: String| {
            agent.log_result(&call, before, call.failed(cause, why)).map(|()| false)
        };
        let effect = match tools::effect(agent, &call, &request.targets) {
            _ if session.read(|state| state.turn.truncated) => {
                return refuse(vec![], ToolFailure::Invalid, CUT_OFF.into());
            }
            Err(mistake) => return refuse(vec![], ToolFailure::Invalid, mistake),
            Ok(effect) => effect,
        };
        let Ruling { unlogged, outcome } =
            agent.judge(&request.call_id, tool, &effect, self.pen.tier()).await?;
        let reach = match outcome {
            Err(reason) => {
                return refuse(
                    Vec::from_iter(unlogged),
                    ToolFailure::Denied,
                    format!("Denied. {reason}"),
                );
            }
            Ok(_)
                if self.pen.tier() == Tier::None
                    && !matches!(effect, Effect::Command { escalate: Some(_), .. }) =>
            {
                Reach::Sandbox
            }
            Ok(reach) => reach,
        };

        if tools::changes_files(tool) {
            agent.slot.take(session).await?;
            self.prepare_for_change(&effect, &reach).await?;
        }
        let (call_id, summary) = (request.call_id.clone(), call.request.summary.clone());
        let started = Data::ToolStarted(ToolStarted { call_id, tool: tool.to_owned(), summary });
        session.append(unlogged.into_iter().chain([started]))?;

        let call = self.open_call(&request.call_id)?;
        match reach {
            _ if tools::own(tool).is_some() => self.run_own(&call).await?,
            Reach::Sandbox => return Ok(true),
            wider => {
                let result = self.run_one_shot(&call, request.targets, wider, &effect).await?;
                self.conclude(&call, result).await?;
            }
        }
        Ok(false)
    }

    fn open_call(&self, id: &str) -> Result<Call, Problem> {
        let call = self.agent.session.read(|state| state.turn.call(id).cloned());
        call.ok_or_else(|| Problem::failed(format!("there is no open call {:?}", shorten(id, 80))))
    }

    async fn run_own(&self, call: &Call) -> Result<(), Problem> {
        let Some(tool) = tools::own(&call.request.tool) else { return Ok(()) };
        self.agent.log_result(call, Vec::new(), (tool.run)(self, call).await?)
    }

    async fn prepare_for_change(&self, effect: &Effect, reach: &Reach) -> Result<(), Problem> {
        // What others have changed until now must not be taken for this call's work.
        self.files().await.log_checkpoint(Change::Outside).await?;
        let is_command = matches!(effect, Effect::Command { .. });
        if is_command && matches!(self.policy.level, Level::Workspace | Level::FullAccess) {
            let stock = async || {
                let warnings = self.worker.stock(&self.agent.site).await?;
                warnings.into_iter().try_for_each(|warning| self.agent.session.warn(warning))
            };
            self.stocked.get_or_try_init(stock).await?;
        }
        self.relieve_sentry()?;
        if is_command { self.post_sentry(reach) } else { self.post_sentry_for_strays(reach) }
    }

    pub(super) async fn record(&self, result: CallResult) -> Result<(), Problem> {
        match self.open_call(&result.call_id)? {
            call if call.started.is_some() && tools::own(&call.request.tool).is_none() => {
                result.strays.inspect(|strays| self.has_strays.store(*strays, Relaxed));
                self.conclude(&call, result).await
            }
            _ => Err(Problem::failed("the worker has a result for a call that it was not given")),
        }
    }

    async fn conclude(&self, call: &Call, result: CallResult) -> Result<(), Problem> {
        let mut output = shorten(&result.output, MAX_OUTPUT_BYTES);
        let changes_files = tools::changes_files(&call.request.tool);
        if changes_files {
            output.extend(self.relieve_sentry()?.map(|warning| format!("\n[stell: {warning}]")));
            self.post_sentry_for_strays(&Reach::Sandbox)?;
        }
        let store = &self.agent.supervisor().store;
        let keep = |image: Image| {
            Ok(Image { blob: store.save_blob(&image.data)?, data: Vec::new(), ..image })
        };
        let images =
            block_in_place(|| result.images.into_iter().map(keep).collect::<Result<_, Problem>>())?;
        let result = match result.failed {
            true => call.failed(ToolFailure::Error, output),
            false => call.completed(output, images),
        };
        if !changes_files {
            return self.agent.log_result(call, Vec::new(), result);
        }
        let mut files = self.files().await;
        let points = files.checkpoint(Change::Call, &call.request.call_id).await?;
        self.agent.log_result(call, points, result)
    }
}
