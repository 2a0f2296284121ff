//! What a tool is: arguments that can say what they risk, and then run.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::error::Failure;
use crate::text;
use crate::workbench::Call;

/// A tool as the model is told of it.
#[derive(Debug, Clone, Copy)]
pub struct Spec {
    pub name: &'static str,
    pub description: &'static str,
    /// Makes the JSON Schema of the arguments, in the form of [`schema_of`](crate::schema_of).
    pub schema: fn() -> String,
    pub work: Work,
    /// The tool is in every request. The others are found by searching.
    pub listed: bool,
}

/// What a tool does to the workspace, which says the kind of [`Risk`] that its calls have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// No call changes anything, so calls may overlap.
    Reads,
    /// It changes the files that a call names.
    Edits,
    /// It runs a command, which may change anything.
    Runs,
}

/// What a call would do, as far as its arguments tell.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Inspection {
    /// A few words on one line, for display.
    pub summary: String,
    pub risk: Risk,
}

/// What a call needs permission for. Paths are as the model gave them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Risk {
    Read(Vec<String>),
    Write(Vec<String>),
    /// Reads the first, to write the second.
    Convert([String; 2]),
    Command {
        line: String,
        /// The model's reason for asking to run outside the sandbox.
        escalate: Option<String>,
    },
}

/// What a call returns to the model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Output {
    pub text: String,
    pub images: Vec<Image>,
}

/// A picture for models that take them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    pub media_type: String,
    pub data: Vec<u8>,
}

/// Implemented by a tool's arguments. The comments on their fields go into the schema.
pub(crate) trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const WORK: Work;
    const LISTED: bool = true;

    fn inspect(&self) -> Inspection;

    fn run(self, call: Call<'_>) -> impl Future<Output = Result<Output, Failure>> + Send;
}

impl Inspection {
    pub(crate) fn new(summary: &str, risk: Risk) -> Self {
        Self { summary: text::headline(summary), risk }
    }

    pub(crate) fn reading(path: &str) -> Self {
        Self::new(path, Risk::Read(vec![path.to_owned()]))
    }

    pub(crate) fn writing(path: &str) -> Self {
        Self::new(path, Risk::Write(vec![path.to_owned()]))
    }
}

impl Risk {
    /// The paths that the call names.
    pub fn paths(&self) -> &[String] {
        match self {
            Self::Read(paths) | Self::Write(paths) => paths,
            Self::Convert(paths) => paths,
            Self::Command { .. } => &[],
        }
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}
