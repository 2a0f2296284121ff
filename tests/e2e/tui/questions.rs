//! Approvals, plans and questions in words.

use super::screen::*;
use crate::harness::*;

#[test]
fn an_approval_shows_the_command_and_its_rule_and_always_saves_that() {
    let world = World::new();
    let touch = || shell("touch made");
    world.model.script("Make", [touch(), shell("rm made"), touch(), say("Made.")]);
    let screen = Screen::open(&world, "--mode ask");
    screen.enter("Make");

    let asked = screen.shows(ARMED);
    for part in ["The agent asks to run", "│ touch made", "Why", "run_shell(touch"] {
        assert_contains(&asked, part);
    }
    assert!(!world.exists("made"));
    screen.enter("3");
    screen.shows("│ rm made");
    screen.shows(ARMED);
    screen.press("Up Enter");
    screen.enter("Keep it");

    screen.answers("Made.");
    assert!(world.exists("made"));
    assert_contains(world.model.told("Make", 1), "Keep it");
    assert_eq!(world.session("Make").all("permission.requested").len(), 2);
}

#[test]
fn a_message_that_was_being_typed_answers_nothing_and_another_client_can() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("Make", [write_file("made", "text\n").held(&gate), say("Made.")]);
    let screen = Screen::open(&world, "--mode ask");
    screen.enter("Make");
    screen.shows(BUSY);
    screen.write("1");
    screen.shows("› 1");
    gate.open();
    assert_contains(screen.shows("Send or clear your message"), "+ text");

    screen.press("Enter");

    let session = world.session("Make");
    wait_until("the message", || session.all("user.message").len() == 2);
    assert!(session.all("permission.resolved").is_empty());
    world.stell(["approve", &session.id]).run().success();
    assert_lacks(screen.answers("Made."), "asks to");
    assert_eq!(world.read("made"), "text\n");
}

#[test]
fn questions_of_several_agents_queue_up_and_each_names_its_asker() {
    let world = World::new();
    world.set("permissions.ask", ["run_shell(touch *)"].as_slice());
    let task = |name: &str| json!({ "id": name, "prompt": format!("Be {name}") });
    world.model.script("Lead", [graph(["ada", "bob"].map(task)), say("Led.")]);
    for name in ["ada", "bob"] {
        world.model.script(&format!("Be {name}"), [shell(format!("touch {name}"))]);
    }
    let screen = Screen::open(&world, "");
    screen.enter("Lead");
    screen.shows("1 of 2");
    let is_ada = screen.shows(ARMED).contains("Subagent ada");
    let (first, second) = if is_ada { ("ada", "bob") } else { ("bob", "ada") };

    screen.press("Enter");
    screen.shows(&format!("Subagent {second} asks"));
    screen.shows(ARMED);
    screen.enter("2");

    screen.answers("Led.");
    assert!(world.exists(first) && !world.exists(second));
}

#[test]
fn a_plan_is_shown_and_accepted_and_a_question_is_answered_in_words() {
    let world = World::new();
    let ask = call("ask_user", json!({ "question": "Which name?", "choices": ["left", "right"] }));
    let plan = call("exit_plan_mode", json!({ "plan": "1. Write the **note**" }));
    world.model.script("Think", [ask, plan, write_file("note", "x"), say("Carried out.")]);
    let screen = Screen::open(&world, "");
    screen.enter("/plan Think");

    assert_contains(screen.shows(ARMED), "2. right");
    screen.enter("neither");
    screen.shows("carry out the plan");
    assert_contains(screen.shows(ARMED), "1. Write the note");
    screen.press("Enter");

    assert_contains(screen.answers("Carried out."), "auto ·");
    assert_contains(world.model.told("Think", 0), "neither");
    assert!(world.exists("note"));
}
