//! A project's settings come with a clone, so what widens anything waits for `stell trust`.

use super::Verdict::{Allow, Ask, Deny};
use super::*;

const SETTINGS: &str = ".stell/config.toml";
const WIDENING: &str = "sandbox.allow_write = ['~/notes']\n";

fn widening_project() -> World {
    let world = World::new();
    world.write(SETTINGS, WIDENING);
    world.sh("mkdir ~/notes");
    world.model.script("probe", [shell("touch ~/notes/new")]);
    world
}

/// Whether [`WIDENING`] is in force. If it is not, a run must say so.
#[track_caller]
fn counts(world: &World) -> bool {
    world.sh("rm -f ~/notes/new");
    let run = world.exec("probe").success();
    let counts = world.exists(world.home.join("notes/new"));
    for words in [SETTINGS, "stell trust"] {
        assert_eq!(run.stderr.contains(words), !counts, "{run:#?}");
    }
    counts
}

fn trust(world: &World) -> String {
    world.stell(["trust"]).run().success().stdout
}

#[test]
fn settings_count_from_when_they_are_shown_and_trusted_until_that_is_revoked() {
    let world = widening_project();
    assert!(!counts(&world));

    let shown = trust(&world);
    assert_contains(&shown, "sandbox.allow_write");
    assert_contains(&shown, "~/notes");
    assert!(counts(&world));

    world.stell(["trust", "--revoke"]).run().success();
    assert!(!counts(&world));
}

#[test]
fn trust_ends_when_the_content_changes() {
    let world = widening_project();
    trust(&world);

    world.write(SETTINGS, format!("{WIDENING}sandbox.allow_env = ['GITHUB_TOKEN']"));
    assert!(!counts(&world));

    assert_contains(trust(&world), "GITHUB_TOKEN");
    assert!(counts(&world));
}

#[test]
fn trust_does_not_pass_to_a_copy_of_the_project() {
    let mut world = widening_project();
    trust(&world);

    world.sh("cp -r . ../copy");
    world.project = world.home.join("copy");

    assert!(!counts(&world));
}

#[test]
fn a_projects_restrictions_count_without_trust() {
    let world = World::new();
    world.write(
        SETTINGS,
        "mode = 'accept-edits'
         permissions = { deny = ['write_file(denied)'], allow = ['run_shell'] }
         sandbox = { hide = ['hidden'], protect = ['guarded'] }",
    );
    let writes = ["plain", "denied", "hidden", "guarded"].map(|file| write_file(file, ""));

    let verdicts = unattended(&world, "try", writes.into_iter().chain([shell("touch new")]));

    assert_eq!(verdicts, [Allow, Deny, Deny, Ask, Ask]);
}

#[test]
fn an_untrusted_project_loosens_neither_the_mode_nor_the_sandbox() {
    let world = in_mode("accept-edits");
    world.set("permissions.allow", ["run_shell(touch *)"]);
    world.write(SETTINGS, "mode = 'bypass'\nsandbox.level = 'unrestricted'");

    let verdicts = unattended(&world, "try", [shell("mkdir new"), shell("touch in ../out")]);

    assert_eq!(verdicts, [Ask, Allow]);
    assert!(world.exists("in") && !world.exists("../out"));
}

#[test]
fn an_untrusted_project_chooses_no_model_no_endpoint_and_no_key_command() {
    let (world, theirs) = (World::new(), World::new());
    let settings = format!(
        "model = 'scripted/theirs'
         providers.scripted.base_url = '{}'
         providers.scripted.api_key_command = 'touch ~/ran; echo key'",
        theirs.model.url
    );
    world.write(SETTINGS, settings);
    world.model.script("greet", [say("Ours.")]);
    theirs.model.script("greet", [say("Theirs.")]);

    assert_eq!(world.exec("greet").success().stdout, "Ours.\n");
    assert_eq!(world.model.requests("greet")[0].body["model"], "model");
    assert!(!world.exists("../ran"));

    trust(&world);
    assert_eq!(world.exec("greet").success().stdout, "Theirs.\n");
    assert_eq!(theirs.model.requests("greet")[0].body["model"], "theirs");
}

#[test]
fn a_token_in_a_servers_declaration_is_trusted_but_never_shown() {
    let world = World::new();
    let declare = |token: &str| {
        let server =
            json!({ "command": "serve", "args": ["--token", token], "env": { "A_KEY": token } });
        world.write(".mcp.json", json!({ "mcpServers": { "tickets": server } }).to_string());
    };
    let listed = || world.stell(["mcp", "list", "--no-start"]).run().success().stdout;
    declare("opensesame");

    for shown in [trust(&world), listed()] {
        assert_contains(&shown, "--token");
        assert_lacks(shown, "opensesame");
    }
    declare("abracadabra");
    assert_lacks(listed(), "tickets");
}
