//! How many subagents run, how deep they go, and who answers for them.

use super::assert_outcomes;
use crate::harness::*;

/// The most children that had a worker in one moment, going by the times in their logs.
fn most_at_once(world: &World, children: &[&str]) -> usize {
    let span = |prompt: &&str| {
        let child = world.session(prompt);
        child.only("worker.started").time..child.only("turn.completed").time
    };
    let spans: Vec<_> = children.iter().map(span).collect();
    let at = |time| spans.iter().filter(|span| span.contains(time)).count();
    spans.iter().map(|span| at(&span.start)).max().unwrap()
}

/// Scripts `level 0` to `level N`, each of which leaves a file and hands on to the next.
fn script_a_chain(world: &World, deepest: u32) {
    for level in 0..=deepest {
        let next = (level < deepest).then(|| task(&format!("level {}", level + 1)));
        let mark = write_file(&format!("levels/{level}"), "");
        world.model.script(&format!("level {level}"), [mark].into_iter().chain(next));
    }
}

#[test]
fn children_run_side_by_side_up_to_max_parallel_and_the_rest_queue() {
    let (world, gate) = (World::new(), Gate::new());
    world.set("agents.max_parallel", 2);
    let names = ["ash", "elm", "fir", "oak", "yew"];
    world.model.script("parent", [tasks(names)]);
    for name in names {
        world.model.script(name, [write_file(name, "").held(&gate), say(format!("<{name}>"))]);
    }

    let run = world.stell(["exec", "parent"]).start();
    gate.wait_for(2);
    gate.open();
    run.wait().success();

    assert_eq!(most_at_once(&world, &names), 2);
    assert_outcomes(&world, ["merged"; 5]);
    let told = world.model.told("parent", 0);
    assert!(names.map(|name| told.find(&format!("<{name}>")).unwrap()).is_sorted(), "{told}");
}

#[test]
fn several_task_calls_in_one_step_run_side_by_side() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("parent", [task("ash").and(task("elm"))]);
    for name in ["ash", "elm"] {
        world.model.script(name, [write_file(name, "").held(&gate)]);
    }

    let run = world.stell(["exec", "parent"]).start();
    gate.wait_for(2);
    gate.open();

    run.wait().success();
    assert!(world.exists("ash") && world.exists("elm"));
}

#[test]
fn a_child_that_waits_for_its_own_gives_up_its_place() {
    let world = World::new();
    world.set("agents.max_parallel", 1);
    script_a_chain(&world, 3);

    world.exec("level 0").success();

    assert_eq!(world.sh("ls levels"), "0\n1\n2\n3\n");
}

#[test]
fn depth_is_bounded_at_three_unless_set() {
    for (setting, deepest) in [(None, 3), (Some(1), 1), (Some(0), 0)] {
        let world = World::new();
        if let Some(depth) = setting {
            world.set("agents.max_depth", depth);
        }
        script_a_chain(&world, 5);

        world.exec("level 0").success();

        assert_eq!(world.sh("ls levels"), world.sh(format!("seq 0 {deepest}")));
        assert_contains(world.model.told(&format!("level {deepest}"), 1), "agents.max_depth");
    }
}

#[test]
fn max_count_bounds_the_whole_tree_for_one_turn() {
    let world = World::new();
    world.set("agents.max_count", 2);
    world.model.script("parent", [task("child"), task("extra"), say("Spent."), task("extra")]);
    world.model.script("child", [task("grandchild")]);
    world.model.script("grandchild", []);
    world.model.script("extra", [write_file("extra", "")]);

    world.exec("parent").success();

    assert_contains(world.model.told("parent", 1), "agents.max_count");
    assert_eq!(world.sessions().len(), 3);

    world.stell(["exec", "--session", &world.session("parent").id, "again"]).run().success();
    assert!(world.exists("extra"));
}

#[test]
fn cancel_ends_the_whole_tree_and_nothing_starts_afterwards() {
    let (world, gate) = (World::new(), Gate::new());
    world.set("agents.max_parallel", 2);
    world.model.script("parent", [task("child")]);
    world.model.script("child", [tasks(["leaf"; 5])]);
    world.model.script("leaf", [say("Never sent.").held(&gate)]);
    let session = world.detach("parent");
    gate.wait_for(2);

    world.stell(["cancel", &session.id]).run().success();

    let left: Vec<_> = world.processes().iter().map(|process| process.pid).collect();
    assert_eq!(left, [world.supervisor().unwrap()]);
    for row in world.stell(["sessions", "--json"]).run().success().rows() {
        assert_eq!(row["state"], "cancelled", "{row}");
    }
    assert_eq!(world.model.requests("leaf").len(), 2);
}

#[test]
fn a_grandchilds_question_reaches_whoever_watches_the_top_session() {
    let world = World::new();
    world.set("permissions.ask", ["run_shell(touch *)"]);
    world.model.script("parent", [task("child")]);
    world.model.script("child", [task("grandchild")]);
    world.model.script("grandchild", [shell("touch approved")]);
    let session = world.detach("parent");
    let watcher = world.stell(["attach", "--json", &session.id]).start();

    wait_until("the question", || watcher.stdout().contains("permission.requested"));
    world.stell(["approve", &session.id]).run().success();

    watcher.wait().success();
    assert_contains(
        world.session("grandchild").only("permission.requested").text("subject"),
        "touch",
    );
    assert!(world.exists("approved"));
}

#[test]
fn a_parents_sandbox_level_binds_its_children() {
    for (level, may_write) in [("read-only", false), ("workspace", true)] {
        let world = World::new();
        world.model.script("parent", [task("child")]);
        world.model.script("child", [shell("cat README.md; touch made")]);

        world.stell(["exec", "--sandbox", level, "parent"]).run().success();

        assert_contains(world.model.told("child", 0), "# A project");
        assert_eq!(world.exists("made"), may_write, "{level}");
    }
}
