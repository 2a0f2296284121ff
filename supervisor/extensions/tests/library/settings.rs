//! Permission rules and MCP servers.

use serde_json::json;
use stell_extensions::{Effect, Level, McpFormat, Relocations};

use crate::world::World;

#[test]
fn a_leading_slash_starts_where_the_file_says() {
    let world = World::new();
    let rules = json!({"permissions": {"deny": ["Read(/x)", "Read(//x)", 7, "Bash(/bin/rm *)"]}});
    world.write("~/.claude/settings.json", format!("\u{feff}{rules}"));
    world.write(".claude/settings.local.json", r#"{"permissions": {"ask": ["Edit(/x)"]}}"#);
    let library = world.untrusted();
    let texts: Vec<_> = library.rules().iter().map(|rule| rule.text.as_str()).collect();
    let anchored = format!("Read(/{}/.claude/x)", world.home.display());
    assert_eq!(texts, [anchored.as_str(), "Read(//x)", "Bash(/bin/rm *)", "Edit(/x)"]);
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

#[test]
fn the_users_files_are_where_the_variables_say_unless_that_is_in_the_project() {
    let mut world = World::new();
    world.write("~/.claude/settings.json", r#"{"permissions": {"deny": ["Read(usual)"]}}"#);
    world.write("~/c[1]/settings.json", r#"{"permissions": {"deny": ["Read(/x)"]}}"#);
    world.write("~/c[1]/.claude.json", r#"{"mcpServers": {"claude": {}}}"#);
    world.write("/codex/config.toml", "[mcp_servers.outside]");
    world.write("inner/config.toml", "[mcp_servers.inside]");
    world.link("/link", world.path("inner"));

    for (codex, servers) in [("/codex", 2), ("inner", 1), ("/link", 1)] {
        let variables = [
            ("CLAUDE_CONFIG_DIR".to_owned(), "~/c[1]".to_owned()),
            ("CODEX_HOME".to_owned(), world.path(codex).display().to_string()),
        ];
        world.relocations = Relocations::new(&variables.into(), &world.home, &world.workspace);

        let library = world.untrusted();
        let [rule] = library.rules() else { panic!("{library:?}") };
        assert_eq!(rule.text, format!(r"Read(/{}/c\[1\]/x)", world.home.display()));
        let names: Vec<_> = library.mcp_servers().iter().map(|it| it.name.as_str()).collect();
        assert_eq!(names, ["claude", "outside"][..servers]);
        assert_eq!(world.skipped().contains("CODEX_HOME"), servers == 1);
    }
}

#[test]
fn what_is_there_and_not_read_is_named() {
    let world = World::new();
    world.write("~/.codex/config.toml", "model = 'm'\nseen = 2026-01-01");
    assert_eq!(world.skipped(), "");

    world.write("~/.codex/config.toml", "sandbox_mode = 'read-only'\n[[hooks.Stop]]");
    for file in ["~/.codex/hooks.json", ".codex/agents/a.toml", ".codex/rules/a.rules"] {
        world.write(file, "");
    }
    world.write(".claude/settings.json", r#"{"sandbox": {}, "env": {}}"#);

    let skipped = world.skipped();
    let keys = ["`sandbox_mode`", "`hooks`", "`sandbox`", "`env`"];
    for name in keys.into_iter().chain(["Codex's hooks", "Codex's agents", "Codex's rules"]) {
        assert_eq!(skipped.matches(name).count(), 1, "{name} in {skipped}");
    }
}
