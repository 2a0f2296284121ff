use serde_json::{Value, json};

use super::*;
use crate::metrics::Metrics;
use crate::{key, wire};

/// A log whose Nth event comes at the Nth second.
fn log<const N: usize>(session: &str, events: [(&str, Value); N]) -> Vec<Event> {
    let event = |(seq, (kind, data)): (u64, (&str, Value))| {
        let time = format!("1970-01-01T00:00:{seq:02}.000Z");
        let event = json!({ "v": 1, "seq": seq, "time": time, "session": session, "type": kind, "data": data });
        serde_json::from_str(&event.to_string()).unwrap()
    };
    (1..).zip(events).map(event).collect()
}

fn trace(mut tracer: Tracer, events: &[Event]) -> (Vec<Span>, Vec<Tracer>) {
    let (mut spans, mut subagents) = (Vec::new(), Vec::new());
    for traced in events.iter().map(|event| tracer.apply(event)) {
        spans.extend(traced.spans);
        subagents.extend(traced.subagent.map(|(_, tracer)| tracer));
    }
    assert!(tracer.is_done());
    (spans, subagents)
}

/// Each span's name, its seconds and its error.
fn outline(spans: &[Span]) -> Vec<String> {
    let line = |span: &Span| {
        let error = span.attributes.get(key::ERROR).and_then(Value::as_str).unwrap_or("ok");
        format!("{} {}-{} {error}", span.name(), span.start / 1000, span.end / 1000)
    };
    spans.iter().map(line).collect()
}

fn model() -> Value {
    json!({ "model": "local/coder" })
}

#[test]
fn requests_that_were_cut_off_refused_or_answered_by_a_fallback_each_have_a_span() {
    let usage = json!({ "input_tokens": 90, "output_tokens": 10, "cache_read_tokens": 64 });
    let events = log(
        "a",
        [
            ("turn.started", model()),
            ("model.requested", model()),
            ("model.requested", model()),
            ("model.waiting", json!({ "reason": "compacting the conversation" })),
            ("session.compacted", json!({ "cause": "overflow", "usage": usage })),
            ("model.requested", model()),
            ("model.waiting", json!({ "delay_ms": 500 })),
            ("model.completed", json!({ "model": "gemini/org/big", "usage": usage, "cost": 0.5 })),
            ("model.requested", model()),
            ("turn.failed", json!({ "cause": "cancelled" })),
        ],
    );

    let (spans, _) = trace(Tracer::of_turn(1), &events);

    assert_eq!(
        outline(&spans),
        [
            "chat coder 2-3 interrupted",
            "chat coder 3-4 overflow",
            "chat coder 4-5 ok",
            "chat coder 6-8 ok",
            "chat coder 9-10 cancelled",
            "invoke_agent stell 1-10 cancelled",
        ]
    );
    assert_eq!(
        json!(spans[3].attributes),
        json!({
            "gen_ai.agent.name": "stell",
            "gen_ai.conversation.id": "a",
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "gcp.gemini",
            "gen_ai.request.model": "coder",
            "gen_ai.response.finish_reasons": ["stop"],
            "gen_ai.response.model": "org/big",
            "gen_ai.usage.cache_read.input_tokens": 64,
            "gen_ai.usage.input_tokens": 90,
            "gen_ai.usage.output_tokens": 10,
            "stell.cost": 0.5,
            "stell.retries": 1,
        })
    );
    assert_eq!(spans[5].attributes[key::INPUT_TOKENS], 180);
}

#[test]
fn a_teammate_is_under_the_call_that_made_it_and_then_under_the_turn_that_wakes_it() {
    let call = json!({ "call_id": "c", "tool": "team_spawn", "task": 1, "child": "b" });
    let lead = log(
        "a",
        [
            ("turn.started", model()),
            ("turn.completed", json!({})),
            ("turn.started", model()),
            ("model.tool_call_requested", call.clone()),
            ("tool.started", call.clone()),
            ("task.created", call.clone()),
            ("tool.completed", call.clone()),
            ("task.started", call),
            ("task.started", json!({ "call_id": "c", "task": 1, "child": "b", "after_seq": 3 })),
            ("turn.completed", json!({})),
        ],
    );
    let teammate = log(
        "b",
        [
            ("session.created", json!({ "role": { "name": "tester" } })),
            ("turn.started", model()),
            ("turn.completed", json!({})),
            ("turn.started", model()),
            ("turn.completed", json!({})),
        ],
    );

    let (spans, subagents) = trace(Tracer::of_turn(3), &lead);
    let turns: Vec<_> = subagents.into_iter().flat_map(|it| trace(it, &teammate).0).collect();

    assert_eq!(outline(&spans), ["execute_tool team_spawn 5-7 ok", "invoke_agent stell 3-10 ok"]);
    assert_eq!(outline(&turns), ["invoke_agent tester 2-3 ok", "invoke_agent tester 4-5 ok"]);
    assert_eq!([turns[0].parent, turns[1].parent], [Some(spans[0].place), Some(spans[1].place)]);
    assert_eq!(turns[1].place.trace, spans[1].place.trace);
    let (earlier, _) = trace(Tracer::of_turn(1), &lead);
    assert_ne!(earlier[0].place.trace, spans[1].place.trace);
}

