//! Tasks that depend on each other.

use super::*;

#[test]
fn a_task_starts_from_the_merged_work_and_the_reports_of_its_dependencies() {
    let world = World::new();
    let side = |id| job(&world, id, json!({}), [write_file(id, id), say(format!("{id} is made"))]);
    let top = job(
        &world,
        "top",
        json!({ "depends_on": ["left", "right"] }),
        [shell("cat left right >both")],
    );

    let told = delegate(&world, [top, side("left"), side("right"), side("aside")]);

    assert_eq!(world.read("both"), "leftright");
    assert_contains(heard(&world, "<top>"), "> left is made");
    assert_contains(heard(&world, "<top>"), "> right is made");
    assert_lacks(heard(&world, "<top>"), "aside");
    assert!(told.starts_with("## Task top"), "{told}");
}

#[test]
fn a_failure_blocks_what_depends_on_it_and_nothing_else() {
    let world = World::new();
    let after = |id, needs| job(&world, id, json!({ "depends_on": [needs] }), [write_file(id, "")]);
    let jobs = [
        job(&world, "broken", json!({}), [error(400)]),
        job(&world, "sound", json!({}), []),
        after("next", "broken"),
        after("last", "next"),
        after("apart", "sound"),
    ];

    let told = delegate(&world, jobs);

    assert_ended(&world, "next", "skipped blocked");
    assert_ended(&world, "last", "skipped blocked");
    assert_ended(&world, "apart", "merged unknown");
    assert_contains(told, "Task next never started. Verdict: BLOCKED\nIt depends on broken");
    assert_eq!(world.sessions().len(), 4);
}

#[test]
fn a_graph_with_one_mistake_is_refused_whole() {
    let world = World::new();
    let mistakes = [
        (json!({ "id": "odd", "depends_on": ["odd"] }), "cycle"),
        (json!({ "depends_on": ["nowhere"] }), "unknown id \"nowhere\""),
        (json!({ "id": "fine" }), "Two tasks"),
        (json!({ "agent": "wizard" }), "no agent \"wizard\""),
        (json!({ "model": "nobody/model" }), "nobody"),
    ];
    let with = |(fields, _): &(Value, _)| {
        let mut odd = fields.clone();
        odd["prompt"] = "<odd>".into();
        graph([job(&world, "fine", json!({}), []), odd])
    };
    lead(&world, mistakes.iter().map(with));

    world.exec("parent").success();

    for (step, (_, cause)) in mistakes.iter().enumerate() {
        assert_contains(world.model.told("parent", step), cause);
    }
    assert_eq!(world.session("parent").all("task.created"), []);
}

#[test]
fn a_task_can_depend_on_one_of_an_earlier_call() {
    let world = World::new();
    let first = job(&world, "first", json!({}), [say("The answer is 42.")]);
    let second = job(&world, "second", json!({ "depends_on": ["first", ""] }), []);
    lead(&world, [graph([first]), graph([second])]);

    world.exec("parent").success();

    assert_contains(heard(&world, "<second>"), "The answer is 42.");
}

#[test]
fn a_task_in_the_background_returns_at_once_and_its_report_keeps_the_turn_open() {
    let (world, gate) = (World::new(), Gate::new());
    let slow = [write_file("slow", "").held(&gate), say("Slow but sure.")];
    let slow = job(&world, "slow", json!({ "background": true }), slow);
    world
        .model
        .script("parent", [graph([slow]), write_file("own", ""), say("Waiting."), say("All in.")]);

    let run = world.stell(["exec", "parent"]).start();
    wait_until("the parent's answer", || world.session("parent").all("model.completed").len() == 3);
    gate.open();

    assert_eq!(run.wait().success().stdout, "All in.\n");
    assert_eq!(heard(&world, "parent").matches("> Slow but sure.").count(), 1);
    assert!(world.exists("own") && world.exists("slow"));
}

#[test]
fn a_fork_extends_its_parents_request_unchanged() {
    let world = World::new();
    world.model.improvise("parent", |request| {
        match (request.step(), request.texts("user").concat().contains("<twin>")) {
            (0, _) => shell("echo a lighthouse"),
            (1, _) => call("task", json!({ "id": "twin", "prompt": "<twin>", "fork": true })),
            (2, true) => write_file("made", ""),
            _ => say("Done."),
        }
    });

    world.exec("parent").success();

    let requests = world.model.requests("parent");
    let (parents, forks) = (&requests[1], &requests[2]);
    assert_contains(forks.texts("user").concat(), "<twin>");
    assert_eq!(&forks.messages()[..parents.messages().len()], parents.messages());
    assert_eq!(forks.body["tools"], parents.body["tools"]);
    assert_ended(&world, "twin", "merged unknown");
}
