//! Which tools a model is shown, how it gets at the others, and asking the user.

use nix::sys::signal::Signal;

use crate::harness::*;

fn listed(request: &Request) -> Vec<String> {
    let tools = request.body["tools"].as_array().unwrap().iter();
    tools.map(|tool| tool["function"]["name"].as_str().unwrap().to_owned()).collect()
}

fn through(name: &str, arguments: Value) -> Reply {
    call("call_tool", json!({ "name": name, "arguments": arguments }))
}

#[test]
fn a_rare_tool_is_found_and_called_without_changing_the_list() {
    let world = World::new();
    world.write("a.ipynb", r#"{"cells": [{"cell_type": "markdown", "metadata": {}, "source": "A CELL"}], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}"#);
    let path = json!({ "path": "a.ipynb" });
    let search = call("tool_search", json!({ "query": "Jupyter notebook" }));
    let as_text = through("read_notebook", path.to_string().into());
    world.model.script(
        "rare",
        [search, through("read_notebook", path.clone()), as_text, call("read_notebook", path)],
    );

    world.exec("rare").success();

    let requests = world.model.requests("rare");
    assert!(requests[0].body.to_string().len() <= 10_000);
    assert!(!listed(&requests[0]).contains(&"read_notebook".into()));
    assert!(requests.iter().all(|request| request.body["tools"] == requests[0].body["tools"]));
    assert_contains(world.model.told("rare", 0), "## notebook_edit");
    (1..=3).for_each(|step| assert_contains(world.model.told("rare", step), "A CELL"));
    assert_contains(requests[2].body["messages"].to_string(), r#""name":"call_tool""#);
}

#[test]
fn rules_and_disabled_tools_hold_through_call_tool() {
    let world = World::new();
    world.set("permissions.deny", json!(["run_shell(touch *)"]));
    world.write(".stell/config.toml", "tools.disabled = ['write_file', 'git_*']");
    let write = json!({ "path": "written", "content": "" });
    let steps = [
        through("run_shell", json!({ "command": "touch touched" })),
        through("write_file", write.clone()),
        call("write_file", write),
        through("run_shell", json!({ "command": "mkdir made" })),
    ];
    world.model.script("sneak", steps);

    world.exec("sneak").success();

    assert_eq!(["touched", "written", "made"].map(|path| world.exists(path)), [false, false, true]);
    assert!(!listed(&world.model.requests("sneak")[0]).contains(&"write_file".into()));
    let offered = world.model.requests("sneak")[0].body["tools"].to_string();
    assert!(offered.contains("browser_*") && !offered.contains("git_"), "{offered}");
    world.set("tools.disabled", json!(["wrte_file"]));
    assert_contains(world.exec("sneak").exits(2).stderr, "there is no tool \"wrte_file\"");
}

#[test]
fn a_subagents_question_outlasts_its_supervisor_and_is_answered_by_number() {
    let world = World::new();
    let ask =
        || call("ask_user", json!({ "question": "Which colour?", "choices": ["red", "blue"] }));
    world.model.script("lead", [task("paint")]);
    world.model.script("paint", [ask()]);
    let top = world.detach("lead");
    let child = world.session_by_id(top.wait_for("task.started").text("child"));
    child.wait_for("user.asked");
    let states = world.stell(["sessions", "--json"]).run().success().rows();
    assert_eq!(states[0]["state"], "waiting");
    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    wait_until("the supervisor's end", || world.processes().is_empty());

    world.stell(["answer", &top.id, "2"]).run().success();
    world.stell(["attach", &top.id]).run().success();

    assert_eq!(world.model.told("paint", 0), "The user answered: blue");
    assert_eq!(child.all("user.asked").len(), 1);
    world.stell(["answer", &top.id, "red"]).run().exits(1);

    world.model.script("alone", [ask()]);
    world.exec("alone").success();
    assert_contains(world.model.told("alone", 0), "Nobody is there");
}
