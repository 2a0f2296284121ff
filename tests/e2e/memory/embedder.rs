//! A server of embeddings on loopback, which knows a few synonyms.

use axum::Router;
use axum::extract::State;
use axum::routing::post;
use tokio::sync::watch;

use crate::harness::*;

/// Each has a dimension. A text with none of them lies along one more.
const MEANINGS: [&[&str]; 2] = [&["cat", "kitten", "猫"], &["invoice", "billing", "发票", "账单"]];

/// The provider `vectors`, until this is dropped.
pub(super) struct Embedder {
    is_answering: watch::Sender<bool>,
    _server: Loopback,
}

impl Embedder {
    pub(super) fn start(world: &World) -> Self {
        let is_answering = watch::Sender::new(true);
        let routes =
            Router::new().route("/v1/embeddings", post(embed)).with_state(is_answering.clone());
        let server = Loopback::serve(routes);
        world.set("providers.vectors.api", "openai-chat");
        world.set("providers.vectors.base_url", server.url("/v1"));
        world.set("memory.embedding_model", "vectors/small");
        Self { is_answering, _server: server }
    }

    /// While it is not, requests hang.
    pub(super) fn set_answering(&self, is_answering: bool) {
        self.is_answering.send_replace(is_answering);
    }
}

async fn embed(State(is_answering): State<watch::Sender<bool>>, body: String) -> String {
    is_answering.subscribe().wait_for(|is_answering| *is_answering).await.unwrap();
    let request: Value = serde_json::from_str(&body).unwrap();
    let item = |(index, text): (usize, &Value)| {
        let has =
            MEANINGS.map(|words| words.iter().any(|word| text.as_str().unwrap().contains(word)));
        let vector = has.into_iter().chain([!has.contains(&true)]).map(u8::from);
        json!({ "index": index, "embedding": vector.collect::<Value>() })
    };
    let data: Value = request["input"].as_array().unwrap().iter().enumerate().map(item).collect();
    json!({ "data": data }).to_string()
}
