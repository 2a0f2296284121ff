//! Teammates that last, their mail and their claims. `recovery` has a team that meets every crash.

use nix::sys::signal::Signal;

use super::*;

fn team(names: &[&str]) -> Reply {
    let teammates = names.iter().map(|name| json!({ "name": name, "prompt": format!("<{name}>") }));
    call("team_create", json!({ "teammates": Value::from_iter(teammates) }))
}

fn mail(to: &str, text: &str) -> Reply {
    call("send_message", json!({ "to": to, "text": text }))
}

fn post(tasks: Value) -> Reply {
    call("task_post", json!({ "tasks": tasks }))
}

fn wait() -> Reply {
    call("task_wait", "{}")
}

#[track_caller]
fn go_on(world: &World, session: &Session, words: &str) -> Printed {
    world.stell(["exec", "--session", &session.id, words]).run().success()
}

#[test]
fn two_teammates_exchange_mail_and_race_for_one_claim_across_a_killed_supervisor() {
    let (world, both_ready, both_done) = (World::new(), Gate::new(), Gate::new());
    lead(&world, [post(json!([{ "id": "job", "prompt": "Sign it." }])), team(&["ann", "bob"])]);
    for (name, other) in [("ann", "bob"), ("bob", "ann")] {
        let (both_ready, both_done) = (both_ready.clone(), both_done.clone());
        world.model.improvise(&format!("<{name}>"), move |request| match request.step() {
            0 => call("task_claim", "{}").and(mail(other, "Hello.")).held(&both_ready),
            1 if request.results_of("task_claim")[0].contains("Sign it.") => {
                shell(format!("echo {name} >>signed")).held(&both_done)
            }
            _ => say("Resting.").held(&both_done),
        });
    }
    let run = world.stell(["exec", "parent"]).start();
    both_ready.wait_for(2);
    both_ready.open();
    both_done.wait_for(2);

    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    both_done.wait_for(4);
    both_done.open();

    run.wait().success();
    world.session("parent").only("task.updated");
    assert_ended(&world, "job", "merged unknown");
    assert!(["ann\n", "bob\n"].contains(&&*world.read("signed")));
    for name in ["<ann>", "<bob>"] {
        assert_eq!(heard(&world, name).matches("> Hello.").count(), 1);
    }
}

#[test]
fn an_idle_teammate_holds_no_process_and_the_user_wakes_it_with_fresh_files() {
    let world = World::new();
    lead(&world, [team(&["ann"])]);
    let turns = [write_file("first", ""), say("Resting."), shell("cp news copy"), say("Copied.")];
    world.model.script("<ann>", turns);
    world.exec("parent").success();
    let supervisor = [world.supervisor().unwrap()];
    wait_until("the workers to end", || world.processes().iter().map(|it| it.pid).eq(supervisor));
    world.stell(["stop"]).run().success();
    world.sh("echo fresh >news; rm first");

    let run = go_on(&world, &session_of(&world, "ann"), "Copy the news.");

    assert_eq!(run.stdout, "Copied.\n");
    world.stell(["attach", &world.session("parent").id]).run().success();
    assert_eq!(world.sh("cat copy; echo *"), "fresh\nREADME.md copy news\n");
    assert_eq!(ends(&world, "ann"), ["merged unknown"; 2]);
    assert_contains(heard(&world, "parent"), "> Copied.");
}

#[test]
fn a_teammate_lasts_across_the_leads_turns_until_it_is_stopped() {
    let world = World::new();
    let first = [team(&["ann"]), wait(), say("Hired.")];
    let second = [mail("ann", "Again."), wait(), call("team_stop", "{}"), mail("ann", "Too late.")];
    lead(&world, first.into_iter().chain(second));
    world.model.script("<ann>", [write_file("log", "1"), say("Done."), write_file("log", "2")]);
    world.exec("parent").success();

    go_on(&world, &world.session("parent"), "Go on.");

    assert_eq!(world.read("log"), "2");
    assert_contains(world.model.told("parent", 5), "It has been stopped");
    assert_contains(world.model.told("parent", 6), "It takes no mail.");
    assert_eq!(world.sh("ls ~/.stell/worktrees; git for-each-ref refs/stell"), "");
}

