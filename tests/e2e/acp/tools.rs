//! Tool calls, plans and subagents as the editor sees them, and the editor's own MCP servers.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn calls_have_kinds_locations_and_the_diffs_that_they_made() {
    let world = World::new();
    world.write("n.txt", String::from_iter((1..=9).map(|n| format!("{n}\n"))));
    let patch = "*** Begin Patch\n*** Add File: café.txt\n+hot\n*** End Patch";
    let steps = json!([{ "text": "Edit", "status": "in_progress" }]);
    world.model.script(
        "work",
        [
            say("Looking.").and(call("read_file", json!({ "path": "n.txt", "offset": 2 }))),
            call("update_plan", json!({ "steps": steps })),
            call(
                "edit_file",
                json!({ "path": "./n.txt", "old_string": "8", "new_string": "eight" }),
            ),
            write_file("README.md", "# Renamed\n"),
            call("apply_patch", json!({ "patch": patch })),
            shell("echo '```'; rm README.md"),
            call("edit_file", json!({ "path": "n.txt", "old_string": "none", "new_string": "x" })),
            call("grep", "{not json"),
        ],
    );
    // The editor knows the project by another name.
    let link = world.home.join("link");
    symlink(&world.project, &link).unwrap();
    let mut editor = Editor::initialized(&world, &[], json!({}));
    editor.open(json!({ "cwd": link, "mcpServers": [] }));

    editor.prompt("work");

    let calls = editor.calls();
    let [read, edit, write, patch, command, miss, _] = &calls[..] else { panic!("{calls:#?}") };
    let column = |name| Vec::from_iter(calls.iter().map(|it| it[name].as_str().unwrap())).join(" ");
    assert_eq!(column("kind"), "read edit edit edit execute edit search");
    assert_eq!(column("status"), "completed completed completed completed completed failed failed");
    assert_eq!(editor.thread()[..2], ["agent_message: Looking.", "tool_call: Read n.txt"]);
    let [numbers, readme, cafe] = ["n.txt", "README.md", "café.txt"].map(|name| link.join(name));
    assert_eq!(read["locations"], json!([{ "path": numbers, "line": 2 }]));
    assert_eq!(read["rawInput"], json!({ "path": "n.txt", "offset": 2 }));
    assert_eq!(diffs(edit), json!([[numbers, "5\n6\n7\n8\n9\n", "5\n6\n7\neight\n9\n"]]));
    assert_eq!(edit["locations"], json!([{ "path": numbers, "line": 8 }]));
    assert_eq!(diffs(write), json!([[readme, "# A project\n", "# Renamed\n"]]));
    assert_eq!(diffs(patch), json!([[cafe, null, "hot\n"]]));
    assert_eq!(diffs(command), json!([[readme, "# Renamed\n", ""]]));
    assert_eq!(texts(command), "````\n```\n````");
    assert_eq!(diffs(miss), json!([]));
    assert_contains(texts(miss), "old_string");
    let entry = json!({ "content": "Edit", "priority": "medium", "status": "in_progress" });
    assert_eq!(editor.last("plan")["entries"], json!([entry]));
    editor.leave();
}

#[test]
fn a_retry_and_stells_own_check_are_shown_as_calls() {
    let world = World::new();
    world.model.script("work", [write_file("a", "").after_errors(503, 1)]);
    let mut editor = Editor::start(&world, &["--verify", "ls a"]);

    editor.prompt("work");

    let calls = editor.calls();
    let [wait, _, check] = &calls[..] else { panic!("{calls:#?}") };
    assert!(calls.iter().all(|call| call["status"] == "completed"), "{calls:#?}");
    assert_contains(wait["title"].as_str().unwrap(), "Waiting: ");
    assert_eq!(check["title"], "Check: ls a");
}

#[test]
fn a_diff_leaves_out_what_the_user_changed_or_undid() {
    let world = World::new();
    world.model.script(
        "write",
        [
            write_file("a", "1\n"),
            say("A."),
            write_file("b", "2\n"),
            say("B."),
            write_file("c", "3\n"),
        ],
    );
    let mut editor = Editor::start(&world, &[]);
    editor.prompt("write");
    world.write("README.md", "mine\n");
    editor.prompt("more");
    world.stell(["undo", editor.id(), "--files-only"]).run().success();
    editor.prompt("more");

    let expected = [("a", "1\n"), ("b", "2\n"), ("c", "3\n")];
    let expected = expected.map(|(name, text)| json!([[world.path(name), null, text]]));
    assert_eq!(Vec::from_iter(editor.calls().iter().map(diffs)), expected);
    assert_contains(editor.thread().concat(), "undone");
}

#[test]
fn a_subagent_is_one_card_and_its_request_for_permission_is_forwarded() {
    let world = World::new();
    world.model.script("lead", [task("make a note"), say("All in.")]);
    let steps = [call("list_dir", json!({})), write_file("note", "hi\n"), say("Noted.")];
    world.model.script("make a note", steps);
    let mut editor = Editor::start(&world, &["--mode", "ask"]);
    let prompt = editor.send_prompt("lead");

    let question = editor.question();
    assert_eq!(question["params"]["sessionId"], editor.session);
    let title = question["params"]["toolCall"]["title"].as_str().unwrap();
    assert!(title.starts_with("Subagent ") && title.ends_with(": Write note"), "{title}");
    assert_contains(texts(&editor.calls()[1]), "List");
    editor.choose(&question, "once");

    editor.ends(prompt, "end_turn");
    let calls = editor.calls();
    let [_, subagent, _] = &calls[..] else { panic!("{calls:#?}") };
    assert!(calls.iter().all(|call| call["status"] == "completed"), "{calls:#?}");
    assert_contains(subagent["title"].as_str().unwrap(), "make a note");
    assert_contains(texts(subagent), "Merged `note`.");
    assert_contains(texts(subagent), "Noted.");
    assert_eq!(diffs(subagent), json!([[world.path("note"), null, "hi\n"]]));
    assert_eq!(editor.thread().last().unwrap(), "agent_message: All in.");
    editor.leave();
}

#[test]
fn the_editors_mcp_server_is_used_with_its_variables_which_are_not_stored() {
    let world = World::new();
    world.model.script("use it", [call("mcp__editors__get-env", json!({}))]);
    let server = json!({
        "name": "editors",
        "command": test_tool("node"),
        "args": [test_tool("mcp-server-everything"), "stdio"],
        "env": [{ "name": "FLAVOUR", "value": "plum ${HOME}" }],
    });
    let mut editor = Editor::initialized(&world, &[], json!({}));
    editor.open(json!({ "cwd": world.project, "mcpServers": [server] }));
    let prompt = editor.send_prompt("use it");

    let question = editor.question();
    assert_contains(question["params"]["toolCall"]["title"].as_str().unwrap(), "get-env");
    for stored in files_under(world.stell_home.join("sessions")) {
        assert_lacks(world.read(stored), "plum");
    }
    editor.choose(&question, "once");

    editor.ends(prompt, "end_turn");
    assert_contains(world.model.told("use it", 0), "plum ${HOME}");
}

#[test]
fn a_command_that_times_out_has_failed_and_keeps_its_diffs() {
    let world = World::new();
    let slow = json!({ "command": "echo new > made; sleep 600", "timeout_s": 2 });
    world.model.script("work", [call("run_shell", slow), say("Too slow.")]);
    let mut editor = Editor::start(&world, &[]);

    editor.prompt("work");

    let command = &editor.calls()[0];
    assert_eq!(command["status"], "failed");
    assert_contains(diffs(command).to_string(), "made");
    editor.leave();
}
