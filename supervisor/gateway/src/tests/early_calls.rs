//! Calls that are announced while their reply still streams.

use serde_json::json;

use super::samples::{APIS, delta, events, finish, frame};
use super::*;

/// What is announced from these events, and the reply if they make one.
async fn read(
    api: Api,
    request: &ModelRequest,
    events: &[Value],
) -> (Vec<ToolCall>, Option<Reply>) {
    let bench = Bench::new(api, "max_retries = 0", [Answer::ok(frame(api, events))]).await;
    let reply = bench.ask(request).await.ok();
    let progress = bench.progress.into_inner().unwrap().into_iter();
    let announced = progress.filter_map(|progress| match progress {
        Progress::Call(call) => Some(call),
        _ => None,
    });
    (announced.collect(), reply)
}

fn piece(index: u8, name: &str, arguments: &str) -> Value {
    let function = json!({ "name": name, "arguments": arguments });
    delta(json!({ "tool_calls": [{ "index": index, "function": function }] }))
}

#[tokio::test]
async fn every_api_announces_a_call_before_the_reply_ends() {
    for api in APIS {
        let mut events = events(api);
        events.truncate(
            events.len() - if matches!(api, Api::OpenAiChat | Api::Anthropic) { 2 } else { 1 },
        );
        let (announced, reply) = read(api, &hello(), &events).await;
        assert_eq!(announced.first(), call("one", r#"{"path":"a"}"#).as_call(), "{api:?}");
        assert_eq!(reply, None);
    }
}

#[tokio::test]
async fn an_announced_call_has_the_id_and_the_name_that_the_reply_gives_it() {
    let mut request =
        request([user([text("Go")]), assistant([call("one", "{}")]), user([result("one", "ok")])]);
    request.tools = vec![tool("files.read", r#"{"type":"object"}"#)];
    let portable = format!("{:?}", crate::prompt::portable_name("files.read"));
    for api in APIS {
        let events = Value::from(events(api)).to_string().replace(r#""read""#, &portable);
        let events: Vec<Value> = serde_json::from_str(&events).unwrap();
        let (announced, reply) = read(api, &request, &events).await;
        assert!(calls(&reply.unwrap()).starts_with(&Vec::from_iter(&announced)), "{api:?}");
        assert!(announced[0].id != "one" && announced[0].tool == "files.read", "{announced:?}");
    }
}

#[tokio::test]
async fn nothing_is_announced_past_a_call_that_may_not_be_whole() {
    for (first, count) in [(r#"{"path":"a"}"#, 2), (r#"{"pa"#, 0), ("{}", 0), ("", 0)] {
        let whole = |index| piece(index, "read", r#"{"path":"b"}"#);
        let events = [piece(0, "read", first), whole(1), whole(2), finish("stop")];
        assert_eq!(read(Api::OpenAiChat, &hello(), &events).await.0.len(), count, "{first}");
    }
}

#[tokio::test]
async fn a_call_without_arguments_is_whole_only_if_it_was_not_cut_off() {
    let block = json!({ "type": "tool_use", "id": "one", "name": "read", "input": {} });
    let start =
        |index| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let events = [start(0), json!({ "type": "content_block_stop", "index": 0 }), start(1)];
    assert_eq!(read(Api::Anthropic, &hello(), &events[..2]).await.0.len(), 0);
    assert_eq!(read(Api::Anthropic, &hello(), &events).await.0.len(), 1);

    for (status, count) in [("incomplete", 0), ("completed", 1)] {
        let item = json!({ "type": "function_call", "name": "read", "status": status });
        let events = [json!({ "type": "response.output_item.done", "item": item })];
        assert_eq!(read(Api::OpenAiResponses, &hello(), &events).await.0.len(), count);
    }
}
