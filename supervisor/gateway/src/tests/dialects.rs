//! What holds for every API.

use serde_json::json;
use stell_proto::v1::Stop;

use super::samples::{APIS, TEXT, THOUGHT};
use super::*;

#[tokio::test]
async fn every_api_gives_the_same_reply() {
    for api in APIS {
        let bench = Bench::sample(api, "").await;
        let reply = bench.ask(&hello()).await.unwrap();
        let kinds: Vec<_> = reply.parts.iter().filter_map(|part| part.kind.clone()).collect();
        let ending = [text(TEXT), call("one", r#"{"path":"a"}"#), call("two", r#"{"path":"b"}"#)];
        assert_eq!(kinds[0], Kind::Reasoning(THOUGHT.into()), "{api:?}");
        assert_eq!(kinds[kinds.len() - 3..], ending.map(|part| part.kind.unwrap()), "{api:?}");
        assert_eq!((reply.model.as_str(), reply.stop), ("local/m", Stop::Finished));
        assert_eq!((reply.usage.input_tokens, reply.usage.output_tokens), (100, 20), "{api:?}");
        assert_eq!(reply.usage.cache_read_tokens, if api == Api::Ollama { 0 } else { 60 });
        let shown = [
            Progress::Reasoning(THOUGHT.into()),
            Progress::Text("Reading ".into()),
            Progress::Text("两个 🦀".into()),
        ];
        let mut progress = bench.progress.into_inner().unwrap();
        for sealed in progress.extract_if(.., |it| matches!(it, Progress::Sealed(_))) {
            assert!(reply.parts.iter().any(|part| sealed == Progress::Sealed(part.clone())));
        }
        assert_eq!(progress[..3], shown, "{api:?}");
    }
}

#[tokio::test]
async fn every_api_has_its_address_and_its_header_for_the_key() {
    let bearer = format!("Bearer {KEY}");
    let expected = [
        ("POST /v1/chat/completions", "authorization", &*bearer),
        ("POST /v1/responses", "authorization", &bearer),
        ("POST /v1/messages", "x-api-key", KEY),
        ("POST /v1/models/m:streamGenerateContent?alt=sse", "x-goog-api-key", KEY),
        ("POST /api/chat", "authorization", &bearer),
    ];
    for (api, (line, header, value)) in APIS.into_iter().zip(expected) {
        let bench = Bench::sample(api, "headers = { X-Team = 'blue' }").await;
        bench.ask(&hello()).await.unwrap();
        let request = &bench.server.requests()[0];
        assert_eq!((&*request.line, &*request.headers[header]), (line, value));
        assert_eq!(request.headers["x-team"], "blue");
    }
}

#[tokio::test]
async fn every_request_extends_the_one_before() {
    for api in APIS {
        let bench = Bench::sample(api, "").await;
        let mut request = hello();
        for _ in 0..4 {
            let reply = bench.ask(&request).await.unwrap();
            request = extended(request, &reply);
        }
        let histories = bench.server.requests().into_iter().map(|request| {
            let history =
                ["messages", "input", "contents"].iter().find_map(|field| request.body.get(field));
            history.unwrap().to_string().replace(r#","cache_control":{"type":"ephemeral"}"#, "")
        });
        for pair in histories.collect::<Vec<_>>().windows(2) {
            assert!(pair[1].starts_with(pair[0].trim_end_matches(']')), "{api:?}: {pair:#?}");
        }
    }
}

#[tokio::test]
async fn every_api_tells_a_cut_off_reply_from_a_refused_one() {
    let incomplete = |reason| {
        json!({
            "type": "response.incomplete",
            "response": { "incomplete_details": { "reason": reason } },
        })
    };
    let message = |reason| json!({ "type": "message_delta", "delta": { "stop_reason": reason } });
    let candidate = |reason| json!({ "candidates": [{ "finishReason": reason }] });
    for (api, event, stop) in [
        (Api::OpenAiChat, samples::finish("length"), Stop::Truncated),
        (Api::OpenAiChat, samples::finish("content_filter"), Stop::Refused),
        (Api::OpenAiResponses, incomplete("max_output_tokens"), Stop::Truncated),
        (Api::OpenAiResponses, incomplete("content_filter"), Stop::Refused),
        (Api::Anthropic, message("max_tokens"), Stop::Truncated),
        (Api::Anthropic, message("refusal"), Stop::Refused),
        (Api::Gemini, candidate("MAX_TOKENS"), Stop::Truncated),
        (Api::Gemini, candidate("SAFETY"), Stop::Refused),
        (Api::Gemini, json!({ "promptFeedback": { "blockReason": "OTHER" } }), Stop::Refused),
        (Api::Ollama, json!({ "done": true, "done_reason": "length" }), Stop::Truncated),
    ] {
        let bench = Bench::new(api, "", [Answer::ok(samples::frame(api, &[event]))]).await;
        assert_eq!(bench.ask(&hello()).await.unwrap().stop, stop, "{api:?}");
    }
}

#[tokio::test]
async fn a_reply_that_fills_its_limit_was_cut_off_whatever_the_server_says() {
    for (limit, stop) in [(20, Stop::Truncated), (21, Stop::Finished)] {
        let bench =
            Bench::sample(Api::OpenAiResponses, &format!("max_output_tokens = {limit}")).await;
        assert_eq!(bench.ask(&hello()).await.unwrap().stop, stop);
    }
}

#[tokio::test]
async fn every_api_gets_the_limit_and_the_effort() {
    let expected = [
        ("/max_tokens", "/reasoning_effort", "high"),
        ("/max_output_tokens", "/reasoning/effort", "high"),
        ("/max_tokens", "/output_config/effort", "high"),
        (
            "/generationConfig/maxOutputTokens",
            "/generationConfig/thinkingConfig/thinkingLevel",
            "HIGH",
        ),
        ("/options/num_predict", "/think", "high"),
    ];
    for (api, (limit, effort, level)) in APIS.into_iter().zip(expected) {
        let bench = Bench::sample(api, "max_output_tokens = 500\nreasoning_effort = 'high'").await;
        let body = bench.sent(&hello()).await;
        assert_eq!(
            (body.pointer(limit), body.pointer(effort)),
            (Some(&json!(500)), Some(&json!(level)))
        );
        let raised = bench.sent(&ModelRequest { max_output_tokens: 900, ..hello() }).await;
        assert_eq!(raised.pointer(limit), Some(&json!(900)));
        assert_eq!(Bench::sample(api, "").await.sent(&hello()).await.pointer(effort), None);
    }
}

#[tokio::test]
async fn every_api_carries_images_unless_they_are_turned_off() {
    let shot = ToolResult { call_id: "c".into(), images: vec![picture()], ..Default::default() };
    let request = request([
        user([text("Look"), Kind::Image(picture()).into()]),
        assistant([call("c", "{}")]),
        user([Kind::Result(shot).into()]),
    ]);
    for api in APIS {
        let body = Bench::sample(api, "").await.sent(&request).await.to_string();
        assert_eq!(body.matches("UE5H").count(), 2, "{body}");
        let body = Bench::sample(api, "images = false").await.sent(&request).await.to_string();
        assert_eq!(
            (body.matches("UE5H").count(), body.matches("left out").count()),
            (0, 2),
            "{body}"
        );
    }
}

#[tokio::test]
async fn a_model_that_refuses_images_is_asked_again_without_them() {
    let refusal = Answer::new(400, json!({ "error": { "message": "image_url is not supported" } }));
    let bench = Bench::new(Api::OpenAiChat, "", [refusal, samples::answer(Api::OpenAiChat)]).await;
    let reply = bench.ask(&request([user([Kind::Image(picture()).into()])])).await.unwrap();
    assert_eq!(reply.warnings, ["local/m refused the images, so they were left out"]);
    assert!(!bench.server.requests()[1].body.to_string().contains("UE5H"));
}

#[tokio::test]
async fn anthropic_caches_the_system_text_and_the_ends_of_the_last_two_requests() {
    let turns = ["1", "2", "3"].map(|n| [assistant([text(n)]), user([text("a"), text(n)])]);
    let request = request([user([text("0")])].into_iter().chain(turns.into_iter().flatten()));
    let bench = Bench::sample(Api::Anthropic, "").await;
    let body = bench.sent(&request).await;
    for block in ["/system/0", "/messages/4/content/1", "/messages/6/content/1"] {
        assert_eq!(body.pointer(block).unwrap()["cache_control"]["type"], "ephemeral", "{block}");
    }
    assert_eq!(body.to_string().matches("cache_control").count(), 3);
    let summary = bench.sent(&ModelRequest { tools: Vec::new(), ..request }).await;
    assert!(!summary.to_string().contains("cache_control") && summary.get("tools").is_none());
}

#[tokio::test]
async fn ollama_is_told_its_window_and_may_drop_nothing() {
    let bench = Bench::sample(Api::Ollama, "extra_body.options.temperature = 0").await;
    let body = bench.sent(&hello()).await;
    assert_eq!(bench.route.context_window(), Some(32_768));
    assert_eq!(body["options"], json!({ "num_ctx": 32_768, "temperature": 0 }));
    assert_eq!((&body["truncate"], &body["shift"]), (&json!(false), &json!(false)));
    let body = Bench::sample(Api::Ollama, "context_window = 9000").await.sent(&hello()).await;
    assert_eq!(body["options"]["num_ctx"], 9000);
}

#[tokio::test]
async fn arguments_go_back_as_written_unless_a_provider_could_not_read_them() {
    for (arguments, input) in [
        ("{ \"a\": \"\\u00e9\",\n \"b\": null }", json!({ "a": "é", "b": null })),
        (r#"{"a":"\ud83e"}"#, json!({})),
    ] {
        let history =
            [user([text("Go")]), assistant([call("c", arguments)]), user([result("c", "")])];
        let body = Bench::sample(Api::Anthropic, "").await.sent(&request(history)).await;
        assert_eq!(body["messages"][1]["content"][0]["input"], input);
    }
}
