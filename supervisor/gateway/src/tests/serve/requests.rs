//! What a provider gets of a caller's request, and what is refused.

use super::samples::APIS;
use super::*;

fn function() -> Value {
    json!([{ "type": "function", "function": { "name": "files.read", "strict": true } }])
}

#[tokio::test]
async fn options_reach_each_api_under_its_own_names() {
    let schema = json!({ "type": "object", "title": "T" });
    let format = json!({ "type": "json_schema", "json_schema": { "name": "t", "schema": schema } });
    let options = json!({
        "temperature": 0.5,
        "max_completion_tokens": 70,
        "reasoning_effort": "low",
        "response_format": format,
    });
    let places = [
        ["/temperature", "/max_tokens", "/reasoning_effort", "/response_format/json_schema/schema"],
        ["/temperature", "/max_output_tokens", "/reasoning/effort", "/text/format/schema"],
        ["/temperature", "/max_tokens", "/output_config/effort", "/output_config/format/schema"],
        [
            "/generationConfig/temperature",
            "/generationConfig/maxOutputTokens",
            "/generationConfig/thinkingConfig/thinkingLevel",
            "/generationConfig/responseJsonSchema",
        ],
        ["/options/temperature", "/options/num_predict", "/think", "/format"],
    ];
    for (api, places) in APIS.into_iter().zip(places) {
        let local = Local::new(api, "reasoning_effort = 'high'", [samples::answer(api)]).await;
        let sent = local.sent(CHAT, options.clone()).await;
        let effort = if api == Api::Gemini { "LOW" } else { "low" };
        let found = json!(places.map(|place| sent.pointer(place)));
        assert_eq!(found, json!([0.5, 70, effort, schema]), "{sent}");
    }
}

#[tokio::test]
async fn a_forced_tool_has_its_name_on_the_wire_and_its_schema_as_given() {
    let name = crate::prompt::portable_name("files.read");
    let schema = json!({ "type": "object", "$defs": { "A": {} }, "required": [] });
    let tools = json!([{ "name": "files.read", "input_schema": schema, "strict": true }]);
    let options =
        json!({ "tools": tools, "tool_choice": { "type": "tool", "name": "files.read" } });
    let places = [
        ("/tool_choice/function/name", "/tools/0/function/parameters"),
        ("/tool_choice/name", "/tools/0/parameters"),
        ("/tool_choice/name", "/tools/0/input_schema"),
        (
            "/toolConfig/functionCallingConfig/allowedFunctionNames/0",
            "/tools/0/functionDeclarations/0/parametersJsonSchema",
        ),
    ];
    for (api, (choice, given)) in APIS.into_iter().zip(places) {
        let sent = Local::sample(api).await.sent(MESSAGES, options.clone()).await;
        assert_eq!(json!([sent.pointer(choice), sent.pointer(given)]), json!([name, schema]));
    }
}

#[tokio::test]
async fn a_budget_for_thinking_stays_one_at_anthropic_and_is_a_level_elsewhere() {
    let options = json!({ "thinking": { "type": "enabled", "budget_tokens": 5000 } });
    let sent = Local::sample(Api::Anthropic).await.sent(MESSAGES, options.clone()).await;
    assert_eq!(
        (&sent["thinking"]["budget_tokens"], sent.get("output_config")),
        (&json!(5000), None)
    );
    let sent = Local::sample(Api::OpenAiChat).await.sent(MESSAGES, options).await;
    assert_eq!(sent["reasoning_effort"], "medium");
}

#[tokio::test]
async fn what_an_api_has_no_words_for_is_refused_by_name_and_its_fallback_is_skipped() {
    for (api, options, name) in [
        (Api::OpenAiResponses, json!({ "stop": "END" }), "stop sequences"),
        (Api::Anthropic, json!({ "seed": 1 }), "seed"),
        (Api::Anthropic, json!({ "response_format": { "type": "json_object" } }), "json_object"),
        (Api::Gemini, json!({ "tools": function(), "parallel_tool_calls": false }), "parallel"),
        (Api::Ollama, json!({ "tools": function(), "tool_choice": "required" }), "tool_choice"),
    ] {
        let models = [("first/m", Api::OpenAiChat), ("local/m", api)];
        let local = Local::with_models(&models, "", [Answer::new(400, "no")]).await;
        assert_holds(local.ask(CHAT, options.clone()).await.json(400), name);
        assert_eq!(local.upstream.requests().len(), 0);

        let mut options = options;
        options["model"] = "first/m".into();
        local.ask(CHAT, options).await.json(400);
        assert_eq!(local.upstream.requests().len(), 1, "{name}");
    }
    let asks_nothing = json!({ "presence_penalty": 0, "parallel_tool_calls": false, "stop": [] });
    for api in APIS {
        Local::sample(api).await.sent(CHAT, asks_nothing.clone()).await;
    }
}

