//! Permission rules and MCP servers.

use serde_json::json;
use stell_extensions::{Effect, Level, McpFormat};

use crate::world::World;

#[test]
fn a_leading_slash_starts_where_the_file_says() {
    let world = World::new();
    let rules = json!({"permissions": {"deny": ["Read(/x)", "Read(//x)", 7, "Bash(/bin/rm *)"]}});
    world.write("~/.claude/settings.json", format!("\u{feff}{rules}"));
    world.write(".claude/settings.local.json", r#"{"permissions": {"ask": ["Edit(/x)"]}}"#);
    let library = world.untrusted();
    let texts: Vec<_> = library.rules().iter().map(|rule| rule.text.as_str()).collect();
    assert_eq!(texts, ["Read(~/.claude/x)", "Read(//x)", "Bash(/bin/rm *)", "Edit(/x)"]);
    let last = &library.rules()[3];
    assert_eq!((last.effect, &last.origin.level), (Effect::Ask, &Level::Project));
    assert!(world.skipped().contains("`deny` holds more than strings"));
}

#[test]
fn broken_settings_are_named_with_their_line() {
    let world = World::new();
    world.write(".claude/settings.json", "{\n\"permissions\": }");
    world.write(".claude/settings.local.json", "");
    world.write("~/.codex/config.toml", "a = 1\nkey = \"SECRET");
    let skipped = world.skipped();
    assert_eq!(skipped.matches("at line 2").count(), 2, "{skipped}");
    assert!(skipped.lines().count() == 2 && !skipped.contains("SECRET"));
}

#[test]
fn servers_come_from_each_file_and_an_untrusted_one_displaces_none() {
    let world = World::new();
    let entry = |command| json!({"command": command});
    let here = json!({"mcpServers": {"local": entry("l")}, "disabledMcpjsonServers": ["off"]});
    let projects = json!({
        world.workspace.to_str().unwrap(): here,
        "/elsewhere": {"mcpServers": {"other": entry("o")}},
    });
    let state = json!({"mcpServers": {"both": entry("user")}, "projects": projects, "tips": 3});
    world.write("~/.claude.json", state.to_string());
    world.write("~/.codex/config.toml", "model = 'm'\n[mcp_servers.codex]\nargs = ['a']");
    let project = json!({"mcpServers": {"both": entry("project"), "off": entry("x")}});
    world.write(".mcp.json", project.to_string());

    for (library, winner) in [(world.untrusted(), "user"), (world.trusted(), "project")] {
        let [both, codex, local] = library.mcp_servers() else { panic!("{library:?}") };
        assert_eq!((&both.entry, &local.entry), (&entry(winner), &entry("l")));
        assert_eq!((codex.format, &codex.entry), (McpFormat::Codex, &json!({"args": ["a"]})));
    }
}