#[test]
fn a_teammate_works_through_the_board_one_claim_at_a_time() {
    let world = World::new();
    let posted = |id: &str, needs: &[&str]| json!({ "id": id, "prompt": format!("touch {id}"), "verify": format!("test -e {id}"), "depends_on": needs });
    let board = json!([posted("ash", &[]), posted("elm", &[]), posted("fir", &["elm"])]);
    lead(&world, [post(board), team(&["ann"])]);
    world.model.improvise("<ann>", |request| {
        let claims = request.results_of("task_claim");
        let command = claims.last().and_then(|it| it.lines().find(|it| it.starts_with("touch")));
        match (request.step() % 3, command) {
            (0, _) => call("task_claim", "{}"),
            (1, Some(command)) => shell(command),
            _ => say("Done."),
        }
    });

    world.exec("parent").success();

    for id in ["ash", "elm", "fir"] {
        assert_ended(&world, id, "merged pass");
    }
}

#[test]
fn work_that_failed_a_claimed_check_must_pass_it_in_a_later_turn_too() {
    let world = World::new();
    world.set("agents.repairs", 0);
    let job = json!([{ "id": "job", "prompt": "Answer.", "verify": "grep -q right answer" }]);
    let again = || [mail("ann", "Again."), wait()];
    lead(&world, [post(job), team(&["ann"]), wait()].into_iter().chain(again()).chain(again()));
    world.model.improvise("<ann>", |request| {
        match (request.step(), request.texts("user").concat().matches("> Again.").count()) {
            (0, _) => call("task_claim", "{}").and(write_file("answer", "wrong")),
            (_, 2) if !request.follows_a_call() => write_file("answer", "right"),
            _ => say("Done."),
        }
    });

    world.exec("parent").success();

    assert_ended(&world, "job", "rejected fail");
    assert_eq!(ends(&world, "ann"), ["rejected fail", "rejected fail", "merged pass"]);
    assert_eq!(world.read("answer"), "right");
}

#[test]
fn a_task_that_waits_for_a_claim_is_reported_by_a_message() {
    let world = World::new();
    let after = job(&world, "after", json!({ "depends_on": ["job"] }), [say("After all.")]);
    lead(
        &world,
        [post(json!([{ "id": "job", "prompt": "Nothing." }])), graph([after]), team(&["ann"])],
    );
    world.model.improvise("<ann>", |request| match request.step() {
        0 => call("task_claim", "{}"),
        _ => say("Done."),
    });

    world.exec("parent").success();

    assert_contains(world.model.told("parent", 1), "waits for job");
    assert_contains(heard(&world, "parent"), "> After all.");
}

#[test]
fn a_stream_has_each_event_once_across_a_teammates_turns_live_and_replayed() {
    let world = World::new();
    let again = |text| [mail("ann", text), wait()];
    lead(&world, [team(&["ann"]), wait()].into_iter().chain(again("Two.")).chain(again("Three.")));
    world.model.script("<ann>", [task("<below>"), say("1"), task("<below>"), say("2"), say("3")]);
    world.model.script("<below>", []);

    let live = world.stell(["exec", "--json", "parent"]).run().success().events();
    let replayed =
        world.stell(["attach", "--json", &world.session("parent").id]).run().success().events();

    assert_eq!(ends(&world, "ann").len(), 3);
    for session in world.sessions() {
        // `attach` begins with the turn, at the second event.
        let counts = |event: &&Event| event.session == session.id && event.seq > Some(1);
        let [live, replayed, logged] = [&live, &replayed, &session.events()]
            .map(|events| Vec::from_iter(events.iter().filter(counts).map(|event| event.seq)));
        assert_eq!((&live, &replayed), (&logged, &logged));
    }
}