#[tokio::test]
async fn what_no_provider_could_be_given_is_refused_by_name() {
    let local = Local::new(Api::OpenAiChat, "images = false", [Answer::new(500, "")]).await;
    let said =
        |role: &str, content: Value| json!({ "messages": [{ "role": role, "content": content }] });
    let image =
        |url: &str| said("user", json!([{ "type": "image_url", "image_url": { "url": url } }]));
    let stray = json!([{ "type": "tool_result", "tool_use_id": "lost" }]);
    let word = json!([{ "name": "word", "input_schema": { "type": "string" } }]);
    for (path, fields, name) in [
        (CHAT, json!({ "n": 2 }), "n: cannot be translated"),
        (CHAT, json!({ "web_search_options": {} }), "web_search_options"),
        (CHAT, json!({ "tool_choice": { "type": "allowed_tools" } }), "tool_choice"),
        (CHAT, json!({ "tool_choice": "required" }), "not offered"),
        (CHAT, json!({ "model": "local/../m" }), "model: expected"),
        (CHAT, json!({ "tools": [{ "type": "function" }] }), "a tool has no name"),
        (CHAT, json!({ "messages": [{ "role": "user", "tool_calls": [{}] }] }), "tool_calls"),
        (CHAT, json!({ "temperature": "hot" }), "temperature: invalid type"),
        (CHAT, said("user", json!([{ "type": "input_audio", "input_audio": {} }])), "input_audio"),
        (CHAT, said("user", json!(" ")), "no message from the user"),
        (CHAT, image("https://example.invalid/a.png"), "data URL"),
        (CHAT, image("data:image/png;base64,UE5H"), "images = false"),
        (RESPONSES, json!({ "previous_response_id": "resp_1" }), "previous_response_id"),
        (RESPONSES, json!({ "tools": [{ "type": "web_search" }] }), "web_search"),
        (
            RESPONSES,
            json!({ "input": [{ "type": "item_reference", "id": "a" }] }),
            "item_reference",
        ),
        (MESSAGES, said("user", json!([{ "title": "A", "type": "document" }])), "document"),
        (MESSAGES, said("assistant", json!("Once upon")), "last message"),
        (MESSAGES, said("user", stray), "lost"),
        (MESSAGES, json!({ "tools": word }), "does not describe an object"),
        (MESSAGES, json!({ "max_tokens": null }), "max_tokens"),
    ] {
        assert_holds(&local.ask(path, fields).await.json(400)["error"]["message"], name);
    }
    assert_eq!(local.upstream.requests().len(), 0);
}

#[tokio::test]
async fn a_result_is_still_a_failure_at_an_api_that_has_no_mark_for_one() {
    let call = json!({ "type": "tool_use", "id": "one", "name": "count", "input": {} });
    let result =
        json!({ "type": "tool_result", "tool_use_id": "one", "content": "3", "is_error": true });
    let history = json!({ "messages": [
        { "role": "user", "content": "Hello" },
        { "role": "assistant", "content": [call] },
        { "role": "user", "content": [result] },
    ] });

    let sent = Local::sample(Api::OpenAiChat).await.sent(MESSAGES, history.clone()).await;
    assert_eq!(sent["messages"][2]["content"], "Error: 3");
    let sent = Local::sample(Api::Anthropic).await.sent(MESSAGES, history).await;
    assert_eq!(sent["messages"][2]["content"][0]["is_error"], true);
    assert!(!sent.to_string().contains("Error: "), "{sent}");
}

