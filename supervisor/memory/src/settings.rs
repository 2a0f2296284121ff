//! The `[memory]` table. The comments on its fields go into docs/reference/settings.md.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether agents are [given memories](../memory.md#recall).
    pub recall: bool,
    /// Whether a model looks through finished turns for something to
    /// [propose](../memory.md#what-models-propose).
    pub extract: bool,
    /// Whether a model is asked, in idle time, to merge and correct memories that are alike.
    pub consolidate: bool,
    /// How long after its last turn a project is idle. A supervisor that was started on demand
    /// leaves after 600.
    pub consolidate_after_s: u16,
    /// For extraction and consolidation, as `PROVIDER/MODEL`. Default: the session's.
    pub model: Option<ModelName>,
    /// With it, recall ranks by meaning as well as by words. Its provider needs an OpenAI-style
    /// `/embeddings`, with the `api` `openai-chat`, `openai-responses` or `ollama`.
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
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
