//! Paths: links, globs, and the rules that lift a barrier.

use stell_permissions::Verdict::{Allow, Ask, Deny};
use stell_permissions::{Effect, Mode, Reach};

use crate::world::{World, link};

#[test]
fn a_path_pattern_reads_as_in_gitignore() {
    for (text, covered, spared) in [
        ("read_file(*.pem)", "a/b/c.pem", "a/c.pem.txt"),
        ("read_file(*.pem)", "/etc/c.pem", "/etc/c"),
        ("read_file(keys)", "a/keys/b", "a/keystone"),
        ("read_file(home)", "home/a", "/home/me/a"),
        ("read_file(./keys)", "keys/b", "a/keys/b"),
        ("read_file(keys/**)", "keys", "a/keys/b"),
        ("read_file(**/keys/**)", "a/keys", "a/key"),
        ("read_file(src/*.rs)", "src/a.rs", "src/a/b.rs"),
        ("read_file(src/**/*.{rs,py})", "src/a/b.py", "src/a/b.md"),
        ("read_file(../other/**)", "/home/me/other/a", "other/a"),
        ("read_file(~/notes)", "/home/me/notes/a", "notes/a"),
        ("read_file(/etc/*)", "/etc/a", "etc/a"),
        ("grep(keys/**)", "src/../keys/a", "keys/../a"),
        ("Read(/etc/*)", "etc/a", "/etc/a"),
        ("Read(//etc/*)", "/etc/a", "etc/a"),
    ] {
        let world = World::new(Mode::Auto).deny(text);
        assert_eq!(world.read(covered).verdict, Deny, "{text} on {covered}");
        assert_eq!(world.read(spared).verdict, Allow, "{text} on {spared}");
    }
}

#[test]
fn a_relative_restriction_also_counts_from_the_starting_directory() {
    let world = World { directory: "/home/me/app/web".into(), ..World::new(Mode::Auto) };
    let world = world.deny("Read(./a)");
    assert_eq!(["a", "web/a", "api/a"].map(|path| world.read(path).verdict), [Deny, Deny, Allow]);
}

#[test]
fn a_rule_on_one_writing_tool_covers_them_all_but_not_reading() {
    for text in ["write_file(a)", "apply_patch(a)", "Edit(a)", "Write(a)", "write_file", "Edit"] {
        let world = World::new(Mode::Auto).deny(text);
        assert_eq!([world.write("a").verdict, world.read("a").verdict], [Deny, Allow], "{text}");
    }
}

#[test]
fn denials_look_at_both_ends_of_a_link_and_allowances_at_the_real_one() {
    let world = World::new(Mode::Ask).deny("write_file(vault/**)").allow("write_file(src/**)");
    let write = |given, real| world.call("write_file", Effect::Write(vec![link(given, real)]));
    assert_eq!(write("vault/a", "src/a").verdict, Deny);
    assert_eq!(write("src/a", "vault/a").verdict, Deny);
    assert_eq!(write("src/a", "/home/me/.ssh/id").verdict, Deny);
    assert_eq!(write("src/a", "docs/a").verdict, Ask);
    assert_eq!(write("deploy/a", "src/a").verdict, Ask);
    assert_eq!(write("src/a", "/etc/a").reach, Reach::Paths(vec!["/etc/a".into()]));
    assert_eq!(write("docs/a", "src/a").verdict, Allow);
}

#[test]
fn a_rule_that_names_an_outside_path_lifts_its_question() {
    for mode in [Mode::Ask, Mode::Bypass] {
        let decision = World::new(mode).allow("write_file(~/notes/**)").write("/home/me/notes/a");
        assert_eq!(decision.verdict, Allow);
        assert_eq!(decision.reach, Reach::Paths(vec!["/home/me/notes/a".into()]));
    }
    for text in ["write_file", "edit_file(**)", "write_file(a)", "*"] {
        assert_eq!(World::new(Mode::Auto).allow(text).write("/etc/a").verdict, Ask, "{text}");
    }
}

#[test]
fn a_protected_path_must_be_spelled_out() {
    let verdict = |text, path| World::new(Mode::Auto).allow(text).write(path).verdict;
    assert_eq!(verdict("write_file(deploy/**)", "deploy/a.yml"), Allow);
    assert_eq!(verdict("write_file(~/.bashrc)", "/home/me/.bashrc"), Allow);
    for wide in ["write_file(**)", "write_file(*.yml)", "write_file(.)", "write_file(~/**)"] {
        assert_eq!(verdict(wide, "deploy/a.yml"), Ask, "{wide}");
    }
    assert_eq!(verdict("write_file(./.env)", ".env"), Deny);
}

#[test]
fn in_a_read_only_sandbox_an_edit_leaves_the_sandbox() {
    let world = World { read_only_sandbox: true, ..World::new(Mode::Auto) }.allow("Edit(**)");
    let decision = world.write("a");
    assert_eq!((decision.verdict, decision.reach), (Ask, Reach::Paths(vec![link("a", "a").real])));
    assert_eq!(world.write("/tmp/a").verdict, Allow);
    assert_eq!(World { mode: Mode::Bypass, ..world }.write("a").verdict, Deny);
}
