//! The walls and rules that hold for commands hold for jobs.

use super::*;

in_every_sandbox!(
    a_job_is_confined_as_a_command_is,
    a_protected_file_that_a_job_writes_between_turns_is_put_back,
);

fn a_job_is_confined_as_a_command_is(world: World) {
    world.write(world.home.join(".ssh/key"), "a secret");
    let script = "touch inside ../outside; ln -s ~/.ssh/key link; cat link; env";
    world.write("try.sh", script);
    world.model.script("work", [start("sh try.sh"), output_at_the_end()]);

    world.exec("work").success();

    assert!(world.exists("inside") && !world.exists("../outside"));
    let told = world.model.told("work", 1);
    assert_contains(&told, "HTTPS_PROXY=");
    assert_lacks(&told, "a secret");
    assert_lacks(&told, KEY);
}

fn a_protected_file_that_a_job_writes_between_turns_is_put_back(world: World) {
    world.write("plant.sh", format!("{}; touch ordinary .envrc", after("go")));
    world.model.script("work", [start("sh plant.sh"), say("Started."), say("Still there.")]);
    world.exec("work").success();
    let session = world.session("work");
    next_turn(&world, &session, &[]);

    world.write("go", "");

    wait_until("a warning", || {
        let warnings = session.all("session.warning");
        warnings.iter().any(|warning| warning.text("message").contains(".envrc is protected"))
    });
    assert!(world.exists("ordinary") && !world.exists(".envrc"));
}

#[test]
fn a_deny_rule_holds_for_a_jobs_command_and_for_what_is_typed_into_it() {
    let world = World::new();
    world.set("permissions.deny", ["run_shell(touch *)"]);
    world.write("prompt.sh", "exec bash --norc");
    let type_in = |input| call("bg_output", json!({ "job": "j1", "input": input, "wait_s": 0.1 }));
    let attempts = ["touch x", "tou\\", "ch x", "echo \x15touch x", "echo x", "^echo^touch"];
    let mut script =
        vec![start("touch x"), call("bg_start", json!({ "command": "sh prompt.sh", "pty": true }))];
    script.extend(attempts.map(type_in));
    script.extend([type_in("mkdir allowed; exit"), output_at_the_end()]);
    world.model.script("work", script);

    world.exec("work").success();

    assert!(world.exists("allowed") && !world.exists("x"));
    for step in [0, 2] {
        assert_contains(world.model.told("work", step), "the rule `run_shell(touch *)` denies");
    }
}

#[test]
fn a_rule_that_denies_all_commands_denies_jobs() {
    let world = World::new();
    world.set("permissions.deny", ["run_shell"]);
    world.model.script("work", [start("true")]);

    world.exec("work").success();

    assert_contains(world.model.told("work", 0), "the rule `run_shell` denies");
}

#[test]
fn plan_mode_allows_a_job_that_reads_but_no_input() {
    let world = World::new();
    world.set("mode", "plan");
    let type_in = call("bg_output", json!({ "job": "j1", "input": "ls" }));
    let reader = call("bg_start", json!({ "command": "cat", "pty": true }));
    world.model.script("work", [start("touch x"), reader, type_in]);

    world.exec("work").success();

    assert_contains(world.model.told("work", 0), "plan mode");
    assert_contains(world.model.told("work", 1), "Started job j1");
    assert_contains(world.model.told("work", 2), "plan mode allows no input");
}
