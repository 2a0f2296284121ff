//! The `[memory]` table.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether memories are brought into conversations.
    pub recall: bool,
    /// Whether a model looks through a finished turn for something to keep.
    pub extract: bool,
    /// Whether a model is asked, in idle time, to merge and correct memories that are alike.
    pub consolidate: bool,
    /// How long a project must have had no turn to count as idle.
    pub consolidate_after_s: u16,
    /// For extraction and consolidation, in place of the session's model.
    pub model: Option<ModelName>,
    /// With it, recall ranks by meaning as well as by words.
    pub embedding_model: Option<ModelName>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            recall: true,
            extract: true,
            consolidate: true,
            consolidate_after_s: 120,
            model: None,
            embedding_model: None,
        }
    }
}

/// `PROVIDER/MODEL`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ModelName(String);

impl ModelName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ModelName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.split_once('/') {
            Some((provider, model)) if !provider.is_empty() && !model.is_empty() => Ok(Self(name)),
            _ => Err(format!("the model {name:?} is not PROVIDER/MODEL, like \"local/qwen3\"")),
        }
    }
}
