//! Logging a reply as it streams and when it is whole.
//!
//! The calls at its start that only read are announced at once, so that they can run meanwhile. No
//! other call is, since a stream that is retried would repeat it.

use std::mem;
use std::sync::Mutex;

use stell_gateway::{Progress, Reply};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{ModelCompleted, ModelDelta, ModelToolCallRequested, ModelWaiting, ToolCall};

use crate::lock;
use crate::session::Session;
use crate::tools::{self, Nature};

const MAX_EARLY_CALLS: usize = 32;

pub(super) struct Streaming<'a> {
    session: &'a Session,
    early: Mutex<Early>,
}

#[derive(Default)]
struct Early {
    announced: usize,
    /// A call has come that must wait, and so must all after it.
    is_closed: bool,
    /// The stream that those calls came from was given up.
    is_void: bool,
}

impl<'a> Streaming<'a> {
    pub(super) fn new(session: &'a Session) -> Self {
        Self { session, early: Mutex::default() }
    }

    /// If the log cannot be written, `finish` will say so.
    pub(super) fn show(&self, progress: Progress) {
        let delta =
            |text, reasoning| self.session.show(Data::ModelDelta(ModelDelta { text, reasoning }));
        match progress {
            Progress::Text(text) => delta(text, String::new()),
            Progress::Reasoning(reasoning) => delta(String::new(), reasoning),
            Progress::Waiting { reason, delay } => {
                let mut early = lock(&self.early);
                early.is_void |= delay.is_some() && early.announced > 0;
                early.is_closed = early.is_void || (early.is_closed && delay.is_none());
                let delay_ms = delay.map_or(0, |delay| delay.as_millis() as u64);
                let _ =
                    self.session.append([Data::ModelWaiting(ModelWaiting { reason, delay_ms })]);
            }
            Progress::Sealed(_) => {}
            Progress::Call(mut call) => {
                let (request, mut early) = (announcement(&mut call), lock(&self.early));
                early.is_closed |= tools::nature(&request.tool) != Nature::Reads
                    || early.announced == MAX_EARLY_CALLS;
                if !early.is_closed {
                    let is_logged =
                        self.session.append([Data::ModelToolCallRequested(request)]).is_ok();
                    (early.announced, early.is_closed) =
                        (early.announced + usize::from(is_logged), !is_logged);
                }
            }
        }
    }

    pub(super) async fn finish(
        self,
        reply: Reply,
        cost: Option<f64>,
        duration_ms: u64,
    ) -> Result<(), Problem> {
        let Reply { model, mut parts, usage, stop, warnings, .. } = reply;
        warnings.into_iter().try_for_each(|warning| self.session.warn(warning))?;
        let Early { announced, is_void, .. } = mem::take(&mut *lock(&self.early));
        if is_void {
            // The new stream may use their ids again.
            self.session.wait_for(|state| state.turn.calls.is_empty().then_some(())).await;
        }
        let calls = parts.iter_mut().filter_map(|part| match &mut part.kind {
            Some(Kind::Call(call)) => Some(Data::ModelToolCallRequested(announcement(call))),
            _ => None,
        });
        let mut events: Vec<_> = calls.collect();
        let is_answer = events.is_empty();
        events.drain(..if is_void { 0 } else { announced.min(events.len()) });
        let (stop, usage) = (stop.into(), Some(usage));
        events.push(Data::ModelCompleted(ModelCompleted {
            model,
            parts,
            stop,
            usage,
            duration_ms,
            cost,
        }));
        // A call is logged before it runs, but a merge or a hook may follow an answer at once.
        if is_answer { self.session.append(events) } else { self.session.note_with(|_| events) }
    }
}

/// Takes the arguments out of the call, so that the log has them once. A `call_tool` keeps its own.
fn announcement(call: &mut ToolCall) -> ModelToolCallRequested {
    let (tool, arguments) =
        tools::unwrap(call).unwrap_or_else(|| (call.tool.clone(), mem::take(&mut call.arguments)));
    ModelToolCallRequested {
        call_id: call.id.clone(),
        summary: tools::summary(&tool, &arguments),
        tool,
        arguments,
    }
}
