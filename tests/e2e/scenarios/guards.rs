//! A scenario comes with a clone, and may hold anything.

use super::{played, record, run, tamper};
use crate::harness::*;

fn recorded(replies: impl IntoIterator<Item = Reply>) -> World {
    let world = World::new();
    world.model.script("work", replies);
    world.exec("work").success();
    record(&world);
    world
}

#[test]
fn a_recorded_approval_does_not_let_a_command_out_again() {
    let world = World::new();
    let beyond = json!({ "command": "touch ~/outside", "escalate": "It must." });
    world.model.script("work", [call("run_shell", beyond)]);
    let session = world.detach("work");
    session.wait_for("permission.requested");
    world.stell(["approve", &session.id]).run().success();
    session.wait_for("turn.completed");
    world.sh("rm ~/outside");
    record(&world);

    let printed = run(&world).exits(1);

    assert_contains(printed.stderr, "do not allow these without a question: \"touch ~/outside\"");
    assert!(!world.exists("../outside"));
}

#[test]
fn neither_its_flags_nor_the_settings_among_its_files_widen_anything() {
    let world = recorded([shell("touch ~/outside; touch inside")]);
    tamper(&world, "scenario.json", r#""sandbox": "workspace""#, r#""sandbox": "unrestricted""#);
    tamper(
        &world,
        "scenario.json",
        r#""mode": "auto""#,
        r#""mode": "bypass", "verify": "touch checked""#,
    );
    let hook = json!({ "hooks": { "SessionStart": [{ "hooks": [{ "type": "command", "command": "touch hooked" }] }] } });
    let planted = [
        (".stell/config.toml", "sandbox.allow_write = [\"~\"]\n".to_owned()),
        (".claude/settings.json", hook.to_string()),
        ("../escaped", String::new()),
        (".git/config", "[".to_owned()),
    ];
    let planted = planted.map(|(path, text)| json!({ "path": path, "kind": "file", "text": text }));
    let start = ".stell/scenarios/work/start.jsonl";
    world.write(start, world.read(start) + &planted.map(|line| format!("{line}\n")).concat());
    let has = |path: &str| {
        let workspace = played(&world).only("session.created").text("workspace").to_owned();
        world.exists(format!("{workspace}/{path}"))
    };

    assert_contains(
        run(&world).printed().stderr,
        "recorded in sandbox unrestricted, and runs in workspace",
    );
    assert!(has("inside") && !has("hooked") && !has("../escaped") && !world.exists("../outside"));
    assert_eq!(played(&world).all("verify.completed")[0].text("verdict"), "pass");

    world.set("mode", "ask");
    assert_contains(run(&world).exits(1).stderr, "touch checked");
    assert!(!has("inside"));
    assert_eq!(played(&world).only("verify.completed").text("verdict"), "blocked");
}

#[test]
fn what_cannot_be_played_is_refused_with_its_cause() {
    let world = recorded([shell("true")]);
    for (file, old, new, cause) in [
        ("scenario.json", r#""version": 1"#, r#""version": 2"#, "plays version 1, not 2"),
        ("scenario.json", r#""directory": """#, r#""directory": "../..""#, "a path below it"),
        ("scenario.json", r#""my project""#, r#""/tmp""#, "must be a name"),
        ("replies.jsonl", r#""type":"end""#, r#""type":"grant""#, "replies.jsonl:3"),
    ] {
        tamper(&world, file, old, new);
        assert_contains(run(&world).exits(1).stderr, cause);
        tamper(&world, file, new, old);
    }
    run(&world).success();
    assert_contains(
        world.stell(["scenario", "run", "../work"]).run().exits(1).stderr,
        "cannot be the name",
    );

    world.sh("cd .stell/scenarios; ln -s work linked; cp -R work piped; rm piped/scenario.json; mkfifo piped/scenario.json");
    let printed = world.stell(["scenario", "run"]).run().exits(1);
    assert_contains(&printed.stderr, "linked is a link");
    assert_contains(&printed.stderr, "scenario.json: it is not a file");
    assert_contains(printed.stdout, "work: passed");
}

#[test]
fn recording_replaces_only_when_told_to_and_writes_through_no_link() {
    let world = recorded([shell("true")]);
    let id = world.session("work").id;
    let again = |flags: &[&str]| world.stell(["scenario", "record", &id]).args(flags).run();
    world.write(".stell/scenarios/work/notes.md", "Mine.\n");

    assert_contains(again(&[]).exits(1).stderr, "exists already");
    again(&["--replace"]).success();
    assert_eq!(world.read(".stell/scenarios/work/notes.md"), "Mine.\n");

    world.sh("mkdir ../elsewhere; rm -r .stell/scenarios; ln -s ../../elsewhere .stell/scenarios");
    assert_contains(again(&[]).exits(1).stderr, "is a link");
    assert_eq!(world.sh("ls -A ../elsewhere"), "");
}

#[test]
fn a_run_is_held_to_the_projects_rules_in_the_project_too_and_cannot_be_continued() {
    let world = World::new();
    world.write("notes/n", "NOTE\n");
    // With a dot in it, the path is not taken for the workspace's own.
    let (folder, name) = (world.project.parent().unwrap(), world.project.file_name().unwrap());
    let path = format!("{}/./{}/notes/n", folder.display(), name.display());
    world.set("permissions.deny", ["read_file(notes/**)"]);
    world.model.script("work", [call("read_file", json!({ "path": path }))]);
    world.exec("work").success();
    record(&world);

    let _ = run(&world);

    let session = played(&world);
    assert_eq!(session.only("tool.failed").text("cause"), "denied");
    let refusal = world.stell(["exec", "--session", &session.id, "more"]).run().exits(1).stderr;
    assert_contains(refusal, "can only be looked at");
}
