//! The turn loop. It keeps no state but the transcript, so any worker can take over from any event.

use futures::stream::{FuturesUnordered, StreamExt};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    CompactionCause, ContextBuilt, ContextSize, Event, ModelRequest, SessionCompacted, ToolCall,
    ToolSpec, TurnCompleted,
};
use stell_proto::worker::v1::turn_end::Outcome;
use stell_proto::worker::v1::{
    ContinueRequest, Empty, GenerateRequest, GenerateResponse, Nudge, TurnEnd,
};
use tonic::{Status, Streaming};

use crate::bench::Bench;
use crate::calls::Calls;
use crate::compaction::{self, summary};
use crate::conversation::{Conversation, Entry};
use crate::transcript::windows::narrower;
use crate::transcript::{Next, Transcript};
use crate::{Kernel, system, tokens};

/// Stands in for a window that is not known, when the user asks for a compaction.
const ASSUMED_WINDOW: u64 = 100_000;

#[derive(Debug)]
pub(crate) struct Turn<'a> {
    kernel: Kernel,
    calls: Calls<'a>,
    session: String,
    tools: Vec<ToolSpec>,
    /// The supervisor's part of the system text.
    extra: String,
    events: Streaming<Event>,
    transcript: Transcript,
    /// The last event of this session in the transcript.
    seq: u64,
    /// The model's, or zero. An overflow lowers it.
    window: u64,
}

