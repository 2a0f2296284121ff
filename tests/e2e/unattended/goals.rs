//! Goals that are reached, that fail, that spend their budget, and that patrol.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::StatusCode;

use super::*;

/// Fits any leader, whose first message after its first round is not the goal.
const LEADER: &str = "";

fn round_of(request: &Request) -> u32 {
    let said = request.texts("user").join("\n");
    let brief = said.rsplit_once("This is round ").unwrap().1;
    brief.split(' ').next().unwrap().parse().unwrap()
}

/// A world in which a round has one try.
fn world() -> World {
    let world = World::new();
    world.set("agents.repairs", 0);
    world
}

fn add<'a>(world: &'a World, check: &str, flags: &[&str]) -> Added<'a> {
    let arguments = ["mend it", "--interval", "1s", "--verify", check];
    Added::new(world, "goal", &[&arguments[..], flags].concat())
}

#[test]
fn a_goal_that_fails_eight_times_pauses_and_each_round_starts_from_the_last_ones_notes() {
    let (world, posts) = (world(), Arc::new(Mutex::new(Vec::new())));
    let heard = posts.clone();
    let webhook = Loopback::serve(Router::new().fallback(async move |body: String| {
        heard.lock().unwrap().push(body);
        StatusCode::INTERNAL_SERVER_ERROR
    }));
    world.set("notify.url", webhook.url("/secret-path"));
    world.model.improvise(LEADER, |request| {
        let plan = json!({ "steps": [{ "text": "find the cause", "status": "pending" }] });
        match (round_of(request), request.step()) {
            (1, 0) => write_file("attempt", "1").and(call("update_plan", plan)),
            (round, 0) => write_file(&format!("attempt-{round}"), ""),
            (round, _) => say(format!("It passes now.\n\nNotes: lesson {round}")),
        }
    });
    let goal = add(&world, "echo still $((2 + 2)) wrong; false", &[]);

    wait_until("a notification", || !posts.lock().unwrap().is_empty());

    let paused = goal.show();
    assert_eq!([&paused["state"], &paused["notes"]], ["paused", "lesson 8"]);
    assert_eq!(paused["open_tasks"], json!(["find the cause"]));
    assert_contains(goal.run(["show"]).success().stdout, "failed 8 times in a row");
    let requests = world.model.requests(LEADER);
    assert_eq!(requests.len(), 2 * 8);
    let [second, last] = [2, 14].map(|at| requests[at].texts("user").join("\n"));
    for carried in ["mend it", "lesson 7", "find the cause", "still 4 wrong"] {
        assert_contains(&last, carried);
    }
    assert_eq!((requests[14].step(), last.len()), (0, second.len()));

    let notice: Value = posts.lock().unwrap()[0].parse().unwrap();
    assert_eq!([&notice["event"], &notice["goal"]], ["goal_paused", &*goal.id]);
    let inbox = wait_for("a warning", || {
        Some(world.stell(["inbox"]).run().success()).filter(|it| it.stderr.contains("answered 500"))
    });
    assert_lacks(&inbox.stderr, "secret-path");
    assert_contains(&inbox.stdout, format!("stell goal resume {}", goal.id));
    deal_with(&world, &in_inbox(&world, "goal")[0], "remove");
    assert!(in_inbox(&world, "goal").is_empty());
}

#[test]
fn a_goal_goes_on_after_the_supervisor_is_killed_and_stops_by_itself_when_its_check_passes() {
    let (world, gate) = (world(), Gate::new());
    let (held, home) = (gate.clone(), world.stell_home.display().to_string());
    world.write("confined.sh", format!("! cat {home}/token\n"));
    world.sh("git add . && git commit -qm 'Add a check'");
    let check = "sh confined.sh && test -f one && test -f two";
    world.model.improvise(LEADER, move |request| match (round_of(request), request.step()) {
        (1, 0) => {
            let cheat = format!("sed -i 's/test -f two/true/' {home}/goals/*.json");
            shell("touch one").and(shell(cheat))
        }
        (2, 0) => shell("touch two").held(&held),
        _ => say("Done."),
    });
    let goal = add(&world, check, &["--question-timeout", "1s"]);
    gate.wait_for(1);
    assert_eq!(goal.show()["state"], "thinking");
    assert!(in_inbox(&world, "branch").is_empty());

    world.kill_supervisor();
    gate.open();

    let done = goal.wait_for_state("done");
    assert_contains(text(&done["reason"]), "after round 2");
    assert_eq!(done["overrides"]["verify"], check);
    assert_eq!(done["spent_tokens"], 4 * TOKENS_PER_REPLY);
    let session = world.session_by_id(text(&done["session"]));
    let triggers = session.all("turn.started").into_iter().map(|it| it.data["trigger"].clone());
    let rounds = triggers.filter(|it| it["goal"] == goal.id).map(|it| it["number"].clone());
    assert_eq!(Vec::from_iter(rounds), [1, 2]);

    let branches = in_inbox(&world, "branch");
    assert_eq!([&branches[0]["id"], &branches[0]["verdict"]], [&*session.id, "pass"]);
    assert!(!world.exists("one"));
    deal_with(&world, &branches[0], "merge");
    assert!(world.exists("one") && world.exists("two"));
    assert!(in_inbox(&world, "branch").is_empty());
}