#[tokio::test]
async fn each_formats_images_reach_the_provider() {
    let url = "data:image/png;base64,UE5H";
    let source = json!({ "type": "base64", "media_type": "image/png", "data": "UE5H" });
    let local = Local::sample(Api::Gemini).await;
    for (path, history, part) in [
        (
            CHAT,
            "messages",
            json!({ "type": "image_url", "image_url": { "url": url, "detail": "low" } }),
        ),
        (RESPONSES, "input", json!({ "type": "input_image", "image_url": url })),
        (MESSAGES, "messages", json!({ "type": "image", "source": source })),
    ] {
        let sent =
            local.sent(path, json!({ history: [{ "role": "user", "content": [part] }] })).await;
        let expected = json!({ "mimeType": "image/png", "data": "UE5H" });
        assert_eq!(sent["contents"][0]["parts"][0]["inlineData"], expected);
    }
}

/// The fields are those that Claude Code 2.1 and Codex 0.177 send.
#[tokio::test]
async fn the_requests_of_other_agents_are_taken() {
    let local = Local::sample(Api::OpenAiChat).await;
    let mark = json!({ "type": "ephemeral" });
    let cached = |text: &str| json!([{ "type": "text", "text": text, "cache_control": mark }]);
    let claude_code = json!({
        "system": cached("Be brief."),
        "messages": [
            { "role": "user", "content": "Hello" },
            { "role": "system", "content": cached("On Linux."), "output_config": { "effort": "low" } },
        ],
        "tools": [{ "name": "Bash", "input_schema": { "type": "object" }, "defer_loading": true }],
        "metadata": { "user_id": "u" },
        "thinking": { "type": "adaptive", "display": "omitted" },
        "context_management": { "edits": [{ "type": "clear_thinking_20251015", "keep": "all" }] },
        "output_config": { "effort": "high" },
    });
    let said = |role: &str, text: &str| {
        let content = json!([{ "type": "input_text", "text": text }]);
        json!({ "type": "message", "id": "msg_1", "role": role, "content": content })
    };
    let codex = json!({
        "input": [
            said("developer", "Be brief."),
            said("user", "Hello"),
            said("developer", "On Linux."),
        ],
        "tools": [{ "type": "function", "name": "Bash", "strict": false, "parameters": {} }],
        "tool_choice": "auto",
        "parallel_tool_calls": true,
        "reasoning": { "effort": "low", "summary": "auto" },
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": "k",
        "client_metadata": { "turn_id": "t" },
    });
    let expected = json!([
        { "role": "system", "content": "Be brief." },
        { "role": "user", "content": "Hello\n\nOn Linux." },
    ]);
    for (path, fields) in [(MESSAGES, claude_code), (RESPONSES, codex)] {
        let sent = local.sent(path, fields).await;
        assert_eq!(sent["messages"], expected);
        assert_eq!(
            [&sent["tools"][0]["function"]["name"], &sent["reasoning_effort"]],
            ["Bash", "low"]
        );
    }
}

#[tokio::test]
async fn only_a_program_with_the_token_gets_in_and_only_so_much() {
    let local = Local::sample(Api::OpenAiChat).await;
    let (token, host) = (&local.token, "host: 127.0.0.1:1\r\n");
    for (line, headers, status) in [
        ("GET /v1/models".to_owned(), format!("{host}x-api-key: {token}\r\n"), 200),
        (
            "GET /models".into(),
            format!("{host}authorization: bearer {token}\r\nx-api-key: x\r\n"),
            200,
        ),
        (format!("GET /v1/models?token={token}"), host.into(), 200),
        ("GET /v1/models".into(), host.into(), 401),
        ("GET /v1/models".into(), format!("{host}x-api-key: {}\r\n", &token[1..]), 401),
        ("GET /v1/models".into(), format!("host: rebound.invalid\r\nx-api-key: {token}\r\n"), 403),
        ("GET /v1/models".into(), local.headers() + "origin: http://localhost:3000\r\n", 403),
        ("GET /api/sessions".into(), local.headers(), 404),
        (format!("POST {CHAT}"), local.headers() + "content-length: 0\r\n", 400),
        (format!("POST {CHAT}"), local.headers() + "content-length: 33554433\r\n", 413),
    ] {
        Heard::on(local.send(&line, &headers, "").await).await.json(status);
    }
    assert!(Listener::bind(Some(0), Some("short".into())).await.is_err());
    assert_eq!(Listener::bind(Some(0), Some(token.clone())).await.unwrap().token(), token);
}
