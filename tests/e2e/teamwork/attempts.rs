//! `--best-of`: several attempts apart, of which the best is merged.

use super::*;

/// Makes one attempt for each of these contents of `answer`, each with a model of that name.
fn best_of(world: &World, answers: &[&str]) -> Finished {
    world.model.improvise("parent", |request| match request.step() {
        0 => write_file(
            "answer",
            &(request.body["model"].as_str().unwrap().replace('-', "\n") + "\n"),
        ),
        _ => say("Done."),
    });
    let across: Vec<_> = answers.iter().map(|answer| format!("scripted/{answer}")).collect();
    let flags = ["--best-of", &answers.len().to_string(), "--across", &across.join(",")];
    world.stell(["exec", "--verify", "grep -q right answer", "parent"]).args(flags).run()
}

#[test]
fn the_smallest_attempt_that_passes_is_merged_and_the_others_are_kept_on_branches() {
    let world = World::new();
    world.set("agents.max_parallel", 1);

    let run = best_of(&world, &["wrong", "right-but-long", "right-too"]).success();

    assert_eq!(world.read("answer"), "right\ntoo\n");
    let top = world.sessions().into_iter().find(|it| !it.all("task.ended").is_empty()).unwrap();
    for (id, outcome, kept) in
        [("attempt-1", "rejected", "wrong\n"), ("attempt-2", "passed_over", "right\nbut\nlong\n")]
    {
        let end = top.all("task.ended").into_iter().find(|end| end.text("id") == id).unwrap();
        let branch = format!("stell/{}", end.text("child"));
        assert_eq!(end.text("outcome"), outcome);
        assert_eq!(world.sh(format!("git show {branch}:answer")), kept);
        assert_contains(&run.stdout, branch);
    }
}

#[test]
fn if_no_attempt_passes_nothing_is_merged_and_the_turn_fails() {
    let world = World::new();

    let run = best_of(&world, &["wrong", "worse"]).exits(1);

    assert_contains(run.stderr, "no attempt could be merged");
    assert_eq!(world.sh("git status --short; git branch --list 'stell/*' | wc -l"), "2\n");
}

#[test]
fn attempts_in_a_later_turn_have_the_conversation_and_the_next_turn_has_their_report() {
    let world = World::new();
    world.model.script("parent", [say("A lighthouse."), say("Done.")]);
    world.exec("parent").success();
    let id = world.session("parent").id;

    world.stell(["exec", "--session", &id, "--best-of", "2", "paint it"]).run().success();

    let attempts = &world.model.requests("parent")[1..];
    assert_eq!(
        Vec::from_iter(attempts.iter().map(|it| it.texts("assistant"))),
        [["A lighthouse."]; 2]
    );
    world.stell(["exec", "--session", &id, "and?"]).run().success();
    assert_eq!(heard(&world, "parent").matches("## Task attempt-").count(), 2);
}
