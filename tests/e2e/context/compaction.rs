//! A conversation that outgrows the model's window.

use nix::sys::signal::Signal;

use super::puppet::{Beat, Heard, Puppet, command, words};
use crate::harness::*;
use crate::permissions::Detached;

pub(super) const WINDOW: usize = 12_000;
const STEPS: usize = 30;
pub(super) const PROMPT: &str = "Count, and keep EVERY word of this request.";

/// Talks at length at each step, and answers a request for a summary with `summary`.
pub(super) fn talker(summary: &'static str) -> impl Fn(&Heard) -> Vec<Beat> + Send + Sync {
    move |request| match request.step {
        _ if request.is_aside => words(summary),
        0 => {
            let plan = json!({ "steps": [{ "text": "PLANNED-STEP", "status": "in_progress" }] });
            let read = Beat::Call("read_file", json!({ "path": "README.md" }));
            vec![Beat::Call("update_plan", plan), read, Beat::Finish("tool_calls")]
        }
        step @ ..=STEPS => {
            let talk = Beat::Text("Still counting. ".repeat(150));
            [talk].into_iter().chain(command(format!("echo {step} >> count"))).collect()
        }
        _ => words("Counted."),
    }
}

pub(super) fn assert_counted(world: &World) {
    assert_eq!(world.read("count"), (1..=STEPS).map(|n| format!("{n}\n")).collect::<String>());
}

#[test]
fn a_window_that_the_server_tells_is_never_overflowed_and_what_matters_survives() {
    let world = World::new();
    world.write("AGENTS.md", "A STANDING RULE\n");
    let puppet = Puppet::start(&world, (WINDOW, true), talker("THE SUMMARY"));

    assert_eq!(world.exec(PROMPT).success().stdout, "Counted.\n");

    assert_counted(&world);
    let heard = puppet.heard();
    assert!(!heard.iter().any(|request| request.is_too_long));
    for part in [
        "THE SUMMARY",
        "A STANDING RULE",
        PROMPT,
        "[in_progress] PLANNED-STEP",
        "# A project",
        "grants no permission",
    ] {
        assert_contains(&heard.last().unwrap().body, part);
    }
    let asides: Vec<_> = heard.iter().filter(|request| request.is_aside).collect();
    for heading in ["Objective", "Important details", "Work state", "Next move", "Relevant files"] {
        assert_contains(&asides[0].body, heading);
    }
    assert_contains(&asides.last().unwrap().body, "THE SUMMARY");

    let session = world.session(PROMPT);
    let compactions = session.all("session.compacted");
    assert!(
        compactions.len() >= 2 && compactions.iter().all(|event| event.text("cause") == "full")
    );
    let size = &session.all("context.built").pop().unwrap().data["size"];
    let parts = ["system", "tools", "prompts", "replies", "results"]
        .map(|part| size[part].as_u64().unwrap());
    assert_eq!(
        (json!(parts.iter().sum::<u64>()), json!(WINDOW)),
        (size["total"].clone(), size["window"].clone())
    );
}

#[test]
fn a_summary_request_that_overflows_is_sent_in_smaller_pieces() {
    let world = World::new();
    let long = Puppet::start(&world, (1_000_000, false), talker("unused"));
    world.exec(PROMPT).success();
    drop(long);
    let small = Puppet::start(&world, (WINDOW, false), talker("THE SUMMARY"));

    let id = world.session(PROMPT).id;
    assert_contains(world.stell(["compact", &id]).run().success().stdout, "Compacted from about");

    let heard = small.heard();
    assert!(heard[0].is_too_long && heard.iter().all(|request| request.is_aside));
    let pieces: Vec<_> = heard.iter().filter(|request| !request.is_too_long).collect();
    assert!(pieces.len() > 1);
    assert_contains(&pieces[0].body, "echo 1 >>");
    assert_contains(&pieces.last().unwrap().body, "THE SUMMARY");
}

