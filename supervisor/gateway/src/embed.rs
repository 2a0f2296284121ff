//! Texts as vectors, from an OpenAI-style `/embeddings` endpoint.

use serde_json::{Value, json};

use crate::fault::{Cause, Fault};
use crate::http::Exchange;
use crate::json::Lenient;
use crate::route::Target;
use crate::{Error, Gateway, Route};

impl Gateway {
    /// One vector for each text, in their order. It asks once, without retries.
    pub async fn embed(&self, route: &Route, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let (server, url) = match &route.target {
            Target::Server(server)
                if let Some(url) = server.dialect.embeddings_url(&server.base_url) =>
            {
                (server, url)
            }
            _ => {
                let message = format!("provider {:?} has no embeddings", route.provider());
                let hint = "use one whose api is openai-chat, openai-responses or ollama";
                return Err(Error::settings(message).with_hint(hint));
            }
        };
        let exchange = Exchange::prepare(self, route, server, &|_| ()).await?;
        let body = json!({ "model": route.model(), "input": texts });
        let answer = exchange.fetch(url, Some(&body)).await;
        let wrong = || Fault::new(Cause::Passing, "its answer is not one vector for each text");
        let vectors = answer.and_then(|answer| read(&answer, texts.len()).ok_or_else(wrong));
        vectors.map_err(|fault| fault.explain(route, server))
    }
}

fn read(answer: &Value, count: usize) -> Option<Vec<Vec<f32>>> {
    let mut items = Vec::from_iter(answer["data"].list());
    items.sort_by_key(|item| item["index"].count());
    let vector = |item: &Value| {
        let numbers = item["embedding"].as_array().filter(|numbers| !numbers.is_empty())?;
        numbers.iter().map(|number| Some(number.as_f64()? as f32)).collect()
    };
    (items.len() == count).then(|| items.into_iter().map(vector).collect())?
}
