//! What a project's files may do before and after they are trusted.

use serde_json::json;
use stell_extensions::{Effect, Mode, Piece};

use crate::world::{World, markdown};

fn project() -> World {
    let world = World::new();
    let settings = json!({
        "permissions": {"allow": ["Bash(make)"], "deny": ["Bash(rm *)"]},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "check"}]}]},
    });
    world.write(".claude/settings.json", settings.to_string());
    world.write(".mcp.json", r#"{"mcpServers": {"db": {"command": "db", "args": []}}}"#);
    world.write(".claude/skills/s/SKILL.md", markdown("allowed-tools: Bash\nmodel: m", "!`date`"));
    let fields = "description: d\ntools: Read\nmodel: m\npermissionMode: acceptEdits";
    world.write(".claude/agents/a.md", markdown(fields, ""));
    world
}

#[test]
fn all_that_needs_trust_is_listed_in_a_fixed_order() {
    let mut world = project();
    let listed = world.unscreened().needs_trust();
    let lines: Vec<_> = listed.iter().map(|it| format!("{} = {}", it.key, it.value)).collect();
    let expected = [
        "agents.a.model = m",
        "hooks.PreToolUse(Bash) = check",
        r#"mcpServers.db = {"args":[],"command":"db"}"#,
        "permissions.allow = Bash(make)",
        "skills.s.allowed-tools = Bash",
        "skills.s.model = m",
        "skills.s.runs = date",
    ];
    assert_eq!(lines, expected);
    world.write(".claude/skills/harmless/SKILL.md", "Only words");
    world.write("~/.claude/commands/own.md", "!`date`");
    world.directory = world.workspace.join("app");
    assert_eq!(world.unscreened().needs_trust(), listed);
}

#[test]
fn without_trust_only_the_restrictions_count() {
    let world = project();
    for is_trusted in [false, true, false] {
        let library = world.unscreened().screened(is_trusted);
        let (skill, agent) = (library.skill("s").unwrap(), library.agent("a").unwrap());
        let counts = [
            !library.hooks().is_empty(),
            !library.mcp_servers().is_empty(),
            library.rules().iter().any(|rule| rule.effect == Effect::Allow),
            !skill.allowed_tools.is_empty(),
            skill.model.is_some(),
            skill.expand("", &world.workspace).unwrap() == [Piece::Shell("date".into())],
            agent.model.is_some(),
        ];
        assert_eq!(counts, [is_trusted; 7]);
        assert_eq!(library.rules()[0].effect, Effect::Deny);
        assert!(!agent.allows("run_shell"));
        assert_eq!(agent.mode, Some(Mode::AcceptEdits));
    }
}

#[test]
fn a_command_written_after_the_screening_does_not_run() {
    let world = project();
    let library = world.trusted();
    world.write(".claude/skills/s/SKILL.md", "!`date` !`whoami`");
    let pieces = library.skill("s").unwrap().expand("", &world.workspace).unwrap();
    assert_eq!(pieces, [Piece::Shell("date".into()), Piece::Text(" !`whoami`".into())]);
}
