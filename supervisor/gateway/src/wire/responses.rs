//! OpenAI's Responses API.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use stell_proto::v1;

use super::chat::{FormatKind, InputDetails, OutputDetails, ToolMode};
use super::{Arguments, Content, Empty, Json, Role, Text};
use crate::Effort;

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Request<'a> {
    pub(crate) model: Text<'a>,
    pub(crate) stream: bool,
    pub(crate) store: bool,
    pub(crate) instructions: Option<Text<'a>>,
    pub(crate) input: Content<'a, Entry<'a>>,
    pub(crate) tools: Option<Vec<Tool<'a>>>,
    pub(crate) max_output_tokens: Option<u32>,
    pub(crate) reasoning: Option<Reasoning<'a>>,
    pub(crate) include: Option<Vec<Include>>,
    pub(crate) temperature: Option<f64>,
    pub(crate) top_p: Option<f64>,
    pub(crate) tool_choice: Option<ToolChoice<'a>>,
    pub(crate) parallel_tool_calls: Option<bool>,
    pub(crate) text: Option<TextOptions<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, from = "Item<'a>")]
#[allow(clippy::large_enum_variant, reason = "nearly every entry is the large one")]
pub(crate) enum Entry<'a> {
    Item(Item<'a>),
    /// An item that goes back exactly as it came.
    Sealed(Json<'a>),
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Item<'a> {
    /// A request may leave out that of a message.
    #[serde(rename = "type")]
    pub(crate) kind: Option<ItemKind>,
    pub(crate) id: Option<Text<'a>>,
    pub(crate) status: Option<Status>,
    pub(crate) role: Option<Role>,
    pub(crate) content: Option<Content<'a, Part<'a>>>,
    pub(crate) phase: Option<Text<'a>>,
    pub(crate) summary: Option<Vec<Part<'a>>>,
    pub(crate) encrypted_content: Option<Text<'a>>,
    pub(crate) call_id: Option<Text<'a>>,
    pub(crate) namespace: Option<Text<'a>>,
    pub(crate) name: Option<Text<'a>>,
    pub(crate) arguments: Option<Arguments<'a>>,
    pub(crate) input: Option<Text<'a>>,
    pub(crate) output: Option<Content<'a, Part<'a>>>,
    pub(crate) execution: Option<Text<'a>>,
    pub(crate) tools: Option<Vec<Tool<'a>>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ItemKind {
    Message,
    Reasoning,
    FunctionCall,
    FunctionCallOutput,
    CustomToolCall,
    CustomToolCallOutput,
    ToolSearchCall,
    ToolSearchOutput,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    InProgress,
    Completed,
    Incomplete,
    Failed,
    #[default]
    #[serde(other)]
    Other,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Part<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: PartKind,
    pub(crate) text: Option<Text<'a>>,
    pub(crate) refusal: Option<Text<'a>>,
    pub(crate) image_url: Option<Text<'a>>,
    pub(crate) detail: Option<Text<'a>>,
    #[serde(skip_deserializing)]
    pub(crate) annotations: Option<Empty>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PartKind {
    InputText,
    InputImage,
    OutputText,
    Refusal,
    SummaryText,
    ReasoningText,
    #[default]
    #[serde(other)]
    Other,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Tool<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: ToolKind,
    pub(crate) name: Option<Text<'a>>,
    pub(crate) description: Option<Text<'a>>,
    pub(crate) parameters: Option<Json<'a>>,
    pub(crate) strict: Option<bool>,
    pub(crate) format: Option<Grammar<'a>>,
    pub(crate) execution: Option<Text<'a>>,
    pub(crate) tools: Option<Vec<Tool<'a>>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ToolKind {
    #[default]
    Function,
    /// It takes one text in place of an object.
    Custom,
    Namespace,
    ToolSearch,
    #[serde(other)]
    Other,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Grammar<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: Text<'a>,
    pub(crate) syntax: Option<Text<'a>>,
    pub(crate) definition: Option<Text<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "only none, auto, required and one function can be translated")]
pub(crate) enum ToolChoice<'a> {
    Mode(ToolMode),
    Named {
        #[serde(rename = "type")]
        kind: ToolKind,
        name: Text<'a>,
    },
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reasoning<'a> {
    pub(crate) effort: Option<Effort>,
    pub(crate) summary: Option<Text<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Include {
    #[serde(rename = "reasoning.encrypted_content")]
    EncryptedReasoning,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TextOptions<'a> {
    pub(crate) format: Option<Format<'a>>,
    pub(crate) verbosity: Option<Text<'a>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Format<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: FormatKind,
    pub(crate) name: Option<Text<'a>>,
    pub(crate) description: Option<Text<'a>>,
    pub(crate) schema: Option<Json<'a>>,
    pub(crate) strict: Option<bool>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Event<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: EventKind,
    pub(crate) sequence_number: u64,
    pub(crate) response: Option<Response<'a>>,
    pub(crate) output_index: Option<u64>,
    pub(crate) item: Option<Item<'a>>,
    pub(crate) item_id: Option<Text<'a>>,
    pub(crate) content_index: Option<u64>,
    pub(crate) summary_index: Option<u64>,
    pub(crate) part: Option<Part<'a>>,
    pub(crate) delta: Option<Text<'a>>,
    pub(crate) text: Option<Text<'a>>,
    pub(crate) arguments: Option<Text<'a>>,
    #[serde(skip_deserializing)]
    pub(crate) logprobs: Option<Empty>,
}

/// Those that a dialect reads are known without their prefix too.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum EventKind {
    #[serde(rename = "response.created")]
    Created,
    #[serde(rename = "response.in_progress")]
    InProgress,
    #[serde(rename = "response.output_item.added")]
    ItemAdded,
    #[serde(rename = "response.output_item.done", alias = "output_item.done")]
    ItemDone,
    #[serde(rename = "response.content_part.added")]
    PartAdded,
    #[serde(rename = "response.content_part.done")]
    PartDone,
    #[serde(rename = "response.output_text.delta", alias = "output_text.delta")]
    TextDelta,
    #[serde(rename = "response.output_text.done")]
    TextDone,
    #[serde(rename = "response.refusal.delta", alias = "refusal.delta")]
    RefusalDelta,
    #[serde(rename = "response.reasoning_summary_part.added")]
    SummaryPartAdded,
    #[serde(rename = "response.reasoning_summary_part.done")]
    SummaryPartDone,
    #[serde(rename = "response.reasoning_summary_text.delta")]
    #[serde(alias = "reasoning_summary_text.delta")]
    SummaryDelta,
    #[serde(rename = "response.reasoning_summary_text.done")]
    SummaryDone,
    #[serde(rename = "response.reasoning_text.delta", alias = "reasoning_text.delta")]
    ReasoningDelta,
    #[serde(rename = "response.function_call_arguments.delta")]
    ArgumentsDelta,
    #[serde(rename = "response.function_call_arguments.done")]
    ArgumentsDone,
    #[serde(rename = "response.completed", alias = "completed")]
    Completed,
    #[serde(rename = "response.incomplete", alias = "incomplete")]
    Incomplete,
    #[serde(rename = "response.failed", alias = "failed")]
    Failed,
    #[default]
    #[serde(other)]
    Other,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Response<'a> {
    pub(crate) id: Text<'a>,
    pub(crate) object: Text<'a>,
    pub(crate) created_at: u64,
    pub(crate) model: Text<'a>,
    pub(crate) status: Status,
    #[serialize_always]
    pub(crate) error: Option<Json<'a>>,
    #[serialize_always]
    pub(crate) incomplete_details: Option<IncompleteDetails<'a>>,
    pub(crate) output: Vec<Item<'a>>,
    pub(crate) usage: Option<Usage>,
    /// This and the next two repeat the request.
    #[serde(skip_deserializing)]
    pub(crate) tools: Option<Json<'a>>,
    #[serde(skip_deserializing)]
    pub(crate) tool_choice: Option<Json<'a>>,
    pub(crate) parallel_tool_calls: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct IncompleteDetails<'a> {
    pub(crate) reason: Text<'a>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Usage {
    pub(crate) input_tokens: u64,
    pub(crate) input_tokens_details: InputDetails,
    pub(crate) output_tokens: u64,
    pub(crate) output_tokens_details: OutputDetails,
    pub(crate) total_tokens: u64,
}

