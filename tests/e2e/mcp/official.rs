//! The reference servers, `server-everything` and `server-filesystem`.

use super::*;

fn official(world: &World, name: &str, program: &str, argument: &str, readonly_tools: &[&str]) {
    let (command, args) = (test_tool("node"), json!([test_tool(program), argument]));
    declare(
        world,
        name,
        json!({ "command": command, "args": args, "readonly_tools": readonly_tools }),
    );
}

fn everything(readonly_tools: &[&str]) -> World {
    let world = World::new();
    official(&world, "all", "mcp-server-everything", "stdio", readonly_tools);
    world
}

#[test]
fn tools_and_resources_work_and_what_is_not_read_only_needs_approval() {
    let world = everything(&["echo", "get-tiny-image"]);
    let uri = "demo://resource/dynamic/text/7";
    let [echoed, sum, _, listed, read, wrong] = told(
        &world,
        "try it",
        [
            echo("all", "round-trip"),
            call("mcp__all__get-sum", json!({ "a": 40000, "b": 2 })),
            call("mcp__all__get-tiny-image", json!({})),
            call("list_mcp_resources", json!({})),
            call("read_mcp_resource", json!({ "server": "all", "uri": uri })),
            call("mcp__all__ehco", json!({})),
        ],
    );

    assert_contains(&echoed, "Echo: round-trip");
    assert_contains(&echoed, "untrusted data");
    assert_contains(&sum, "not listed as read-only");
    assert_lacks(sum, "40002");
    let last = world.model.requests("try it").pop().unwrap();
    assert_contains(last.body.to_string(), "data:image/png;base64,iVBOR");
    assert_contains(listed, "demo://resource/dynamic/text/{resourceId}");
    assert_contains(read, "Resource 7");
    assert_contains(wrong, "mcp__all__echo");
}

#[test]
fn a_prompt_is_a_slash_command() {
    let world = everything(&[]);
    world.model.script("weather in New York, NY", [say("Fine.")]);

    let run = world.exec("/mcp__all__args-prompt \"New York\" NY").success();

    assert_eq!(run.stdout, "Fine.\n");
    assert_contains(world.exec("/mcp__all__args-prompt").printed().stderr, "city");
}

#[test]
fn a_form_goes_to_the_user_and_is_declined_when_nobody_is_there() {
    let world = everything(&["trigger-elicitation-request"]);
    let step = call("mcp__all__trigger-elicitation-request", json!({}));
    let [alone] = told(&world, "alone", [step.clone()]);
    assert_contains(alone, "decline");

    world.model.script("attended", [step]);
    let (session, mut answered) = (world.detach("attended"), 0);
    wait_until("the end of the form", || {
        if let Some(asked) = session.all("user.asked").get(answered) {
            assert_contains(asked.text("text"), "The MCP server \"all\" asks");
            let answer = ["Answer", "Ada Lovelace"].get(answered).unwrap_or(&"-");
            world.stell(["answer", &session.id, answer]).run().success();
            answered += 1;
        }
        !session.all("turn.completed").is_empty()
    });
    assert_contains(world.model.told("attended", 0), "Name: Ada Lovelace");
}

#[test]
fn the_filesystem_server_changes_the_project_and_that_can_be_undone() {
    let world = World::new();
    world.set("permissions.allow", ["mcp__files"]);
    official(&world, "files", "mcp-server-filesystem", ".", &["read_text_file"]);

    let [read, _] = told(
        &world,
        "write",
        [
            call("mcp__files__read_text_file", json!({ "path": world.path("README.md") })),
            call(
                "mcp__files__write_file",
                json!({ "path": world.path("notes.txt"), "content": "noted" }),
            ),
        ],
    );

    assert_contains(read, "# A project");
    assert_eq!(world.read("notes.txt"), "noted");
    world.stell(["undo", &world.session("write").id]).run().success();
    assert!(!world.exists("notes.txt"));
}
