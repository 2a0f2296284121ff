//! A reply in each format, and its way back to the provider.

use stell_proto::v1::GatewayOutcome;

use super::samples::{APIS, SIGNATURE, TEXT, THOUGHT};
use super::*;

const FORMATS: [Api; 3] = [Api::OpenAiChat, Api::OpenAiResponses, Api::Anthropic];

/// The history in the last request that a server got.
fn history(server: &Server) -> String {
    let body = server.requests().pop().unwrap().body;
    ["messages", "input", "contents"].iter().find_map(|field| body.get(field)).unwrap().to_string()
}

/// The callers are stell's own dialects, so each format's types are tried in both directions.
#[tokio::test]
async fn two_streamed_steps_through_any_format_are_what_they_would_be_without_it() {
    for (api, format) in APIS.into_iter().flat_map(|api| FORMATS.map(|format| (api, format))) {
        let (direct, local) = (Bench::sample(api, "").await, Local::sample(api).await);
        let table = format!(
            "api = {:?}\nbase_url = 'http://127.0.0.1:{}/v1'\napi_key_env = 'TOKEN'",
            stell_proto::name_of(format),
            local.port
        );
        let through =
            [resolve_as("gate/local/m", &table, &[("TOKEN", local.token.as_str())]).unwrap()];

        let expected = direct.ask(&hello()).await.unwrap();
        let reply = direct.ask_along(&through, &hello()).await.unwrap();
        direct.ask(&extended(hello(), &expected)).await.unwrap();
        direct.ask_along(&through, &extended(hello(), &reply)).await.unwrap();

        let pair = format!("{api:?} as {format:?}");
        assert_eq!((calls(&reply), reply.stop), (calls(&expected), expected.stop), "{pair}");
        assert_eq!(Vec::from_iter(reply.parts.iter().filter_map(Part::as_text)), [TEXT], "{pair}");
        assert!(reply.parts.iter().any(|it| it.kind == Some(Kind::Reasoning(THOUGHT.into()))));
        let tokens = |it: &Reply| (it.usage.total_tokens(), it.usage.cache_read_tokens);
        assert_eq!(tokens(&reply), tokens(&expected), "{pair}");
        let lost = if format == api { "nothing" } else { r#","phase":"commentary""# };
        assert_eq!(history(&local.upstream), history(&direct.server).replace(lost, ""), "{pair}");
    }
}

#[tokio::test]
async fn a_whole_reply_has_its_formats_shape_and_is_accounted_for() {
    let prices = "prices.m = { input = 10000, output = 50000 }";
    let local = Local::new(Api::Anthropic, prices, [samples::answer(Api::Anthropic)]).await;
    for (path, place, expected) in [
        (CHAT, "/choices/0/message/content", json!(TEXT)),
        (CHAT, "/choices/0/message/reasoning_content", json!(THOUGHT)),
        (CHAT, "/choices/0/message/tool_calls/1/function/arguments", json!(r#"{"path":"b"}"#)),
        (CHAT, "/choices/0/finish_reason", json!("tool_calls")),
        (CHAT, "/usage/prompt_tokens", json!(100)),
        (RESPONSES, "/output/0/summary/0/text", json!(THOUGHT)),
        (RESPONSES, "/output/2/content/0/text", json!(TEXT)),
        (RESPONSES, "/output/4/call_id", json!("two")),
        (RESPONSES, "/usage/input_tokens_details/cached_tokens", json!(60)),
        (MESSAGES, "/content/0/thinking", json!(THOUGHT)),
        (MESSAGES, "/content/3/input", json!({ "path": "a" })),
        (MESSAGES, "/stop_reason", json!("tool_use")),
        (MESSAGES, "/usage/input_tokens", json!(30)),
    ] {
        let reply = local.ask(path, json!({})).await.json(200);
        assert_eq!(reply.pointer(place), Some(&expected), "{reply:#}");
    }
    let served = local.served(1).await.swap_remove(0);
    assert_eq!((&*served.api, &*served.model), ("openai-chat", "local/m"));
    assert_eq!((served.outcome(), served.cost), (GatewayOutcome::Replied, Some(2.0)));
}

#[tokio::test]
async fn signed_reasoning_goes_back_to_its_own_model_only() {
    let api = Api::OpenAiResponses;
    let models = [("local/m", api), ("local/other", api)];
    let local = Local::with_models(&models, "", [samples::answer(api)]).await;
    let mut content = local.ask(MESSAGES, json!({})).await.json(200)["content"].take();
    content.as_array_mut().unwrap().truncate(2);
    let foreign =
        json!([{ "type": "thinking", "thinking": "", "signature": SIGNATURE }, content[1]]);

    for (model, content, count) in
        [("local/m", &content, 1), ("local/other", &content, 0), ("local/m", &foreign, 0)]
    {
        let user = json!({ "role": "user", "content": "Hello" });
        let messages = json!([user, { "role": "assistant", "content": content }, user]);
        let sent = local.sent(MESSAGES, json!({ "model": model, "messages": messages })).await;
        assert_eq!(sent.to_string().matches(SIGNATURE).count(), count, "{sent}");
    }
}

#[tokio::test]
async fn the_end_of_a_reply_is_told_in_each_format() {
    let ending = |delta: Value| {
        let event = json!({ "type": "message_delta", "delta": delta });
        [Answer::ok(samples::frame(Api::Anthropic, &[event]))]
    };
    let places = ["/choices/0/finish_reason", "/incomplete_details/reason", "/stop_reason"];
    let local =
        Local::new(Api::Anthropic, "", ending(json!({ "stop_reason": "max_tokens" }))).await;
    for (index, expected) in ["length", "max_output_tokens", "max_tokens"].into_iter().enumerate() {
        let reply = local.ask(PATHS[index], json!({})).await.json(200);
        assert_eq!(reply.pointer(places[index]).unwrap(), expected);
    }

    let delta = json!({ "stop_reason": "stop_sequence", "stop_sequence": "END" });
    let local = Local::new(Api::Anthropic, "", ending(delta.clone())).await;
    let events = local.ask(MESSAGES, json!({ "stream": true })).await.events();
    assert_eq!((events.len(), &events[1]["delta"]), (3, &delta));
}

#[tokio::test]
async fn the_tools_that_only_responses_has_are_functions_to_a_provider() {
    let piece = |index: u8, name: &str, arguments: &str| {
        let function = json!({ "name": name, "arguments": arguments });
        samples::delta(json!({ "tool_calls": [{ "index": index, "function": function }] }))
    };
    let events = [
        piece(0, "goals__get", "{}"),
        piece(1, "patch", r#"{"input":"+a"}"#),
        piece(2, "tool_search", r#"{"query":"mail"}"#),
        samples::finish("stop"),
    ];
    let answer = Answer::ok(samples::frame(Api::OpenAiChat, &events));
    let local = Local::new(Api::OpenAiChat, "", [answer]).await;
    let tools = json!([
        { "type": "namespace", "name": "goals", "tools": [{ "type": "function", "name": "get" }] },
        { "type": "custom", "name": "patch", "format": { "type": "grammar", "definition": "start:" } },
        { "type": "tool_search", "execution": "client" },
    ]);

    let output = local.ask(RESPONSES, json!({ "tools": tools })).await.json(200)["output"].take();

    assert_eq!([&output[0]["namespace"], &output[0]["name"]], ["goals", "get"]);
    assert_eq!([&output[1]["type"], &output[1]["input"]], ["custom_tool_call", "+a"]);
    assert_eq!(output[2]["arguments"], json!({ "query": "mail" }));

    let found = json!([{ "type": "function", "name": "mail", "defer_loading": true }]);
    let input = json!([
        { "role": "user", "content": "Hello" }, output[0], output[1], output[2],
        { "type": "function_call_output", "call_id": output[0]["call_id"], "output": "None." },
        { "type": "custom_tool_call_output", "call_id": output[1]["call_id"], "output": "Done." },
        { "type": "tool_search_output", "call_id": output[2]["call_id"], "tools": found },
    ]);
    let sent = local.sent(RESPONSES, json!({ "tools": tools, "input": input })).await;

    for (index, event) in events[..3].iter().enumerate() {
        let made = &event["choices"][0]["delta"]["tool_calls"][0]["function"];
        assert_eq!(&sent["messages"][1]["tool_calls"][index]["function"], made);
    }
    assert_holds(&sent["tools"][1]["function"]["description"], "start:");
    assert_eq!(sent["tools"][3]["function"]["name"], "mail");
}

#[tokio::test]
async fn models_are_listed_in_the_form_of_the_sdk_that_asks() {
    let local = Local::sample(Api::OpenAiChat).await;
    let get = async |path: &str, more: &str| {
        Heard::on(local.send(&format!("GET {path}"), &(local.headers() + more), "").await).await
    };
    assert_eq!(get("/v1/models", "").await.json(200)["data"][0]["object"], "model");
    let page = get("/v1/models?limit=5", "anthropic-version: 2023-06-01\r\n").await.json(200);
    assert_eq!([&page["data"][0]["type"], &page["last_id"]], ["model", "local/m"]);
    assert_eq!(get("/v1/models/local%2Fm", "").await.json(200)["id"], "local/m");
    assert_eq!(get("/v1/models/gone", "").await.json(404)["error"]["code"], "model_not_found");
}
