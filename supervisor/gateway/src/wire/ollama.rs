//! A request to Ollama's own API. Nothing is served in it, so its lines need no types.

use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::chat::Tool;
use super::{Json, Role, Text};

#[skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct Request<'a> {
    pub(crate) model: &'a str,
    pub(crate) stream: bool,
    pub(crate) truncate: bool,
    pub(crate) shift: bool,
    pub(crate) options: Options<'a>,
    pub(crate) messages: Vec<Message<'a>>,
    pub(crate) tools: Option<Vec<Tool<'a>>>,
    pub(crate) think: Option<Value>,
    /// A schema, or `"json"`.
    pub(crate) format: Option<Json<'a>>,
}

#[skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct Options<'a> {
    pub(crate) num_ctx: Option<u32>,
    pub(crate) num_predict: Option<u32>,
    pub(crate) temperature: Option<f64>,
    pub(crate) top_p: Option<f64>,
    pub(crate) top_k: Option<u32>,
    pub(crate) seed: Option<i64>,
    pub(crate) frequency_penalty: Option<f64>,
    pub(crate) presence_penalty: Option<f64>,
    pub(crate) stop: Option<Vec<&'a String>>,
}

#[skip_serializing_none]
#[derive(Default, Serialize)]
pub(crate) struct Message<'a> {
    pub(crate) role: Role,
    pub(crate) thinking: Option<Text<'a>>,
    pub(crate) content: Option<Text<'a>>,
    pub(crate) images: Option<Vec<String>>,
    pub(crate) tool_name: Option<&'a str>,
    pub(crate) tool_call_id: Option<&'a str>,
    pub(crate) tool_calls: Option<Vec<Call<'a>>>,
}

#[derive(Serialize)]
pub(crate) struct Call<'a> {
    pub(crate) id: &'a str,
    pub(crate) function: Invocation<'a>,
}

#[derive(Serialize)]
pub(crate) struct Invocation<'a> {
    pub(crate) name: &'a str,
    pub(crate) arguments: Json<'a>,
}
