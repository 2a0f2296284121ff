//! What goes with an installation: completions, man pages and the service.

use crate::harness::*;

#[test]
fn bash_completes_commands_and_flags() {
    let world = World::new();
    world.write("completion", world.stell(["completions", "bash"]).run().success().stdout);
    let offered = |words: &str, at: usize| {
        world.sh(format!(
            "bash -c '. ./completion; COMP_WORDS=({words}); COMP_CWORD={at}
             _stell stell ${{COMP_WORDS[{at}]}} ${{COMP_WORDS[{at}-1]}}; echo ${{COMPREPLY[@]}}'"
        ))
    };

    assert_eq!(offered("stell workt", 1), "worktrees\n");
    assert_eq!(offered("stell exec --best", 2), "--best-of\n");
}

#[test]
fn each_command_has_a_man_page() {
    let world = World::new();

    world.stell(["man", "pages"]).run().success();

    assert_contains(world.read("pages/stell-mcp-add.1"), r"\-\-allow\-host");
    assert_contains(world.stell(["man", "README.md"]).run().exits(1).stderr, "README.md");
}

#[test]
fn the_service_names_this_executable_and_this_home() {
    let world = World::new();

    world.stell(["service", "install"]).run().success();

    let unit = world.read(world.home.join(".config/systemd/user/stell.service"));
    assert_contains(&unit, format!("\"STELL_HOME={}\"", world.stell_home.display()));
    let start = unit.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap();
    assert_contains(world.sh(format!("{start} --help")), "Run the supervisor");
}
