//! Reading and changing over REST.

use nix::sys::signal::Signal;

use super::http::Web;
use crate::harness::*;

#[test]
fn a_turn_is_started_approved_reviewed_and_undone() {
    let world = World::new();
    world.set("mode", "ask");
    world.model.script("greet", [write_file("greeting", "<b>hello</b>\n"), say("Greeted.")]);
    let web = Web::start(&world);

    let session = web.create(&world, "greet");
    let at = format!("/api/sessions/{}", session.id);
    session.wait_for("permission.requested");
    assert_eq!(web.get(&at).json(200)["session"]["state"], "waiting");
    web.call(&format!("POST {at}/answer"), json!({"reply": "once"})).json(200);
    session.wait_for("turn.completed");

    let diff = web.get(&format!("{at}/diff?from=0"));
    assert_eq!(diff.header("content-type"), "text/plain; charset=utf-8");
    assert_contains(diff.text(200), "+<b>hello</b>\n");
    assert_eq!(web.get("/api/sessions?query=Greeted").json(200)["sessions"][0]["id"], session.id);
    web.call(&format!("POST {at}/undo"), json!({"dry_run": true})).json(200);
    assert!(world.exists("greeting"));
    web.call(&format!("POST {at}/undo"), "").json(200);
    assert!(!world.exists("greeting"));
}

#[test]
fn a_session_gets_the_servers_environment_and_the_directory_that_the_page_names() {
    let world = World::new();
    world.write("../other place/file", "");
    world.model.script("look", [shell("echo $GREETING; pwd"), say("Seen.")]);
    let mut command = world.stell(["web", "--no-open", "--port", "0"]);
    let web = Web::of(command.env("GREETING", "ahoy").start());

    let prompt = json!({"prompt": {"text": "look"}});
    web.call("POST /api/sessions?directory=../other%20place", prompt).json(200);

    world.session("look").wait_for("turn.completed");
    assert_contains(
        world.model.told("look", 0),
        format!("ahoy\n{}/other place", world.home.display()),
    );
    assert_eq!(web.get("/api/client").json(200)["directory"], world.project.to_str().unwrap());
}

#[test]
fn a_wrong_request_gets_a_status_and_its_cause_and_changes_nothing() {
    let world = World::new();
    let web = Web::start(&world);
    let nested = format!("{{\"prompt\":{}", "[".repeat(100_000));

    for (line, body, status, cause) in [
        ("GET /api/sessions/f00", "", 404, "there is no session \"f00\""),
        ("GET /api/sessions/f00/diff", "", 404, "there is no session"),
        ("GET /api/sessions/f00/events", "", 404, "there is no session"),
        ("GET /api/sessions/f00/events?after=1,x", "", 400, "no place in a stream"),
        ("GET /api/sessions/f00/events?follow=1", "", 400, "follow: "),
        ("GET /api/sessions/%FF", "", 400, "UTF-8"),
        ("GET /api/sessions?page_size=many", "", 400, "page_size: invalid type"),
        ("GET /api/nothing", "", 404, "no such route"),
        ("PUT /api/sessions", "", 405, "no such method"),
        ("POST /api/sessions", "{", 400, "no JSON object"),
        ("POST /api/sessions", "[]", 400, "no JSON object"),
        ("POST /api/sessions", &nested, 400, "recursion limit"),
        ("POST /api/sessions", r#"{"caller":{"directory":"/"}}"#, 400, "no field \"caller\""),
        ("POST /api/sessions?directory=missing", "", 400, "cannot work in"),
    ] {
        assert_contains(web.call(line, body).json(status)["message"].as_str().unwrap(), cause);
    }
    assert!(world.sessions().is_empty());
}

#[test]
fn a_body_past_the_limit_is_refused_before_it_is_read_and_a_large_one_is_taken() {
    let world = World::new();
    let web = Web::start(&world);
    let length = format!("Content-Length: {}", (64 << 20) + 1);

    let refused = web.send("POST /api/sessions", &[&web.bearer(), &length], "").json(413);

    assert_eq!(refused["message"], "a request may have at most 64 MiB");
    web.call("POST /api/sessions", format!("{{}}{}", " ".repeat(5 << 20))).json(200);
}

#[test]
fn a_request_after_the_supervisor_was_killed_starts_another() {
    let world = World::new();
    let web = Web::start(&world);
    let killed = world.supervisor().unwrap();
    signal(killed, Signal::SIGKILL);
    wait_until("the supervisor's end", || Process::find(killed).is_none());

    web.call("POST /api/sessions", "").json(200);

    assert_ne!(web.get("/api/status").json(200)["pid"], killed);
    assert_eq!(world.sessions().len(), 1);
}

#[test]
fn the_description_that_is_served_is_the_committed_one() {
    let world = World::new();
    let committed = world.read(concat!(env!("CARGO_MANIFEST_DIR"), "/clients/web/openapi.json"));

    let served = Web::start(&world).get("/api/openapi.json").json(200);

    assert!(served == serde_json::from_str::<Value>(&committed).unwrap());
}

#[test]
fn an_attached_image_is_served_as_itself() {
    let world = World::new();
    world.model.script("look", [say("A dot.")]);
    let web = Web::start(&world);
    let dot = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
    let prompt = json!({"prompt": {"text": "look", "images": [{"data": dot}]}});
    web.call("POST /api/sessions", prompt).json(200);
    let message = world.session("look").wait_for("user.message");

    let blob = message.data["images"][0]["blob"].as_str().unwrap();
    let image = web.get(&format!("/api/images/{blob}"));

    assert_eq!(image.header("content-type"), "image/gif");
    let bytes = image.bytes(200);
    assert_eq!((&bytes[..6], bytes.len()), (&b"GIF89a"[..], 42));
}
