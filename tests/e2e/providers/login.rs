//! `stell login`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::server::{Server, refusal};
use crate::harness::*;

pub(super) const STORED: &str = "sk-stored-71c2e90b5d";

/// `stell exec`, by a client whose environment has no key.
pub(super) fn exec_without_variable(world: &World, prompt: &str) -> Finished {
    world.stell(["exec", prompt]).env_remove(KEY_VARIABLE).run()
}

fn login(world: &World, provider: &str, input: impl AsRef<[u8]>) -> Finished {
    world.stell(["login", provider]).input(input).run()
}

#[test]
fn a_stored_key_is_trimmed_and_counts_where_no_variable_does_until_it_is_removed() {
    let world = World::new();
    world.model.script("greet", []);
    assert_contains(exec_without_variable(&world, "greet").exits(2).stderr, "stell login scripted");

    let stored = world.stell(["login"]).input(format!("\u{feff} {STORED}\r\n")).run().success();

    assert_contains(stored.stderr, format!("{KEY_VARIABLE} is set"));
    exec_without_variable(&world, "greet").success();
    world.exec("greet").success();
    let keys = world.model.requests("greet").into_iter().map(|request| request.key.unwrap());
    assert_eq!(Vec::from_iter(keys), [STORED, KEY]);

    let remove = || world.stell(["login", "--remove"]).run().success().stdout;
    assert_contains(remove(), "Removed the key of scripted");
    assert_contains(remove(), "No key was stored");
    exec_without_variable(&world, "greet").exits(2);
}

#[test]
fn a_stored_key_is_in_one_private_file_that_no_agent_reads_and_goes_to_one_provider() {
    let world = World::new();
    let other = Server::start(|_| refusal(400, "no")).named(&world, "other", "openai-chat");
    let file = world.stell_home.join("keys.json");
    let peek = shell(r#"env; cat "$(echo ~)"/.ste*/keys.js*"#);
    world.model.script("pry", [peek.and(call("read_file", json!({ "path": file })))]);
    login(&world, "scripted", STORED).success();

    exec_without_variable(&world, "pry").success();
    world.stell(["exec", "--model", "other/m", "hello"]).run().exits(1);

    assert_contains(world.model.told("pry", 0), "PATH=");
    assert_lacks(world.model.told("pry", 0), STORED);
    assert!(other.requests().iter().all(|seen| !seen.headers.contains_key("authorization")));
    let holds_key =
        |path: &_| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(STORED);
    let holders = files_under(&world.home).into_iter().filter(holds_key);
    assert_eq!(Vec::from_iter(holders), [file.as_path()]);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn what_cannot_be_stored_is_refused_and_never_repeated() {
    let world = World::new();
    for (run, why) in [
        (login(&world, "scripted", " \n"), "empty"),
        (login(&world, "scripted", format!("Bearer {STORED}")), "one word"),
        (login(&world, "scripted", STORED.repeat(1000)), "too long"),
        (login(&world, STORED, "sk-other"), "no provider of that name"),
        (world.stell(["login", "scripted", STORED]).run(), "never an argument"),
    ] {
        let printed = run.exits(2);
        assert_contains(&printed.stderr, why);
        assert_lacks(printed.stdout + &printed.stderr, STORED);
    }
    assert!(!world.exists(world.stell_home.join("keys.json")));
}

#[test]
fn a_refused_key_is_hidden_and_the_way_to_replace_it_is_named() {
    let world = World::new();
    let echo = Server::start(|_| refusal(401, &format!("{STORED} has expired")));
    let _server = echo.named(&world, "hosted", "openai-chat");
    login(&world, "hosted", STORED).success();

    let run = world.stell(["exec", "--model", "hosted/m", "hello"]).run().exits(1);

    assert_contains(&run.stderr, "[hidden] has expired");
    assert_contains(&run.stderr, "stell login hosted");
    assert_lacks(world.read(world.stell_home.join("supervisor.log")), STORED);
}

#[test]
fn a_damaged_or_newer_file_is_named_and_left_alone_and_stops_no_other_key() {
    let world = World::new();
    world.model.script("greet", []);
    let file = world.stell_home.join("keys.json");
    for (content, why) in [
        (json!({ "version": 1, "keys": STORED }), "line 1 is damaged"),
        (json!({ "version": 2, "keys": [STORED] }), "version 2"),
    ] {
        world.write(&file, content.to_string());
        for run in [login(&world, "scripted", "sk-new"), exec_without_variable(&world, "greet")] {
            let said = run.exits(2).stderr;
            assert!(said.contains("keys.json") && said.contains(why), "{said}");
            assert_lacks(said, STORED);
        }
        assert_eq!(world.read(&file), content.to_string());
        world.exec("greet").success();
    }
}
