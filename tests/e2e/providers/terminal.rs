//! What is typed on a real pseudo-terminal: a key, and the answer to an agent's question.

use nix::sys::signal::Signal;
use nix::sys::termios::{LocalFlags, tcgetattr};

use super::login::{STORED, exec_without_variable};
use crate::harness::*;

fn echoes(terminal: &Terminal) -> bool {
    tcgetattr(&terminal.master).unwrap().local_flags.contains(LocalFlags::ECHO)
}

fn ask(question: &str) -> Reply {
    call("ask_user", json!({ "question": question, "choices": ["Postgres", "SQLite"] }))
}

#[test]
fn a_typed_key_is_not_shown() {
    let world = World::new();
    world.model.script("greet", []);
    let mut terminal = Terminal::run(world.stell(["login"]));

    terminal.shows("Key for scripted:");
    terminal.enter(STORED);

    assert_lacks(terminal.shows("Stored the key"), STORED);
    assert!(echoes(&terminal));
    terminal.exits(0);
    exec_without_variable(&world, "greet").success();
    assert_eq!(world.model.requests("greet")[0].key.as_deref(), Some(STORED));
}

#[test]
fn an_interrupted_login_gives_the_terminal_its_echo_back() {
    let world = World::new();
    let mut terminal = Terminal::run(world.stell(["login"]));
    terminal.shows("Key for scripted:");
    assert!(!echoes(&terminal));

    signal(terminal.child.id(), Signal::SIGINT);

    wait_until("the echo", || echoes(&terminal));
    terminal.exits(130);
}

#[test]
fn questions_are_answered_inline_by_number_or_in_words_between_permissions() {
    let world = World::new();
    world.model.script("choose", [ask("Which store?"), shell("touch new"), ask("And for tests?")]);
    let mut terminal = Terminal::run(world.stell(["exec", "--mode", "ask", "choose"]));

    assert_contains(terminal.shows("your own answer:"), "2. SQLite");
    terminal.enter("2");
    terminal.shows("n REASON:");
    terminal.enter("y");
    terminal.shows("your own answer:");
    terminal.enter("plain files");
    terminal.exits(0);

    assert_contains(world.model.told("choose", 0), "SQLite");
    assert_contains(world.model.told("choose", 2), "plain files");
}

#[test]
fn without_a_terminal_a_waiting_question_says_how_to_answer_it() {
    let world = World::new();
    world.model.script("choose", [ask("Which store?")]);
    let id = world.detach("choose").id;
    let client = world.stell(["attach", &id]).start();
    wait_until("the directions", || client.stderr().contains(&format!("`stell answer {id} TEXT`")));

    let answered = world.stell(["answer", &id, "1"]).run().success();

    assert_contains(answered.stdout, "│ Which store?\nAnswered: Postgres");
    client.wait().success();
    world.stell(["answer", &id, "2"]).run().exits(1);
}

#[test]
fn a_subagent_asks_about_a_file_by_its_path_in_the_worktree() {
    let world = World::new();
    world.model.script("lead", [task("help")]);
    world.model.script("help", [write_file("docs/new.md", "New.\n")]);
    let mut terminal = Terminal::run(world.stell(["exec", "--mode", "ask", "lead"]));

    assert_contains(terminal.shows("n REASON:"), "│ docs/new.md");
    terminal.enter("y");

    terminal.exits(0);
}
