//! Which provider a request goes to, by which way, and what is sent there.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::header;
use axum::response::IntoResponse;

use super::server::{Server, document, refusal, stream, words};
use crate::harness::*;

#[test]
fn a_fallback_takes_over_and_the_open_breaker_spares_later_steps_and_sessions() {
    let world = World::new();
    let failing =
        Server::start(|_| refusal(503, "overloaded")).named(&world, "first", "openai-chat");
    world.set("model", "first/m");
    world.set("fallback_models", ["scripted/model"].as_slice());
    world.model.script("work", [shell("echo once >>runs"), say("Through.")]);
    world.model.script("more", []);

    let run = world.exec("work").success();
    let later = world.exec("more").success();

    assert_eq!((&*run.stdout, &*world.read("runs")), ("Through.\n", "once\n"));
    assert_contains(run.stderr, "overloaded (HTTP 503); switching to scripted/model");
    assert_contains(later.stderr, "keeps failing; switching to scripted/model");
    assert_eq!(failing.prompts().len(), 3);
    assert_eq!(world.session("more").only("model.completed").text("model"), "scripted/model");
}

#[test]
fn the_wait_after_a_429_is_shown_while_it_lasts() {
    let world = World::new();
    let is_first = AtomicBool::new(true);
    let server = Server::start(move |seen| {
        if seen.body["stream"] == true && is_first.swap(false, Ordering::SeqCst) {
            ([(header::RETRY_AFTER, "300")], refusal(429, "slow down")).into_response()
        } else {
            words("Hello.")
        }
    });
    let server = server.named(&world, "scripted", "openai-chat");

    let client = world.stell(["exec", "greet"]).start();

    wait_until("the reason for the wait", || {
        client.stderr().contains("slow down (HTTP 429) (5m00s)")
    });
    let session = world.session("greet");
    assert_eq!(session.only("model.waiting").data["delay_ms"], 300_000);
    assert_eq!(server.prompts().len(), 1);
    world.stell(["cancel", &session.id]).run().success();
    client.wait().exits(130);
    assert_eq!(world.stell(["resume", &session.id]).run().success().stdout, "Hello.\n");
}

#[test]
fn ollama_runs_a_tool_and_is_told_its_window_and_to_drop_nothing() {
    let world = World::new();
    let server = Server::start(|seen| {
        let last = seen.body["messages"].as_array().and_then(|messages| messages.last());
        let function = json!({ "name": "run_shell", "arguments": { "command": "echo $((6*7))" } });
        let message = match last.filter(|message| message["role"] == "tool") {
            Some(result) => json!({ "content": result["content"] }),
            None => json!({ "tool_calls": [{ "function": function }] }),
        };
        document(json!({ "message": message, "done": true, "prompt_eval_count": 50 }))
    });
    world.set("providers.ollama.base_url", server.origin.as_str());
    world.set("model", "ollama/qwen3:8b");

    assert_contains(world.exec("multiply").success().stdout, "42");
    world.set("providers.ollama.context_window", 20_000);
    world.exec("again").success();

    let prompts = server.prompts();
    let windows = prompts.iter().map(|body| body["options"]["num_ctx"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(windows), [32_768, 32_768, 20_000, 20_000]);
    assert!(prompts.iter().all(|body| body["truncate"] == false && body["model"] == "qwen3:8b"));
    assert_eq!(server.requests().last().unwrap().uri, "/api/chat");
    assert_eq!(world.session("again").all("context.built")[0].data["size"]["window"], 20_000);
}

#[test]
fn a_session_changes_provider_between_turns_and_signed_reasoning_stays_with_its_own() {
    let world = World::new();
    let server = Server::start(|_| {
        let block = |index: u8, block: Value| json!({ "type": "content_block_start", "index": index, "content_block": block });
        stream([
            block(0, json!({ "type": "thinking", "thinking": "Musing.", "signature": "c2lnbmVk" })),
            block(1, json!({ "type": "text", "text": "Second." })),
            json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" } }),
        ])
    });
    let server = server.named(&world, "other", "anthropic");
    world.model.script("begin", [shell("echo found"), say("First."), say("-"), say("Third.")]);
    world.exec("begin").success();
    let id = world.session("begin").id;
    let go_on = |model| {
        world.stell(["exec", "--session", &id, "--model", model, "go on"]).run().success().stdout
    };

    let answers = ["other/m", "scripted/model", "other/m"].map(go_on);

    assert_eq!(answers, ["Second.\n", "Third.\n", "Second.\n"]);
    let prompts = server.prompts();
    let [call, result] = [1, 2].map(|place| &prompts[0]["messages"][place]["content"][0]);
    assert!(call["type"] == "tool_use" && call["id"] == result["tool_use_id"], "{call} {result}");
    assert_contains(result.to_string(), "found");
    let back = world.model.requests("begin").pop().unwrap().body.to_string();
    assert!(back.contains("Second.") && !back.contains("Musing") && !back.contains("c2lnbmVk"));
    assert_contains(prompts[1].to_string(), "c2lnbmVk");
}

#[test]
fn the_proxy_is_the_clients_and_not_that_of_whoever_started_the_supervisor() {
    let world = World::new();
    let [first, second] = ["First.", "Second."].map(|text| Server::start(move |_| words(text)));
    world.set("providers.scripted.base_url", "http://model.invalid/v1");
    let through = |proxy: &Server| {
        world.stell(["exec", "greet"]).env("HTTP_PROXY", &proxy.origin).run().success().stdout
    };

    assert_eq!([through(&first), through(&second)], ["First.\n", "Second.\n"]);
    assert_eq!(second.requests().pop().unwrap().uri, "http://model.invalid/v1/chat/completions");
}
