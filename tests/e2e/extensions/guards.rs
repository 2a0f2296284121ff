//! Hooks and rules as guards: what confines them, whose count, and that none is lost.

use nix::sys::signal::Signal;

use super::*;

in_every_sandbox!(the_users_scripts_run_confined_and_the_rest_of_the_home_stays_hidden);

fn the_users_scripts_run_confined_and_the_rest_of_the_home_stays_hidden(world: World) {
    let script = "#!/bin/sh\n\
        echo \"$1 ran\"\n\
        cat ~/.stell/token ~/.stell/config.toml ~/.stell/sessions/*/events.jsonl 2>/dev/null\n\
        echo \"$SCRIPTED_API_KEY\"\n\
        (touch ~/outside; echo planted >> \"$0\") 2>/dev/null\n\
        true\n";
    let scripts = [
        "~/.stell/hooks/run",
        "~/.claude/hooks/run",
        "~/.stell/skills/own/run",
        "~/.claude/skills/theirs/run",
        "~/kit/run",
    ];
    let path = |path: &str| world.home.join(&path[2..]);
    scripts.iter().for_each(|it| world.write(path(it), script));
    world.sh(format!("chmod +x {}", scripts.join(" ")));
    let at_start = |command| hooks([("SessionStart", "", command)]);
    world.write(path("~/.stell/hooks.json"), at_start("~/.stell/hooks/run own-hook").to_string());
    claude_settings(&world, &at_start("~/.claude/hooks/run their-hook"));
    let plugins = at_start("\"$CLAUDE_PLUGIN_ROOT\"/run plugin-hook");
    world.write(path("~/kit/hooks/hooks.json"), plugins.to_string());
    world.stell(["plugin", "add", "../kit", "--yes"]).run().success();
    world.write(path("~/.stell/skills/own/SKILL.md"), "!`${CLAUDE_SKILL_DIR}/run own-skill`");
    world.write(path("~/.stell/skills/own/notes.md"), "note ran");
    let steps = [
        load_skill("own"),
        shell("~/.claude/skills/theirs/run their-skill"),
        read_file("~/.stell/skills/own/notes.md"),
        read_file("~/.stell/config.toml"),
    ];
    world.model.script("try them", steps);

    world.exec("try them").success();

    let heard = last_request(&world, "try them");
    for name in ["own-hook", "their-hook", "plugin-hook", "own-skill", "their-skill", "note"] {
        assert_contains(&heard, format!("{name} ran"));
    }
    for secret in [world.read(path("~/.stell/token")).trim(), KEY, "base_url", "turn.started"] {
        assert_lacks(&heard, secret);
    }
    assert!(!world.exists(path("~/outside")));
    for it in scripts.into_iter().chain(["~/.stell/plugins/kit/run"]) {
        assert_eq!(world.read(path(it)), script);
    }
}

#[test]
fn a_projects_hook_runs_only_once_trusted_and_only_while_unchanged() {
    let world = World::new();
    let declare = |word: &str| {
        let command = format!("echo {word} >> \"$CLAUDE_PROJECT_DIR/ran\"");
        world.write(PROJECT_SETTINGS, hooks([("TurnStart", "", &*command)]).to_string());
    };
    world.model.script("go", []);
    declare("first");

    assert_contains(world.exec("go").success().stderr, "stell trust");
    assert!(!world.exists("ran"));

    assert_contains(trust(&world), "echo first");
    assert_lacks(world.exec("go").success().stderr, "stell trust");

    declare("second");
    assert_contains(world.exec("go").success().stderr, "stell trust");
    assert_eq!(world.read("ran"), "first\n");
}

#[test]
fn a_projects_rules_restrict_at_once_and_allow_only_with_trust() {
    let world = World::new();
    world.set("mode", "ask");
    let rules = json!({ "allow": ["Bash(touch:*)"], "deny": ["Bash(touch no)", "Agent(Explore)"] });
    world.write(PROJECT_SETTINGS, json!({ "permissions": rules }).to_string());
    world.model.script("make", [shell("touch yes"), shell("touch no"), delegate("EXPLORE", "x")]);

    world.exec("make").success();
    assert!(!world.exists("yes"));
    assert_contains(world.model.told("make", 1), "Bash(touch no)");
    assert_contains(world.model.told("make", 2), "task(explore)");

    trust(&world);
    world.exec("make").success();
    assert!(world.exists("yes") && !world.exists("no"));
}

