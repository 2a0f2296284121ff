//! `stell test`.

use axum::response::Response;

use super::server::{Seen, Server, chat, document, down, refusal, stream, words};
use crate::harness::*;

const CHECKS: [&str; 5] = ["connection", "key", "streaming", "tool call", "tool result"];

fn calling(tool: &str, arguments: &str) -> Response {
    let function = json!({ "name": tool, "arguments": arguments });
    chat(json!({ "tool_calls": [{ "id": "c1", "function": function }] }))
}

/// Which of the three requests this is, from 0.
fn stage(seen: &Seen) -> usize {
    usize::from(seen.body["tools"].is_array()) + usize::from(seen.body["messages"][1].is_object())
}

fn sound(seen: &Seen) -> Response {
    if stage(seen) == 1 { calling("run_shell", r#"{"command":"touch ran"}"#) } else { words("Hi") }
}

/// Asserts that every check before `check` is good and that it is the last, and gives its detail
/// and the advice.
#[track_caller]
fn fails_at(world: &World, check: &str) -> String {
    let report = world.stell(["test", "--json"]).run().exits(1).json();
    let (last, earlier) = report["findings"].as_array().unwrap().split_last().unwrap();
    assert!(last["name"] == check && last["health"] == "broken", "{report:#}");
    assert!(earlier.iter().all(|finding| finding["health"] == "good"), "{report:#}");
    format!("{} {}", last["detail"], report["advice"][0].as_str().unwrap())
}

#[test]
fn a_sound_model_passes_each_check_and_nothing_is_run() {
    let world = World::new();
    let server = Server::start(sound).named(&world, "other", "openai-chat");

    let run = world.stell(["test", "--model", "other/m"]).run().success();

    assert!(run.stdout.starts_with("other/m\n"), "{}", run.stdout);
    for check in CHECKS {
        assert_contains(&run.stdout, format!("ok       {check} "));
    }
    assert_eq!(server.prompts()[2]["messages"][2]["tool_call_id"], "c1");
    assert!(!world.exists("ran") && world.sessions().is_empty());
}

#[test]
fn a_server_that_is_down_fails_the_connection_although_a_fallback_is_up() {
    let world = World::new();
    let _down = down(&world, "scripted");
    let spare = Server::start(sound).named(&world, "spare", "openai-chat");
    world.set("fallback_models", ["spare/m"].as_slice());

    assert_contains(fails_at(&world, "connection"), "providers.scripted.base_url");
    let shown = world.stell(["test"]).run().exits(1).stdout;
    assert!(shown.contains("broken   connection") && shown.contains("start the server"), "{shown}");
    assert!(spare.requests().is_empty());
}

#[test]
fn a_key_that_cannot_be_had_is_named_and_nothing_is_sent() {
    let world = World::new();
    let server = Server::start(sound).named(&world, "scripted", "openai-chat");

    world.set("providers.scripted.api_key_env", "UNSET_KEY");
    assert_contains(fails_at(&world, "key"), "export UNSET_KEY");
    world.set("providers.scripted.api_key_command", "echo locked >&2; exit 1");
    assert_contains(fails_at(&world, "key"), "locked");

    assert!(server.requests().is_empty());
}

#[test]
fn each_failure_is_laid_to_its_check_with_what_to_do_and_is_not_retried() {
    let world = World::new();
    let faults: [(_, fn() -> Response, _, _); 9] = [
        (0, || refusal(401, KEY), "key", KEY_VARIABLE),
        (0, || refusal(404, "no such model"), "streaming", "check the name"),
        (0, || refusal(503, "loading"), "streaming", "try again"),
        (0, || document(json!({ "choices": [] })), "streaming", "that the server streams"),
        (0, || stream([json!({ "choices": [] })]), "streaming", "ended before the reply"),
        (1, || words("I cannot."), "tool call", "trained to call tools"),
        (1, || refusal(400, "tools are off"), "tool call", "--jinja"),
        (1, || calling("run_shell", "{pwd"), "tool call", "not a JSON object"),
        (2, || refusal(500, "unknown role"), "tool result", "chat template"),
    ];
    for (at, fault, check, advice) in faults {
        let server =
            Server::start(move |seen| if stage(seen) == at { fault() } else { sound(seen) });
        let server = server.named(&world, "scripted", "openai-chat");

        let said = fails_at(&world, check);

        assert_contains(&said, advice);
        assert_lacks(said, KEY);
        assert_eq!(server.requests().len(), at + 1, "{advice}");
    }
}
