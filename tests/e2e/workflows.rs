//! Saved graphs of tasks, which `stell run` starts with no leader.

mod files;

use crate::harness::*;

const FILE: &str = ".stell/workflows/greet.toml";
const GREET: &str = r#"version = 1
description = "Greets someone"

[parameters.who]
description = "Whom to greet."

[parameters.file]
default = "greeting"

[[tasks]]
id = "copy"
prompt = "Copy {{file}}"
depends_on = ["write"]

[[tasks]]
id = "write"
prompt = "Greet {{who}}"
verify = 'test "$(cat {{file}})" = "Hello, {{who}}"'
"#;

fn run<'a>(world: &World, arguments: impl IntoIterator<Item = &'a str>) -> Finished {
    world.stell(["run"].into_iter().chain(arguments)).run()
}

#[test]
fn a_workflow_runs_in_order_and_its_values_stay_text() {
    let world = World::new();
    world.write(world.stell_home.join("workflows/greet.toml"), GREET);
    let who = r#"O'Neil"; exit 1; $(exit 1) `x` {{file}}"#;
    world.model.script("Greet", [write_file("greeting", &format!("Hello, {who}"))]);
    world.model.script("Copy greeting", [shell("cp greeting copy")]);

    let run = run(&world, ["greet", &format!("who={who}")]).success();

    assert_eq!(world.read("copy"), format!("Hello, {who}"));
    assert_eq!(
        world.model.requests("Greet")[0].texts("user")[0].lines().next(),
        Some(&*format!("Greet {who}"))
    );
    assert_contains(&run.stdout, "Verdict: PASS");
    assert_contains(&run.stderr, "○ copy: Copy greeting (waits for write)");
    assert_contains(&run.stderr, "✓ [write] merged greeting (PASS)");
}

#[test]
fn a_task_that_fails_its_check_fails_the_run_and_holds_back_what_needs_it() {
    let world = World::new();
    world.set("agents.repairs", 0);
    world.write(world.stell_home.join("workflows/greet.toml"), GREET);
    world.model.script("Greet", [write_file("greeting", "Hello, you")]);

    let run = run(&world, ["greet", "who=\" -o \"1"]).exits(1);

    assert_contains(&run.stderr, "✗ [write] not merged (FAIL)");
    assert_contains(&run.stderr, "✗ [copy] not started (BLOCKED)");
    assert!(!world.exists("greeting"));
}

#[test]
fn a_projects_check_counts_only_as_it_was_trusted() {
    let world = World::new();
    world.write(FILE, GREET);
    world.write(".stell/workflows/look.toml", "[[tasks]]\nprompt = 'Look'");
    world.model.script("Look", []);
    world.model.script("Greet", [write_file("greeting", "Hello, me")]);
    world.model.script("Copy", []);

    let refusal = run(&world, ["greet", "who=me"]).exits(2).stderr;
    assert_contains(&refusal, "greet.toml:18: a project's check runs a program");
    assert_contains(&refusal, "`stell trust`");
    assert_contains(run(&world, []).success().stdout, "(needs `stell trust`) Greets someone");
    run(&world, ["look"]).success();

    assert_contains(world.stell(["trust"]).run().success().stdout, "Hello, {{who}}");
    run(&world, ["greet", "who=me"]).success();

    world.write(FILE, GREET.replace("\"greeting\"", "'other'"));
    assert_contains(run(&world, ["greet", "who=me"]).exits(2).stderr, "`stell trust`");
}

#[test]
fn whatever_is_wrong_is_said_before_anything_starts() {
    let world = World::new();
    let folder = world.stell_home.join("workflows");
    world.write(folder.join("greet.toml"), GREET);
    world.write(folder.join("role.toml"), "[[tasks]]\nprompt = 'a'\nagent = 'wizard'");
    world.write(folder.join("model.toml"), "[[tasks]]\nprompt = 'a'\n\nmodel = 'no/such'");

    for (arguments, cause) in [
        (&["greet"][..], "greet.toml:4: who needs a value\nhint: add who=VALUE. Whom to greet."),
        (&["greet", "who=a", "whom=b"], "no parameter \"whom\"; it has who, file"),
        (&["greet", "who=a", "who=b"], "who is given twice"),
        (&["greet", "who"], "`=` and its value"),
        (&["../config"], "there is no workflow \"../config\"\nhint: there are: greet, model, role"),
        (&["role"], "role.toml:3: There is no agent \"wizard\""),
        (&["model"], "model.toml:4: "),
    ] {
        assert_contains(run(&world, arguments.iter().copied()).exits(2).stderr, cause);
    }
    assert!(world.sessions().is_empty());
}
