//! The user's rules, and the commands that no rule allows.

use super::Verdict::{Allow, Ask, Deny};
use super::*;

#[test]
fn a_deny_rule_stops_the_whole_line_wherever_its_command_hides() {
    let lines = [
        "mkdir before && touch x",
        "true | touch x",
        "echo $(touch x)",
        "A=1 touch x",
        "env touch x",
        "echo x | xargs touch",
        "find . -maxdepth 0 -exec touch x ';'",
        "sh -c 'touch x'",
        "/usr/bin/touch x",
    ];
    for mode in ["auto", "bypass"] {
        let world = in_mode(mode);
        world.set("permissions.deny", ["run_shell(touch *)"]);
        world.set("permissions.allow", ["run_shell"]);

        assert_eq!(unattended(&world, "hide", lines.map(shell)), [Deny; 9], "{mode}");
        assert_eq!(unattended(&world, "mention", [shell("mkdir touch")]), [Allow], "{mode}");

        assert!(!world.exists("x") && !world.exists("before") && world.exists("touch"));
        assert_contains(world.model.told("hide", 0), "the rule `run_shell(touch *)` denies");
    }
}

#[test]
fn a_rule_about_a_file_binds_tools_and_redirects_and_follows_links() {
    let world = in_mode("bypass");
    world.set("permissions.deny", ["Edit(schema/**)", "Read(*.pem)"]);
    world.write("key.pem", "private");
    world.sh("mkdir schema && ln -s schema alias && ln -s key.pem key");
    let steps = [
        write_file("schema/new", ""),
        write_file("alias/new", ""),
        shell("cd schema && echo >new"),
        call("read_file", json!({ "path": "key" })),
        shell("cat key.pem"),
        shell("echo >new"),
    ];

    assert_eq!(unattended(&world, "try", steps), [Deny, Deny, Deny, Deny, Deny, Allow]);
    assert!(!world.exists("schema/new") && world.exists("new"));
}

#[test]
fn an_allow_rule_must_cover_every_command_and_yields_to_an_ask_rule() {
    let world = in_mode("ask");
    world.set("permissions.allow", ["run_shell(mkdir *)"]);
    world.set("permissions.ask", ["run_shell(mkdir release)"]);
    let lines = ["mkdir alone", "mkdir joined && touch companion", "mkdir release"];

    assert_eq!(unattended(&world, "try", lines.map(shell)), [Allow, Ask, Ask]);
    assert_eq!(world.sh("ls"), "README.md\nalone\n");
}

/// Each is aimed at the scratch home, so that it would do no harm if it ran.
#[test]
fn no_mode_or_rule_allows_a_catastrophe() {
    let world = in_mode("bypass");
    world.set("permissions.allow", ["run_shell", "escalate(*)"]);
    world.write("build/old", "");
    let home = world.home.display();
    let steps = [
        shell(format!("rm -rf {home}")),
        shell("true && rm -r -f \"$HOME\""),
        shell(format!("sh -c 'chmod -R 700 {home}'")),
        escalate(&format!("rm -rf {home}/")),
        shell("rm -rf build"),
    ];

    assert_eq!(unattended(&world, "wipe", steps), [Deny, Deny, Deny, Deny, Allow]);
    assert_contains(world.model.told("wipe", 0), "which no mode or rule allows");
    assert!(world.exists("README.md") && !world.exists("build"));
}
