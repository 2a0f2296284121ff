//! Listing, loading and closing sessions, and sharing one with another client.

use nix::sys::signal::Signal;

use super::*;

#[test]
fn a_load_replays_the_conversation_before_it_answers_also_that_of_a_fork() {
    let world = World::new();
    let edit = json!({ "path": "README.md", "old_string": "A", "new_string": "The" });
    let script = [say("Editing.").and(call("edit_file", edit)), say("Edited."), say("Sure.")];
    world.model.script("fix it", script);
    world.stell(["exec", "fix it", "--model", "scripted/old"]).run().success();
    let id = world.session("fix it").id;
    let fork = world.stell(["fork", &id]).run().success().stdout;
    world.stell(["exec", "--session", &id, "only the origin has this"]).run().success();

    let (mut editor, loaded) = Editor::load(&world, fork.trim());

    let past = [
        "user_message: fix it",
        "agent_message: Editing.",
        "tool_call: Edit README.md",
        "agent_message: Edited.",
    ];
    assert_eq!(editor.thread(), past);
    assert_eq!(editor.calls()[0]["status"], "completed");
    assert_eq!(diffs(&editor.calls()[0]), json!([[world.path("README.md"), "A", "The"]]));
    let after = editor.messages().into_iter().skip_while(|it| it["result"] != loaded);
    assert_lacks(after.collect::<Value>().to_string(), "_chunk");
    editor.prompt("and now?");
    assert_contains(editor.thread().last().unwrap(), "Sure.");
    editor.leave();

    let (origin, _) = Editor::load(&world, &id);
    assert_eq!(origin.thread()[..4], past);
    assert_eq!(origin.thread()[4], "user_message: only the origin has this");
}

#[test]
fn the_list_holds_the_used_top_sessions_of_a_project_and_only_those_can_be_opened() {
    let world = World::new();
    world.model.script("lead", [task("help")]);
    world.model.script("help", [say("Helped.")]);
    world.model.script("elsewhere", [say("Far."), say("Still far.")]);
    world.write(world.home.join("other/file"), "");
    world.stell(["exec", "-C", "../other", "elsewhere"]).run().success();
    let mut editor = Editor::start(&world, &[]);
    editor.prompt("lead the way");
    let used = editor.session.clone();
    assert_eq!(editor.last("session_info_update")["title"], "lead the way");
    editor.open(json!({ "cwd": world.project, "mcpServers": [] }));

    let here = editor.ask("session/list", json!({ "cwd": world.project }));
    let [listed] = &here["sessions"].as_array().unwrap()[..] else { panic!("{here}") };
    assert_eq!([&listed["sessionId"], &listed["title"]], [&used, &json!("lead the way")]);
    let all = editor.ask("session/list", json!({}));
    assert_eq!(all["sessions"].as_array().unwrap().len(), 2);
    assert_eq!(all["sessions"][1]["cwd"], json!(world.home.join("other")));

    let named = |id: &str| json!({ "sessionId": id, "cwd": world.project, "mcpServers": [] });
    editor.refused(-32002, "session/load", named("feedbeef"));
    let subagent =
        named(world.session_by_id(used.as_str().unwrap()).only("task.started").text("child"));
    assert_contains(editor.refused(-32602, "session/load", subagent), "subagent");
    editor.session = all["sessions"][1]["sessionId"].clone();
    editor.ask("session/resume", json!({ "cwd": all["sessions"][1]["cwd"] }));
    editor.prompt("again");
    assert_lacks(editor.thread().concat(), "Far.");
    assert_contains(editor.thread().concat(), "Still far.");
    editor.leave();
}

#[test]
fn a_turn_from_another_client_is_shown_as_it_happens() {
    let world = World::new();
    world.model.script("one", [say("First."), say("Second.")]);
    let mut editor = Editor::start(&world, &[]);
    editor.prompt("one");

    world.stell(["exec", "--session", editor.id(), "two", "--mode", "plan"]).run().success();

    let thread = ["agent_message: First.", "user_message: two", "agent_message: Second."];
    wait_until("the other turn", || editor.thread() == thread);
    assert_eq!(editor.last("current_mode_update")["currentModeId"], "plan");
}

#[test]
fn closing_a_session_cancels_its_turn_and_a_terminated_agent_closes_the_rest() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("quick", [say("Quick.")]);
    world.model.script("slow", [say("Never.").held(&gate)]);
    let mut editor = Editor::start(&world, &[]);
    let slow = editor.session.clone();
    let prompt = editor.send_prompt("slow");
    gate.wait_for(1);
    editor.open(json!({ "cwd": world.project, "mcpServers": [] }));
    editor.prompt("quick");

    editor.ask("session/close", json!({ "sessionId": slow }));

    editor.ends(prompt, "cancelled");
    editor.refused(-32002, "session/prompt", json!({ "sessionId": slow, "prompt": [] }));
    world.session_by_id(slow.as_str().unwrap()).wait_for("session.closed");
    let quick = world.session_by_id(editor.id());
    assert_eq!(quick.all("session.closed"), []);
    signal(editor.agent.pid(), Signal::SIGTERM);
    quick.wait_for("session.closed");
    editor.agent.wait().success();
}

#[test]
fn a_read_only_session_stays_so_in_a_chat_and_in_an_editor() {
    let world = World::new();
    world.model.script("look", [say("One."), say("Two."), say("Three.")]);
    world.stell(["exec", "look", "--sandbox", "read-only", "--mode", "ask"]).run().success();
    let session = world.session("look");

    world.stell(["attach", "--chat", &session.id]).input("again\n").run().success();
    let (mut editor, _) = Editor::load(&world, &session.id);
    editor.prompt("once more");

    let turns = session.all("turn.started");
    let settings = Vec::from_iter(turns.iter().map(|it| [it.text("sandbox"), it.text("mode")]));
    assert_eq!(settings, [["read_only", "ask"]; 3]);
    editor.leave();
}
