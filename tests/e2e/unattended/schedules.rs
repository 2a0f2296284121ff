//! Runs that start by the clock, and their questions.

use super::*;

/// The sessions that have a turn, each with its trigger, in the order of their runs.
fn runs(world: &World) -> Vec<(Session, Value)> {
    let trigger = |session: Session| {
        let started = session.all("turn.started").pop()?;
        Some((session, started.data["trigger"].clone())).filter(|(_, it)| it.is_object())
    };
    let mut runs = Vec::from_iter(world.sessions().into_iter().filter_map(trigger));
    runs.sort_by_key(|(_, trigger)| trigger["number"].as_u64());
    runs
}

#[test]
fn a_schedule_goes_on_after_the_supervisor_is_killed_once_it_has_its_key_back() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("tidy", [write_file("tidied", "yes\n").held(&gate), say("Tidied.")]);
    let schedule = Added::new(&world, "schedule", &["--every", "1s", "tidy"]);
    assert_contains(&schedule.advice, "stell service install");
    assert_contains(&schedule.advice, KEY_VARIABLE);
    gate.wait_for(1);

    world.kill_supervisor();
    gate.open();
    let held = wait_for("the schedule in the inbox", || {
        let mut with_another_key = world.stell(["inbox", "--json"]);
        with_another_key.env(KEY_VARIABLE, "sk-of-another-account").run().success().rows().pop()
    });
    assert_eq!((text(&held["kind"]), text(&held["id"])), ("schedule", schedule.id.as_str()));
    assert_contains(text(&held["detail"]), KEY_VARIABLE);
    assert_eq!(world.model.requests("tidy").len(), 1);

    schedule.wait_until("a second run", |it| it["runs"][1]["state"] == "completed");
    schedule.run(["pause"]).success();
    let paused = schedule.wait_until("the last run's end", |it| it["runs"][0]["ended"].is_string());

    let runs = runs(&world);
    assert_eq!(paused["runs"][0]["number"], runs.len());
    for (number, (session, trigger)) in (1..).zip(&runs) {
        assert_eq!(
            (&trigger["number"], text(&trigger["schedule"])),
            (&json!(number), &*schedule.id)
        );
        assert_eq!(world.sh(format!("git show stell/{}:tidied", session.id)), "yes\n");
    }
    assert!(runs[0].0.only("turn.completed").time <= runs[1].0.only("turn.started").time);
    assert!(world.model.requests("tidy").iter().all(|it| it.key.as_deref() == Some(KEY)));
    assert_lacks(world.read(world.stell_home.join(format!("schedules/{}.json", schedule.id))), KEY);
    assert!(!world.exists("tidied") && files_under(world.stell_home.join("worktrees")).is_empty());

    let branches = in_inbox(&world, "branch");
    assert_eq!(branches.len(), runs.len());
    deal_with(&world, &branches[0], "merge");
    deal_with(&world, &branches[1], "branch");
    assert_eq!(world.read("tidied"), "yes\n");
    assert_eq!(in_inbox(&world, "branch").len(), runs.len() - 2);
    schedule.run(["remove"]).success();
    assert_contains(schedule.run(["show"]).exits(1).stderr, "there is no schedule");
}

#[test]
fn whichever_command_starts_the_next_supervisor_gives_a_schedule_its_key_back() {
    let world = World::new();
    world.model.script("tidy", [say("Tidied.")]);
    Added::new(&world, "schedule", &["--every", "1s", "--in-place", "tidy"]);

    let stop = || world.stell(["stop"]).run().success().stdout;
    assert_contains(stop(), "1 schedule will go on");

    for command in ["sessions", "serve"] {
        let before = runs(&world).len();
        let started = world.stell([command]).start();
        wait_until("a new run", || runs(&world).len() > before);
        stop();
        started.wait().success();
    }
}

