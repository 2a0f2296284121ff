//! Anthropic's Messages API.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use stell_proto::v1;

use super::{Content, Json, Role, Text};
use crate::Effort;

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Request<'a> {
    pub(crate) model: Text<'a>,
    pub(crate) max_tokens: u32,
    pub(crate) stream: bool,
    pub(crate) system: Option<Content<'a, Block<'a>>>,
    pub(crate) tools: Option<Vec<Tool<'a>>>,
    pub(crate) messages: Vec<Message<'a>>,
    pub(crate) thinking: Option<Thinking<'a>>,
    pub(crate) output_config: Option<OutputConfig<'a>>,
    pub(crate) temperature: Option<f64>,
    pub(crate) top_p: Option<f64>,
    pub(crate) top_k: Option<u32>,
    pub(crate) stop_sequences: Option<Vec<Text<'a>>>,
    pub(crate) tool_choice: Option<ToolChoice<'a>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Message<'a> {
    pub(crate) role: Role,
    pub(crate) content: Content<'a, Block<'a>>,
    /// A system message can change the effort.
    pub(crate) output_config: Option<OutputConfig<'a>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Block<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: BlockKind,
    pub(crate) text: Option<Text<'a>>,
    pub(crate) source: Option<Source<'a>>,
    pub(crate) signature: Option<Text<'a>>,
    pub(crate) thinking: Option<Text<'a>>,
    pub(crate) data: Option<Text<'a>>,
    pub(crate) id: Option<Text<'a>>,
    pub(crate) name: Option<Text<'a>>,
    pub(crate) input: Option<Json<'a>>,
    pub(crate) tool_use_id: Option<Text<'a>>,
    pub(crate) content: Option<Content<'a, Block<'a>>>,
    pub(crate) is_error: Option<bool>,
    pub(crate) tool_name: Option<Text<'a>>,
    pub(crate) tool: Option<Box<Block<'a>>>,
    #[serde(skip_deserializing)]
    pub(crate) cache_control: Option<CacheControl>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BlockKind {
    Text,
    Image,
    Thinking,
    RedactedThinking,
    ToolUse,
    ToolResult,
    ToolReference,
    ToolAddition,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Source<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: Text<'a>,
    pub(crate) media_type: Text<'a>,
    pub(crate) data: Text<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum CacheControl {
    Ephemeral,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Tool<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: Option<ToolKind>,
    pub(crate) name: Text<'a>,
    pub(crate) description: Option<Text<'a>>,
    pub(crate) input_schema: Option<Json<'a>>,
    pub(crate) strict: Option<bool>,
}

/// The others are Anthropic's own tools.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ToolKind {
    Custom,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ToolChoice<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: ChoiceKind,
    pub(crate) name: Option<Text<'a>>,
    pub(crate) disable_parallel_tool_use: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ChoiceKind {
    #[default]
    Auto,
    None,
    Any,
    Tool,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Thinking<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: ThinkingKind,
    pub(crate) budget_tokens: Option<u32>,
    pub(crate) display: Option<Text<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ThinkingKind {
    #[default]
    Disabled,
    Enabled,
    Adaptive,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OutputConfig<'a> {
    pub(crate) effort: Option<Effort>,
    pub(crate) format: Option<Format<'a>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Format<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: FormatKind,
    pub(crate) schema: Option<Json<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FormatKind {
    #[default]
    JsonSchema,
}

/// A reply, whole or at the start of its stream.
#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Answer<'a> {
    pub(crate) id: Text<'a>,
    #[serde(rename = "type")]
    pub(crate) kind: Text<'a>,
    pub(crate) role: Role,
    pub(crate) model: Text<'a>,
    pub(crate) content: Vec<Block<'a>>,
    #[serialize_always]
    pub(crate) stop_reason: Option<Text<'a>>,
    #[serialize_always]
    pub(crate) stop_sequence: Option<Text<'a>>,
    pub(crate) usage: Usage,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Event<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: EventKind,
    pub(crate) message: Option<Answer<'a>>,
    pub(crate) index: Option<u64>,
    pub(crate) content_block: Option<Block<'a>>,
    pub(crate) delta: Option<Delta<'a>>,
    pub(crate) usage: Option<Usage>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EventKind {
    MessageStart,
    ContentBlockStart,
    ContentBlockDelta,
    ContentBlockStop,
    MessageDelta,
    MessageStop,
    Ping,
    #[default]
    #[serde(other)]
    Other,
}

/// More of a block, or of the message.
#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Delta<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: Option<Text<'a>>,
    pub(crate) text: Option<Text<'a>>,
    pub(crate) thinking: Option<Text<'a>>,
    pub(crate) signature: Option<Text<'a>>,
    pub(crate) partial_json: Option<Text<'a>>,
    pub(crate) stop_reason: Option<Text<'a>>,
    pub(crate) stop_sequence: Option<Text<'a>>,
}

#[skip_serializing_none]
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Usage {
    /// Without those of the cache.
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl<'a> Block<'a> {
    pub(crate) fn of(kind: BlockKind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub(crate) fn text(text: impl Into<Text<'a>>) -> Self {
        Self { text: Some(text.into()), ..Self::of(BlockKind::Text) }
    }

    pub(crate) fn call(id: Text<'a>, tool: &'a str, input: Json<'a>) -> Self {
        let (id, name, input) = (Some(id), Some(tool.into()), Some(input));
        Self { id, name, input, ..Self::of(BlockKind::ToolUse) }
    }
}

impl Event<'_> {
    pub(crate) fn of(kind: EventKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl Usage {
    /// A later event repeats only some of the figures.
    pub(crate) fn or(self, earlier: Self) -> Self {
        let Self { cache_creation_input_tokens: written, cache_read_input_tokens: read, .. } = self;
        Self {
            input_tokens: self.input_tokens.or(earlier.input_tokens),
            cache_creation_input_tokens: written.or(earlier.cache_creation_input_tokens),
            cache_read_input_tokens: read.or(earlier.cache_read_input_tokens),
            output_tokens: self.output_tokens.or(earlier.output_tokens),
        }
    }
}

impl From<Usage> for v1::Usage {
    fn from(usage: Usage) -> Self {
        let [fresh, read, written] =
            [usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens]
                .map(Option::unwrap_or_default);
        Self {
            input_tokens: fresh.saturating_add(read).saturating_add(written),
            output_tokens: usage.output_tokens.unwrap_or_default(),
            cache_read_tokens: read,
            cache_write_tokens: written,
            reasoning_tokens: 0,
        }
    }
}

impl From<v1::Usage> for Usage {
    fn from(usage: v1::Usage) -> Self {
        let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
        Self {
            input_tokens: Some(usage.input_tokens.saturating_sub(cached)),
            cache_creation_input_tokens: Some(usage.cache_write_tokens),
            cache_read_input_tokens: Some(usage.cache_read_tokens),
            output_tokens: Some(usage.output_tokens),
        }
    }
}
