//! Reaching a model, and what is said when that fails.

use tokio::net::TcpSocket;

use crate::harness::*;

#[test]
fn an_unreachable_server_is_named_and_the_session_can_go_on_once_it_is_mended() {
    let world = World::new();
    // Bound and not listening: connections are refused, and nobody else can take the port.
    let deaf = TcpSocket::new_v4().unwrap();
    deaf.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = deaf.local_addr().unwrap().to_string();
    world.set("providers.scripted.base_url", format!("http://{address}/v1"));
    world.model.script("greet", [say("Hello.")]);

    let run = world.exec("greet").exits(1);

    assert_eq!(run.stdout, "");
    for part in [&address, "refused", "providers.scripted.base_url"] {
        assert_contains(&run.stderr, part);
    }
    world.set("providers.scripted.base_url", world.model.url.as_str());
    let resumed = world.stell(["resume", &world.session("greet").id]).run().success();
    assert_eq!(resumed.stdout, "Hello.\n");
}

#[test]
fn a_missing_key_is_named_before_anything_is_sent() {
    let world = World::new();
    world.model.script("greet", []);

    let run = world.stell(["exec", "greet"]).env_remove(KEY_VARIABLE).run().exits(2);

    assert_contains(run.stderr, KEY_VARIABLE);
    assert!(world.model.requests("greet").is_empty());
    world.exec("greet").success();
}

#[test]
fn a_refused_key_fails_at_once_and_names_its_variable() {
    let world = World::new();
    world.model.script("greet", [error(401)]);

    let run = world.exec("greet").exits(1);

    assert_contains(run.stderr, KEY_VARIABLE);
    assert_eq!(world.model.requests("greet").len(), 1);
    assert_eq!(world.session("greet").only("turn.failed").text("cause"), "error");
}

#[test]
fn a_passing_failure_is_retried_with_the_same_request() {
    let world = World::new();
    world.model.script("work", [shell("echo once >>runs"), say("Through.").after_errors(503, 2)]);

    let run = world.exec("work").success();

    assert_eq!(run.stdout, "Through.\n");
    assert_contains(run.stderr, "503");
    let requests = world.model.requests("work");
    assert_eq!(requests.len(), 4);
    assert_eq!(requests[1].body, requests[3].body);
    assert_eq!(world.read("runs"), "once\n");
}

#[test]
fn the_script_provider_plays_replies_from_a_file() {
    let world = World::new();
    let script = world.home.join("replies.toml");
    let replies = r#"
        version = 1
        [[agent]]
        prompt_contains = "rehearse"
        [[agent.reply]]
        calls = [{ tool = "run_shell", arguments = { command = "echo played >proof" } }]
        [[agent.reply]]
        text = "Curtain."
    "#;
    world.write(&script, replies);
    world.set("model", "stage/any");
    world.set("providers.stage.api", "script");
    world.set("providers.stage.script", script.to_str());

    assert_eq!(world.exec("rehearse").success().stdout, "Curtain.\n");
    assert_eq!(world.read("proof"), "played\n");
    assert_contains(world.exec("improvise").exits(1).stderr, "replies.toml");
}
