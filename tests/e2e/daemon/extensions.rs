//! Listing skills, declared agents and hooks.

use stell_proto::v1::extension_service_client::ExtensionServiceClient;
use stell_proto::v1::{Extension, ExtensionState, ListExtensionsRequest, SkipSeverity};

use super::client::{Client, caller, rpc};
use crate::harness::*;

#[test]
fn extensions_are_listed_with_what_awaits_trust_and_what_is_broken() {
    let world = World::new();
    let hooks = json!([{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "true" }] }]);
    world.write(".claude/settings.json", json!({ "hooks": { "PreToolUse": hooks } }).to_string());
    world.write(
        ".stell/skills/ship/SKILL.md",
        "---\ndescription: Ships\nallowed-tools: Bash\n---\nGo.",
    );
    world.write(
        world.stell_home.join("agents/critic.md"),
        "---\nname: critic\ndescription: Carps\n---\nNo.",
    );
    let client = Client::connect(&world);
    let list = || {
        let request = ListExtensionsRequest { caller: caller(&world) };
        rpc!(client, ExtensionServiceClient.list_extensions(request)).unwrap()
    };
    let find = |all: &[Extension], name: &str| {
        let found = all.iter().find(|it| it.name == name).unwrap();
        (found.origin.clone(), found.state())
    };

    let before = list();
    assert_eq!(find(&before.skills, "ship"), ("project".into(), ExtensionState::NeedsTrust));
    assert_eq!(find(&before.skills, "commit"), ("built-in".into(), ExtensionState::Active));
    assert_eq!(find(&before.agents, "critic"), ("user".into(), ExtensionState::Active));
    assert_eq!(find(&before.hooks, "PreToolUse(Bash)").1, ExtensionState::NeedsTrust);

    world.stell(["trust", "--yes"]).run().success();
    let after = list();
    assert!(after.skills.iter().chain(&after.hooks).all(|it| it.state() == ExtensionState::Active));

    world.write(world.home.join(".claude/settings.json"), r#"{"permissions": {"deny": ["#);
    assert_contains(world.exec("work").exits(2).stderr, "settings.json");
    let skipped = list().skipped;
    assert_eq!((skipped.len(), skipped[0].severity()), (1, SkipSeverity::Error));
}
