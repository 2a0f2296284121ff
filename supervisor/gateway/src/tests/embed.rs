//! Embeddings.

use serde_json::json;

use super::*;

#[tokio::test]
async fn vectors_come_in_the_order_of_their_texts() {
    let data = json!([{ "index": 1, "embedding": [0, 1] }, { "index": 0, "embedding": [0.5, 0] }]);
    for api in [Api::OpenAiChat, Api::OpenAiResponses, Api::Ollama] {
        let bench = Bench::new(api, "", [Answer::ok(json!({ "data": data }))]).await;
        let vectors = bench.gateway.embed(&bench.route, &["a", "b"]).await.unwrap();
        assert_eq!(vectors, [[0.5, 0.0], [0.0, 1.0]]);
        let request = bench.server.requests().remove(0);
        assert_eq!(request.line, "POST /v1/embeddings");
        assert_eq!(request.body, json!({ "model": "m", "input": ["a", "b"] }));
    }
}

#[tokio::test]
async fn anything_but_a_vector_for_each_text_is_an_error() {
    for data in [json!([]), json!([{ "embedding": [] }]), json!([{ "embedding": [null] }])] {
        let bench = Bench::new(Api::OpenAiChat, "", [Answer::ok(json!({ "data": data }))]).await;
        assert_holds(
            bench.gateway.embed(&bench.route, &["a"]).await.unwrap_err(),
            "not one vector",
        );
    }
    let bench = Bench::sample(Api::Anthropic, "").await;
    assert_holds(bench.gateway.embed(&bench.route, &["a"]).await.unwrap_err(), "no embeddings");
}
