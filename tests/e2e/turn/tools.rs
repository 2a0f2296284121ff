//! The calls of a turn: that they run, in what order, and what the model hears of them.

use crate::harness::*;

in_every_sandbox!(an_agent_mends_a_failing_test_with_every_tool);

fn an_agent_mends_a_failing_test_with_every_tool(world: World) {
    world.write("src/sum.sh", "sum() { echo $(($1 - $2)); }\n");
    world.write("test.sh", ". src/sum.sh\n[ $(sum 2 3) = 5 ] && echo passed\n");
    let edit = json!({ "path": "src/sum.sh", "old_string": "$1 - $2", "new_string": "$1 + $2" });
    let patch = "--- a/README.md\n+++ b/README.md\n@@ -1 +1,2 @@\n # A project\n+It adds.\n";
    let steps = [
        (shell("sh test.sh; echo \"status $?\""), "status 1"),
        (call("list_dir", json!({ "path": "." })), "test.sh"),
        (call("glob", json!({ "pattern": "**/*.sh" })), "src/sum.sh"),
        (call("grep", json!({ "pattern": r"sum\(\)" })), "src/sum.sh"),
        (call("read_file", json!({ "path": "src/sum.sh" })), "$1 - $2"),
        (call("edit_file", edit), "sum.sh"),
        (call("apply_patch", json!({ "patch": patch })), "README.md"),
        (write_file("docs/sum.md", "It adds.\n"), "sum.md"),
        (task("note the change"), "Noted."),
        (shell("sh test.sh"), "passed"),
    ];
    world.model.script("mend", steps.iter().map(|(reply, _)| reply.clone()));
    world.model.script("note the change", [write_file("CHANGES", "sum adds\n"), say("Noted.")]);

    world.exec("mend").success();

    assert_eq!(world.session("mend").all("tool.failed"), []);
    for (step, (_, expected)) in steps.iter().enumerate() {
        assert_contains(world.model.told("mend", step), expected);
    }
    assert_eq!(world.read("README.md"), "# A project\nIt adds.\n");
    assert_eq!(world.read("docs/sum.md"), "It adds.\n");
    assert_eq!(world.read("CHANGES"), "sum adds\n");
}

#[test]
fn a_call_is_judged_and_logged_before_it_runs() {
    let world = World::new();
    world.model.script("look", [call("list_dir", json!({})), shell("true")]);

    world.exec("look").success();

    let events = world.session("look").events();
    let of_calls =
        events.iter().filter(|it| it.data["call_id"].as_str().is_some_and(|id| !id.is_empty()));
    let kinds: Vec<_> = of_calls.map(|event| event.kind.as_str()).collect();
    let each =
        ["model.tool_call_requested", "permission.resolved", "tool.started", "tool.completed"];
    assert_eq!(kinds, each.repeat(2));
}

/// A question holds the first read for as long as the test likes.
#[test]
fn reads_of_one_step_overlap_and_their_results_keep_their_order() {
    let world = World::new();
    world.set("permissions.ask", ["read_file(slow.txt)"]);
    world.write("slow.txt", "tortoise\n");
    world.write("quick.txt", "hare\n");
    let read = |path| call("read_file", json!({ "path": path }));
    world.model.script("race", [read("slow.txt").and(read("quick.txt"))]);

    let session = world.detach("race");
    session.wait_for("permission.requested");
    assert_contains(session.wait_for("tool.completed").text("output"), "hare");
    world.stell(["approve", &session.id]).run().success();
    session.wait_for("turn.completed");

    let results = world.model.results("race", 0);
    assert_contains(&results[0], "tortoise");
    assert_contains(&results[1], "hare");
}

#[test]
fn calls_that_may_write_run_one_after_the_other() {
    let world = World::new();
    let read = call("read_file", json!({ "path": "order" }));
    world.model.script("count", [shell("echo 1 >order").and(shell("echo 2 >>order")).and(read)]);

    world.exec("count").success();

    let mut kinds: Vec<_> = world.session("count").events().into_iter().map(|it| it.kind).collect();
    kinds.retain(|kind| kind.starts_with("tool."));
    assert_eq!(kinds, ["tool.started", "tool.completed"].repeat(3));
    assert_eq!(world.read("order"), "1\n2\n");
}

#[test]
fn a_wrong_call_is_explained_to_the_model_and_the_turn_goes_on() {
    let world = World::new();
    let wrong = [
        (call("teleport", json!({})), "teleport"),
        (call("write_file", json!({ "path": "wrong" })), "content"),
        (call("write_file", json!({ "path": "wrong", "content": 7 })), "content"),
        (call("write_file", r#"{"path": "wrong", "content": "cut o"#), "JSON"),
        (call("run_shell", r#"["touch", "wrong"]"#), "object"),
        (call("task", json!({})), "prompt"),
    ];
    let replies = wrong.iter().map(|(reply, _)| reply.clone());
    world.model.script("fumble", replies.chain([write_file("right", "")]));

    world.exec("fumble").success();

    for (step, (_, explanation)) in wrong.iter().enumerate() {
        assert_contains(world.model.told("fumble", step), explanation);
    }
    let failures = world.session("fumble").all("tool.failed");
    let causes: Vec<_> = failures.iter().map(|failure| failure.text("cause")).collect();
    assert_eq!(
        causes,
        [["unknown_tool"].as_slice(), &["invalid"].repeat(wrong.len() - 1)].concat()
    );
    assert!(!world.exists("wrong") && world.exists("right"));
}

#[test]
fn a_wrong_call_does_not_stop_the_others_of_its_step() {
    let world = World::new();
    let missing = call("read_file", json!({ "path": "missing.txt" }));
    world.model.script("mix", [call("teleport", json!({})).and(missing).and(shell("echo fine"))]);

    world.exec("mix").success();

    let results = world.model.results("mix", 0);
    assert_contains(&results[1], "missing.txt");
    assert_contains(&results[2], "fine");
}

#[test]
fn a_command_that_fails_or_is_silent_still_has_a_result() {
    let world = World::new();
    world.model.script("try", [shell("echo oops >&2; exit 42"), shell("true")]);

    world.exec("try").success();

    assert_contains(world.model.told("try", 0), "oops");
    assert_contains(world.model.told("try", 0), "42");
    assert_ne!(world.model.told("try", 1).trim(), "");
}
