//! What a prompt can hold, and each way in which its turn can end.

use nix::sys::signal::Signal;

use super::*;

/// One pixel.
const GIF: &str = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=";

#[test]
fn text_images_and_files_reach_the_model_and_unfit_content_is_refused() {
    let world = World::new();
    world.model.script("Compare", [say("They differ a lot.")]);
    let mut editor = Editor::start(&world, &[]);
    let uri = format!("file://{}", world.path("a.md").display()).replace(' ', "%20");
    let file = |resource: Value| json!({ "type": "resource", "resource": resource });

    for (block, why) in [
        (json!({ "type": "text", "text": " " }), "empty"),
        (json!({ "type": "image", "data": "!", "mimeType": "image/png" }), "base64"),
        (json!({ "type": "image", "data": "AAAA", "mimeType": "image/png" }), "image 1"),
        (json!({ "type": "audio", "data": "AAAA", "mimeType": "audio/wav" }), "only text"),
        (file(json!({ "uri": uri, "blob": "AAAA" })), "a.md` is neither text nor an image"),
    ] {
        assert_contains(
            editor.refused(-32602, "session/prompt", json!({ "prompt": [block] })),
            why,
        );
    }
    let prompt = json!([
        { "type": "text", "text": "Compare " },
        file(json!({ "uri": uri, "text": "not yet saved\n```\n" })),
        { "type": "text", "text": " with " },
        { "type": "resource_link", "uri": "file:///etc/b.md", "name": "b.md" },
        { "type": "image", "data": GIF, "mimeType": "image/gif" },
    ]);
    assert_eq!(editor.ask("session/prompt", json!({ "prompt": prompt }))["stopReason"], "end_turn");

    let (request, path) = (world.model.requests("Compare").remove(0), world.path("a.md"));
    let path = path.display();
    let words = format!(
        "Compare `{path}` with `/etc/b.md`\n\n`{path}` holds:\n````\nnot yet saved\n```\n````"
    );
    assert_contains(request.texts("user").concat(), words);
    assert_contains(request.body.to_string(), format!("data:image/gif;base64,{GIF}"));
    assert_eq!(editor.thread(), ["agent_message: They differ a lot."]);
    editor.leave();
}

#[test]
fn a_cancel_ends_the_command_and_the_next_prompt_works() {
    let world = World::new();
    world.model.script("wait", [shell("echo begun; sleep 600"), say("Back.")]);
    let mut editor = Editor::start(&world, &[]);
    let prompt = editor.send_prompt("wait");
    wait_until("live output", || editor.calls().iter().any(|it| texts(it) == "```\nbegun\n```"));

    editor.cancel();

    editor.ends(prompt, "cancelled");
    assert_eq!(editor.calls()[0]["status"], "failed");
    assert_eq!(world.session_by_id(editor.id()).only("turn.failed").text("cause"), "cancelled");
    editor.cancel();
    editor.prompt("go on");
    assert_eq!(editor.thread().last().unwrap(), "agent_message: Back.");
}

#[test]
fn a_prompt_during_a_turn_steers_it_even_after_the_menus_have_changed() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("begin", [shell("true").held(&gate), say("Both done.")]);
    let mut editor = Editor::start(&world, &[]);
    let first = editor.send_prompt("begin");
    gate.wait_for(1);

    editor.ask("session/set_mode", json!({ "modeId": "bypass" }));
    editor.ask("session/set_config_option", json!({ "configId": "model", "value": "scripted/b" }));
    let second = editor.send_prompt("and this");
    let session = world.session_by_id(editor.id());
    wait_until("the second message", || session.all("user.message").len() == 2);
    gate.open();

    editor.ends(first, "end_turn");
    editor.ends(second, "end_turn");
    assert_eq!(editor.thread(), ["tool_call: true", "agent_message: Both done."]);
    assert_contains(world.model.requests("begin")[1].texts("user").concat(), "and this");
}

#[test]
fn a_limit_is_a_stop_reason_and_a_failure_is_an_error() {
    let world = World::new();
    world.model.script("loop", [shell("true"), error(401)]);
    let mut editor = Editor::start(&world, &["--max-steps", "1"]);

    let prompt = editor.send_prompt("loop");
    editor.ends(prompt, "max_turn_requests");
    assert_contains(editor.thread().last().unwrap(), "Stopped: ");

    let again = json!({ "prompt": [{ "type": "text", "text": "again" }] });
    assert_contains(editor.refused(-32603, "session/prompt", again), "a scripted failure");
    assert_lacks(editor.thread().concat(), "a scripted failure");
}

#[test]
fn a_killed_supervisor_loses_nothing_and_a_stopped_one_is_reported() {
    let (world, gates) = (World::new(), [Gate::new(), Gate::new()]);
    let script = [shell("true"), say("Survived.").held(&gates[0]), say("Again.").held(&gates[1])];
    world.model.script("work", script.into_iter().chain([say("Welcome.")]));
    let mut editor = Editor::start(&world, &[]);
    let prompt = editor.send_prompt("work");
    gates[0].wait_for(1);

    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    gates[0].wait_for(2);
    gates[0].open();

    editor.ends(prompt, "end_turn");
    assert_eq!(editor.calls().iter().filter(|call| call["title"] == "true").count(), 1);
    assert!(editor.calls().iter().all(|call| call["status"] == "completed"));
    assert_eq!(editor.thread().concat().matches("Survived.").count(), 1);

    let prompt = editor.send_prompt("more");
    gates[1].wait_for(1);
    world.stell(["stop"]).run().success();
    assert_contains(editor.response(prompt)["error"]["message"].as_str().unwrap(), "stop");
    gates[1].open();
    editor.prompt("hello");
    assert_contains(editor.thread().concat(), "Again.");
    assert_contains(world.model.requests("work").pop().unwrap().texts("user").concat(), "hello");
}
