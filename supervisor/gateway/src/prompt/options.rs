//! What a caller of the local gateway can ask for beyond a `ModelRequest`. Agents ask for none of it.

use crate::Effort;
use crate::wire::{Json, Text};

#[derive(Default)]
pub(crate) struct Options {
    /// The request is another program's: nothing may be left out of it, and that program decides
    /// for itself whether a long wait is worth it.
    pub(crate) is_relayed: bool,
    pub(crate) temperature: Option<f64>,
    pub(crate) top_p: Option<f64>,
    pub(crate) top_k: Option<u32>,
    pub(crate) seed: Option<i64>,
    pub(crate) frequency_penalty: Option<f64>,
    pub(crate) presence_penalty: Option<f64>,
    pub(crate) stop: Vec<String>,
    /// This and `is_serial` are set only in a request with tools.
    pub(crate) choice: Choice,
    /// A reply may hold one call at most.
    pub(crate) is_serial: bool,
    /// The tools whose arguments must fit their schemas.
    pub(crate) strict_tools: Vec<String>,
    pub(crate) shape: Option<Shape>,
    pub(crate) effort: Option<Effort>,
    pub(crate) thinking: Option<Thinking>,
    pub(crate) verbosity: Option<String>,
}

/// Whether the model is to call a tool.
#[derive(Default, PartialEq, Eq)]
pub(crate) enum Choice {
    #[default]
    Auto,
    None,
    Any,
    Tool(String),
}

/// The answer is to be JSON.
#[derive(Default)]
pub(crate) struct Shape {
    /// Without one, any object will do.
    pub(crate) schema: Option<Json<'static>>,
    pub(crate) name: Option<Text<'static>>,
    pub(crate) description: Option<Text<'static>>,
    pub(crate) strict: Option<bool>,
}

/// In Anthropic's terms, which keep it apart from the effort.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Thinking {
    Off,
    Adaptive,
    Budget(u32),
}

/// An option for which some API has no words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    TopK,
    Seed,
    FrequencyPenalty,
    PresencePenalty,
    Stop,
    ForcedCall,
    SerialCalls,
    StrictTools,
    AnyObject,
    Verbosity,
}

impl Options {
    /// The option's name, if it is in use.
    pub(crate) fn has(&self, need: Need) -> Option<&'static str> {
        let (name, is_used) = match need {
            Need::TopK => ("top_k", self.top_k.is_some()),
            Need::Seed => ("seed", self.seed.is_some()),
            Need::FrequencyPenalty => ("frequency_penalty", self.frequency_penalty.is_some()),
            Need::PresencePenalty => ("presence_penalty", self.presence_penalty.is_some()),
            Need::Stop => ("stop sequences", !self.stop.is_empty()),
            Need::ForcedCall => ("a tool_choice that forces a call", self.choice.is_forced()),
            Need::SerialCalls => ("a ban on parallel tool calls", self.is_serial),
            Need::StrictTools => ("strict tools", !self.strict_tools.is_empty()),
            Need::AnyObject => {
                ("json_object", self.shape.as_ref().is_some_and(|shape| shape.schema.is_none()))
            }
            Need::Verbosity => ("verbosity", self.verbosity.is_some()),
        };
        is_used.then_some(name)
    }

    /// For an API that has only levels.
    pub(super) fn level(&self) -> Option<Effort> {
        match self.thinking {
            Some(Thinking::Off) => Some(Effort::None),
            _ if self.effort.is_some() => self.effort,
            Some(Thinking::Budget(..4096)) => Some(Effort::Low),
            Some(Thinking::Budget(4096..16_384)) => Some(Effort::Medium),
            Some(Thinking::Budget(_)) => Some(Effort::High),
            Some(Thinking::Adaptive) | None => None,
        }
    }
}

impl Choice {
    pub(crate) fn is_forced(&self) -> bool {
        matches!(self, Self::Any | Self::Tool(_))
    }
}

impl Shape {
    /// OpenAI's APIs want one, and Anthropic's has none to give.
    pub(crate) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("answer")
    }
}
