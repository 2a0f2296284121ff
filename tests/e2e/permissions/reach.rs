//! An approved write beyond the sandbox gets that one path, for that one call.

use super::Verdict::{Allow, Ask};
use super::*;

in_every_sandbox!(
    an_approved_write_outside_opens_that_file_alone,
    an_approved_write_to_a_protected_path_opens_that_file_alone_and_stays,
);

/// Runs a turn in which each of `asking` is approved, and which goes on with `then`.
#[track_caller]
fn approve_each<const N: usize>(world: &World, asking: [Reply; N], then: Reply) -> [String; N] {
    world.model.script("write", asking.into_iter().chain([then]));
    let run = Detached::start(world, "write");
    for _ in 0..N {
        run.answer(["approve"]);
    }
    run.finish();
    std::array::from_fn(|step| world.model.told("write", step))
}

fn an_approved_write_outside_opens_that_file_alone(world: World) {
    world.write("../notes/old", "one\n");
    world.write("../.ssh/id_ed25519", "private");
    let asking = [
        shell("echo two >>~/notes/old; touch ~/notes/beside; cp ~/.ssh/id_ed25519 stolen"),
        shell("echo three >~/notes/new; touch ~/notes/beside"),
        write_file("~/notes/deep/er", "four\n"),
        write_file("~/top", "five\n"),
    ];

    let results = approve_each(&world, asking, shell("echo later | tee ~/notes/old ~/notes/new"));

    let written = world.sh("cd; cat notes/old notes/new notes/deep/er top || true");
    assert_eq!(written, "one\ntwo\nthree\nfour\nfive\n", "{results:#?}");
    assert!(!world.exists("../notes/beside") && !world.exists("stolen"));
}

fn an_approved_write_to_a_protected_path_opens_that_file_alone_and_stays(world: World) {
    world.write(".envrc", "one\n");
    world.write(".claude/settings.json", "{}");
    let asking = [
        shell("echo two >>.envrc; touch .mcp.json"),
        shell("echo three >.claude/notes; echo planted | tee .claude/settings.json"),
        shell("echo four >.git/hooks/pre-push; touch .git/hooks/post-merge"),
        write_file(".git/hooks/pre-commit", "five\n"),
        write_file(".stell/config.toml", "# six\n"),
    ];

    let results = approve_each(&world, asking, shell("echo later | tee .envrc"));

    let files = ".envrc .claude/notes .git/hooks/pre-push .git/hooks/pre-commit .stell/config.toml";
    let written = world.sh(format!("cat {files} || true"));
    assert_eq!(written, "one\ntwo\nthree\nfour\nfive\n# six\n", "{results:#?}");
    assert!(!world.exists(".mcp.json"));
    assert!(!world.exists(".git/hooks/post-merge"));
    assert_eq!(world.read(".claude/settings.json"), "{}");
}

#[test]
fn a_rule_that_names_an_outside_path_lifts_the_question_and_the_wall() {
    let world = World::new();
    world.set("permissions.allow", ["write_file(~/notes/**)"]);
    let steps = [write_file("~/notes/new", ""), write_file("~/elsewhere", "")];

    assert_eq!(unattended(&world, "write", steps), [Allow, Ask]);
    assert!(world.exists("../notes/new") && !world.exists("../elsewhere"));
}

#[test]
fn a_link_that_is_swapped_in_while_the_user_decides_leads_nowhere() {
    for write in [write_file("~/notes/new", "x"), shell("echo x >~/notes/new")] {
        let world = World::new();
        world.sh("mkdir ~/notes ~/elsewhere");
        world.model.script("write", [write]);
        let run = Detached::start(&world, "write");
        run.question();

        world.sh("rmdir ~/notes && ln -s elsewhere ~/notes");
        run.answer(["approve"]);
        run.finish();

        assert!(!world.exists("../elsewhere/new"));
        run.session.only("tool.failed");
    }
}
