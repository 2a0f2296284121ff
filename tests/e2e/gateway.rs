//! `stell gateway`, called by the official SDKs and by hand.

mod local;

use std::fs;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{get, post};
use nix::sys::signal::Signal;

use self::local::Local;
use crate::harness::*;

const SDKS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/gateway/sdks.py");
const SIGNATURE: &str = "c2lnbmVk";

/// An `anthropic` provider that says what the script does, and wants its signed thinking back.
async fn signing(body: String) -> (StatusCode, String) {
    let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": SIGNATURE });
    let text = |text: &str| json!({ "type": "text", "text": text });
    let request: Value = serde_json::from_str(&body).unwrap();
    let blocks = match &request["messages"][1]["content"][0] {
        Value::Null => {
            let input = json!({ "city": "Oslo" });
            let call =
                json!({ "type": "tool_use", "id": "one", "name": "weather", "input": input });
            vec![thinking, text("I will look."), call]
        }
        first if *first == thinking => vec![text("It snows.")],
        _ => return (StatusCode::BAD_REQUEST, format!("the first block is wrong: {body}")),
    };
    let starts = blocks.into_iter().enumerate().map(|(index, block)| {
        json!({
            "type": "content_block_start",
            "index": index,
            "content_block": block,
        })
    });
    let usage = json!({ "input_tokens": TOKENS_PER_REPLY - 10, "output_tokens": 10 });
    let end =
        json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": usage });
    (StatusCode::OK, starts.chain([end]).map(|event| format!("data: {event}\n\n")).collect())
}

#[test]
fn the_official_sdks_stream_a_call_in_each_format_from_each_provider_and_it_is_counted() {
    let listing = get(async || json!({ "data": [{ "id": "model" }] }).to_string());
    let routes = Router::new().route("/v1/messages", post(signing)).route("/later/models", listing);
    let (world, provider) = (World::new(), Loopback::serve(routes));
    world.set("providers.signing.api", "anthropic");
    world.set("providers.signing.base_url", provider.url("/v1"));
    world.set("providers.scripted.prices.model.input", 2500);
    world.set("providers.scripted.prices.model.output", 2500);
    let looks = say("I will look.").and(call("weather", json!({ "city": "Oslo" })));
    world.model.script("weather", [looks, say("It snows.")]);
    let gateway = Local::start(&world);
    // A gateway keeps the settings with which it began, for its list of models too.
    world.set("providers.later.api", "openai-chat");
    world.set("providers.later.base_url", provider.url("/later"));

    let mut python = world.command(test_python());
    python.args([SDKS, &gateway.port.to_string(), &gateway.token, "default", "signing/model"]);
    let report = python.run().success().json();

    let talk =
        json!(["I will look.", "weather", { "city": "Oslo" }, TOKENS_PER_REPLY, "It snows."]);
    assert_eq!(report["talks"], json!(vec![talk; 6]));
    assert_eq!(report["runner"], "It snows.");
    assert_eq!(report["models"], json!([["scripted/model"], ["scripted/model"]]));
    assert_contains(world.stell(["models", "later"]).run().success().stdout, "later/model");
    assert_contains(report["refusals"][0].to_string(), "BadRequestError");
    assert_contains(report["refusals"][0].to_string(), "n: cannot be translated");
    assert_contains(report["refusals"][1].to_string(), "NotFoundError");
    assert_contains(report["refusals"][2].to_string(), "AuthenticationError");
    assert_eq!(world.model.told("weather", 0), "Snow.");
    assert!(world.model.requests("weather").iter().all(|it| it.key.as_deref() == Some(KEY)));

    let session = wait_for("the accounts", || {
        world.sessions().pop().filter(|session| session.all("gateway.served").len() == 14)
    });
    let stats =
        world.stell(["stats", "--json", "--model", "scripted/model"]).run().success().json();
    let effort = &stats["total"]["effort"];
    assert_eq!((&effort["requests"], &effort["cost"]), (&json!(6), &json!(1.5)));
    for file in files_under(session.log.parent().unwrap()) {
        let stored = fs::read_to_string(file).unwrap();
        ["weather", "snows", KEY, &gateway.token].iter().for_each(|it| assert_lacks(&stored, it));
    }
}

#[test]
fn it_serves_while_its_command_runs_and_keeps_its_address_when_the_supervisor_is_killed() {
    let world = World::new();
    world.model.script("greet", [say("Hello.")]);
    let gateway = Local::start(&world);
    let greet = |token: &str| gateway.chat(token, "model", "greet");
    assert!(world.sessions().is_empty());

    assert_contains(greet(&gateway.token).unwrap(), r#""content":"Hello.""#);
    assert_contains(greet(world.read(world.stell_home.join("token")).trim()).unwrap(), " 401 ");
    let busy = world.stell(["gateway", "--port", &gateway.port.to_string()]).run().exits(1);
    assert_contains(busy.stderr, "give another --port");

    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    wait_until("the loss", || gateway.process.stderr().contains("lost the supervisor"));
    wait_until("a reply", || greet(&gateway.token).is_ok_and(|it| it.contains("Hello.")));

    let other = Local::start(&world);
    assert_contains(greet(&other.token).unwrap(), " 401 ");
    signal(gateway.process.pid(), Signal::SIGTERM);
    wait_until("the port to close", || greet("").is_err());
    assert_contains(other.chat(&other.token, "scripted/model", "greet").unwrap(), "Hello.");

    world.stell(["stop"]).run().success();
    assert_contains(other.process.wait().exits(1).stderr, "the supervisor was stopped");
}
