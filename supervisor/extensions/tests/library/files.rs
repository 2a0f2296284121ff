//! Links, special files, sizes and the cache.

use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::stat::Mode;
use stell_extensions::{Level, Sources, load};

use crate::world::World;

#[test]
fn a_projects_file_must_be_regular_small_and_not_hidden() {
    let world = World::new();
    world.write(".env", "KEY=1");
    world.write("secrets/name-of-a-key.md", "KEY=2");
    world.write("docs/fine.md", "Fine");
    world.link(".claude/commands/fine.md", "../../docs/fine.md");
    world.link(".claude/commands/env.md", "../../.env");
    world.link(".claude/commands/folder", "../../secrets");
    world.link(".claude/commands/loop.md", "loop.md");
    world.link(".claude/commands/again", ".");
    world.write(".claude/commands/huge.md", vec![b'x'; (1 << 20) + 1]);
    nix::unistd::mkfifo(&world.path(".claude/commands/fifo.md"), Mode::S_IRWXU).unwrap();

    let library = world.trusted();
    let commands = library.commands().into_iter().filter(|it| it.origin.level == Level::Project);
    assert_eq!(commands.map(|it| it.name.as_str()).collect::<Vec<_>>(), ["fine"]);
    let skipped = world.skipped();
    for reason in [
        "env.md: it is, or leads to, a hidden path",
        "folder: it is, or leads to, a hidden path",
        "loop.md: Too many levels",
        "huge.md: it is larger than 1 MiB",
        "fifo.md: it is not a regular file",
    ] {
        assert!(skipped.contains(reason), "{reason} is not in {skipped}");
    }
    assert!(!skipped.contains("name-of-a-key"));
}

#[test]
fn a_link_put_in_after_the_check_is_not_followed() {
    let world = World::new();
    world.write("secrets/SKILL.md", "KEY=1");
    world.write(".claude/skills/x/SKILL.md", "Fine");
    let library = world.trusted();
    assert_eq!(library.skill("x").unwrap().body().unwrap(), "Fine");
    std::fs::remove_dir_all(world.path(".claude/skills/x")).unwrap();
    world.link(".claude/skills/x", "../../secrets");
    assert!(library.skill("x").unwrap().body().is_err());
}

#[test]
fn the_users_own_links_work_wherever_they_lead() {
    let world = World::new();
    world.write("/secrets/claude/skills/x/SKILL.md", "Mine");
    world.link("~/.claude", world.path("/secrets/claude"));
    assert_eq!(world.untrusted().skill("x").unwrap().body().unwrap(), "Mine");
}

#[test]
fn a_folder_with_too_many_entries_is_refused() {
    let world = World::new();
    world.write("x", "Go");
    let (file, folder) = (world.path("x"), world.path(".stell/commands/x").with_file_name(""));
    for number in 0..5_001 {
        std::fs::hard_link(&file, folder.join(format!("{number}.md"))).unwrap();
    }
    assert!(world.skipped().contains("at 5000 files and folders"));
}

#[test]
fn a_file_with_too_many_commands_hooks_or_imports_is_told_so() {
    let world = World::new();
    world.write(".stell/commands/x.md", "x ```!\n!`a`\n".repeat(80_000));
    let hooks = vec![serde_json::json!({"command": "x"}); 201];
    world.write(".stell/hooks.json", serde_json::json!({"Stop": [{"hooks": hooks}]}).to_string());
    world.write("AGENTS.md", "@x ".repeat(1_001));
    let skipped = world.skipped();
    assert!(skipped.contains("more than 100 commands") && skipped.contains("may hold 200 hooks"));
    let instructions = world.trusted().instructions(&world.sources(), &world.cache);
    assert!(instructions.skipped[0].reason.contains("cut short"));
}

#[test]
fn the_cache_reuses_a_file_until_it_changes_or_is_hidden() {
    let world = World::new();
    world.write(".stell/skills/x/SKILL.md", "one");
    let skill = || world.untrusted().skill("x").unwrap().clone();
    let deadline = Instant::now() + Duration::from_secs(30);
    while !Arc::ptr_eq(&skill(), &skill()) {
        assert!(Instant::now() < deadline, "the file is read every time");
    }
    let may_read = &|path: &std::path::Path| !path.ends_with("SKILL.md");
    let stricter = Sources { may_read, ..world.sources() };
    assert!(load(&stricter, &world.cache).screened(true).skill("x").is_none());
    for text in ["two", "six", "ten"] {
        world.write(".stell/skills/x/SKILL.md", text);
        assert_eq!(skill().description, text);
    }
}

#[test]
fn at_home_the_users_files_are_not_the_projects() {
    let mut world = World::new();
    (world.workspace, world.directory) = (world.home.clone(), world.home.clone());
    world.write("~/.claude/settings.json", r#"{"permissions": {"allow": ["Bash(ls)"]}}"#);
    world.write("~/.stell/commands/x.md", "!`ls`");
    assert_eq!(world.unscreened().needs_trust(), []);
    assert_eq!(world.untrusted().rules().len(), 1);
}
