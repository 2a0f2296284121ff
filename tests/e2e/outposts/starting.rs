//! Who chooses a runner, and what is said of a pod that does not start.

use stell_proto::tunnel::VERSION_KEY;
use stell_proto::worker::v1::muster_client::MusterClient;

use super::*;
use crate::cluster::{Cluster, Hitch};
use crate::daemon::client::Client;

#[test]
fn a_pod_that_does_not_start_says_why_and_cancel_deletes_its_job() {
    let world = World::new();
    let cluster = Cluster::start(&world);
    let waiting = json!({ "reason": "ErrImagePull", "message": "missing:latest: not found" });
    let unpulled =
        json!({ "containerStatuses": [{ "name": "worker", "state": { "waiting": waiting } }] });
    let unplaced = json!({ "type": "PodScheduled", "status": "False", "message": "0/3 nodes" });
    let runners = [
        ("missing", Hitch::Pending(unpulled)),
        ("huge", Hitch::Pending(json!({ "conditions": [unplaced] }))),
        ("late", Hitch::Refused("pods \"p\" is forbidden: exceeded quota: team")),
    ];
    let mut tasks = Vec::new();
    for (name, hitch) in runners {
        world.set(&format!("runners.{name}.image"), name);
        cluster.api().hitches.insert(name, hitch);
        tasks.push(json!({ "prompt": format!("<{name}>"), "runner": name }));
    }
    world.model.script(TOP, [graph(tasks)]);

    let run = world.stell(["exec", TOP]).start();
    for told in ["no node takes it: 0/3 nodes", "the quota is used up: pods", "cannot be pulled"] {
        wait_until(told, || run.stderr().contains(told));
    }
    let failed = world.session("<missing>").wait_for("turn.failed");
    assert_contains(
        failed.text("message"),
        "its image cannot be pulled: missing:latest: not found",
    );
    let standing = || cluster.api().jobs.iter().filter(|job| !job.is_deleted).count();
    wait_until("the deletion of its Job alone", || standing() == 2);
    world.stell(["cancel", world.session(TOP).id.as_str()]).run().success();

    run.wait().exits(130);
    cluster.wait_until_empty(3);
}

#[test]
fn a_cluster_that_fails_for_a_while_is_waited_for_and_gets_one_job() {
    let world = World::new();
    let cluster = Cluster::start(&world);
    // The first request is lost, and then the answer to the second.
    cluster.api().failures.extend([false, true]);
    world.model.script(TOP, [task(CHILD)]);
    world.model.script(CHILD, [shell("touch late")]);

    assert_contains(world.exec(TOP).success().stderr, "the cluster is out of reach");

    assert!(world.exists("late"));
    cluster.wait_until_empty(1);
}

#[test]
fn a_pod_that_is_too_late_or_of_another_version_fails_its_task() {
    let world = World::new();
    let cluster = Cluster::start(&world);
    cluster.api().hitches.insert("stell", Hitch::Pending(json!({})));
    world.model.script(TOP, [task(CHILD)]);
    let run = world.stell(["exec", TOP]).start();

    let secret = || cluster.api().jobs.first()?.secret["address"].as_str()?.parse().ok();
    let pod = Client::dial(&wait_for("the pod's Secret", secret)).unwrap();
    let mut request = pod.signed(futures::stream::empty());
    request.metadata_mut().insert(VERSION_KEY, "0.0.1".parse().unwrap());
    pod.wait(MusterClient::new(pod.channel.clone()).join(request)).unwrap_err();
    run.wait().success();
    assert_contains(world.model.told(TOP, 0), "the image has stell 0.0.1");

    world.set("runners.pods.start_timeout_s", 1);
    world.exec(TOP).success();
    assert_contains(world.model.told(TOP, 0), "has not started in 1 s");
    cluster.wait_until_empty(2);
}

#[test]
fn a_projects_choice_of_a_runner_counts_only_once_it_is_trusted() {
    let world = World::new();
    let cluster = Cluster::start(&world);
    world.set("agents.runner", "local");
    world.write(
        ".stell/agents/far.md",
        "---\ndescription: Works elsewhere\nrunner: pods\n---\nWork.\n",
    );
    world.write(".stell/workflows/far.toml", "[[tasks]]\nprompt = '<child>'\nrunner = 'pods'\n");
    world.model.script(TOP, [graph([json!({ "prompt": CHILD, "agent": "far" })])]);
    world.model.script(CHILD, [say("Done.")]);

    assert_contains(world.exec(TOP).success().stderr, "agents.far.runner");
    assert_contains(world.stell(["run", "far"]).run().exits(2).stderr, "`stell trust`");
    assert!(cluster.api().jobs.is_empty());

    world.stell(["trust"]).run().success();
    world.exec(TOP).success();
    world.stell(["run", "far"]).run().success();
    cluster.wait_until_empty(2);
}

#[test]
fn a_task_that_can_have_no_pod_is_not_run_here_in_its_place() {
    let world = World::new();
    let cluster = Cluster::start(&world);
    let kubeconfig = world.path("kubeconfig");
    world.write(&kubeconfig, world.read(world.home.join(".kube/config")));
    world.set("runners.exposed.image", "stell");
    world.set("runners.exposed.kubeconfig", kubeconfig.to_str().unwrap());
    let on = |runner: &str| graph([json!({ "prompt": CHILD, "runner": runner })]);
    world.model.script(TOP, ["nowhere", "local", "exposed"].map(on));

    world.exec(TOP).success();
    let refusals = ["there is no runner", "cannot be `local`", "agents can change the kubeconfig"];
    for (step, refusal) in refusals.into_iter().enumerate() {
        assert_contains(world.model.told(TOP, step), refusal);
    }

    // The next one does not listen.
    world.stell(["stop"]).run().success();
    world.model.script(TOP, [task(CHILD)]);
    world.exec(TOP).success();
    assert_contains(world.model.told(TOP, 0), "stell serve --listen");
    assert_eq!(cluster.api().requests, 0);
}
