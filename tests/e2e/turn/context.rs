//! What the model is sent.

use std::env::consts::OS;

use crate::harness::*;

fn system_text(world: &World, marker: &str) -> String {
    world.model.requests(marker)[0].texts("system").concat()
}

#[test]
fn each_request_extends_the_last_unchanged() {
    let world = World::new();
    world.write("AGENTS.md", "Use tabs.\n");
    let rewrite = say("New rules.").and(shell("echo 'Use spaces.' >AGENTS.md"));
    let script = [rewrite, call("teleport", json!({})), task("help"), say("One."), shell("date")];
    world.model.script("lead", script);
    world.model.script("help", [write_file("helped", "yes")]);

    world.exec("lead").success();
    world.stell(["stop"]).run().success();
    world.stell(["exec", "--session", &world.session("lead").id, "once more"]).run().success();

    let requests = world.model.requests("lead");
    assert_eq!(requests.len(), 6);
    for [earlier, later] in requests.array_windows() {
        assert_eq!(earlier.messages(), &later.messages()[..earlier.messages().len()]);
        assert_eq!(earlier.body["tools"].to_string(), later.body["tools"].to_string());
    }
}

#[test]
fn the_request_names_the_model_and_offers_the_tools() {
    let world = World::new();
    world.model.script("greet", []);

    world.stell(["exec", "--model", "scripted/vendor/large", "greet"]).run().success();

    let body = &world.model.requests("greet")[0].body;
    assert_eq!(body["model"], "vendor/large");
    let offered = body["tools"].as_array().unwrap();
    for name in "read_file write_file edit_file list_dir glob grep run_shell task".split(' ') {
        let tool = offered.iter().map(|tool| &tool["function"]).find(|it| it["name"] == name);
        assert_eq!(tool.expect(name)["parameters"]["type"], "object");
    }
}

#[test]
fn the_system_text_has_the_directory_the_platform_and_the_projects_instructions() {
    let world = World::new();
    world.write("AGENTS.md", "Indent with three spaces.\n");
    world.write("../AGENTS.md", "This is not the project's.\n");
    world.model.script("greet", []);

    world.exec("greet").success();

    let system = system_text(&world, "greet");
    assert_contains(&system, world.project.to_str().unwrap());
    assert_contains(&system, OS);
    assert_contains(&system, "Indent with three spaces.");
    assert_lacks(&system, "not the project's");
}

#[test]
fn a_start_in_a_subfolder_works_there_and_may_change_the_whole_repository() {
    let world = World::new();
    world.write("AGENTS.md", "For everyone.\n");
    world.write("app/AGENTS.md", "For the app.\n");
    world.write("site/AGENTS.md", "For the site.\n");
    world.model.script("work", [shell("pwd; touch ../above"), write_file("here", "")]);

    world.stell(["exec", "-C", "app", "work"]).run().success();

    assert_contains(world.model.told("work", 0), "my project/app");
    assert!(world.exists("above") && world.exists("app/here"));
    let created = world.session("work").only("session.created");
    assert_eq!(world.project, *created.text("workspace"));
    let system = system_text(&world, "work");
    assert_contains(&system, "For everyone.");
    assert_contains(&system, "For the app.");
    assert_lacks(&system, "For the site.");
}
