//! The list of models, in OpenAI's form and in Anthropic's.

use serde_json::{Value, json};
use stell_proto::v1::Model;

use super::endpoints::{Response, json_response};
use super::refusal::{Reason, Refusal};
use super::{Format, Host};

pub(super) async fn list(host: &dyn Host, format: Format) -> Result<Response, Refusal> {
    let models = fetch(host).await?;
    let data = Value::from_iter(models.iter().map(|model| entry(model, format)));
    let [first, last] = [models.first(), models.last()].map(|it| it.map(|model| &model.name));
    let page = match format {
        Format::Messages => {
            json!({ "data": data, "has_more": false, "first_id": first, "last_id": last })
        }
        Format::Chat | Format::Responses => json!({ "object": "list", "data": data }),
    };
    Ok(json_response(page.to_string()))
}

pub(super) async fn describe(
    host: &dyn Host,
    format: Format,
    escaped: &str,
) -> Result<Response, Refusal> {
    let name = percent_encoding::percent_decode_str(escaped).decode_utf8_lossy();
    match fetch(host).await?.iter().find(|model| model.name == name) {
        Some(model) => Ok(json_response(entry(model, format).to_string())),
        None => Err(Refusal::new(Reason::NoModel, format!("no provider lists {name:?}"))),
    }
}

async fn fetch(host: &dyn Host) -> Result<Vec<Model>, Refusal> {
    host.models().await.map_err(|problem| Refusal::new(Reason::Setup, problem))
}

/// The SDKs require a date, which stell does not know.
fn entry(model: &Model, format: Format) -> Value {
    let Model { name, provider, context_window, .. } = model;
    match format {
        Format::Messages => json!({
            "type": "model",
            "id": name,
            "display_name": name,
            "created_at": "1970-01-01T00:00:00Z",
            "lifecycle": "active",
            "max_input_tokens": context_window,
        }),
        Format::Chat | Format::Responses => json!({
            "object": "model",
            "id": name,
            "created": 0,
            "owned_by": provider,
            "context_length": context_window,
        }),
    }
}
