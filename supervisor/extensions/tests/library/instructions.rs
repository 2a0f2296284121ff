//! AGENTS.md, CLAUDE.md and their imports.

use stell_extensions::Instructions;

use crate::world::World;

fn gather(world: &World, is_trusted: bool) -> Instructions {
    world.unscreened().screened(is_trusted).instructions(&world.sources(), &world.cache)
}

fn first_words(instructions: &Instructions) -> Vec<&str> {
    instructions.files.iter().filter_map(|file| file.text.split_whitespace().next()).collect()
}

#[test]
fn files_come_from_the_user_down_to_the_directory_and_deeper_ones_on_request() {
    let mut world = World::new();
    world.directory = world.workspace.join("app");
    let names = [
        "~/.codex/AGENTS.md",
        "~/.claude/CLAUDE.md",
        "~/.stell/AGENTS.md",
        "AGENTS.md",
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        ".stell/AGENTS.md",
        "CLAUDE.local.md",
        "app/AGENTS.md",
    ];
    names.iter().for_each(|name| world.write(name, format!("\u{feff}{name}\r\nmore\r\n")));
    world.write("app/api/CLAUDE.md", "deep @../../AGENTS.md");
    let start = gather(&world, false);
    assert_eq!(first_words(&start), names);
    assert!(start.text().ends_with("app/AGENTS.md:\n\napp/AGENTS.md\nmore\n"));
    let seen: Vec<_> = start.files.iter().map(|file| file.real.clone()).collect();
    let (library, folder) = (world.untrusted(), world.path("app/api"));
    assert_eq!(
        first_words(&library.deeper(&world.sources(), &world.cache, &folder, &seen)),
        ["deep"]
    );
}

#[test]
fn imports_go_four_hops_and_not_into_code_or_circles() {
    let world = World::new();
    let text = "root @d/1.md. `@no.md` me@no.md @alice 见@a\\ b.md，好\n\n\
        ```\n@no.md\n```\n<!-- @no.md -->\n";
    world.write("AGENTS.md", text);
    world.link("CLAUDE.md", "AGENTS.md");
    world.write(".claude/CLAUDE.md", text);
    world.write("no.md", "no");
    world.write("a b.md", "spaced");
    for hop in 1..=5 {
        world.write(&format!("d/{hop}.md"), format!("{hop} @../CLAUDE.md @./{}.md", hop + 1));
    }
    let instructions = gather(&world, false);
    assert_eq!(first_words(&instructions), ["root", "1", "2", "3", "4", "spaced"]);
    assert!(instructions.skipped[0].to_string().ends_with("5.md: it is more than 4 imports away"));
}

#[test]
fn leaving_the_project_takes_trust_and_never_reaches_a_secret() {
    let world = World::new();
    world.write("~/.claude/CLAUDE.md", "user @~/mine.md");
    world.write("CLAUDE.md", "root @~/notes.md @linked.md @.env @~/secrets/key");
    world.link("linked.md", world.path("/outside.md"));
    for name in ["~/mine.md", "~/notes.md", "/outside.md", ".env", "~/secrets/key", "~/other.md"] {
        world.write(name, name);
    }
    assert_eq!(first_words(&gather(&world, false)), ["user", "~/mine.md", "root"]);
    assert_eq!(first_words(&gather(&world, true))[3..], ["~/notes.md", "/outside.md"]);
    assert_eq!(world.unscreened().needs_trust().len(), 2);

    world.write("sub/AGENTS.md", "sub @~/other.md");
    let deeper = world.trusted().deeper(&world.sources(), &world.cache, &world.path("sub"), &[]);
    assert_eq!(first_words(&deeper), ["sub"]);
}

#[test]
fn instructions_are_bounded() {
    let world = World::new();
    world.write("AGENTS.md", "@1 @2 @3 @4 @5");
    (1..=5).for_each(|n| world.write(&n.to_string(), n.to_string().repeat(2 << 20)));
    let instructions = gather(&world, false);
    assert!(instructions.text().len() < 128 << 10);
    assert!(instructions.text().ends_with("3\n(The file goes on: read the rest from it.)\n"));
    assert_eq!(instructions.skipped.len(), 2);
}
