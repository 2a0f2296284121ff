//! The turn loop. It keeps no state but the transcript, so any worker can take over from any event.

use futures::stream::{self, StreamExt, TryStreamExt};
use stell_proto::Problem;
use stell_proto::v1::{ContextBuilt, Event, ModelRequest, Stop, ToolCall, ToolSpec, TurnCompleted};
use stell_proto::worker::v1::turn_end::Outcome;
use stell_proto::worker::v1::{ContinueRequest, DispatchRequest, Empty, GenerateRequest, TurnEnd};
use tonic::{Status, Streaming};

use crate::bench::Bench;
use crate::transcript::{Next, Transcript};
use crate::{Kernel, system};

const MAX_CONCURRENT_CALLS: usize = 32;

#[derive(Debug)]
pub(crate) struct Turn<'a> {
    kernel: Kernel,
    bench: &'a Bench,
    session: String,
    tools: Vec<ToolSpec>,
    events: Streaming<Event>,
    transcript: Transcript,
    /// The last event of this session in the transcript.
    seq: u64,
}

impl<'a> Turn<'a> {
    pub(crate) async fn follow(
        mut kernel: Kernel,
        bench: &'a Bench,
        ContinueRequest { session, seq, tools }: ContinueRequest,
    ) -> Result<Self, Status> {
        let events = kernel.follow(Empty {}).await?.into_inner();
        let transcript = Transcript::default();
        let mut turn = Self { kernel, bench, session, tools, events, transcript, seq: 0 };
        turn.catch_up(seq).await?;
        Ok(turn)
    }

    pub(crate) async fn finish(mut self) -> TurnEnd {
        let outcome = match self.answer().await {
            Ok(answer) => Outcome::Completed(TurnCompleted { answer }),
            Err(problem) => Outcome::Failed(problem.into()),
        };
        TurnEnd { outcome: Some(outcome), seq: self.seq }
    }

    async fn answer(&mut self) -> Result<String, Problem> {
        loop {
            let seq = match self.transcript.next() {
                Next::Generate => {
                    let request = self.request();
                    self.kernel.generate(request).await?.into_inner().seq
                }
                Next::Run(calls) => run_calls(&self.kernel, self.bench, calls).await?,
                Next::Answer(_, Stop::Truncated) => {
                    return Err(Problem::failed(
                        "the model's reply was cut off at its output limit",
                    )
                    .hint("raise the provider's max_output_tokens, and tell it to go on"));
                }
                Next::Answer(text, Stop::Refused) => {
                    return Err(Problem::failed(format!("the model refused to answer. {text}")));
                }
                Next::Answer(text, _) => return Ok(text),
                Next::Nothing => {
                    return Err(Problem::failed("the turn has no prompt to answer")
                        .hint("send one with `stell exec --session`"));
                }
            };
            self.catch_up(seq).await?;
        }
    }

    async fn catch_up(&mut self, seq: u64) -> Result<(), Status> {
        while self.seq < seq {
            let event = self.events.message().await?;
            let event = event.ok_or_else(|| Status::unavailable("the log has ended early"))?;
            if event.session == self.session {
                self.seq = event.seq;
            }
            self.transcript.apply(event);
        }
        Ok(())
    }

    fn request(&self) -> GenerateRequest {
        let Transcript { session, system, .. } = &self.transcript;
        let new = system.is_empty().then(|| system::build(session, &self.bench.hidden));
        let request = ModelRequest {
            system: new.clone().unwrap_or_else(|| system.clone()),
            messages: self.transcript.messages(),
            tools: self.tools.clone(),
            ..Default::default()
        };
        let context = ContextBuilt {
            through_seq: self.seq,
            system: new.unwrap_or_default(),
            messages: request.messages.len() as u32,
            size: None,
        };
        GenerateRequest { context: Some(context), request: Some(request) }
    }
}

/// Runs the first call, together with those right after it that cannot get in its way.
async fn run_calls(kernel: &Kernel, bench: &Bench, calls: Vec<ToolCall>) -> Result<u64, Status> {
    let batch = calls.chunk_by(may_overlap).next().unwrap_or_default().to_vec();
    let runs = stream::iter(batch).map(|call| run_call(kernel.clone(), bench, call));
    let runs = runs.buffer_unordered(MAX_CONCURRENT_CALLS);
    runs.try_fold(0, async |last, seq| Ok(seq.max(last))).await
}

fn may_overlap(a: &ToolCall, b: &ToolCall) -> bool {
    let reads = |call: &ToolCall| {
        stell_toolbox::specs().iter().any(|spec| spec.read_only && spec.name == call.tool)
    };
    (reads(a) && reads(b)) || (a.tool == "task" && b.tool == "task")
}

async fn run_call(mut kernel: Kernel, bench: &Bench, call: ToolCall) -> Result<u64, Status> {
    let targets = bench.tools.targets(&call.tool, &call.arguments);
    let named = targets.iter().map(|(given, real)| (given.clone(), real.display().to_string()));
    let request = DispatchRequest { call_id: call.id.clone(), targets: named.collect() };
    let dispatched = kernel.dispatch(request).await?.into_inner();
    if !dispatched.handed_back {
        return Ok(dispatched.seq);
    }
    Ok(kernel.record(bench.run(&call, &targets).await).await?.into_inner().seq)
}
