//! A tool call that has no result yet, and the events that can end it.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    HookCompleted, Image, ModelToolCallRequested, ToolCompleted, ToolFailed, ToolFailure, UserAsked,
};

pub(crate) const INTERRUPTED: &str = "The call was interrupted before it had a result, and has not \
    been run again. It may have done part or all of its work: look before you repeat it.";
const NEVER_STARTED: &str = "The turn was interrupted before this call started.";

#[derive(Clone, Debug, Default)]
pub(crate) struct Call {
    pub(crate) request: ModelToolCallRequested,
    /// When it started, in milliseconds since 1970.
    pub(crate) started: Option<u64>,
    /// What an `ask_user` has asked, and been told.
    pub(crate) asked: Option<UserAsked>,
    pub(crate) answer: Option<String>,
    /// The tasks that it has put on the board.
    pub(crate) tasks: Vec<u32>,
    /// What the hooks before it have said.
    pub(crate) hook: Option<HookCompleted>,
}

impl Call {
    pub(crate) fn completed(&self, output: impl Into<String>, images: Vec<Image>) -> Data {
        let (call_id, tool) = (self.request.call_id.clone(), self.request.tool.clone());
        let (output, duration_ms) = (output.into(), self.duration_ms());
        Data::ToolCompleted(ToolCompleted {
            call_id,
            tool,
            output,
            images,
            duration_ms,
            file: String::new(),
        })
    }

    pub(crate) fn failed(&self, cause: ToolFailure, output: impl Into<String>) -> Data {
        let (call_id, tool) = (self.request.call_id.clone(), self.request.tool.clone());
        let (output, duration_ms) = (output.into(), self.duration_ms());
        Data::ToolFailed(ToolFailed {
            call_id,
            tool,
            output,
            cause: cause.into(),
            duration_ms,
            file: String::new(),
        })
    }

    pub(crate) fn interrupted(&self) -> Data {
        let output = if self.started.is_some() { INTERRUPTED } else { NEVER_STARTED };
        self.failed(ToolFailure::Interrupted, output)
    }

    /// Its arguments, which `inspect` has found in order.
    pub(crate) fn arguments<T: DeserializeOwned + JsonSchema + 'static>(
        &self,
    ) -> Result<T, Problem> {
        stell_toolbox::parse_arguments(&self.request.tool, &self.request.arguments)
            .map_err(Problem::failed)
    }

    /// The result for an answer, or for a mistake that the model can mend.
    pub(crate) fn answered(&self, answer: Result<String, String>) -> Data {
        match answer {
            Ok(output) => self.completed(output, Vec::new()),
            Err(mistake) => self.failed(ToolFailure::Error, mistake),
        }
    }

    fn duration_ms(&self) -> u64 {
        let now = stell_proto::millis(stell_proto::now());
        self.started.map_or(0, |started| now.saturating_sub(started))
    }
}
