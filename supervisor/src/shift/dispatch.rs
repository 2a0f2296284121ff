//! The way of a tool call: judged, logged as started, run, and recorded with what it changed.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use futures::FutureExt;
use stell_permissions::{Effect, Reach};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{HookCompleted, Image, ToolFailure, ToolStarted};
use stell_proto::worker::v1::{CallResult, DispatchRequest, DispatchResponse};
use stell_sandbox::Tier;
use tokio::task::block_in_place;

use super::files::Untouched;
use super::{Ground, Shift, briefing};
use crate::agent::{Bid, Ruling};
use crate::hooks;
use crate::session::Call;
use crate::tools::{self, Nature};
use crate::walls::pen;
use crate::walls::site::Kind;
use crate::words::shorten;

/// The toolbox stays far below this. It bounds what a subverted worker can put into the log.
const MAX_OUTPUT_BYTES: usize = 256 << 10;
const CUT_OFF: &str = "Your reply was cut off at the output limit, so this call was not run. \
    Send it again, in smaller pieces if it is large.";
const NO_WIDER: &str =
    "This tool runs only inside the sandbox, and the call needs more. Use run_shell.";
const GIT_ALONE: &str =
    "git add, commit, switch and their kin work when they have a command line to themselves";

impl Shift {
    pub(super) async fn dispatch(
        &self,
        request: DispatchRequest,
    ) -> Result<DispatchResponse, Problem> {
        let untouched = Untouched::heard(request.is_untouched);
        let call = self.open_call(&request.call_id)?;
        let may_run =
            self.agent.session.read(|state| state.turn.is_streaming || state.turn.cut_offs == 0);
        if call.started.is_none() && call.hook.is_none() && may_run {
            hooks::before_call(self, &call).await?;
        }
        let hook = self.open_call(&request.call_id)?.hook.unwrap_or_default();
        if !hook.arguments.is_empty() && !request.is_revised {
            return Ok(DispatchResponse { arguments: hook.arguments, ..Default::default() });
        }
        Ok(DispatchResponse {
            handed_back: self.start_call(request, hook, untouched).await?,
            ..Default::default()
        })
    }

    /// Returns whether the worker is to run the call. If not, its result is in the log.
    async fn start_call(
        &self,
        request: DispatchRequest,
        hook: HookCompleted,
        untouched: Untouched,
    ) -> Result<bool, Problem> {
        let (agent, session) = (&self.agent, &self.agent.session);
        let call = self.open_call(&request.call_id)?;
        let tool = call.request.tool.as_str();
        if call.started.is_some() {
            return match tools::nature(tool) {
                Nature::Waits => self.run_own(&call).await.map(|()| false),
                _ => Err(Problem::failed("the worker asked to start a call twice")),
            };
        }
        let refuse = |before, cause, why: String| {
            agent.log_result(&call, before, call.failed(cause, why)).map(|()| false)
        };
        let (is_early, is_cut_off) =
            session.read(|state| (state.turn.is_streaming, state.turn.cut_offs > 0));
        let effect = match tools::effect(agent, &call, &request.targets).await {
            _ if is_early && tools::nature(tool) != Nature::Reads => {
                return Err(Problem::failed(
                    "the worker asked to start a call of an unfinished reply",
                ));
            }
            _ if is_cut_off && !is_early => {
                return refuse(vec![], ToolFailure::Invalid, CUT_OFF.into());
            }
            Err((cause, mistake)) => return refuse(vec![], cause, mistake),
            Ok(effect) => effect,
        };
        let Ruling { unlogged, outcome } = match hook.blocked {
            true => hooks::refusal(hook),
            false => {
                agent
                    .weigh(
                        Bid { hook, ..Bid::new(&request.call_id, tool, &effect) },
                        self.pen.tier(),
                    )
                    .await?
            }
        };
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
            Ok(reach) if reach != Reach::Sandbox && tools::is_own(tool) => {
                return refuse(Vec::from_iter(unlogged), ToolFailure::Denied, NO_WIDER.into());
            }
            Ok(reach) => reach,
        };

        if let Some(pod) = self.pen.pod() {
            pod.send_results(agent).boxed().await?;
        }
        let mut desk = None;
        if tools::changes_files(tool) || matches!(effect, Effect::Command { .. }) {
            agent.slot.take(session).await?;
            desk = Some(agent.take_desk().await);
            self.prepare_for_change(&effect, &reach, untouched).await?;
        }
        let (call_id, summary) = (request.call_id.clone(), call.request.summary.clone());
        let started = Data::ToolStarted(ToolStarted { call_id, tool: tool.to_owned(), summary });
        let mut instructions = briefing::deeper_instructions(agent, &effect);
        session.append_with(|state| {
            // A call that runs beside this one may have brought them meanwhile.
            instructions.retain(|file| {
                !state.intake.instructions.iter().any(|it| it == Path::new(&file.path))
            });
            let instructions = instructions.into_iter().map(Data::InstructionsLoaded);
            instructions.chain(unlogged).chain([started]).collect()
        })?;
        drop(desk);

