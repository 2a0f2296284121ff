//! Histories that a cancel, a crash or a model has left in disorder.

use serde_json::json;

use super::*;

#[tokio::test]
async fn each_call_gets_one_result_and_valid_arguments_and_nothing_is_blank() {
    let request = ModelRequest {
        system: " ".into(),
        ..request([
            user([text("Go"), text("\n")]),
            assistant([text("")]),
            user([text("Please")]),
            assistant([text(" "), call("cut", r#"{"pa"#), call("list", "[1]")]),
            user([text("Stop"), result("list", ""), result("list", "again"), result("stray", "x")]),
            assistant([text("Half a")]),
        ])
    };
    let sent = Bench::sample(Api::OpenAiChat, "").await.sent(&request).await;
    let call = |id| {
        json!({
            "id": id,
            "type": "function",
            "function": { "name": "read", "arguments": "{}" },
        })
    };
    let lost = "This call was interrupted and has no result.";
    let expected = json!([
        { "role": "user", "content": "Go\n\nPlease" },
        { "role": "assistant", "content": null, "tool_calls": [call("cut"), call("list")] },
        { "role": "tool", "tool_call_id": "cut", "content": lost },
        { "role": "tool", "tool_call_id": "list", "content": "(no output)" },
        { "role": "user", "content": "Stop" },
        { "role": "assistant", "content": "Half a" },
        { "role": "user", "content": "Continue." },
    ]);
    assert_eq!(sent["messages"], expected);
}

#[tokio::test]
async fn another_providers_call_is_made_acceptable() {
    let id = "functions.read:0";
    let request = request([
        user([text("Go")]),
        assistant([call(id, "{"), call("b", "{}")]),
        user([text("Well?")]),
    ]);

    let sent = Bench::sample(Api::Anthropic, "").await.sent(&request).await;
    let (used, answered) = (&sent["messages"][1]["content"][0], &sent["messages"][2]["content"][0]);
    assert!(used["id"].as_str().unwrap().starts_with("functions_read_0"));
    assert_eq!((&answered["tool_use_id"], &answered["is_error"]), (&used["id"], &json!(true)));
    assert_eq!(used["input"], json!({}));

    let sent = Bench::sample(Api::Gemini, "").await.sent(&request).await;
    let parts = &sent["contents"][1]["parts"];
    assert_eq!(parts[0]["functionCall"]["id"], id);
    assert_eq!(parts[0]["thoughtSignature"], "skip_thought_signature_validator");
    assert_eq!(parts[1].get("thoughtSignature"), None);
    assert!(sent["contents"][2]["parts"][0]["functionResponse"]["response"]["error"].is_string());
}