impl<'a> From<Item<'a>> for Entry<'a> {
    fn from(item: Item<'a>) -> Self {
        Self::Item(item)
    }
}

impl<'a> Item<'a> {
    pub(crate) fn of(kind: ItemKind) -> Self {
        Self { kind: Some(kind), ..Self::default() }
    }

    pub(crate) fn message(role: Role, content: Content<'a, Part<'a>>) -> Self {
        Self { role: Some(role), content: Some(content), ..Self::of(ItemKind::Message) }
    }
}

impl<'a> Part<'a> {
    pub(crate) fn text(kind: PartKind, text: impl Into<Text<'a>>) -> Self {
        let annotations = (kind == PartKind::OutputText).then_some([]);
        Self { kind, text: Some(text.into()), annotations, ..Self::default() }
    }
}

impl Event<'_> {
    pub(crate) fn of(kind: EventKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl From<Usage> for v1::Usage {
    fn from(usage: Usage) -> Self {
        Self {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            cache_read_tokens: usage.input_tokens_details.cached_tokens,
            cache_write_tokens: usage.input_tokens_details.cache_write_tokens,
            reasoning_tokens: usage.output_tokens_details.reasoning_tokens,
        }
    }
}

impl From<v1::Usage> for Usage {
    fn from(usage: v1::Usage) -> Self {
        Self {
            input_tokens: usage.input_tokens,
            input_tokens_details: InputDetails {
                cached_tokens: usage.cache_read_tokens,
                cache_write_tokens: usage.cache_write_tokens,
            },
            output_tokens: usage.output_tokens,
            output_tokens_details: OutputDetails { reasoning_tokens: usage.reasoning_tokens },
            total_tokens: usage.total_tokens(),
        }
    }
}