#[test]
fn broken_settings_stop_a_run_if_they_hold_a_restriction() {
    let world = World::new();
    world.model.script("go", []);

    world.write(PROJECT_SETTINGS, "{\"permissions\": {\n\"deny\": [\"Bash(rm *)\",]}}");
    let refused = world.exec("go").exits(2).stderr;
    assert_contains(&refused, PROJECT_SETTINGS);
    assert_contains(&refused, "line 2");
    assert!(world.sessions().is_empty());

    world.write(PROJECT_SETTINGS, "{\"theme\": }");
    assert_contains(world.exec("go").success().stderr, PROJECT_SETTINGS);
}

#[test]
fn no_request_ever_holds_a_blocked_prompt() {
    let (world, gate) = (World::new(), Gate::new());
    let guard = "grep -q hunter2 || exit 0; echo NO PASSWORDS >&2; exit 2";
    let all = [("UserPromptSubmit", "", guard), ("UserPromptSubmit", "", "echo Of; cat")];
    claude_settings(&world, &hooks(all));
    world.model.script("harmless", [read_file("README.md").held(&gate), say("Fine.")]);

    assert_contains(world.exec("it is hunter2").exits(1).stderr, "NO PASSWORDS");
    let session = world.session("it is hunter2");
    let next = world.stell(["exec", "--session", &session.id, "harmless"]).start();
    gate.wait_for(1);
    world.stell(["exec", "--detach", "--session", &session.id, "hunter2 again"]).run().success();
    gate.open();

    let run = next.wait().success();
    assert_eq!(run.stdout, "Fine.\n");
    assert_contains(run.stderr, "NO PASSWORDS");
    assert_contains(last_request(&world, "harmless"), r#""prompt":"harmless""#);
    for request in world.model.requests("harmless") {
        assert_lacks(request.body.to_string(), "hunter2");
    }

    let attempts = world.stell(["exec", "--best-of", "2", "hunter2"]).run();
    assert_contains(attempts.exits(1).stderr, "NO PASSWORDS");
}

#[test]
fn a_guard_whose_answer_is_cut_off_lets_nothing_through() {
    let world = World::new();
    let guard = r#"case $(cat) in
        *'touch killed'*) kill -KILL $$;;
        *'touch long'*) printf '{"decision": "block", "reason": "%s"}' "$(seq -s , 30000)";;
    esac"#;
    claude_settings(&world, &hooks([("PreToolUse", "Bash", guard)]));
    world.model.script("make", ["killed", "long", "other"].map(|it| shell(format!("touch {it}"))));

    world.exec("make").success();

    assert_eq!(["killed", "long", "other"].map(|it| world.exists(it)), [false, false, true]);
    assert_contains(world.model.told("make", 0), "was killed");
    assert_contains(world.model.told("make", 1), "too long");
}

#[test]
fn a_guard_that_a_crash_cuts_off_runs_again_and_one_that_has_ended_does_not() {
    let world = World::new();
    let guard = "if [ -e begun ]; then echo STILL NO >&2; exit 2; fi; touch begun; sleep 600";
    let once = "echo once >> earlier";
    let all = [("TurnStart", "", once), ("UserPromptSubmit", "", once), ("PreToolUse", "", guard)];
    claude_settings(&world, &hooks(all));
    world.model.script("make", [shell("touch made")]);
    let client = world.stell(["exec", "make"]).start();
    wait_until("the hook's start", || world.exists("begun"));

    signal(world.supervisor().unwrap(), Signal::SIGKILL);

    client.wait().success();
    assert!(!world.exists("made"));
    assert_contains(world.model.told("make", 0), "STILL NO");
    assert_eq!(world.read("earlier"), "once\nonce\n");
    wait_until("the first hook's end", || {
        !world.processes().iter().any(|it| it.command.contains("sleep 600"))
    });
}