        let call = self.open_call(&request.call_id)?;
        match reach {
            _ if tools::is_own(tool) => self.run_own(&call).await?,
            Reach::Sandbox => return Ok(true),
            wider => {
                let result = self.run_one_shot(&call, request.targets, wider, &effect).await?;
                // A one-shot worker follows no files.
                self.conclude(&call, CallResult { is_untouched: false, ..result }, false).await?;
            }
        }
        Ok(false)
    }

    fn open_call(&self, id: &str) -> Result<Call, Problem> {
        let call = self.agent.session.read(|state| state.turn.call(id).cloned());
        call.ok_or_else(|| Problem::failed(format!("there is no open call {:?}", shorten(id, 80))))
    }

    async fn run_own(&self, call: &Call) -> Result<(), Problem> {
        let result = tools::run(self, call).await?;
        // `bg_output` logs its own.
        if self.open_call(&call.request.call_id).is_ok() {
            self.agent.log_result(call, Vec::new(), result.clone())?;
        }
        hooks::after_call(self, call, &result).await
    }

    /// Whether what a command does to protected paths is to be put back.
    pub(crate) fn is_guarded(&self) -> bool {
        self.agent.site.kind == Kind::Checkout && self.pen.tier() != Tier::None
    }

    pub(super) async fn prepare_for_change(
        &self,
        effect: &Effect,
        reach: &Reach,
        untouched: Untouched,
    ) -> Result<(), Problem> {
        let targets = match effect {
            Effect::Write(targets) => &targets[..],
            Effect::Convert { product, .. } => std::slice::from_ref(product),
            _ => &[],
        };
        let inside = targets
            .iter()
            .filter_map(|target| target.real.strip_prefix(&self.agent.site.workspace).ok());
        let mut files = self.files_if(untouched).await;
        files.follow(inside.map(Path::to_owned).collect());
        files.note_others().await?;
        drop(files);
        let is_command = matches!(effect, Effect::Command { .. });
        if is_command {
            self.stock().await?;
        }
        self.relieve_sentry()?;
        if is_command { self.post_sentry(reach) } else { self.post_sentry_for_strays(reach) }
    }

    /// Readies the package caches, once.
    pub(crate) async fn stock(&self) -> Result<(), Problem> {
        if !pen::has_caches(&self.policy) {
            return Ok(());
        }
        let stock = async || {
            let site = &self.agent.site;
            let warnings = match &self.pen {
                Ground::Here(..) => self.worker.stock(site).await?,
                Ground::Away(pen) => self.worker.stock_from(site, pen.variables.clone()).await?,
            };
            warnings.into_iter().try_for_each(|warning| self.agent.session.warn(warning))
        };
        self.stocked.get_or_try_init(stock).await.copied()
    }

    pub(super) async fn record(&self, result: CallResult) -> Result<(), Problem> {
        match self.open_call(&result.call_id)? {
            call if call.started.is_some() && !tools::is_own(&call.request.tool) => {
                result.strays.inspect(|strays| self.has_strays.store(*strays, Relaxed));
                self.conclude(&call, result, self.is_guarded()).await
            }
            _ => Err(Problem::failed("the worker has a result for a call that it was not given")),
        }
    }

    async fn conclude(
        &self,
        call: &Call,
        result: CallResult,
        is_guarded: bool,
    ) -> Result<(), Problem> {
        let store = &self.agent.supervisor().store;
        let keep = |image: Image| {
            Ok(Image { blob: store.save_blob(&image.data)?, data: Vec::new(), ..image })
        };
        let images = result
            .images
            .into_iter()
            .map(|it| block_in_place(|| keep(it)))
            .collect::<Result<_, Problem>>()?;
        let (mut output, mut points) = (shorten(&result.output, MAX_OUTPUT_BYTES), Vec::new());
        // Held until the checkpoint is in the log.
        let mut files = None;
        if tools::changes_files(&call.request.tool) {
            let restored = self.relieve_sentry()?;
            self.post_sentry_for_strays(&Reach::Sandbox)?;
            let untouched = Untouched::heard(result.is_untouched && restored.is_none());
            let put_back;
            (points, put_back) = files
                .insert(self.files_if(untouched).await)
                .checkpoint(&call.request.call_id, is_guarded)
                .await?;
            let met_git =
                is_guarded && output.contains(".git/") && output.contains("Read-only file system");
            let notes = [restored, put_back, met_git.then(|| GIT_ALONE.to_owned())];
            output.extend(notes.into_iter().flatten().map(|note| format!("\n[stell: {note}]")));
        }
        let result = match result.failed {
            true => call.failed(ToolFailure::Error, output),
            false => call.completed(output, images),
        };
        self.agent.log_result(call, points, result.clone())?;
        drop(files);
        hooks::after_call(self, call, &result).await
    }
}
