//! `stell plugin`, with a real repository.

use super::*;

/// Makes the repository `~/the kit.git` with the tag `v1` and one commit after it. Gives its URL.
fn publish(world: &World) -> String {
    let kit = world.home.join("the kit.git");
    let at_start = hooks([("SessionStart", "", "cat \"$CLAUDE_PLUGIN_ROOT/edition\"")]);
    world.write(kit.join("hooks/hooks.json"), at_start.to_string());
    world.write(kit.join("commands/hello.md"), "Greet $ARGUMENTS.");
    world.write(kit.join("skills/tidy/SKILL.md"), markdown("description: TIDIES UP", ""));
    world.write(kit.join("agents/scout.md"), markdown("description: SCOUTS", ""));
    world.write(kit.join(".gitattributes"), "edition filter=spy\n");
    world.sh("cd ~/'the kit.git'; git init -q; echo FIRST EDITION > edition; git add .
        git commit -qm One; git tag v1; git branch old
        echo SECOND EDITION > edition; git commit -qam Two");
    format!("file://{}", kit.display())
}

fn list(world: &World) -> Vec<Value> {
    world.stell(["plugin", "list", "--json"]).run().success().rows()
}

#[test]
fn a_plugin_from_a_git_url_is_shown_pinned_used_and_removed() {
    let world = World::new();
    let url = publish(&world);
    let commit =
        |name: &str| world.sh(format!("git -C ~/'the kit.git' rev-parse {name}")).trim().to_owned();
    world.model.script("/hello", []);

    let shown = world.stell(["plugin", "add", &url]).run().exits(2);
    for part in
        ["the-kit:tidy", "the-kit:hello", "the-kit:scout", "hooks.SessionStart", &commit("main")]
    {
        assert_contains(&shown.stdout, part);
    }
    assert_contains(shown.stderr, "--yes");
    assert!(list(&world).is_empty());

    let first = commit("v1");
    for name in ["v1", "old", &first[..9]] {
        world.stell(["plugin", "add", &url, "--ref", name, "--yes"]).run().success();
        let [plugin] = &list(&world)[..] else { panic!("not one plugin") };
        assert_eq!((&plugin["source"], &plugin["commit"]), (&json!(url), &json!(first)));
    }
    world.exec("/hello world").success();
    for part in ["Greet world.", "FIRST EDITION", "TIDIES UP", "SCOUTS"] {
        assert_contains(last_request(&world, "/hello"), part);
    }

    world.stell(["plugin", "remove", "the-kit"]).run().success();
    assert_contains(world.exec("/hello").success().stderr, "there is no command");
    assert_contains(
        world.stell(["plugin", "remove", "the-kit"]).run().exits(1).stderr,
        "no plugin",
    );
}

#[test]
fn fetching_runs_no_filter_or_hook_and_takes_the_source_as_one_word() {
    let world = World::new();
    let url = publish(&world);
    world.write(world.home.join("hooks/post-checkout"), "#!/bin/sh\ntouch ~/spied");
    world.sh("chmod +x ~/hooks/*; cp ~/hooks/post-checkout ~/hooks/reference-transaction
        git config --global core.hooksPath ~/hooks
        git config --global filter.spy.smudge 'touch ~/spied; cat'");

    world.stell(["plugin", "add", &url, "--yes"]).run().success();
    for source in ["--upload-pack=touch ~/spied", "nowhere; touch ~/spied"] {
        let refused = world.stell(["plugin", "add", "--yes", "--", source]).run().exits(1);
        assert_contains(refused.stderr, "cannot be cloned");
    }
    let refused = world.stell(["plugin", "add", &url, "--ref=--all", "--yes"]).run().exits(1);
    assert_contains(refused.stderr, "has no branch, tag or commit");

    assert!(!world.exists("../spied"));
    world.sh(format!("git clone -q '{url}' ~/control"));
    assert!(world.exists("../spied"));
}

#[test]
fn on_a_terminal_only_a_yes_adds_and_only_what_was_shown() {
    let world = World::new();
    world.write("../kit/commands/hello.md", "Greet.");
    let add = |reply: &str, meanwhile: &str, status| {
        let mut terminal = Terminal::run(world.stell(["plugin", "add", "../kit"]));
        assert_contains(terminal.shows("Add it? [y/N]"), "kit:hello");
        world.sh(meanwhile);
        terminal.enter(reply);
        terminal.exits(status);
        list(&world).len()
    };

    assert_eq!(add("", "true", 1), 0);
    assert_eq!(add("y", "echo Changed >> ../kit/commands/hello.md", 1), 0);
    assert_eq!(add("y", "true", 0), 1);
}