#[test]
fn a_summary_that_is_empty_refused_or_rejected_gives_way_to_an_outline_of_the_steps() {
    let refusal = || vec![Beat::Text("I WILL NOT".into()), Beat::Finish("content_filter")];
    for aside in [|| words(""), refusal, || vec![Beat::Reject]] {
        let (world, talk) = (World::new(), talker("unused"));
        let play = move |request: &Heard| if request.is_aside { aside() } else { talk(request) };
        let puppet = Puppet::start(&world, (WINDOW, true), play);

        world.exec(PROMPT).success();

        assert_counted(&world);
        let last = puppet.heard().pop().unwrap().body;
        assert_contains(&last, "No model could write this summary");
        assert_lacks(&last, "I WILL NOT");
    }
}

#[test]
fn an_accepted_plan_an_answer_and_a_reason_for_saying_no_outlast_compactions() {
    let (world, talk) = (World::new(), talker("THE SUMMARY"));
    world.set("mode", "plan");
    let puppet = Puppet::start(&world, (WINDOW, true), move |request| match request.step {
        0 if !request.is_aside => vec![
            Beat::Call("ask_user", json!({ "question": "WHICH WAY?" })),
            Beat::Call("exit_plan_mode", json!({ "plan": "A poor plan" })),
            Beat::Call("exit_plan_mode", json!({ "plan": "THE GOOD PLAN" })),
            Beat::Finish("tool_calls"),
        ],
        _ => talk(request),
    });
    let run = Detached::start(&world, PROMPT);

    run.session.wait_for("user.asked");
    world.stell(["answer", &run.session.id, "UPWARDS"]).run().success();
    run.answer(["deny", "--reason", "TOO VAGUE"]);
    run.answer(["approve"]);
    run.finish();

    assert!(run.session.all("session.compacted").len() >= 2);
    let last = puppet.heard().pop().unwrap().body;
    for words in ["WHICH WAY?", "UPWARDS", "TOO VAGUE", "THE GOOD PLAN"] {
        assert_eq!(last.matches(words).count(), 1, "{words} in {last}");
    }
}

#[test]
fn a_request_that_nothing_can_shorten_stops_with_a_breakdown() {
    let world = World::new();
    let puppet = Puppet::start(&world, (WINDOW, true), talker("THE SUMMARY"));

    let run = world.exec(&"A very long prompt. ".repeat(3000)).exits(1);

    assert_contains(&run.stderr, "compacting frees no more");
    assert_contains(&run.stderr, "prompts and summary");
    assert_eq!(puppet.heard().len(), 1);
}

#[test]
fn three_compactions_that_free_too_little_stop_the_turn() {
    let world = World::new();
    world.set("providers.scripted.context_window", WINDOW);
    let _puppet = Puppet::start(&world, (WINDOW, true), talker("THE SUMMARY"));

    let run = world.exec(&"A long prompt. ".repeat(2500)).exits(1);

    assert_contains(&run.stderr, "compacting frees no more");
    assert_eq!(world.sessions()[0].all("session.compacted").len(), 3);
}

#[test]
fn a_new_worker_goes_on_from_a_compacted_log_and_undo_reaches_behind_it() {
    let world = World::new();
    let puppet = Puppet::start(&world, (WINDOW, true), talker("THE SUMMARY"));
    world.exec(PROMPT).success();
    let id = world.session(PROMPT).id;
    let messages = |request: Heard| request.json()["messages"].as_array().unwrap().clone();
    let before = messages(puppet.heard().pop().unwrap());
    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    wait_until("the supervisor's end", || world.processes().is_empty());

    world.stell(["exec", "--session", &id, "And now?"]).run().success();
    assert!(messages(puppet.heard().pop().unwrap()).starts_with(&before));

    let first_step =
        world.stell(["checkpoints", &id, "--json"]).run().success().rows()[1]["id"].to_string();
    world.stell(["undo", &id, "--to", &first_step]).run().success();
    world.stell(["exec", "--session", &id, "Again."]).run().success();
    let body = puppet.heard().pop().unwrap().body;
    assert_contains(&body, "echo 1 >>");
    assert_lacks(&body, "THE SUMMARY");
}
