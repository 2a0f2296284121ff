//! What a run repeats, and what it reports.

use nix::sys::signal::Signal;

use super::{played, record, run, runs, tamper};
use crate::harness::*;

in_every_sandbox!(a_run_repeats_a_session_elsewhere_and_leaves_the_project_alone);

fn a_run_repeats_a_session_elsewhere_and_leaves_the_project_alone(world: World) {
    world.write("data.bin", b"\xff\0\xfe");
    world.write("tool", "#!/bin/sh\r\n");
    world.sh("chmod +x tool; ln -s tool link; git add .; git commit -qm More");
    let absolute = world.path("README.md");
    let script =
        "pwd | tee where; date -Is; cksum data.bin link; test -x tool; git status -s; rm tool";
    world.model.script("work", [write_file(absolute.to_str().unwrap(), "New\n"), shell(script)]);
    world.exec("work").success();
    assert_eq!(record(&world).stdout, "work\n");
    world.sh("git checkout -q .; rm where");

    assert_contains(run(&world).success().stdout, "work: passed");

    assert_eq!(world.sh("git status -s"), "?? .stell/\n");
    assert_lacks(world.sh("cat .stell/scenarios/work/*"), world.root().to_str().unwrap());
    let session = played(&world);
    assert_eq!(session.all("worker.started").len(), 1);
    assert_contains(world.stell(["diff", &session.id]).run().success().stdout, "+New");
}

#[test]
fn a_run_says_which_events_and_files_differ_and_the_history_keeps_that() {
    let world = World::new();
    world.write("input", "a\nb\n");
    world.model.script("work", [shell("sort -r input | tee output"), shell("echo same")]);
    world.exec("work").success();
    record(&world);
    // As an editor on another system would save them.
    world.sh(
        r"cd .stell/scenarios/work; sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' scenario.json start.jsonl",
    );
    run(&world).success();
    tamper(&world, "start.jsonl", r"a\nb", r"a\nc");

    let printed = run(&world).exits(1).stdout;

    assert_contains(&printed, "work: 2 differences");
    assert_contains(&printed, "tool.completed of main differs");
    assert_contains(&printed, "the file output differs\n    -b\n    +c\n     a\n");
    let history = runs(&world);
    let summary = history.iter().map(|run| json!([run["number"], run["passed"]]));
    assert_eq!(Value::from_iter(summary), json!([[2, false], [1, true]]));
    let first = played(&world).all("tool.completed").remove(0);
    assert_eq!(history[0]["differences"][0]["seq"].as_u64(), first.seq);
    assert_contains(world.stell(["scenario", "list"]).run().success().stdout, "2 differences");

    let accept = ["scenario", "record", &played(&world).id, "--name", "work", "--replace"];
    world.stell(accept).run().success();
    assert_contains(world.read(".stell/scenarios/work/end.jsonl"), r"c\na");
    run(&world).success();
}

#[test]
fn answers_steering_failures_undos_and_the_users_edits_come_again() {
    let (world, gate) = (World::new(), Gate::new());
    let ask = call("ask_user", json!({ "question": "Which?" }));
    let first =
        [ask, write_file("refused", ""), write_file("allowed", "1\n"), say("One.").held(&gate)];
    let rest = [say("Steered."), shell("cat README.md allowed > both"), error(400)];
    world.model.script("work", first.into_iter().chain(rest));
    world.stell(["exec", "--detach", "--mode", "ask", "work"]).run().success();
    let session = world.session("work");
    session.wait_for("user.asked");
    world.stell(["answer", &session.id, "The blue one"]).run().success();
    for (count, answer) in [(1, "deny"), (2, "approve")] {
        wait_until("a question", || session.all("permission.requested").len() == count);
        world.stell([answer, &session.id]).run().success();
    }
    gate.wait_for(1);
    let go_on = ["exec", "--session", &session.id];
    world.stell(go_on).args(["--detach", "And this."]).run().success();
    gate.open();
    session.wait_for("turn.completed");
    world.write("README.md", "Edited between turns\n");
    world.stell(go_on).args(["--mode", "auto", "More."]).run().exits(1);
    world.stell(["undo", &session.id]).run().success();
    world.stell(["compact", &session.id]).run().printed();
    record(&world);

    run(&world).success();

    let again = played(&world);
    assert_contains(again.all("tool.completed")[0].text("output"), "The blue one");
    assert_eq!(again.only("tool.failed").text("output"), "Denied. The user said no.");
    assert_eq!(again.all("turn.completed")[0].text("answer"), "Steered.");
    assert_contains(world.stell(["diff", &again.id]).run().success().stdout, "+Edited between");
}

#[test]
fn a_run_ends_when_its_client_or_its_supervisor_does() {
    let world = World::new();
    world.model.script("work", [shell("true quickly")]);
    world.exec("work").success();
    record(&world);
    tamper(&world, "replies.jsonl", "true quickly", "sleep 1000");
    let start = |number: u32| {
        let client = world.stell(["scenario", "run"]).start();
        let is_it = |it: &Session| {
            it.all("turn.started").iter().any(|it| it.text("model") != "scripted/model")
        };
        let is_open = |it: &Session| is_it(it) && it.all("turn.failed").is_empty();
        let session =
            wait_for(&format!("run {number}"), || world.sessions().into_iter().find(is_open));
        session.wait_for("tool.started");
        (client, session)
    };

    let (client, session) = start(1);
    assert_contains(run(&world).exits(1).stderr, "running already");
    drop(client);
    assert_eq!(session.wait_for("turn.failed").text("cause"), "cancelled");
    world.stell(["stop"]).run().success();

    let (client, session) = start(2);
    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    client.wait().exits(1);
    assert_eq!(runs(&world), Vec::<Value>::new());
    assert_eq!(session.wait_for("turn.failed").text("cause"), "cancelled");
}
