//! AGENTS.md and its kin, and what `stell doctor` says was loaded.

use super::*;
use crate::context::puppet::{Beat, Puppet, command, words};

#[test]
fn deeper_files_and_rules_for_a_path_arrive_once_when_it_is_touched() {
    let world = World::new();
    world.write(world.home.join(".claude/CLAUDE.md"), "MINE");
    world.write("CLAUDE.md", "\u{feff}ROOT\r\n@docs/more.md");
    world.write("docs/more.md", "IMPORTED");
    world.write(".claude/rules/always.md", "ALWAYS");
    world.write(".claude/rules/rust.md", markdown("paths: \"**/*.rs\"", "FOR RUST"));
    world.write("app/AGENTS.md", "DEEPER");
    world.write("app/a.txt", "");
    world.write("app/b.txt", "");
    let both = read_file("app/a.txt").and(read_file("app/b.txt"));
    world.model.script("look", [both, write_file("app/new.rs", ""), read_file("app/new.rs")]);

    world.exec("look").success();

    let requests = world.model.requests("look");
    let counts = |step: usize| {
        let parts = ["MINE", "ROOT", "IMPORTED", "ALWAYS", "DEEPER", "FOR RUST"];
        parts.map(|part| requests[step].body.to_string().matches(part).count())
    };
    assert_eq!([0, 1, 3].map(counts), [[1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 0], [1; 6]]);
}

#[test]
fn an_import_gets_past_no_rule_on_reading() {
    let world = World::new();
    world.write(
        PROJECT_SETTINGS,
        json!({ "permissions": { "deny": ["Read(private/**)"] } }).to_string(),
    );
    world.write("AGENTS.md", "@docs/../private/notes.md @docs/open.md");
    world.write("app/AGENTS.md", "DEEPER @../private/notes.md");
    world.write("private/notes.md", "PRIVATE WORDS");
    world.write("docs/open.md", "OPEN WORDS");
    world.model.script("look", [write_file("app/new", "")]);

    assert_contains(world.exec("look").success().stderr, "a permission rule restricts reading it");

    let heard = last_request(&world, "look");
    assert_contains(&heard, "OPEN WORDS");
    assert_contains(&heard, "DEEPER");
    assert_lacks(&heard, "PRIVATE WORDS");
}

#[test]
fn an_active_skill_and_deeper_instructions_outlast_compactions() {
    let world = World::new();
    world.write(".stell/skills/count/SKILL.md", markdown("description: d", "COUNT IN TWOS"));
    world.write("app/AGENTS.md", "NEVER SKIP SEVEN");
    world.write("app/numbers", "1");
    let puppet = Puppet::start(&world, (12_000, true), |request| match request.step {
        _ if request.is_aside => words("THE SUMMARY"),
        0 => vec![
            Beat::Call("load_skill", json!({ "name": "count" })),
            Beat::Call("read_file", json!({ "path": "app/numbers" })),
            Beat::Finish("tool_calls"),
        ],
        step @ ..16 => {
            let talk = Beat::Text("Still counting. ".repeat(350));
            [talk].into_iter().chain(command(format!("echo {step}"))).collect()
        }
        _ => words("Counted."),
    });

    world.exec("count").success();

    assert!(world.session("count").all("session.compacted").len() >= 2);
    let last = puppet.heard().pop().unwrap().body;
    for part in ["THE SUMMARY", "COUNT IN TWOS", "NEVER SKIP SEVEN"] {
        assert_eq!(last.matches(part).count(), 1, "{part} in {last}");
    }
}

#[test]
fn doctor_says_what_was_loaded_from_where_and_what_was_skipped() {
    let world = World::new();
    world.write("AGENTS.md", "Be brief.");
    world.write(".claude/rules/rust.md", markdown("paths: src", "Rust."));
    world.write(".claude/skills/release/SKILL.md", "Steps.");
    world.write(".stell/commands/git/sync.md", "Sync.");
    world.write(".claude/agents/scout.md", markdown("description: d", ""));
    world.write(".claude/agents/broken.md", "No front matter.");
    world.write(PROJECT_SETTINGS, hooks([("PreToolUse", "", "true")]).to_string());
    claude_settings(&world, &hooks([("Stop", "", "true"), ("Notification", "", "true")]));

    let report = world.stell(["doctor", "--json"]).run().printed().json();

    let found = |name: &str| {
        let findings = report["findings"].as_array().unwrap().iter();
        let named = findings.filter(|it| it["name"] == name);
        named.map(|it| it["detail"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
    };
    let (project, home) = (world.project.display(), world.home.display());
    assert_eq!(found("instructions"), format!("AGENTS.md ({project})"));
    assert_eq!(found("instructions by path"), format!("rust.md ({project}/.claude/rules)"));
    assert_contains(found("skills"), format!("release ({project}/.claude/skills)"));
    assert_contains(found("skills"), "commit, debug, review (built-in)");
    assert_contains(found("commands"), "git:sync");
    assert_eq!(found("agents"), format!("scout ({project}/.claude/agents)"));
    assert_eq!(found("hooks"), format!("Stop ({home}/.claude/settings.json)"));
    assert_contains(
        found("settings"),
        "hooks.PreToolUse, which will count only after `stell trust`",
    );
    assert_contains(found("skipped"), "broken.md: it has no `description`");
    assert_contains(found("skipped"), "no hook event `Notification`");
}
