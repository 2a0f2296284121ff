//! Inspecting, installing and removing plugins.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use stell_extensions::plugins::{self, Error, Inspection};

use crate::world::{World, markdown};

fn staged() -> World {
    let world = World::new();
    let manifest = json!({"name": "kit", "version": "1.0", "commands": ["./extra/go.md", "../x"]});
    world.write("/stage/.claude-plugin/plugin.json", manifest.to_string());
    world.write("/stage/skills/review/SKILL.md", "Theirs");
    world.write("/stage/extra/go.md", "!`date`");
    world.write("/stage/agents/scout.md", markdown("description: d", ""));
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"command": "${CLAUDE_PLUGIN_ROOT}/run"}]}]}});
    world.write("/stage/hooks/hooks.json", hooks.to_string());
    world.write("/stage/.mcp.json", r#"{"db": {"command": "${CLAUDE_PLUGIN_ROOT}/run"}}"#);
    world.write("/stage/run", "#!/bin/sh");
    fs::set_permissions(world.path("/stage/run"), Permissions::from_mode(0o4777)).expect("a mode");
    world.link("/stage/bin/run", world.path("/stage/run"));
    world.write("/stage/.git/config", "");
    world
}

fn inspect(world: &World) -> Result<Inspection, Error> {
    plugins::inspect(&world.path("/stage"), "stage")
}

#[test]
fn inspection_shows_what_would_run() {
    let seen = inspect(&staged()).unwrap();
    assert_eq!((&*seen.name, seen.version.as_deref()), ("kit", Some("1.0")));
    assert_eq!(
        [seen.skills, seen.commands, seen.agents],
        [["kit:review"], ["kit:go"], ["kit:scout"]]
    );
    let keys: Vec<_> = seen.privileges.iter().map(|it| it.key.as_str()).collect();
    assert_eq!(keys, ["commands.kit:go.runs", "hooks.Stop", "mcpServers.db"]);
    assert!(seen.skipped[0].reason.contains("outside the plugin"));
}

#[test]
fn an_installed_plugin_works_until_it_is_removed() {
    let world = staged();
    let seen = inspect(&world).unwrap();
    plugins::install(&world.stell_home, &seen, "first", None).unwrap();
    let plugin = plugins::install(&world.stell_home, &seen, "url", Some("abc")).unwrap();
    fs::remove_dir_all(world.path("/stage")).unwrap();
    let listed: Vec<_> = plugins::list(&world.stell_home).into_iter().map(Result::unwrap).collect();
    assert_eq!(listed, std::slice::from_ref(&plugin));
    assert_eq!(plugins::inspect(&plugin.folder, "").unwrap().digest, seen.digest);
    assert!(!plugin.folder.join(".git").exists());
    let mode = fs::metadata(plugin.folder.join("bin/run")).unwrap().permissions().mode();
    assert_eq!(mode & 0o7777, 0o755);

    let library = world.untrusted();
    assert_eq!(library.skill("review").unwrap().description, "Theirs");
    assert!(library.command("go").is_some() && library.agent("kit:scout").is_ok());
    let variables = library.hooks()[0].environment(&world.workspace);
    assert!(variables.contains(&("CLAUDE_PLUGIN_ROOT", plugin.folder.clone())));
    assert_eq!(
        library.mcp_servers()[0].entry["command"],
        plugin.folder.join("run").to_str().unwrap()
    );

    world.write(".stell/skills/review/SKILL.md", "Ours");
    assert_eq!(world.untrusted().skill("review").unwrap().description, "Ours");
    assert_eq!(world.untrusted().skill("kit:review").unwrap().description, "Theirs");

    assert!(matches!(plugins::remove(&world.stell_home, ".."), Err(Error::Name(_))));
    plugins::remove(&world.stell_home, "kit").unwrap();
    assert!(matches!(plugins::remove(&world.stell_home, "kit"), Err(Error::NotInstalled(_))));
    assert_eq!(fs::read_dir(world.path("~/.stell/plugins")).unwrap().count(), 0);
}

#[test]
fn only_what_was_inspected_is_installed() {
    let world = staged();
    let seen = inspect(&world).unwrap();
    world.write("/stage/run", "#!/bin/other");
    assert!(matches!(plugins::install(&world.stell_home, &seen, "", None), Err(Error::Changed(_))));
    assert_eq!(fs::read_dir(world.path("~/.stell/plugins")).unwrap().count(), 0);
}

#[test]
fn bad_links_names_and_sizes_are_refused() {
    let world = staged();
    world.write("/outside", "");
    world.link("/stage/out", "../outside");
    assert!(inspect(&world).unwrap_err().to_string().ends_with("leads out of the plugin"));

    let world = staged();
    world.write("/stage/.claude-plugin/plugin.json", r#"{"name": "../up"}"#);
    assert!(matches!(inspect(&world), Err(Error::Name(_))));
    fs::File::create(world.path("/stage/huge")).unwrap().set_len(257 << 20).unwrap();
    assert!(inspect(&world).unwrap_err().to_string().ends_with("256 MiB"));

    let world = World::new();
    world.write("/stage/README.md", "");
    assert!(matches!(inspect(&world), Err(Error::Empty(_))));
}

#[test]
fn a_plugin_from_a_newer_version_is_left_alone() {
    let world = staged();
    plugins::install(&world.stell_home, &inspect(&world).unwrap(), "", None).unwrap();
    world.write("~/.stell/plugins/kit/.stell-plugin.json", r#"{"v": 2}"#);
    assert!(world.skipped().contains("a newer stell") && world.trusted().hooks().is_empty());
}
