//! Kinds of agent, their models, and the coordinator.

use super::*;

#[test]
fn a_role_that_reads_has_no_worktree_and_the_kernel_keeps_it_from_writing() {
    let world = World::new();
    world.write("try.sh", "cat README.md; touch made");
    let tries =
        |id, fields| job(&world, id, fields, [shell("sh try.sh").and(write_file("made", ""))]);
    let readers = ["explore", "plan", "review"].map(|role| tries(role, json!({ "agent": role })));

    delegate(&world, readers.into_iter().chain([tries("shared", json!({ "isolation": "none" }))]));

    for id in ["explore", "plan", "review", "shared"] {
        assert_ended(&world, id, "unchanged unknown");
        let created = session_of(&world, id).only("session.created");
        assert_eq!(created.text("workspace"), world.project.to_str().unwrap());
        assert_contains(world.model.told(&format!("<{id}>"), 0), "# A project");
    }
    let explorer = &world.model.requests("<explore>")[0];
    assert_contains(&explorer.texts("system")[0], "You explore");
    assert_lacks(explorer.body["tools"].to_string(), "\"name\":\"write_file\"");
    assert!(!world.exists("made"));
}

#[test]
fn what_a_verifying_agent_changes_is_thrown_away_and_does_not_help_its_check() {
    let world = World::new();
    world.set("agents.repairs", 0);
    let tries = |id, verify| {
        job(&world, id, json!({ "agent": "verify", "verify": verify }), [shell("touch made; ls")])
    };

    delegate(&world, [tries("ash", "test -e README.md"), tries("elm", "test -e made")]);

    assert_contains(world.model.told("<ash>", 0), "made");
    assert_ended(&world, "ash", "unchanged pass");
    assert_ended(&world, "elm", "rejected fail");
    assert_eq!(world.sh("git status --short; git branch --list 'stell/*'"), "");
}

#[test]
fn a_task_has_its_own_model_and_hands_it_down() {
    let world = World::new();
    world.set("agents.models.fast", "scripted/small");
    world.model.script("<below>", []);
    let jobs = [
        job(&world, "named", json!({ "model": "scripted/large" }), [task("<below>")]),
        job(&world, "short", json!({ "model": "fast" }), []),
        job(&world, "plain", json!({}), []),
    ];

    delegate(&world, jobs);

    let model = |prompt| world.model.requests(prompt).pop().unwrap().body["model"].clone();
    let models = ["<named>", "<below>", "<short>", "<plain>", "parent"].map(model);
    assert_eq!(models, ["large", "large", "small", "model", "model"]);
}

#[test]
fn a_coordinator_is_refused_edits_and_commands_and_its_subagents_are_not() {
    let world = World::new();
    let own = write_file("own", "").and(shell("touch own"));
    let read = call("read_file", json!({ "path": "made" }));
    lead(
        &world,
        [own, graph([job(&world, "ash", json!({}), [write_file("made", "by ash")])]), read],
    );

    world.stell(["exec", "--coordinator", "parent"]).run().success();

    let refusals = world.model.results("parent", 0);
    assert!(refusals.iter().all(|it| it.contains("You are the coordinator")), "{refusals:?}");
    assert_contains(world.model.told("parent", 2), "by ash");
    assert!(!world.exists("own"));
}
