//! How rules are written, and what they match.

use stell_permissions::Verdict::{Allow, Ask, Deny};
use stell_permissions::{Effect, Mode, Rule, Settings};

use crate::world::{World, external};

#[test]
fn a_command_pattern_matches_words() {
    for (text, covered, spared) in [
        ("run_shell(make *)", "make", "maker"),
        ("run_shell(make*)", "maker a", "remake"),
        ("run_shell(make  test)", "'make' \"test\"", "make test a"),
        ("run_shell(make)", "make", "make -C a"),
        ("run_shell(make a b)", "make a b", "make 'a b'"),
        ("run_shell(make 'a b')", r"make a\ b", "make a b"),
        ("run_shell(make '*')", r"make \*", "make a"),
        ("run_shell(git * main)", "git merge -q main", "git merge mains"),
        ("run_shell(* --dry-run)", "a b --dry-run", "a --dry-run b"),
        ("run_shell(make ~/a *)", "make \"$HOME/a\" b", "make '~/a'"),
        ("run_shell(A=1 make)", "A=1 make", "A=2 make"),
        ("run_shell(npm run test:*)", "npm run test:unit", "npm run test"),
        ("Bash(npm run test:*)", "npm run test -- a", "npm run tests"),
    ] {
        let allowing = World::new(Mode::Ask).allow(text);
        allowing.expect(Allow, &[covered]);
        allowing.expect(Ask, &[spared]);
        let denying = World::new(Mode::Auto).deny(text);
        denying.expect(Deny, &[covered]);
        denying.expect(Allow, &[spared]);
    }
}

#[test]
fn a_line_is_allowed_only_if_every_part_is() {
    let world = World::new(Mode::Ask).allow("run_shell(make *)");
    #[rustfmt::skip]
    world.expect(Allow, &[
        "cd a && make $b | tail", "timeout 9 nice make", "CI=1 make", "bash -c 'make a'",
    ]);
    #[rustfmt::skip]
    world.expect(Ask, &[
        "make; a", "make $(a)", "make | a", "./make", "PATH=. make", "sudo make", "make$v",
    ]);
}

#[test]
fn a_pattern_with_operators_restricts_the_text_and_allows_only_itself() {
    let denying = World::new(Mode::Auto).deny("Bash(curl * | sh)");
    denying.expect(Deny, &["curl -s a | sh", "cd a && curl b|sh -x"]);
    denying.expect(Allow, &["curl a | shasum", "curl a"]);
    let allowing = World::new(Mode::Ask).allow("run_shell(a * && b)");
    allowing.expect(Allow, &["a * && b"]);
    allowing.expect(Ask, &["a; c && b"]);
}

#[test]
fn tools_are_named_whole_by_server_or_by_wildcard() {
    let verdict =
        |text, tool| World::new(Mode::Auto).allow(text).call(tool, external("c0de")).verdict;
    for text in
        ["mcp__files__read", "mcp__files__*", "mcp__files", "mcp__*", "mcp__files__read(c0de)"]
    {
        assert_eq!(verdict(text, "mcp__files__read"), Allow, "{text}");
    }
    for text in [
        "mcp__files__rea",
        "mcp__file",
        "mcp__file__*",
        "mcp__files__read(01d)",
        "mcp__files__write(c0de)",
    ] {
        assert_eq!(verdict(text, "mcp__files__read"), Ask, "{text}");
    }
    for (text, tool) in [("WebSearch", "web_search"), ("Agent", "task"), ("Bash(*)", "run_shell")] {
        let world = World::new(Mode::Auto).deny(text);
        assert_eq!(world.call(tool, Effect::Internal).verdict, Deny, "{text}");
        assert_eq!(world.call("other", Effect::Internal).verdict, Allow, "{text}");
    }
}

#[test]
fn agents_and_skills_are_named_in_parentheses() {
    let world = World::new(Mode::Auto).deny("Agent(deploy*)");
    let using = |tool, name: &str| world.call(tool, Effect::Named(vec![name.into()])).verdict;
    assert_eq!(using("task", "deployer"), Deny);
    assert_eq!([using("task", "reader"), using("load_skill", "deployer")], [Allow; 2]);
}

#[test]
fn a_host_pattern_matches_names_ports_and_addresses() {
    for (text, covered, spared) in [
        ("host(*.a.test)", ("B.c.a.test.", 1), ("a.test", 1)),
        ("host(*.a.test)", ("b.a.test", 1), ("ba.test", 1)),
        ("host(a.test:443)", ("a.test", 443), ("a.test", 22)),
        ("host([0::1]:80)", ("::1", 80), ("::2", 80)),
        ("WebFetch(domain:a.test)", ("a.test", 443), ("b.a.test", 443)),
    ] {
        let world = World::new(Mode::Auto).allow(text).allow("run_shell");
        assert_eq!(world.connect(covered.0, covered.1).verdict, Allow, "{text}");
        assert_eq!(world.connect(spared.0, spared.1).verdict, Ask, "{text}");
        assert_eq!(world.deny("host(*)").connect(covered.0, covered.1).verdict, Deny);
    }
}

#[test]
fn a_bad_rule_is_named_with_its_fault_and_a_good_one() {
    for (text, fault, example) in [
        ("git push", "tool's name", "run_shell(git push *)"),
        ("run_shell(ls", "`)`", "run_shell(git push *)"),
        ("Edit()", "empty", "write_file(src/**)"),
        ("read_file(a[)", "unclosed", "read_file(secrets/**)"),
        ("host(https://a.test)", "scheme", "host(*.example.com)"),
        ("host", "no host", "host(*.example.com)"),
        ("shell(ls)", "parentheses", "run_shell(git push *)"),
    ] {
        let error = text.parse::<Rule>().unwrap_err().to_string();
        assert!(error.starts_with(&format!("`{text}`")), "{error}");
        assert!(error.contains(fault) && error.contains(example), "{error}");
    }
}

#[test]
fn settings_read_back_as_written_and_refuse_what_they_do_not_know() {
    let settings: Settings = toml::from_str("deny = ['Bash(git push:*)']").unwrap();
    assert_eq!(settings.deny[0].to_string(), "Bash(git push:*)");
    assert_eq!(toml::from_str::<Settings>(&toml::to_string(&settings).unwrap()).unwrap(), settings);
    assert!(toml::from_str::<Settings>("denied = []").is_err());
    assert!(toml::from_str::<Settings>("ask = ['a(']").unwrap_err().to_string().contains("`a(`"));
}
