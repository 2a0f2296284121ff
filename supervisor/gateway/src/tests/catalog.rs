//! Lists of models.

use serde_json::json;

use super::*;

/// Checks that these pages list `a` with a window and `b` without, and returns the last request.
async fn last_request(api: Api, pages: &[Value]) -> String {
    let bench = Bench::new(api, "", pages.iter().map(Answer::ok)).await;
    let models = bench.gateway.models(&bench.route).await.unwrap();
    let listed: Vec<_> = models.iter().map(|model| (&*model.name, model.context_window)).collect();
    assert_eq!(listed, [("a", Some(8192)), ("b", None)], "{api:?}");
    bench.server.requests().pop().unwrap().line
}

#[tokio::test]
async fn every_api_lists_its_models_with_the_windows_that_it_tells() {
    let pages = [json!({ "data": [{ "id": "b" }, { "id": "a", "max_model_len": 8192 }] })];
    assert_eq!(last_request(Api::OpenAiChat, &pages).await, "GET /v1/models");

    let pages = [
        json!({
            "data": [{ "id": "a", "max_input_tokens": 8192 }],
            "has_more": true,
            "last_id": "a",
        }),
        json!({ "data": [{ "id": "b" }], "has_more": false, "last_id": "b" }),
    ];
    assert_eq!(last_request(Api::Anthropic, &pages).await, "GET /v1/models?limit=1000&after_id=a");

    let pages = [
        json!({
            "models": [{ "name": "models/a", "inputTokenLimit": 8192 }],
            "nextPageToken": "t",
        }),
        json!({ "models": [{ "name": "models/b" }] }),
    ];
    assert_eq!(last_request(Api::Gemini, &pages).await, "GET /v1/models?pageSize=1000&pageToken=t");

    let pages = [
        json!({ "models": [{ "name": "a" }, { "name": "b" }] }),
        json!({ "model_info": { "general.architecture": "qwen", "qwen.context_length": 8192 } }),
        json!({}),
    ];
    assert_eq!(last_request(Api::Ollama, &pages).await, "POST /api/show");
}

#[tokio::test]
async fn a_refused_list_is_an_error_without_the_key() {
    let bench = Bench::new(Api::Gemini, "", [Answer::new(401, format!("bad {KEY}"))]).await;
    assert_holds(bench.gateway.models(&bench.route).await.unwrap_err(), "bad [hidden]");
}
