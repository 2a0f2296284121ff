//! What ends a job, and who hears of it.

use super::*;

in_every_sandbox!(
    bg_kill_ends_all_that_a_job_started_and_no_other_job,
    a_subagents_job_ends_before_its_work_is_merged,
);

fn bg_kill_ends_all_that_a_job_started_and_no_other_job(world: World) {
    let family = format!("(setsid sh -c 'echo ready; exec {SLEEPER}' &); {SLEEPER}");
    let kill = call("bg_kill", json!({ "job": "j1" }));
    world.model.script("work", [start(family), start(SLEEPER), output_until("ready"), kill]);

    world.exec("work").success();

    assert_eq!(world.model.told("work", 3), "[job j1 has ended: killed by bg_kill]");
    wait_until("one job to be left", || sleepers(&world) == 1);
    world.stell(["jobs", "kill", &world.session("work").id, "j2"]).run().success();
    assert_eq!(sleepers(&world), 0);
    assert_only_the_supervisor_is_left(&world);
}

fn a_subagents_job_ends_before_its_work_is_merged(world: World) {
    world.model.script("work", [task("child")]);
    let job = start(format!("echo made >made; echo ready; {SLEEPER}"));
    world.model.script("child", [job, output_until("ready")]);

    world.exec("work").success();

    let ended = world.session("child").only("job.ended");
    assert!(ended.time <= world.session("work").only("merge.started").time);
    assert_contains(ended.text("detail"), "has given its answer");
    assert_eq!(world.read("made"), "made\n");
    assert_only_the_supervisor_is_left(&world);
}

#[test]
fn a_cancelled_turn_ends_the_jobs_of_earlier_turns_too() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [start(SLEEPER), say("Started."), say("Never.").held(&gate)]);
    world.exec("work").success();
    let session = world.session("work");
    next_turn(&world, &session, &["--detach"]);
    gate.wait_for(1);
    wait_until("the job", || sleepers(&world) == 1);

    world.stell(["cancel", &session.id]).run().success();

    assert_contains(session.only("job.ended").text("detail"), "cancelled");
    assert_only_the_supervisor_is_left(&world);
}

#[test]
fn a_turn_with_fewer_rights_ends_the_job_and_one_with_more_grants_does_not() {
    let narrowings: [fn(&World); 4] = [
        |world| world.set("mode", "plan"),
        |world| world.set("sandbox.max_processes", 4000),
        |world| world.set("sandbox.hide", ["README.md"]),
        |world| world.set("sandbox.allow_hosts", json!([])),
    ];
    for narrow in narrowings {
        let world = World::new();
        world.set("sandbox.allow_hosts", ["example.invalid"]);
        world.model.script("work", [start(SLEEPER), say("One."), say("Two."), say("Three.")]);
        world.exec("work").success();
        let session = world.session("work");

        grant_a_port(&world);
        next_turn(&world, &session, &[]);
        assert_eq!(jobs(&world).len(), 1);
        narrow(&world);
        next_turn(&world, &session, &[]);

        assert_contains(session.only("job.ended").text("detail"), "the sandbox has changed");
        assert_only_the_supervisor_is_left(&world);
    }
}

#[test]
fn the_model_hears_of_an_end_once_and_a_last_reply_is_not_followed_by_another() {
    let (world, gates) = (World::new(), [Gate::new(), Gate::new()]);
    let script = [
        start(after("first")).and(start(after("second"))),
        shell("true").held(&gates[0]),
        shell("true"),
        say("Finished.").held(&gates[1]),
    ];
    world.model.script("work", script);
    let session = world.detach("work");

    for (count, (gate, file)) in (1..).zip(gates.iter().zip(["first", "second"])) {
        gate.wait_for(1);
        world.write(file, "");
        wait_until("a job to end", || session.all("job.ended").len() == count);
        gate.open();
    }

    session.wait_for("turn.completed");
    let heard = world.model.requests("work").pop().unwrap().texts("user").concat();
    assert_eq!(heard.matches("has ended").count(), 1, "{heard}");
    assert_contains(heard, "[job j1 has ended: exit status 0]");
}

#[test]
fn an_idle_supervisor_stays_until_the_last_job_has_ended() {
    let world = World::new();
    let server = world.stell(["serve", "--idle-exit", "1"]).start();
    wait_until("the supervisor to listen", || server.stderr().contains("listening"));
    world.model.script("work", [start("sleep 3")]);

    world.exec("work").success();

    server.wait().success();
    assert_eq!(world.session("work").only("job.ended").text("detail"), "exit status 0");
}

#[test]
fn a_ninth_job_is_refused() {
    let world = World::new();
    world.model.script("work", [(); 9].map(|()| start(SLEEPER)));

    world.exec("work").success();

    assert_contains(world.model.told("work", 8), "8 jobs running");
    assert_eq!(jobs(&world).len(), 8);
}