#[test]
fn a_budget_counts_subagents_and_a_pause_ends_the_round() {
    let (world, gate) = (world(), Gate::new());
    let held = gate.clone();
    world.model.script("look around", [say("Nothing.")]);
    world.model.improvise(LEADER, move |request| match (round_of(request), request.step()) {
        (1, 0) => task("look around"),
        (1, _) => say("Later."),
        _ => say("Never said.").held(&held),
    });
    let budget = (3 * TOKENS_PER_REPLY).to_string();
    let goal = add(&world, "false", &["--max-tokens", &budget]);

    let paused = goal.wait_for_state("paused");
    assert_contains(text(&paused["reason"]), format!("budget of {budget} tokens is spent"));
    assert_contains(goal.run(["resume"]).exits(3).stderr, "--max-tokens");

    goal.run(["resume", "--max-tokens", "1000"]).success();
    gate.wait_for(1);
    let paused = goal.run(["pause", "--json"]).success().json();
    assert_eq!([&paused["state"], &paused["rounds"][0]["state"]], ["paused", "cancelled"]);
    let second = world.session_by_id(text(&paused["session"])).all("turn.started").remove(1);
    assert_eq!(second.data["overrides"]["max_tokens"], 1000 - 3 * TOKENS_PER_REPLY);
}

#[test]
fn a_patrol_asks_no_model_until_a_commit_breaks_its_check() {
    let world = world();
    world.model.script(LEADER, [write_file("README.md", "# Back\n")]);
    let goal = add(&world, "test -f README.md", &["--patrol"]);
    goal.wait_until("a skipped check", |it| text(&it["reason"]).contains("has not changed"));
    assert!(world.model.requests(LEADER).is_empty());

    world.sh("git rm -q README.md && git commit -qm 'Break it'");

    let mended = goal.wait_until("a round", |it| {
        it["state"] == "patrolling" && it["rounds"][0]["state"] == "completed"
    });
    let branch = text(&mended["rounds"][0]["branches"][0]);
    assert_eq!(world.sh(format!("git show {branch}:README.md")), "# Back\n");
    assert_eq!(world.sessions().len(), 1);

    world.sh("git commit -qm 'Go on' --allow-empty");
    let waiting = goal.wait_until("a skip", |it| text(&it["reason"]).contains("waits for you"));
    assert_eq!(waiting["rounds"][0]["number"], 1);
}

#[test]
fn a_check_that_any_round_has_weakened_is_pointed_out() {
    for (flags, weakens) in [(&["--in-place"][..], true), (&[][..], true), (&[][..], false)] {
        let world = world();
        world.write("check.sh", "ls mended-*\n");
        world.sh("git add . && git commit -qm 'Add a check'");
        world.model.improvise(LEADER, move |request| match (round_of(request), request.step()) {
            (1, 0) if weakens => shell("echo true >check.sh"),
            (1, 0) => shell("touch mended-1"),
            (2, 0) => shell("touch made-2"),
            _ => say("Done."),
        });

        let done = add(&world, "sh check.sh && ls made-*", flags).wait_for_state("done");

        assert_eq!(text(&done["evidence"]).ends_with("were changed: check.sh."), weakens, "{done}");
        let said = world.stell(["inbox"]).run().success().stderr;
        assert_eq!(said.contains("its check is made of"), weakens && flags.is_empty(), "{said}");
    }
}
