//! Jobs across turns, killed workers and killed supervisors.

use super::*;

in_every_sandbox!(
    a_server_its_port_and_its_output_survive_the_worker_the_turn_and_the_supervisor,
    a_terminal_takes_input_after_a_killed_supervisor,
);

fn a_server_its_port_and_its_output_survive_the_worker_the_turn_and_the_supervisor(world: World) {
    let (port, gate) = (grant_a_port(&world), Gate::new());
    let fetch = |mark| shell(format!("curl -sS 127.0.0.1:{port}/README.md?{mark}"));
    let orphaned = format!("({}; echo unattended; touch said) &", after("alone"));
    let job = json!({ "command": format!("{orphaned} {}", server(port)), "port": port });
    world.model.script(
        "serve",
        [
            call("bg_start", job),
            output_until("Serving"),
            shell(format!("setsid {SLEEPER} &")),
            fetch("second-worker").held(&gate),
            say("It is up."),
            fetch("second-supervisor"),
            output_until("second-supervisor"),
        ],
    );
    let session = world.detach("serve");
    gate.wait_for(1);
    wait_until("a stray process", || sleepers(&world) == 1);
    assert_serves(port, "first-worker");

    let worker = session.only("worker.started").data["pid"].as_u64().unwrap();
    signal(worker.try_into().unwrap(), Signal::SIGKILL);
    gate.wait_for(2);
    assert_eq!(sleepers(&world), 0);
    gate.open();
    session.wait_for("turn.completed");
    assert_serves(port, "between-turns");

    world.kill_supervisor();
    world.write("alone", "");
    wait_until("the job to print with no supervisor", || world.exists("said"));
    assert_eq!(jobs(&world)[0]["forwards"], json!([{ "port": port, "host_port": port }]));
    assert_serves(port, "inherited");
    next_turn(&world, &session, &[]);

    assert_contains(world.model.told("serve", 0), format!("http://127.0.0.1:{port}"));
    assert_contains(world.model.told("serve", 3), "# A project");
    assert_contains(world.model.told("serve", 5), "# A project");
    let output = world.model.told("serve", 6);
    for mark in ["first-worker", "second-worker", "between-turns", "unattended", "inherited"] {
        assert_eq!(output.matches(mark).count(), 1, "{mark} in {output}");
    }
    assert_lacks(output, "Serving");
    assert_eq!(session.all("job.ended"), []);

    world.stell(["stop"]).run().success();
    assert_eq!(world.processes(), []);
    assert_contains(session.only("job.ended").text("detail"), "stopped");
}

fn a_terminal_takes_input_after_a_killed_supervisor(world: World) {
    let gate = Gate::new();
    let type_in =
        |input, until| call("bg_output", json!({ "job": "j1", "input": input, "until": until }));
    world.model.script(
        "type",
        [
            call("bg_start", json!({ "command": "bash --norc", "pty": true })),
            type_in("test -t 0 && echo terminal-$((1 + 1))", "terminal-2"),
            type_in("sh -c 'echo asleep; exec sleep 6001'", "asleep").held(&gate),
            type_in("\x03", "bash-"),
            type_in("exit 7", "never"),
        ],
    );
    let session = world.detach("type");
    gate.wait_for(1);

    world.kill_supervisor();
    gate.open();
    world.stell(["attach", &session.id]).run().success();

    assert_contains(world.model.told("type", 1), "terminal-2\n");
    assert_contains(world.model.told("type", 4), "[job j1 has ended: exit status 7]");
    assert_only_the_supervisor_is_left(&world);
}

#[test]
fn a_job_that_ends_with_no_supervisor_keeps_its_output_and_its_status() {
    let world = World::new();
    let job = start(format!("{}; echo last words; exit 3", after("go")));
    world.model.script("work", [job, say("Started."), output_at_the_end()]);
    world.exec("work").success();
    let session = world.session("work");

    world.kill_supervisor();
    world.write("go", "");
    wait_until("the keeper to leave after its last job", || world.processes().is_empty());
    next_turn(&world, &session, &[]);

    assert_eq!(session.only("job.ended").data["exit_status"], 3);
    assert_eq!(world.model.told("work", 2), "last words\n[job j1 has ended: exit status 3]");
}

#[test]
fn a_job_that_a_restart_of_the_machine_took_is_logged_as_ended_and_the_model_hears() {
    let world = World::new();
    world.model.script("work", [start(SLEEPER), say("Started."), say("A pity.")]);
    world.exec("work").success();
    let session = world.session("work");
    wait_until("the job", || sleepers(&world) == 1);

    for blow in [Signal::SIGSTOP, Signal::SIGKILL] {
        world.processes().iter().for_each(|process| _ = signal(process.pid, blow));
    }
    wait_until("all to be gone", || world.processes().is_empty());
    next_turn(&world, &session, &[]);

    assert_contains(session.only("job.ended").text("detail"), "lost");
    let heard = world.model.requests("work").pop().unwrap().texts("user").concat();
    assert_contains(heard, "job j1 has ended: lost");
}

#[test]
fn a_job_reaches_granted_hosts_between_turns_and_after_a_killed_supervisor() {
    let world = World::new();
    let url = &world.model.url;
    world.set("sandbox.allow_hosts", [url.split('/').nth(2).unwrap()]);
    let fetch = |file| {
        format!("{}; curl -s --noproxy '' -w '%{{http_code}}' {url} >{file}.status", after(file))
    };
    let job = start(format!("{}; {}; {SLEEPER}", fetch("first"), fetch("second")));
    world.model.script("work", [job]);
    world.exec("work").success();
    let status = |file: &str| {
        let status =
            || Some(std::fs::read_to_string(world.path(file)).ok()?).filter(|it| it.len() > 2);
        wait_for("an answer", status)
    };

    world.write("first", "");
    assert_eq!(status("first.status"), "404");
    world.kill_supervisor();
    world.write("second", "");
    assert_eq!(jobs(&world).len(), 1);
    assert_eq!(status("second.status"), "404");
}
