//! The ways in which Chat Completions servers send calls.

use std::collections::HashSet;

use serde_json::json;
use stell_proto::v1::Stop;

use super::samples::{delta, finish, frame};
use super::*;

async fn reply_to(request: &ModelRequest, events: &[Value]) -> Reply {
    let answer = Answer::ok(frame(Api::OpenAiChat, events));
    Bench::new(Api::OpenAiChat, "", [answer]).await.ask(request).await.unwrap()
}

fn piece(index: Option<u8>, id: Option<&str>, name: &str, arguments: &str) -> Value {
    let function = json!({ "name": name, "arguments": arguments });
    delta(json!({ "tool_calls": [{ "index": index, "id": id, "function": function }] }))
}

#[tokio::test]
async fn calls_are_assembled_once_whatever_their_indexes_and_ids() {
    let indexes = [[None, None], [Some(0), Some(0)], [Some(0), Some(1)], [Some(1), Some(2)]];
    let ids = [[None, None], [Some(""), Some("")], [Some("x"), Some("x")], [Some("x"), Some("y")]];
    for (indexes, ids) in indexes.into_iter().flat_map(|indexes| ids.map(|ids| (indexes, ids))) {
        for repeats_itself in [false, true] {
            let mut events = Vec::new();
            for (index, id, rest) in [(indexes[0], ids[0], "1}}"), (indexes[1], ids[1], "2}}")] {
                let (later_id, later_name) =
                    if repeats_itself { (id, "read") } else { (Some(""), "") };
                events.push(piece(index, id, "read", ""));
                events.extend(
                    [r#"{"a":"#, r#"{"b":"#, rest]
                        .map(|more| piece(index, later_id, later_name, more)),
                );
            }
            events.push(finish("stop"));
            let reply = reply_to(&hello(), &events).await;
            let found: Vec<_> =
                calls(&reply).iter().map(|call| (&*call.tool, &*call.arguments)).collect();
            let expected = [("read", r#"{"a":{"b":1}}"#), ("read", r#"{"a":{"b":2}}"#)];
            assert_eq!(found, expected, "{indexes:?} {ids:?} {repeats_itself}");
            let ids: HashSet<_> = calls(&reply).iter().map(|call| &*call.id).collect();
            assert!(ids.len() == 2 && !ids.contains(""), "{ids:?}");
        }
    }
}

#[tokio::test]
async fn a_placeholder_or_an_echo_makes_no_second_call() {
    let events = [
        piece(Some(0), Some("x"), "read", "{}"),
        piece(Some(0), Some("y"), "", r#"{"a":1}"#),
        piece(Some(0), Some("x"), "read", ""),
        finish("stop"),
    ];
    assert_eq!(reply_to(&hello(), &events).await.parts, [call("x", r#"{"a":1}"#)]);
}

#[tokio::test]
async fn an_id_is_kept_unless_the_history_has_it() {
    let history =
        request([user([text("Go")]), assistant([call("old", "{}")]), user([result("old", "ok")])]);
    let events = [
        piece(Some(0), Some("old"), "read", "{}"),
        piece(Some(1), Some("new"), "read", "{}"),
        finish("stop"),
    ];
    let reply = reply_to(&history, &events).await;
    assert_ne!(calls(&reply)[0].id, "old");
    assert_eq!(calls(&reply)[1].id, "new");
}

#[tokio::test]
async fn empty_arguments_become_an_object_and_broken_ones_are_passed_on() {
    let events = [
        piece(Some(0), None, "read", ""),
        piece(Some(1), None, "read", r#"{"pa"#),
        finish("length"),
    ];
    let reply = reply_to(&hello(), &events).await;
    let arguments: Vec<_> = calls(&reply).iter().map(|call| &*call.arguments).collect();
    assert_eq!((arguments, reply.stop), (vec!["{}", r#"{"pa"#], Stop::Truncated));
}

#[tokio::test]
async fn the_finish_reason_makes_no_call_and_blank_text_no_part() {
    let reply =
        reply_to(&hello(), &[delta(json!({ "content": "\n\n" })), finish("tool_calls")]).await;
    assert_eq!((reply.parts, reply.stop), (vec![], Stop::Finished));
}

#[tokio::test]
async fn usage_is_read_from_a_chunk_with_null_choices() {
    let usage = json!({ "choices": null, "usage": { "prompt_tokens": 7, "completion_tokens": 2 } });
    assert_eq!(reply_to(&hello(), &[finish("stop"), usage]).await.usage.total_tokens(), 9);
}

#[tokio::test]
async fn a_refusal_is_shown_and_marked() {
    let reply = reply_to(&hello(), &[delta(json!({ "refusal": "No." })), finish("stop")]).await;
    assert_eq!((reply.parts, reply.stop), (vec![text("No.")], Stop::Refused));
}