impl<'a> Turn<'a> {
    pub(crate) async fn follow(
        mut kernel: Kernel,
        bench: &'a Bench,
        request: ContinueRequest,
    ) -> Result<Self, Status> {
        let ContinueRequest { session, seq, tools, readers, window, system: extra } = request;
        let events = kernel.follow(Empty {}).await?.into_inner();
        let (calls, transcript) =
            (Calls::new(kernel.clone(), bench, readers), Transcript::default());
        let mut turn =
            Self { kernel, calls, session, tools, extra, events, transcript, seq: 0, window };
        turn.catch_up(seq).await?;
        turn.window = turn.transcript.windows.correct(window);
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
                Next::Generate => self.step().await?,
                Next::Run(calls) => self.calls.run_next(calls).await?,
                Next::Nudge(text) => {
                    self.kernel.note(Nudge { text: text.to_owned() }).await?.into_inner().seq
                }
                Next::Compact => match self.compact(CompactionCause::Requested).await? {
                    Some(seq) => seq,
                    None => {
                        self.kernel.compact(SessionCompacted::default()).await?.into_inner().seq
                    }
                },
                Next::End(outcome) => return outcome,
            };
            self.catch_up(seq).await?;
        }
    }

    async fn catch_up(&mut self, seq: u64) -> Result<(), Status> {
        while self.seq < seq {
            let event = self.events.message().await?;
            self.take(event)?;
        }
        Ok(())
    }

    fn take(&mut self, event: Option<Event>) -> Result<(), Status> {
        let event = event.ok_or_else(|| Status::unavailable("the log has ended early"))?;
        if event.session == self.session {
            self.seq = event.seq;
        }
        self.transcript.apply(event);
        Ok(())
    }

    /// Asks the model, unless room must be made first.
    async fn step(&mut self) -> Result<u64, Problem> {
        let request = self.request();
        let size = request.context.as_ref().and_then(|context| context.size).unwrap_or_default();
        if compaction::is_full(&size) {
            if !compaction::has_attempts_left(&self.transcript) {
                return Err(compaction::too_large(&size));
            } else if let Some(seq) = self.compact(CompactionCause::Full).await? {
                return Ok(seq);
            }
        }
        let GenerateResponse { seq, overflowed, window } = self.generate(request).await?;
        self.window = narrower(self.window, window);
        if !overflowed {
            return Ok(seq);
        }
        self.window = narrower(self.window, size.total);
        self.catch_up(seq).await?;
        let compacted = match compaction::has_attempts_left(&self.transcript) {
            true => self.compact(CompactionCause::Overflow).await?,
            false => None,
        };
        compacted.ok_or_else(|| compaction::too_large(&ContextSize { window: self.window, ..size }))
    }

    fn measure(&self, system: &str, conversation: &Conversation, waiting: &[Entry]) -> ContextSize {
        let tools =
            self.tools.iter().flat_map(|tool| [&tool.name, &tool.description, &tool.schema]);
        let (system, tools) =
            (tokens::in_text(system), tools.map(|text| tokens::in_text(text)).sum());
        conversation.measure(
            waiting,
            ContextSize { system, tools, window: self.window, ..Default::default() },
        )
    }

    fn request(&self) -> GenerateRequest {
        let Transcript { session, system, conversation, inbox, .. } = &self.transcript;
        let new = system.is_empty().then(|| system::build(session, &self.extra));
        let request = ModelRequest {
            system: new.clone().unwrap_or_else(|| system.clone()),
            messages: conversation.messages(inbox),
            tools: self.tools.clone(),
            ..Default::default()
        };
        let context = ContextBuilt {
            through_seq: self.seq,
            system: new.unwrap_or_default(),
            messages: request.messages.len() as u32,
            size: Some(self.measure(&request.system, conversation, inbox)),
            tools: String::new(),
        };
        GenerateRequest { context: Some(context), request: Some(request) }
    }

    /// Waits for the reply, and meanwhile runs the calls at its start that only read.
    async fn generate(&mut self, request: GenerateRequest) -> Result<GenerateResponse, Status> {
        let (mut kernel, calls) = (self.kernel.clone(), self.calls.clone());
        let mut reply = std::pin::pin!(kernel.generate(request));
        let (mut early, mut only_reads) = (FuturesUnordered::new(), true);
        let (mut ended, mut last_result) = (None::<GenerateResponse>, 0);
        let mut response = loop {
            // The reply's end can overtake its last calls, which must not wait for those before them.
            if let Some(response) = ended.take_if(|it| early.is_empty() || self.seq >= it.seq) {
                break response;
            }
            tokio::select! {
                response = &mut reply, if ended.is_none() => ended = Some(response?.into_inner()),
                Some(seq) = early.next() => last_result = last_result.max(seq?),
                event = self.events.message() => {
                    let event = event?;
                    if let Some(Data::ModelToolCallRequested(call)) = event.as_ref().and_then(|event| event.data.as_ref()) {
                        only_reads &= calls.may_start_early(&call.tool, early.len());
                        let call = ToolCall { id: call.call_id.clone(), tool: call.tool.clone(), arguments: call.arguments.clone() };
                        early.extend(only_reads.then(|| calls.run(call)));
                    }
                    self.take(event)?;
                }
            }
        };
        while let Some(seq) = early.next().await {
            last_result = last_result.max(seq?);
        }
        response.seq = response.seq.max(last_result);
        Ok(response)
    }

    /// `None` if nothing can go.
    async fn compact(&self, cause: CompactionCause) -> Result<Option<u64>, Problem> {
        let Transcript { system, conversation, inbox, .. } = &self.transcript;
        let size = self.measure(system, conversation, inbox);
        let estimate = |entries| self.measure(system, &Conversation::of(entries), &[]);
        let window = if self.window > 0 { self.window } else { ASSUMED_WINDOW };
        let Some(cut) =
            compaction::choose(&self.transcript, window.saturating_sub(size.system + size.tools))
        else {
            return Ok(None);
        };
        let least = estimate(self.transcript.unanswered().cloned().collect());
        if cause != CompactionCause::Requested && least.total > window {
            return Err(compaction::prompt_too_large(&least));
        }
        let summary =
            summary::write(self.kernel.clone(), &conversation.entries[..cut.dropped], window)
                .await?;
        let mut compacted = SessionCompacted {
            summary: summary.text,
            kept_from_seq: cut.kept_from_seq,
            recalled_seqs: cut.recalled_seqs,
            cause: cause.into(),
            tokens_before: size.total,
            tokens_after: 0,
            usage: summary.usage,
            cost: summary.cost,
        };
        // What the provider has counted so far shows how far off the estimates are. The figure
        // becomes the conversation's anchor, so it leaves out the messages that still wait.
        let counted = self.measure(system, conversation, &[]).total;
        let after = estimate(compaction::outcome(&self.transcript, 0, &compacted)).total;
        compacted.tokens_after = after * counted / estimate(conversation.entries.clone()).total;
        Ok(Some(self.kernel.clone().compact(compacted).await?.into_inner().seq))
    }
}
