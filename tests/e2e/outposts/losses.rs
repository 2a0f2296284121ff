//! Losing a pod, the way to it, or its supervisor.

use std::time::Duration;

use nix::sys::signal::Signal;

use super::*;
use crate::cluster::{Cluster, Hitch, Relay};

#[test]
fn a_pod_that_is_killed_in_mid_step_is_followed_by_one_with_the_last_checkpoint() {
    let world = World::new();
    let cluster = Cluster::start(&world);
    world.write(".gitignore", "built\n");
    world.set("worktrees.setup", "echo prepared >built");
    world.model.script(TOP, [task(CHILD)]);
    let steps =
        ["echo kept >before; rm README.md", "touch during; sleep 600", "cat built; ls >after"];
    world.model.script(CHILD, steps.map(shell));

    let run = world.stell(["exec", TOP]).start();
    let child = world.session(CHILD);
    wait_until("the second command", || child.all("tool.started").len() == 2);
    let volumes = cluster.api().jobs[0].pod.as_ref().unwrap().folder.clone();
    wait_until("its file", || files_under(&volumes).iter().any(|it| it.ends_with("during")));
    cluster.api().jobs[0].pod.as_mut().unwrap().kill();
    run.wait().success();

    assert_contains(child.only("worker.lost").text("cause"), "was lost with the pod");
    assert_contains(world.model.told(CHILD, 1), "interrupted");
    assert_contains(world.model.told(CHILD, 2), "prepared");
    assert_eq!(world.read("after"), "after\nbefore\nbuilt\n");
    assert!(world.exists("before") && !world.exists("README.md") && !world.exists("built"));
    cluster.wait_until_empty(2);
}

#[test]
fn a_pod_that_is_cut_off_is_fenced_out_and_no_credential_lets_in_a_second() {
    let (world, gate) = (World::new(), Gate::new());
    let cluster = Cluster::start(&world);
    let relay = Relay::start(&world, &cluster, Duration::ZERO);
    world.model.script(TOP, [task(CHILD)]);
    world.model.script(CHILD, [shell("echo once >>count").held(&gate)]);

    let run = world.stell(["exec", TOP]).start();
    gate.wait_for(1);
    // Its node does not hear of the deletion either.
    let mut old = cluster.api().jobs[0].pod.take().unwrap();
    relay.cut();
    gate.wait_for(2);
    assert_eq!(old.exit_code(), None);
    for (job, name) in [(0, "twin-of-the-old"), (1, "twin-of-the-new")] {
        let api = cluster.api();
        let mut twin = api.jobs[job].run(&api.node, name);
        drop(api);
        assert_eq!(wait_for("the twin's end", || twin.exit_code()), 1);
        assert_contains(twin.log(), "credential is spent");
    }
    gate.open();
    run.wait().success();

    assert!(!files_under(&old.folder).iter().any(|file| file.ends_with("count")));
    assert_eq!(world.read("count"), "once\n");
    cluster.wait_until_empty(2);
}

#[test]
fn work_that_is_cancelled_while_it_has_no_pod_is_kept_on_a_branch() {
    let (world, gate) = (World::new(), Gate::new());
    let cluster = Cluster::start(&world);
    world.model.script(TOP, [task(CHILD)]);
    world.model.script(CHILD, [shell("echo half >work"), say("Never sent.").held(&gate)]);
    let run = world.stell(["exec", TOP]).start();
    gate.wait_for(1);

    cluster.api().hitches.insert("stell", Hitch::Pending(json!({})));
    cluster.api().jobs[0].pod.as_mut().unwrap().kill();
    wait_until("a second Job", || cluster.api().jobs.len() == 2);
    world.stell(["cancel", world.session(TOP).id.as_str()]).run().success();

    run.wait().exits(130);
    assert_eq!(world.sh(format!("git show stell/{}:work", world.session(CHILD).id)), "half\n");
    cluster.wait_until_empty(2);
}

#[test]
fn the_next_supervisor_removes_the_jobs_of_a_killed_one_and_otherwise_leaves_the_cluster_alone() {
    let (world, gate) = (World::new(), Gate::new());
    let cluster = Cluster::start(&world);
    world.model.script(TOP, [task(CHILD)]);
    world.model.script(CHILD, [shell("echo one >first"), shell("cp first second").held(&gate)]);
    let top = world.detach(TOP);
    gate.wait_for(1);

    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    wait_for("the pod's own end", || cluster.api().jobs[0].pod.as_mut().unwrap().exit_code());
    assert!(!cluster.api().jobs[0].is_deleted);
    gate.open();
    world.stell(["attach", top.id.as_str()]).run().success();

    assert_eq!(world.read("second"), "one\n");
    cluster.wait_until_empty(2);
    world.stell(["stop"]).run().success();
    assert!(files_under(world.stell_home.join("pods")).is_empty());
    let requests = cluster.api().requests;
    world.stell(["sessions"]).run().success();
    world.stell(["stop"]).run().success();
    assert_eq!(cluster.api().requests, requests);
}
