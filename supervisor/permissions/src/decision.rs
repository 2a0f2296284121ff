//! What the engine answers.

use std::path::PathBuf;

use crate::Rule;

/// The judgement of one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub verdict: Verdict,
    /// One sentence for the log, the user and the model.
    pub reason: String,
    /// What the call needs once it is allowed.
    pub reach: Reach,
    /// For a question: the narrow rules that, once granted, lift it. Empty where none may.
    pub rules: Vec<Rule>,
}

/// Whether a call runs, ordered from the most lenient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

/// The confinement that a call needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// The agent's ordinary sandbox.
    #[default]
    Sandbox,
    /// The sandbox, with these paths writable too. Those from a command line may hold links.
    Paths(Vec<PathBuf>),
    /// The sandbox, with `.git` writable.
    Git,
    /// No sandbox.
    Unconfined,
}
