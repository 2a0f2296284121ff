//! Modes, the model and slash commands.

use axum::Router;
use axum::routing::{get, post};

use super::*;

/// Adds the provider `thinker`, which lists its model and shows its reasoning.
fn thinker(world: &World) -> Loopback {
    let events = [
        json!({ "choices": [{ "delta": { "reasoning_content": "Hmm." } }] }),
        json!({ "choices": [{ "delta": { "content": "Yes." }, "finish_reason": "stop" }] }),
        json!({ "choices": [], "usage": { "prompt_tokens": 900, "completion_tokens": 5 } }),
    ];
    let stream = events.map(|event| format!("data: {event}\n\n")).concat() + "data: [DONE]\n\n";
    let routes = Router::new()
        .route("/models", get(r#"{"data":[{"id":"deep"}]}"#))
        .route("/chat/completions", post(([("content-type", "text/event-stream")], stream)));
    let server = Loopback::serve(routes);
    world.set("providers.thinker.api", "openai-chat");
    world.set("providers.thinker.base_url", server.url(""));
    world.set("providers.thinker.context_window", 100_000);
    server
}

fn values(option: &Value) -> Value {
    option["options"].as_array().unwrap().iter().map(|it| it["value"].clone()).collect()
}

#[test]
fn the_model_that_is_picked_answers_with_its_thoughts_and_is_remembered() {
    let world = World::new();
    let _server = thinker(&world);
    let mut editor = Editor::initialized(&world, &[], json!({}));
    let opened = editor.open(json!({ "cwd": world.project, "mcpServers": [] }));
    let pick = |id: &str, value: &str| json!({ "configId": id, "value": value });

    let [modes, model] = [0, 1].map(|index| &opened["configOptions"][index]);
    assert_eq!(values(modes), json!(["plan", "ask", "accept-edits", "auto", "bypass"]));
    assert_eq!([&modes["currentValue"], &model["currentValue"]], ["auto", "scripted/model"]);
    // On a busy machine the list may follow as an update.
    editor.wait_for("the list of models", |it| it.to_string().contains("thinker/deep"));
    for (id, value) in [("model", "nobody/m"), ("model", "bare"), ("mode", "wild"), ("pace", "")] {
        editor.refused(-32602, "session/set_config_option", pick(id, value));
    }
    let set = editor.ask("session/set_config_option", pick("model", "thinker/deep"));
    assert_eq!(set["configOptions"][1]["currentValue"], "thinker/deep");
    editor.prompt("is it so?");

    assert_eq!(editor.thread(), ["agent_thought: Hmm.", "agent_message: Yes."]);
    let usage = editor.last("usage_update");
    assert_eq!([&usage["used"], &usage["size"]], [905, 100_000]);
    let (later, loaded) = Editor::load(&world, editor.id());
    assert_eq!(loaded["configOptions"][1]["currentValue"], "thinker/deep");
    assert_eq!(later.thread()[1..], editor.thread());
    editor.leave();
}

#[test]
fn a_mode_holds_at_once_and_an_accepted_plan_changes_it() {
    let (world, gate) = (World::new(), Gate::new());
    let plan = call("exit_plan_mode", json!({ "plan": "# Do it\n\n- well" }));
    world.model.script("work", [write_file("a", ""), plan, write_file("b", "").held(&gate)]);
    let mut editor = Editor::start(&world, &[]);
    editor.ask("session/set_config_option", json!({ "configId": "mode", "value": "plan" }));
    let prompt = editor.send_prompt("work");

    let question = editor.question();
    assert_eq!(question["params"]["toolCall"]["kind"], "switch_mode");
    assert!(texts(&question["params"]["toolCall"]).starts_with("# Do it\n\n- well\n"));
    editor.choose(&question, "once");
    gate.wait_for(1);
    wait_until("the next mode", || editor.last("current_mode_update")["currentModeId"] == "auto");

    editor.ask("session/set_mode", json!({ "modeId": "ask" }));
    assert_eq!(editor.last("config_option_update")["configOptions"][0]["currentValue"], "ask");
    gate.open();
    let question = editor.question();
    editor.choose(&question, "once");

    editor.ends(prompt, "end_turn");
    assert_eq!([world.exists("a"), world.exists("b")], [false, true]);
    editor.leave();
}

#[test]
fn a_command_makes_a_prompt_or_reports_without_the_model() {
    let world = World::new();
    let command = "---\ndescription: Greets\nargument-hint: NAME\n---\nSay hello to $ARGUMENTS.";
    world.write(world.stell_home.join("commands/greet.md"), command);
    world.model.script("Ada", [say("Hello, Ada.")]);
    let mut editor = Editor::start(&world, &[]);

    let offered = editor.last("available_commands_update")["availableCommands"].clone();
    let greet = json!({ "name": "greet", "description": "Greets", "input": { "hint": "NAME" } });
    assert!(offered.as_array().unwrap().contains(&greet), "{offered}");
    editor.prompt("/greet Ada");
    editor.prompt("/help");

    let [request] = &world.model.requests("Ada")[..] else { panic!("not one request") };
    assert_contains(request.texts("user").concat(), "Say hello to Ada.");
    assert_contains(editor.thread().concat(), "/greet");
    let (later, _) = Editor::load(&world, editor.id());
    assert_eq!(later.thread(), ["user_message: /greet Ada", "agent_message: Hello, Ada."]);
    editor.leave();
}

#[test]
fn a_warning_is_a_notice_where_the_editor_has_them_and_is_not_repeated() {
    let world = World::new();
    world.write(".stell/config.toml", "mode = \"bypass\"\n");
    world.model.script("hi", [say("One."), say("Two.")]);
    let mut editor = Editor::initialized(&world, &[], json!({ "session": { "notices": {} } }));
    editor.open(json!({ "cwd": world.project, "mcpServers": [] }));
    editor.prompt("hi");
    editor.prompt("again");
    let mut plain = Editor::start(&world, &[]);
    plain.prompt("hi");

    let warning = editor.last("notice")["title"].as_str().unwrap().to_owned();
    assert_contains(&warning, "stell trust");
    assert_eq!(editor.updates().iter().filter(|it| it["sessionUpdate"] == "notice").count(), 1);
    assert_eq!(plain.thread(), [format!("agent_message: Warning: {warning}\n\nOne.")]);
    editor.leave();
}
