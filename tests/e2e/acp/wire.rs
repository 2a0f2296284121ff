//! The handshake, and messages that are wrong.

use super::editor::{parse, schema_faults};
use super::*;

#[test]
fn the_schema_check_can_fail() {
    let update = |status| json!({ "sessionId": "s", "update": { "sessionUpdate": "tool_call", "toolCallId": "c", "title": "t", "status": status } });
    let claims = ["pending", "dozing"].map(|status| json!(["SessionNotification", update(status)]));
    let faults = schema_faults(json!(claims));
    assert_contains(&faults, "dozing");
    assert_eq!(faults.lines().count(), 1);
}

#[test]
fn a_newer_client_is_offered_version_1_even_if_its_input_ends_at_once() {
    let world = World::new();
    let params = json!({ "protocolVersion": 2 });
    let request = json!({ "jsonrpc": "2.0", "id": "a", "method": "initialize", "params": params });

    let printed = world.stell(["acp"]).input(format!("\u{feff}{request}")).run().success();

    let [response] = &parse(&printed.stdout)[..] else { panic!("{printed:?}") };
    assert_eq!((&response["id"], &response["result"]["protocolVersion"]), (&json!("a"), &json!(1)));
    let can = &response["result"]["agentCapabilities"];
    assert_eq!(can["loadSession"], true);
    assert_eq!(can["promptCapabilities"]["image"], true);
    assert_eq!(can["promptCapabilities"]["embeddedContext"], true);
    assert_eq!(can["sessionCapabilities"]["list"], json!({}));
    assert_eq!(world.supervisor(), None);
}

#[test]
fn a_malformed_message_gets_an_error_and_the_session_goes_on() {
    let world = World::new();
    world.model.script("hello", [say("Still here.")]);
    let mut editor = Editor::start(&world, &[]);

    let nested = "[".repeat(100_000);
    for line in [&b"{nope"[..], b"\xff\xfe\0", nested.as_bytes(), b"[]", b"7", b"{}", b"", b" \r"] {
        editor.write(line);
    }
    // These are no requests, so they get no answer.
    editor.write(r#"{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":7}}"#);
    editor.write(r#"{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"x"}}"#);
    editor.write(r#"{"jsonrpc":"2.0","method":"nothing/known"}"#);
    editor.write(r#"{"jsonrpc":"2.0","id":"unasked","result":{}}"#);
    for method in ["nothing/known", "_vendor/own", "logout"] {
        editor.refused(-32601, method, json!({}));
    }
    editor.refused(-32602, "session/prompt", json!({ "prompt": 7 }));
    let unknown = json!({ "sessionId": "../x", "prompt": [] });
    assert_contains(editor.refused(-32002, "session/prompt", unknown), "not open");
    for (cwd, why) in [(json!("here"), "absolute"), (json!(world.path("gone")), "cannot work in")] {
        let params = json!({ "cwd": cwd, "mcpServers": [] });
        assert_contains(editor.refused(-32602, "session/new", params), why);
    }
    editor.prompt("hello");

    let without_id = editor.messages().into_iter().filter(|it| it.get("id") == Some(&Value::Null));
    let codes: Value = without_id.map(|it| it["error"]["code"].clone()).collect();
    assert_eq!(codes, json!([-32700, -32700, -32700, -32600, -32600, -32600]));
    assert_eq!(editor.thread(), ["agent_message: Still here."]);
    editor.leave();
}

#[test]
fn wrong_settings_are_named_and_leave_no_session() {
    let world = World::new();
    world.set("mode", "reckless");
    let mut editor = Editor::initialized(&world, &[], json!({}));
    let params = json!({ "cwd": world.project, "mcpServers": [] });

    assert_contains(editor.refused(-32602, "session/new", params.clone()), "reckless");
    assert!(world.sessions().is_empty());

    world.set("mode", "ask");
    assert_eq!(editor.open(params)["modes"]["currentModeId"], "ask");
}
