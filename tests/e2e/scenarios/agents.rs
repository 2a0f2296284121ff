//! Scenarios with several agents.

use super::{played, record, run, tamper};
use crate::harness::*;

#[test]
fn a_graph_with_a_repair_comes_again_and_a_failing_check_is_reported() {
    let world = World::new();
    let first = json!({ "id": "ash", "prompt": "<ash>", "verify": "grep right a" });
    let second = json!({ "id": "elm", "prompt": "<elm>", "depends_on": ["ash"] });
    world.model.script("work", [graph([first, second])]);
    world.model.script("<ash>", [shell("echo wrong > a"), say("Done."), shell("echo right > a")]);
    world.model.script("<elm>", [task("<oak>"), shell("pwd; cat a c > b")]);
    world.model.script("<oak>", [write_file("c", "deep\n")]);
    world.exec("work").success();
    record(&world);

    run(&world).success();
    let ended = played(&world).all("task.ended");
    assert_eq!(Vec::from_iter(ended.iter().map(|it| it.text("outcome"))), ["merged"; 2]);

    tamper(&world, "replies.jsonl", "echo right", "echo worse");
    let printed = run(&world).exits(1).stdout;
    for line in
        ["work.judged of main/ash differs", "of main/elm is missing", "the file b is missing"]
    {
        assert_contains(&printed, line);
    }
}

#[test]
fn agents_side_by_side_end_in_their_recorded_order() {
    let (world, gate) = (World::new(), Gate::new());
    let both = ["slow", "quick"].map(|id| json!({ "id": id, "prompt": format!("<{id}>") }));
    world.model.script("work", [graph(both)]);
    // With nothing held back, the one with fewer steps would be merged first.
    let resolve = shell("echo both > same");
    world.model.script("<slow>", [write_file("same", "slow\n"), say("Done.").held(&gate), resolve]);
    let steps = (0..5).map(|step| shell(format!("echo {step} > same")));
    world.model.script("<quick>", steps);
    let session = world.detach("work");
    session.wait_for("task.ended");
    gate.open();
    session.wait_for("turn.completed");
    assert_eq!(world.read("same"), "both\n");
    record(&world);

    run(&world).success();

    assert_eq!(played(&world).all("task.ended")[0].text("id"), "quick");
}

#[test]
fn attempts_and_workflows_come_again() {
    let world = World::new();
    let workflow = "[parameters.word]\n[[tasks]]\nid = \"say\"\nprompt = \"<say> {{word}}\"\n";
    world.write(".stell/workflows/greet.toml", workflow);
    world.model.script("work", [shell("echo solved > answer")]);
    world.model.script("<say>", [write_file("said", "hello\n")]);
    for arguments in
        [&["exec", "--best-of", "2", "--verify", "true", "work"][..], &["run", "greet", "word=a b"]]
    {
        world.stell(arguments.iter().copied()).run().success();
    }
    let tops = world.stell(["sessions", "--json"]).run().success().rows();
    for top in tops.iter().filter(|row| row["parent"].is_null()) {
        world.stell(["scenario", "record", top["id"].as_str().unwrap()]).run().success();
    }
    world.set("providers.scripted.api_key_env", "NO_SUCH_KEY");

    let printed = world.stell(["scenario", "run"]).run().success().stdout;

    assert_contains(&printed, "run-the-workflow-greet-word-a: passed");
    assert_contains(&printed, "work: passed");
}

#[test]
fn a_team_comes_again_and_goes_with_its_run_when_that_leaves_the_history() {
    let (world, gate) = (World::new(), Gate::new());
    let team = call("team_create", json!({ "teammates": [{ "name": "ann", "prompt": "<ann>" }] }));
    let mail = call("send_message", json!({ "to": "ann", "text": "Once more." }));
    world.model.script("work", [team, say("Waiting."), mail, say("Waiting."), say("Done.")]);
    let first = [shell("echo 1 > count").held(&gate), say("One.")];
    world.model.script("<ann>", first.into_iter().chain([shell("sleep 0.3; echo 2 >> count")]));
    let session = world.detach("work");
    wait_until("the lead's wait", || session.all("model.completed").len() == 2);
    gate.open();
    session.wait_for("turn.completed");
    record(&world);

    run(&world).success();
    let oldest = played(&world);
    assert_eq!(oldest.all("task.ended").len(), 2);

    world.sh("cd $STELL_HOME/projects/*/scenarios/work/runs.v1; for n in $(seq 2 50); do echo {} > $n.json; done");
    let before = world.sessions().len();
    run(&world).success();
    assert_eq!((world.sessions().len(), oldest.events().len()), (before, 0));
}