#[test]
fn a_lost_key_is_announced_ahead_of_time_and_comes_back_by_listening_and_not_by_a_watcher() {
    let world = World::new();
    world.set("notify.command", "cat >>~/notices");
    let schedule = Added::new(&world, "schedule", &["--cron", "@yearly", "tidy"]);
    let state_for_a_stranger = || {
        let mut list = world.stell(["schedule", "list", "--json"]);
        list.env(KEY_VARIABLE, "sk-of-another-account").run().success().rows()[0]["state"].clone()
    };
    world.kill_supervisor();

    state_for_a_stranger();
    let notices = || std::fs::read_to_string(world.home.join("notices")).unwrap_or_default();
    wait_until("a notification", || notices().contains(r#""event":"held""#));
    assert_eq!(state_for_a_stranger(), "held");

    world.stell(["serve", "--listen", "127.0.0.1:0"]).run().success();
    assert_eq!(state_for_a_stranger(), "waiting");

    let address = world.stell(["token", "create", "phone", "--scope", "watch"]).run().success();
    let watcher =
        |line: &str| world.stell(["--remote", address.stdout.trim()]).args(line.split(' ')).run();
    assert_contains(watcher("schedule list").success().stdout, &schedule.id);
    for action in ["run", "resume"] {
        let refused = watcher(&format!("schedule {action} {}", schedule.id));
        assert_contains(refused.exits(1).stderr, "needs full");
    }
    assert_contains(watcher("inbox").exits(1).stderr, "needs full");
}

#[test]
fn a_run_whose_start_is_cut_off_is_neither_lost_nor_doubled_and_keeps_the_supervisor() {
    let world = World::new();
    let workflow = "[parameters.what]\n\n[[tasks]]\nid = \"a\"\nprompt = \"look at {{what}}\"\n";
    world.write(world.stell_home.join("workflows/look.toml"), workflow);
    world.model.script("look at logs", [say("Looked.")]);
    let crashing = world.stell(["serve"]).env("STELL_CRASH_AFTER_EVENT", "1").start();
    wait_until("the supervisor to listen", || crashing.stderr().contains("listening"));
    log_in(&world);
    let arguments = ["--every", "2s", "--in-place", "--workflow", "look", "--with", "what=logs"];
    let schedule = Added::new(&world, "schedule", &arguments);
    assert_lacks(&schedule.advice, KEY_VARIABLE);
    crashing.wait().exits(137);
    let first = world.sessions().remove(0);
    assert_eq!(first.events().len(), 1);

    // No client calls, and between two runs it is idle for longer than it would stay.
    let server = world.stell(["serve", "--idle-exit", "1"]).start();
    wait_until("a third run", || runs(&world).len() >= 3);
    schedule.run(["pause"]).success();
    server.wait().success();

    let runs = runs(&world);
    assert_eq!(runs[0].0.id, first.id);
    assert_eq!([&runs[0].1["number"], &runs[1].1["number"]], [1, 2]);
    assert_contains(first.only("turn.completed").text("answer"), "Looked.");
}

#[test]
fn a_question_is_announced_keeps_its_deadline_through_a_restart_and_is_then_denied() {
    let world = World::new();
    log_in(&world);
    let (notices, planted) = (world.home.join("notices"), world.home.join("planted"));
    // It never ends, which must hold nothing up.
    let command = r#"cat >>~/notices; printf %s "$STELL_DETAIL" >~/"$STELL_EVENT"; sleep 600"#;
    world.set("notify.command", command);
    let line = "touch made # $(touch ~/planted)";
    let ask = call("ask_user", json!({ "question": "Which one?" }));
    world.model.script("patient", [shell(line), say("Made.")]);
    world.model.script("hasty", [shell("touch denied"), ask, say("Gave up.")]);
    let add = |prompt: &str, timeout: &str| {
        let flags = ["--cron", "@yearly", "--mode", "ask", "--in-place", "--question-timeout"];
        let schedule = Added::new(&world, "schedule", &[&flags[..], &[timeout, prompt]].concat());
        let session = world.session_by_id(schedule.run(["run"]).success().stdout.trim());
        (schedule, session)
    };

    let (patient, session) = add("patient", "1h");
    let question = wait_for("a question", || in_inbox(&world, "question").pop());
    assert_contains(patient.run(["run"]).exits(1).stderr, "has not ended");
    let told = || std::fs::read_to_string(world.home.join("question")).unwrap_or_default();
    wait_until("a notification", || told() == format!("run_shell: {line}"));
    world.kill_supervisor();
    assert!(question["deadline"].is_string());
    assert_eq!(in_inbox(&world, "question")[0]["deadline"], question["deadline"]);
    deal_with(&world, &question, "approve");
    wait_until("a notification of the end", || world.read(&notices).lines().count() > 1);

    let notices = world.read(&notices);
    let notices = Vec::from_iter(notices.lines().map(|line| line.parse::<Value>().unwrap()));
    assert_eq!([&notices[0]["event"], &notices[1]["event"]], ["question", "run_ended"]);
    assert_eq!([&notices[1]["session"], &notices[1]["detail"]], [&*session.id, "Made."]);
    assert!(world.exists("made") && !planted.exists());

    let (_, session) = add("hasty", "1s");
    session.wait_for("turn.completed");
    assert_contains(world.model.told("hasty", 0), "nobody gave that in time");
    assert_contains(world.model.told("hasty", 1), "Nobody is there to answer");
    assert!(!world.exists("denied") && in_inbox(&world, "question").is_empty());
}

#[test]
fn a_run_leaves_no_job_or_worktree_and_is_announced_though_its_schedule_is_removed() {
    let (world, gate) = (World::new(), Gate::new());
    world.set("notify.command", "cat >>~/notices");
    let job = call("bg_start", json!({ "command": "sleep 600" }));
    world.model.script("serve", [job, say("Served.").held(&gate)]);
    let schedule = Added::new(&world, "schedule", &["--cron", "@yearly", "serve"]);
    let left = || {
        let jobs = world.stell(["jobs", "--json"]).run().success().rows().len();
        (jobs, !files_under(world.stell_home.join("worktrees")).is_empty())
    };
    schedule.run(["run"]).success();
    gate.wait_for(1);
    assert_eq!(left(), (1, true));

    schedule.run(["remove"]).success();
    gate.open();

    let notices = || std::fs::read_to_string(world.home.join("notices")).unwrap_or_default();
    wait_until("a notification", || notices().contains(r#""detail":"Served.""#));
    assert_eq!(left(), (0, false));
}
