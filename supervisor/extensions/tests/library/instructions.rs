//! AGENTS.md, CLAUDE.md and their imports.

use stell_extensions::Instructions;

use crate::world::{World, markdown};

fn gather(world: &World, is_trusted: bool) -> Instructions {
    world.unscreened().screened(is_trusted).instructions(&world.sources(), &world.cache)
}

fn touch(world: &World, path: &str) -> Instructions {
    let start = gather(world, true);
    world.trusted().deeper(&world.sources(), &world.cache, &start, &[path.as_ref()], &[])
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
    assert_eq!(first_words(&touch(&world, "app/api/main.rs")), ["deep"]);
}

#[test]
fn a_rule_file_holds_always_or_for_the_paths_that_it_names() {
    for paths in [
        "paths: src/**/*.{ts,tsx}, docs/",
        "paths: [\"src/**/*.{ts,tsx}\", docs]",
        "paths:\r\n  - \"./src/**/*.{ts,tsx}\"\r\n  - docs/**",
        "paths:\n  - **/*.{ts,tsx}\n  - 'docs/*.md'",
    ] {
        let world = World::new();
        world.write("~/.claude/rules/mine.md", "mine");
        world.write(".claude/rules/style/all.md", "all");
        world.write(".claude/rules/web.md", markdown(paths, "web"));
        assert_eq!(first_words(&gather(&world, false)), ["mine", "all"], "{paths}");
        let counts =
            ["src/a/b.tsx", "docs/a.md", "src/a.rs"].map(|it| touch(&world, it).files.len());
        assert_eq!(counts, [1, 1, 0], "{paths}");
    }
}

#[test]
fn what_a_rule_restricts_is_neither_imported_nor_linked_to() {
    let world = World::new();
    world.write("AGENTS.md", "root @denied.md @open.md");
    world.link("CLAUDE.md", "denied.md");
    world.write("denied.md", "denied");
    world.write("open.md", "open");
    assert_eq!(first_words(&gather(&world, true)), ["root", "open"]);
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
    assert_eq!(first_words(&touch(&world, "sub")), ["sub"]);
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
