//! Questions that are put and answered on a real pseudo-terminal.

use super::Verdict::{Allow, Ask};
use super::*;

const PROMPT: &str = "[n] no, or n REASON:";

#[test]
fn each_question_is_answered_inline() {
    let world = in_mode("ask");
    let lines = ["touch once", "touch never", "touch often", "touch often"];
    world.model.script("try", lines.map(shell));
    let mut terminal = Terminal::run(world.stell(["exec", "try"]));

    for (line, answer) in lines.into_iter().zip(["y", "n not that one", "s"]) {
        assert_contains(terminal.shows(PROMPT), format!("run_shell({line})"));
        terminal.enter(answer);
    }
    terminal.exits(0);

    assert_eq!(verdicts(&world.session("try")), [Ask, Ask, Ask, Allow]);
    assert_eq!(world.sh("ls"), "README.md\noften\nonce\n");
    assert_contains(world.model.told("try", 1), "not that one");
}

#[test]
fn neither_typing_ahead_nor_an_unclear_answer_approves() {
    let world = in_mode("ask");
    let gate = Gate::new();
    world.model.script("try", [shell("touch new").held(&gate)]);
    let mut terminal = Terminal::run(world.stell(["exec", "try"]));
    gate.wait_for(1);
    terminal.enter("yes");
    terminal.shows("yes");
    gate.open();

    for answer in ["yes but carefully", "n"] {
        terminal.shows(PROMPT);
        terminal.enter(answer);
    }
    terminal.exits(0);

    assert!(!world.exists("new"));
}

#[test]
fn an_answer_from_elsewhere_withdraws_the_prompt() {
    let world = in_mode("ask");
    world.model.script("try", [shell("touch new")]);
    let mut terminal = Terminal::run(world.stell(["exec", "try"]));
    terminal.shows(PROMPT);

    world.stell(["approve", &world.session("try").id]).run().success();

    terminal.shows("(withdrawn)");
    terminal.exits(0);
    assert!(world.exists("new"));
}

#[test]
fn trust_is_given_only_to_what_was_shown_and_confirmed() {
    let world = World::new();
    let ask = || {
        world.write(".stell/config.toml", "mode = 'bypass'");
        let mut terminal = Terminal::run(world.stell(["trust"]));
        assert_contains(terminal.shows("[y/N]"), "bypass");
        terminal
    };

    let mut declined = ask();
    declined.enter("");
    declined.exits(1);

    let mut outdated = ask();
    world.write(".stell/config.toml", "sandbox.level = 'unrestricted'");
    outdated.enter("y");
    outdated.shows("have changed since they were shown");
    outdated.exits(1);

    let mut confirmed = ask();
    confirmed.enter("y");
    confirmed.exits(0);
    assert_contains(world.stell(["trust"]).run().success().stdout, "trusted already");
}