#[test]
fn a_workflow_is_not_measured_as_an_agents_turn() {
    let events = log("a", [("turn.started", json!({ "tasks": 2 })), ("turn.completed", json!({}))]);
    let (spans, mut metrics) = (trace(Tracer::of_turn(1), &events).0, Metrics::default());

    metrics.record(&spans[0]);

    assert_eq!(outline(&spans), ["invoke_workflow stell 1-2 ok"]);
    assert_eq!(spans[0].attributes[key::WORKFLOW], "stell");
    let names = Vec::from_iter(metrics.iter().map(|(instrument, _)| instrument.name));
    assert_eq!(names, ["gen_ai.invoke_workflow.duration"]);
}

#[test]
fn words_are_sent_only_as_content() {
    let call = |id: &str, tool: &str| json!({ "call_id": id, "tool": tool, "arguments": "zebra", "summary": "zebra" });
    let events = log(
        "a",
        [
            (
                "session.created",
                json!({ "title": "zebra", "workspace": "/zebra", "name": "zebra" }),
            ),
            ("turn.started", json!({ "model": "local/coder", "overrides": { "verify": "zebra" } })),
            ("user.message", json!({ "text": "zebra", "author": "user" })),
            ("model.requested", model()),
            ("model.waiting", json!({ "reason": "zebra", "delay_ms": 1 })),
            ("model.tool_call_requested", call("1", "run_shell")),
            ("model.tool_call_requested", call("2", "zebra")),
            ("model.tool_call_requested", call("a zebra", "cat /zebra")),
            ("model.completed", json!({ "model": "local/coder", "parts": [{ "text": "zebra" }] })),
            ("permission.resolved", json!({ "call_id": "1", "reason": "zebra" })),
            ("tool.completed", json!({ "call_id": "1", "output": "zebra" })),
            ("tool.failed", json!({ "call_id": "2", "cause": "unknown_tool", "output": "zebra" })),
            ("tool.failed", json!({ "call_id": "a zebra", "cause": "invalid", "output": "zebra" })),
            ("session.compacted", json!({ "summary": "zebra", "usage": {} })),
            ("verify.completed", json!({ "command": "zebra", "output": "zebra" })),
            ("worker.lost", json!({ "cause": "zebra" })),
            ("turn.failed", json!({ "cause": "error", "message": "zebra", "hint": "zebra" })),
        ],
    );
    let quotes = |with_content| -> Vec<bool> {
        let spans = trace(Tracer::of_turn(2), &events).0.into_iter();
        spans
            .map(|span| format!("{:?}", wire::span(span, with_content)).contains("zebra"))
            .collect()
    };

    assert_eq!(quotes(false), [false; 7]);
    assert_eq!(quotes(true), [true; 7]);
}

#[test]
fn a_tools_name_is_sent_only_once_the_tool_has_been_found() {
    let call = |tool: &str| json!({ "call_id": tool, "tool": tool });
    let failure = |tool: &str, cause: &str| json!({ "call_id": tool, "cause": cause });
    let events = log(
        "a",
        [
            ("turn.started", model()),
            ("model.tool_call_requested", call("zebra")),
            ("model.completed", json!({ "stop": "truncated" })),
            ("tool.failed", failure("zebra", "invalid")),
            ("model.tool_call_requested", call("grep")),
            ("model.tool_call_requested", call("run_shell")),
            ("model.tool_call_requested", call("zebra")),
            ("model.completed", json!({ "stop": "finished" })),
            ("tool.failed", failure("grep", "invalid")),
            ("permission.requested", call("run_shell")),
            ("tool.failed", failure("run_shell", "interrupted")),
            ("tool.failed", failure("zebra", "interrupted")),
            ("turn.failed", json!({ "cause": "cancelled" })),
        ],
    );

    let (spans, _) = trace(Tracer::of_turn(1), &events);

    let names = Vec::from_iter(spans.iter().map(|span| span.subject.as_str()));
    assert_eq!(names, ["(unknown)", "grep", "run_shell", "(unknown)", "stell"]);
    for span in spans {
        assert!(!format!("{:?}", wire::span(span, false)).contains("zebra"));
    }
}
