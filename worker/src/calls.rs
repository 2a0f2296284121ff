//! Running the calls of a reply: in order, and side by side where that cannot matter.

use std::sync::Arc;

use futures::stream::{self, StreamExt, TryStreamExt};
use stell_proto::v1::ToolCall;
use stell_proto::worker::v1::DispatchRequest;
use tonic::Status;

use crate::Kernel;
use crate::bench::Bench;

/// The supervisor announces no more than this before a reply has ended.
const MAX_CONCURRENT_CALLS: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Calls<'a> {
    kernel: Kernel,
    bench: &'a Bench,
    /// The tools that change nothing.
    readers: Arc<[String]>,
}

impl<'a> Calls<'a> {
    pub(crate) fn new(kernel: Kernel, bench: &'a Bench, readers: Vec<String>) -> Self {
        Self { kernel, bench, readers: readers.into() }
    }

    fn reads(&self, tool: &str) -> bool {
        self.readers.iter().any(|reader| reader == tool)
    }

    pub(crate) fn may_start_early(&self, tool: &str, running: usize) -> bool {
        self.reads(tool) && running < MAX_CONCURRENT_CALLS
    }

    /// Runs the first call, together with those right after it that cannot get in its way.
    pub(crate) async fn run_next(&self, calls: Vec<ToolCall>) -> Result<u64, Status> {
        let may_overlap = |a: &ToolCall, b: &ToolCall| {
            (self.reads(&a.tool) && self.reads(&b.tool)) || (a.tool == "task" && b.tool == "task")
        };
        let batch = calls.chunk_by(may_overlap).next().unwrap_or_default().to_vec();
        let runs =
            stream::iter(batch).map(|call| self.run(call)).buffer_unordered(MAX_CONCURRENT_CALLS);
        runs.try_fold(0, async |last, seq| Ok(seq.max(last))).await
    }

    /// Returns how far the log stands once the call's result is in it.
    pub(crate) async fn run(&self, mut call: ToolCall) -> Result<u64, Status> {
        let (mut kernel, mut is_revised) = (self.kernel.clone(), false);
        loop {
            let targets = self.bench.tools.targets(&call.tool, &call.arguments);
            let named =
                targets.iter().map(|(given, real)| (given.clone(), real.display().to_string()));
            let request = DispatchRequest {
                call_id: call.id.clone(),
                targets: named.collect(),
                is_revised,
                is_untouched: self.bench.is_untouched(),
            };
            let dispatched = kernel.dispatch(request).await?.into_inner();
            if dispatched.handed_back {
                return Ok(kernel
                    .record(self.bench.run(&call, &targets).await)
                    .await?
                    .into_inner()
                    .seq);
            } else if dispatched.arguments.is_empty() {
                return Ok(dispatched.seq);
            }
            (call.arguments, is_revised) = (dispatched.arguments, true);
        }
    }
}
