//! OpenAI's Chat Completions, with the fields that other servers have added to it.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use stell_proto::v1;

use super::{Arguments, Content, Json, Role, Text};
use crate::Effort;

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Request<'a> {
    pub(crate) model: Text<'a>,
    pub(crate) stream: bool,
    pub(crate) stream_options: Option<StreamOptions>,
    pub(crate) messages: Vec<Message<'a>>,
    pub(crate) tools: Option<Vec<Tool<'a>>>,
    pub(crate) max_tokens: Option<u32>,
    pub(crate) max_completion_tokens: Option<u32>,
    pub(crate) reasoning_effort: Option<Effort>,
    pub(crate) temperature: Option<f64>,
    pub(crate) top_p: Option<f64>,
    pub(crate) top_k: Option<u32>,
    pub(crate) seed: Option<i64>,
    pub(crate) frequency_penalty: Option<f64>,
    pub(crate) presence_penalty: Option<f64>,
    pub(crate) stop: Option<Content<'a, Text<'a>>>,
    pub(crate) tool_choice: Option<ToolChoice<'a>>,
    pub(crate) parallel_tool_calls: Option<bool>,
    pub(crate) response_format: Option<ResponseFormat<'a>>,
    pub(crate) verbosity: Option<Text<'a>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StreamOptions {
    pub(crate) include_usage: bool,
}

/// A message, or a piece of one in a stream.
#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Message<'a> {
    pub(crate) role: Option<Role>,
    pub(crate) name: Option<Text<'a>>,
    pub(crate) tool_call_id: Option<Text<'a>>,
    #[serialize_always]
    pub(crate) content: Option<Content<'a, Part<'a>>>,
    pub(crate) refusal: Option<Text<'a>>,
    pub(crate) reasoning_content: Option<Text<'a>>,
    pub(crate) reasoning: Option<Text<'a>>,
    /// OpenRouter's form of signed reasoning.
    pub(crate) reasoning_details: Option<Json<'a>>,
    pub(crate) tool_calls: Option<Vec<Call<'a>>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Part<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: PartKind,
    pub(crate) text: Option<Text<'a>>,
    pub(crate) refusal: Option<Text<'a>>,
    pub(crate) image_url: Option<ImageUrl<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PartKind {
    Text,
    Refusal,
    ImageUrl,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ImageUrl<'a> {
    pub(crate) url: Text<'a>,
}

/// A call, or a piece of one in a stream.
#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Call<'a> {
    pub(crate) index: Option<u64>,
    pub(crate) id: Option<Text<'a>>,
    #[serde(rename = "type")]
    pub(crate) kind: ToolKind,
    pub(crate) function: Invocation<'a>,
    /// Where Gemini's compatible endpoint puts its signature.
    pub(crate) extra_content: Option<Json<'a>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Invocation<'a> {
    pub(crate) name: Option<Text<'a>>,
    pub(crate) arguments: Option<Arguments<'a>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Tool<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: ToolKind,
    pub(crate) function: Function<'a>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ToolKind {
    #[default]
    Function,
    #[serde(other)]
    Other,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Function<'a> {
    pub(crate) name: Text<'a>,
    pub(crate) description: Option<Text<'a>>,
    pub(crate) parameters: Option<Json<'a>>,
    pub(crate) strict: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "only none, auto, required and one function can be translated")]
pub(crate) enum ToolChoice<'a> {
    Mode(ToolMode),
    Named {
        #[serde(rename = "type")]
        kind: ToolKind,
        function: Name<'a>,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ToolMode {
    None,
    Auto,
    Required,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Name<'a> {
    pub(crate) name: Text<'a>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ResponseFormat<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: FormatKind,
    pub(crate) json_schema: Option<Schema<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FormatKind {
    #[default]
    Text,
    JsonObject,
    JsonSchema,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Schema<'a> {
    pub(crate) name: Text<'a>,
    pub(crate) description: Option<Text<'a>>,
    pub(crate) schema: Option<Json<'a>>,
    pub(crate) strict: Option<bool>,
}

/// A whole reply, or a chunk of one.
#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Completion<'a> {
    pub(crate) id: Text<'a>,
    pub(crate) object: Text<'a>,
    pub(crate) created: u64,
    pub(crate) model: Text<'a>,
    pub(crate) choices: Vec<Choice<'a>>,
    pub(crate) usage: Option<Usage>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Choice<'a> {
    pub(crate) index: u64,
    pub(crate) message: Option<Message<'a>>,
    pub(crate) delta: Option<Message<'a>>,
    #[serialize_always]
    pub(crate) finish_reason: Option<Text<'a>>,
    pub(crate) error: Option<Complaint<'a>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Complaint<'a> {
    pub(crate) message: Option<Text<'a>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Usage {
    pub(crate) prompt_tokens: u64,
    pub(crate) completion_tokens: u64,
    pub(crate) total_tokens: u64,
    pub(crate) prompt_tokens_details: InputDetails,
    pub(crate) completion_tokens_details: OutputDetails,
    /// DeepSeek's name for the cached tokens.
    pub(crate) prompt_cache_hit_tokens: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct InputDetails {
    pub(crate) cached_tokens: u64,
    pub(crate) cache_write_tokens: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OutputDetails {
    pub(crate) reasoning_tokens: u64,
}

impl<'a> Part<'a> {
    pub(crate) fn text(text: impl Into<Text<'a>>) -> Self {
        Self { kind: PartKind::Text, text: Some(text.into()), ..Self::default() }
    }
}

impl<'a> Call<'a> {
    pub(crate) fn new(id: &'a str, tool: &'a str, arguments: &'a str) -> Self {
        let arguments = Some(Arguments::Text(arguments.into()));
        let function = Invocation { name: Some(tool.into()), arguments };
        Self { id: Some(id.into()), function, ..Self::default() }
    }
}

impl From<Usage> for v1::Usage {
    fn from(usage: Usage) -> Self {
        let InputDetails { cached_tokens, cache_write_tokens } = usage.prompt_tokens_details;
        Self {
            input_tokens: usage.prompt_tokens,
            output_tokens: usage.completion_tokens,
            cache_read_tokens: cached_tokens.max(usage.prompt_cache_hit_tokens.unwrap_or(0)),
            cache_write_tokens,
            reasoning_tokens: usage.completion_tokens_details.reasoning_tokens,
        }
    }
}

impl From<v1::Usage> for Usage {
    fn from(usage: v1::Usage) -> Self {
        Self {
            prompt_tokens: usage.input_tokens,
            completion_tokens: usage.output_tokens,
            total_tokens: usage.total_tokens(),
            prompt_tokens_details: InputDetails {
                cached_tokens: usage.cache_read_tokens,
                cache_write_tokens: usage.cache_write_tokens,
            },
            completion_tokens_details: OutputDetails { reasoning_tokens: usage.reasoning_tokens },
            prompt_cache_hit_tokens: None,
        }
    }
}
