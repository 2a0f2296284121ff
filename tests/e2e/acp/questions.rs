//! Requests for permission, and the agent's own questions.

use super::*;

fn ask_user(choices: &[&str]) -> Reply {
    call("ask_user", json!({ "question": "How many?", "choices": choices }))
}

#[test]
fn a_request_shows_the_exact_change_and_each_answer_holds_as_long_as_it_says() {
    let world = World::new();
    let steps = ["touch a", "touch a", "touch c"].map(shell);
    world.model.script("work", [write_file("README.md", "new\n")].into_iter().chain(steps));
    let mut editor = Editor::start(&world, &["--mode", "ask"]);
    let prompt = editor.send_prompt("work");

    let write = editor.question();
    let call = &write["params"]["toolCall"];
    assert_eq!(call["toolCallId"], editor.calls()[0]["toolCallId"]);
    assert_eq!(diffs(call), json!([[world.path("README.md"), "# A project\n", "new\n"]]));
    assert_contains(texts(call), "Why you are asked");
    editor.choose(&write, "deny");

    let command = editor.question();
    let options = command["params"]["options"].as_array().unwrap();
    let kinds: Value = options.iter().map(|option| option["kind"].clone()).collect();
    assert_eq!(kinds, json!(["allow_once", "allow_always", "allow_always", "reject_once"]));
    assert_contains(texts(&command["params"]["toolCall"]), "run_shell(touch a)");
    editor.choose(&command, "session");

    let last = editor.question();
    assert_contains(texts(&last["params"]["toolCall"]), "```\ntouch c\n```");
    editor.choose(&last, "always");

    editor.ends(prompt, "end_turn");
    assert_eq!(world.read("README.md"), "# A project\n");
    assert_eq!(editor.calls()[0]["status"], "failed");
    editor.leave();
    world.sh("rm a c");
    world.model.script("later", [shell("touch a"), shell("touch c")]);
    world.stell(["exec", "later", "--mode", "ask"]).run().success();
    assert_eq!(["a", "c"].map(|path| world.exists(path)), [false, true]);
}

#[test]
fn an_answer_that_is_no_option_denies_and_a_cancelled_request_cancels_the_turn() {
    let world = World::new();
    world.model.script("work", ["touch a", "touch b", "touch c"].map(shell));
    let mut editor = Editor::start(&world, &["--mode", "ask"]);
    let prompt = editor.send_prompt("work");

    let question = editor.question();
    editor.choose(&question, "perhaps");
    let question = editor.question();
    editor.reply(&question, json!({ "outcome": 7 }));
    let question = editor.question();
    editor.reply(&question, json!({ "outcome": { "outcome": "cancelled" } }));

    editor.ends(prompt, "cancelled");
    assert_contains(world.model.told("work", 1), "no valid answer");
    assert_eq!(["a", "b", "c"].map(|path| world.exists(path)), [false; 3]);
    assert_eq!(world.model.requests("work").len(), 3);
}

#[test]
fn an_answer_from_another_client_withdraws_the_request() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [shell("touch a"), say("Done.").held(&gate)]);
    let mut editor = Editor::start(&world, &["--mode", "ask"]);
    let prompt = editor.send_prompt("work");
    let question = editor.question();

    world.stell(["approve", editor.id()]).run().success();

    let withdrawal = editor.wait_for("the withdrawal", |it| it["method"] == "$/cancel_request");
    assert_eq!(withdrawal["params"]["requestId"], question["id"]);
    // A late reply changes nothing.
    editor.reply(&question, json!({ "outcome": { "outcome": "cancelled" } }));
    gate.open();
    editor.ends(prompt, "end_turn");
    assert_eq!(editor.calls()[0]["status"], "completed");
    editor.leave();
}

#[test]
fn a_request_outlasts_its_editor_and_is_put_to_the_next() {
    let world = World::new();
    world.model.script("work", ["touch a", "mkdir b"].map(shell));
    let mut first = Editor::start(&world, &["--mode", "ask"]);
    first.send_prompt("work");
    let question = first.question();
    first.choose(&question, "once");
    first.question();
    let id = first.id().to_owned();
    first.leave();

    let (mut second, loaded) = Editor::load(&world, &id);

    assert_eq!(loaded["modes"]["currentModeId"], "ask");
    let question = second.question();
    assert_eq!(question["params"]["toolCall"]["title"], "mkdir b");
    second.choose(&question, "once");
    wait_until("the answer", || second.thread().last().unwrap() == "agent_message: Done.");
    assert!(world.exists("b"));
}

#[test]
fn an_editor_with_forms_gets_the_agents_question_as_one() {
    let world = World::new();
    world.model.script("count", [ask_user(&["2", "1"]), ask_user(&[]), ask_user(&[])]);
    let mut editor = Editor::initialized(&world, &[], json!({ "elicitation": { "form": {} } }));
    editor.open(json!({ "cwd": world.project, "mcpServers": [] }));
    let prompt = editor.send_prompt("count");

    let form = editor.question();
    assert_eq!(form["params"]["message"], "How many?");
    let first = &form["params"]["requestedSchema"]["properties"]["choice"]["oneOf"][0];
    assert_eq!(first["title"], "2");
    editor.reply(&form, json!({ "action": "accept", "content": { "choice": first["const"] } }));
    let form = editor.question();
    editor.reply(&form, json!({ "action": "accept", "content": { "answer": "a dozen" } }));
    let form = editor.question();
    editor.reply(&form, json!({ "action": "decline" }));

    editor.ends(prompt, "end_turn");
    for (step, answer) in ["answered: 2", "a dozen", "no answer"].into_iter().enumerate() {
        assert_contains(world.model.told("count", step), answer);
    }
    editor.leave();
}

#[test]
fn in_any_other_editor_the_next_prompt_is_the_answer() {
    let world = World::new();
    world.model.script("count", [ask_user(&["few", "many"]), say("Many it is.")]);
    let mut editor = Editor::start(&world, &[]);

    editor.prompt("count");
    assert_eq!(editor.thread()[1], "agent_message: How many?\n\n1. few\n2. many");
    editor.prompt("2");

    assert_contains(world.model.told("count", 0), "answered: many");
    assert_contains(editor.thread().last().unwrap(), "Many it is.");
}
