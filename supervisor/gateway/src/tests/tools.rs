//! Tool names and schemas of the kinds that MCP servers bring.

use serde_json::json;

use super::samples::{delta, finish, frame};
use super::*;

async fn converted(schema: Value) -> Value {
    let request = ModelRequest { tools: vec![tool("t", &schema.to_string())], ..hello() };
    Bench::sample(Api::Anthropic, "").await.sent(&request).await["tools"][0]["input_schema"].take()
}

#[tokio::test]
async fn references_are_filled_in_and_arrays_get_items() {
    let node = json!({ "type": "object", "properties": { "next": { "$ref": "#/$defs/Node" } } });
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": { "Node": node },
        "properties": {
            "head": { "$ref": "#/$defs/Node", "description": "First." },
            "tags": { "type": ["array", "null"], "default": { "$ref": "data" } },
            "$ref": true,
        },
    });
    let properties = json!({
        "head": { "type": "object", "properties": { "next": {} }, "description": "First." },
        "tags": { "type": ["array", "null"], "default": { "$ref": "data" }, "items": {} },
        "$ref": {},
    });
    assert_eq!(converted(schema).await, json!({ "type": "object", "properties": properties }));
}

#[tokio::test]
async fn alternatives_at_the_root_become_one_object() {
    let branch = |kind, own: &str| {
        json!({
            "properties": { "by": { "const": kind }, own: {} },
            "required": ["by", own],
        })
    };
    let schema = json!({ "anyOf": [branch(1, "id"), branch(2, "name")] });
    let properties =
        json!({ "by": { "anyOf": [{ "const": 1 }, { "const": 2 }] }, "id": {}, "name": {} });
    assert_eq!(
        converted(schema).await,
        json!({ "type": "object", "properties": properties, "required": ["by"] })
    );
}

#[tokio::test]
async fn an_unusable_tool_is_left_out_with_a_warning() {
    let doubling = (0..30).map(|level| {
        let next = json!({ "$ref": format!("#/$defs/{}", level + 1) });
        (level.to_string(), json!({ "properties": { "a": next, "b": next } }))
    });
    let huge = json!({ "$ref": "#/$defs/0", "$defs": Value::from_iter(doubling) }).to_string();
    let tools = vec![
        tool("broken", "{"),
        tool("fine", ""),
        tool("fine", "{}"),
        tool("huge", &huge),
        tool("word", r#"{"type":"string"}"#),
    ];
    let bench = Bench::sample(Api::Anthropic, "").await;
    let reply = bench.ask(&ModelRequest { tools, ..hello() }).await.unwrap();
    assert_eq!(bench.server.requests()[0].body["tools"].as_array().unwrap().len(), 1);
    assert_eq!(reply.warnings.len(), 4);
    assert_holds(&reply.warnings[2], r#"the tool "huge" is left out: its schema is too large"#);
}

#[tokio::test]
async fn an_awkward_name_is_changed_on_the_wire_only() {
    let long = "x".repeat(69);
    let names = [
        "files.read".to_owned(),
        "files_read".into(),
        format!("{long}a"),
        format!("{long}b"),
        "3d".into(),
    ];
    let request =
        ModelRequest { tools: names.iter().map(|name| tool(name, "{}")).collect(), ..hello() };
    let sent = Bench::sample(Api::OpenAiChat, "").await.sent(&request).await;
    let offered: Vec<_> =
        sent["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]["name"]).collect();
    for name in offered.iter().map(|name| name.as_str().unwrap()) {
        assert!(name.len() <= 64 && !name.contains('.') && !name.starts_with('3'), "{name}");
    }

    let pieces =
        Value::from_iter(offered.iter().map(|name| json!({ "function": { "name": name } })));
    let events = [delta(json!({ "tool_calls": pieces })), finish("stop")];
    let bench =
        Bench::new(Api::OpenAiChat, "", [Answer::ok(frame(Api::OpenAiChat, &events))]).await;
    let reply = bench.ask(&request).await.unwrap();
    assert_eq!(Vec::from_iter(calls(&reply).iter().map(|call| call.tool.clone())), names);
    let sent = bench.sent(&extended(request, &reply)).await;
    assert_eq!(&sent["messages"][2]["tool_calls"][0]["function"]["name"], offered[0]);
}