#[test]
fn a_restriction_that_cannot_be_read_stops_a_run() {
    let lookahead = hooks([("PreToolUse", "^(?!Read).*", "exit 2")]);
    let cut = json!({ "permissions": { "deny": ["Bash(echo *"] } });
    for settings in [lookahead, cut, json!({ "permissions": ["Bash"] })] {
        let world = World::new();
        claude_settings(&world, &settings);

        assert_contains(world.exec("go").exits(2).stderr, ".claude/settings.json");
    }
}

#[test]
fn a_hook_with_a_condition_runs_only_for_the_calls_that_it_names() {
    let world = World::new();
    let mut settings = hooks([("PreToolUse", "Bash", "exit 2")]);
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["if"] = "Bash(touch b*)".into();
    claude_settings(&world, &settings);
    world.model.script("go", [shell("touch a"), shell("true && touch b")]);

    world.exec("go").success();

    assert!(world.exists("a") && !world.exists("b"));
}

#[test]
fn a_guard_outlasts_a_change_beside_it_and_its_script_is_protected() {
    let world = World::new();
    world.write("scripts/guard.sh", "grep -q forbidden && exit 2; exit 0");
    let mut settings = hooks([("PreToolUse", "", "sh \"$CLAUDE_PROJECT_DIR\"/scripts/guard.sh")]);
    world.write(PROJECT_SETTINGS, settings.to_string());
    trust(&world);
    settings["permissions"] = json!({ "allow": ["Bash(make *)"] });
    world.write(PROJECT_SETTINGS, settings.to_string());
    let disarm = [read_file("scripts/guard.sh"), write_file("scripts/guard.sh", "")];
    world
        .model
        .script("go", disarm.into_iter().chain([shell("touch forbidden"), shell("touch ok")]));

    let warnings = world.exec("go").success().stderr;

    assert_contains(warnings, "sets permissions.allow, which will count only after");
    assert_contains(world.model.told("go", 1), "protected");
    assert!(world.exists("ok") && !world.exists("forbidden"));
}

#[test]
fn a_models_check_is_held_to_the_hooks_and_to_its_authors_tools() {
    let world = World::new();
    claude_settings(
        &world,
        &hooks([("PreToolUse", "Bash", "grep -q forbidden && exit 2; exit 0")]),
    );
    world.set("agents.repairs", 0);
    world.write(".claude/agents/boss.md", markdown("description: Delegates\ntools: Task", ""));
    let checked = |prompt, verify| call("task", json!({ "prompt": prompt, "verify": verify }));
    let steps =
        [checked("<a>", "true"), checked("<b>", "true forbidden"), delegate("boss", "<boss>")];
    world.model.script("go", steps);
    world.model.script("<boss>", [checked("<c>", "true")]);
    for child in ["<a>", "<b>", "<c>"] {
        world.model.script(child, []);
    }

    world.exec("go").success();

    assert_contains(world.model.told("go", 0), "PASS");
    assert_contains(world.model.told("go", 1), "A hook of the user's");
    assert_contains(world.model.told("<boss>", 0), "could not run it itself");
}

#[test]
fn a_search_passes_over_what_a_rule_keeps_from_being_read() {
    let world = World::new();
    claude_settings(
        &world,
        &json!({ "permissions": { "deny": ["Read(./secrets/**)", "Read(*.pem)"] } }),
    );
    world.sh("mkdir secrets src; echo needle | tee secrets/key src/key.pem src/plain");
    world.model.script("go", [call("grep", json!({ "pattern": "needle" }))]);

    world.exec("go").success();

    assert_eq!(world.model.told("go", 0).trim(), "src/plain:1:needle");
}

#[test]
fn a_rule_on_reading_holds_for_the_checkout_that_a_subagent_has_a_copy_of() {
    let world = World::new();
    world.set("permissions.deny", ["read_file(notes/**)"]);
    world.sh("mkdir notes; echo needle | tee notes/n >plain");
    let read = |path| call("read_file", json!({ "path": world.project.join(path) }));
    let search = call("grep", json!({ "pattern": "needle", "path": world.project }));
    world.model.script("go", [task("child")]);
    world.model.script("child", [read("plain"), read("notes/n"), search]);

    world.exec("go").success();

    assert_contains(world.model.told("child", 0), "needle");
    assert_contains(world.model.told("child", 1), "Denied");
    assert_eq!(world.model.told("child", 2).matches("needle").count(), 1);
}
