//! What `exec` reads, prints and exits with.

use crate::harness::*;

#[test]
fn stdout_has_only_the_answer_and_stderr_the_progress() {
    let world = World::new();
    world.model.script("greet", [say("Thinking aloud.").and(shell("echo hi")), say("Grüße 🌍")]);

    let run = world.exec("greet").success();

    assert_eq!(run.stdout, "Grüße 🌍\n");
    assert_contains(&run.stderr, "echo hi");
    assert_lacks(&run.stderr, "\u{1b}");
}

#[test]
fn the_prompt_can_come_after_dash_p_or_from_stdin() {
    let world = World::new();
    world.model.script("greet", [say("Hello.")]);
    let long = format!("greet\n{}", "everyone ".repeat(100_000));

    world.stell(["-p", "greet me"]).run().success();
    world.stell(["exec", "-"]).input(&long).run().success();

    let prompts = world.model.requests("greet").into_iter().flat_map(|it| it.texts("user"));
    assert!(prompts.eq(["greet me", &long]), "the prompts did not arrive as given");
}

#[test]
fn stdin_follows_a_prompt_if_asked_for_and_is_otherwise_warned_of() {
    let world = World::new();
    world.model.script("review", []);

    let sent = world.stell(["exec", "review", "-"]).input("a diff").run().success();
    let unsent = world.stell(["exec", "review"]).input("a diff").run().success();

    let prompts = world.model.requests("review").into_iter().flat_map(|it| it.texts("user"));
    assert_eq!(Vec::from_iter(prompts), ["review\n\na diff", "review"]);
    assert_contains(unsent.stderr, "stdin is not sent");
    assert_lacks(sent.stderr + &world.exec("review").success().stderr, "stdin");
}

#[test]
fn wrong_usage_exits_with_2_and_leaves_no_session() {
    let world = World::new();
    for (arguments, complaint) in [
        (&["exec", " "][..], "empty"),
        (&["exec", "--mode", "reckless", "greet"], "accept-edits"),
        (&["exec", "-C", "nowhere", "greet"], "nowhere"),
        (&["exec", "--model", "nobody/model", "greet"], "nobody"),
    ] {
        let run = world.stell(arguments.iter().copied()).run().exits(2);
        assert_contains(run.stderr, complaint);
        assert_eq!(run.stdout, "");
    }
    assert!(world.sessions().is_empty());
}

#[test]
fn the_json_stream_is_the_logs_with_deltas_between() {
    let world = World::new();
    world.model.script("lead", [shell("echo hi"), task("help"), say("All is done.")]);
    world.model.script("help", [write_file("helped", "yes")]);

    let streamed = world.stell(["exec", "--json", "lead"]).run().success().events();

    let (numbered, deltas): (Vec<_>, Vec<_>) =
        streamed.into_iter().partition(|it| it.seq.is_some());
    for session in [world.session("lead"), world.session("help")] {
        let own: Vec<_> = numbered.iter().filter(|it| it.session == session.id).cloned().collect();
        assert_eq!(own, session.events());
        assert!(own.iter().zip(1..).all(|(event, seq)| event.seq == Some(seq)));
    }
    assert_eq!(numbered.last().unwrap().text("answer"), "All is done.");
    assert!(deltas.iter().all(|delta| delta.kind.ends_with(".delta")), "{deltas:#?}");
}

#[test]
fn a_commands_output_is_streamed_while_it_runs() {
    let world = World::new();
    world.model.script("build", [shell("echo $((6 * 7)) files; sleep 600")]);

    let client = world.stell(["exec", "--json", "build"]).start();

    let delta = wait_for("a delta", || {
        Event::parse_lines(&client.stdout()).into_iter().find(|event| event.kind == "tool.delta")
    });
    assert_eq!((delta.seq, delta.text("text")), (None, "42 files\n"));
}

#[test]
fn log_prints_the_stored_events_from_any_point() {
    let world = World::new();
    world.model.script("greet", [shell("echo hi"), say("Greeted.")]);
    world.exec("greet").success();
    let session = world.session("greet");

    let whole = world.stell(["log", &session.id, "--json"]).run().success();
    let rest = world.stell(["log", &session.id, "--json", "--after", "3"]).run().success();
    let plain = world.stell(["log", &session.id]).run().success();

    assert_eq!(whole.stdout, world.read(&session.log));
    assert_eq!(rest.events(), session.events()[3..]);
    assert_contains(plain.stdout, "Greeted.");
}
