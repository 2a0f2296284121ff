//! Replies that are cut off, break off or go nowhere.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::puppet::{Beat, Heard, Puppet, ROOMY, words};
use crate::harness::*;

fn output_limit(request: &Heard) -> Option<u64> {
    let body = request.json();
    body["max_tokens"].as_u64().or(body["max_completion_tokens"].as_u64())
}

/// Holds once a log under `stell_home` has this text.
fn logged(stell_home: &Path, text: &'static str) -> Beat {
    let sessions = stell_home.join("sessions");
    Beat::Until(Box::new(move || {
        files_under(&sessions)
            .iter()
            .any(|file| fs::read_to_string(sessions.join(file)).is_ok_and(|log| log.contains(text)))
    }))
}

#[test]
fn a_cut_off_text_is_continued_and_a_cut_off_call_is_not_run_each_with_a_higher_limit() {
    let world = World::new();
    world.set("providers.scripted.max_output_tokens", 1000);
    let puppet = Puppet::start(&world, ROOMY, |request| match request.step {
        0 => vec![
            Beat::Call("write_file", json!({ "path": "half", "content": "" })),
            Beat::Finish("length"),
        ],
        1 => vec![Beat::Text("The first half, ".into()), Beat::Finish("length")],
        _ => words("and the second."),
    });

    assert_eq!(world.exec("Write").success().stdout, "The first half, and the second.\n");

    let heard = puppet.heard();
    assert_eq!(heard.iter().map(output_limit).collect::<Vec<_>>(), [1000, 2000, 4000].map(Some));
    assert_contains(&heard[1].body, "this call was not run");
    assert!(!world.exists("half"));
}

#[test]
fn replies_that_are_all_empty_or_all_cut_off_in_a_call_fail_the_turn() {
    let cut_off = |request: &Heard| {
        let arguments = json!({ "path": request.step.to_string(), "content": "" });
        vec![Beat::Call("write_file", arguments), Beat::Finish("length")]
    };
    let empty: fn(&Heard) -> _ = |_| words("");
    for (play, complaint) in [(empty, "empty 4 times"), (cut_off, "cut off 4 times")] {
        let world = World::new();
        let puppet = Puppet::start(&world, ROOMY, play);

        assert_contains(world.exec("Write").exits(1).stderr, complaint);
        assert_eq!(puppet.heard().len(), 4);
    }
}

#[test]
fn a_read_runs_while_its_reply_streams_and_a_write_waits_for_the_end() {
    let world = World::new();
    let (stell_home, attempts) = (world.stell_home.clone(), AtomicUsize::new(0));
    let puppet = Puppet::start(&world, ROOMY, move |_| {
        let calls = |path| {
            let write = Beat::Call("run_shell", json!({ "command": "echo once >> count" }));
            vec![
                Beat::Call("read_file", json!({ "path": path })),
                write,
                Beat::Call("list_dir", json!({ "path": "." })),
            ]
        };
        match attempts.fetch_add(1, Ordering::SeqCst) {
            // This stream breaks off, once the read is in the log.
            0 => calls("absent").into_iter().chain([logged(&stell_home, "tool.failed")]).collect(),
            1 => calls("README.md").into_iter().chain([Beat::Finish("tool_calls")]).collect(),
            _ => words("Done."),
        }
    });

    world.exec("Read").success();

    assert_eq!(world.read("count"), "once\n");
    let last = puppet.heard().pop().unwrap().body;
    assert_contains(&last, "# A project");
    assert_lacks(&last, "absent");
}

#[test]
fn a_call_written_as_text_is_asked_for_again_but_not_for_ever() {
    let world = World::new();
    let markup = || say("<tool_call>\n{\"name\": \"list_dir\"}\n</tool_call>");
    world.model.script("learns", [markup(), write_file("made", ""), say("Done.")]);
    world.model.script("never", [(); 9].map(|()| markup()));

    assert_eq!(world.exec("learns").success().stdout, "Done.\n");
    assert_contains(world.exec("never").exits(1).stderr, "writing tool calls as text");
    assert_eq!(world.model.requests("never").len(), 4);
}

#[test]
fn a_model_that_goes_nowhere_is_nudged_and_then_stopped() {
    let world = World::new();
    world.model.script("invents", (0..9).map(|n| call(&format!("tool_{n}"), json!({}))));
    world.model.script("repeats", [(); 9].map(|()| shell("cat absent")));

    for (prompt, nudge, stop) in [
        ("invents", "tools that do not exist", "does not exist 6 times"),
        ("repeats", "the same call", "same failing call 6 times"),
    ] {
        assert_contains(world.exec(prompt).exits(1).stderr, stop);
        let requests = world.model.requests(prompt);
        let is_nudged =
            requests.iter().map(|request| request.texts("user").concat().contains(nudge));
        assert_eq!(is_nudged.collect::<Vec<_>>(), [false, false, false, true, true, true]);
    }
}
