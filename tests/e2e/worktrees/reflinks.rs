//! Worktrees on a file system that can share blocks between files.

use crate::harness::*;

/// Moves the home to a new XFS that only this shell and its children see.
const ON_XFS: &str = r#"
    PATH=$PATH:/usr/sbin; disk=$HOME/../disk
    truncate -s 300M "$disk.img"; mkfs.xfs -q "$disk.img"; mkdir "$disk"
    mount -o loop "$disk.img" "$disk"; cp -a ~/. "$disk"; mount --bind "$disk" ~; cd "$PWD""#;

const LOOK: &str = "cat edited removed link; ls; test -x tool; git status --short; \
                    /usr/sbin/filefrag -v big | grep -o shared";

/// What an agent sees of a project with uncommitted changes, after `stell exec FLAGS work`.
fn seen(tier: Tier, flags: &str, script: impl FnOnce(&Model)) -> Option<String> {
    if User::current() != User::Root || !can_run(tier, User::Root) {
        cannot_run("mounting XFS needs root");
        return None;
    }
    let world = World::with(tier, User::Root);
    world.sh("seq 50000 >big; echo old | tee edited removed tool; chmod +x tool; ln -s tool link
        git add .; git commit -qm Fill
        echo new >edited; rm removed; mkfifo removed; echo new >staged; git add staged");
    script(&world.model);
    let run = format!("{ON_XFS}; $0 exec {flags} work; $0 stop");
    let mut shell = world.command("unshare");
    shell.args(["--mount", "sh", "-ec", &run]).arg(world.root().join("stell")).run().success();
    Some(world.model.told(if flags.is_empty() { "child" } else { "work" }, 0))
}

#[test]
fn a_worktree_shares_blocks_and_still_starts_at_head() {
    for tier in [Tier::Full, Tier::Landlock] {
        if let Some(seen) = seen(tier, "--worktree", |model| model.script("work", [shell(LOOK)])) {
            assert_contains(
                seen,
                "old\nold\nold\nREADME.md\nbig\nedited\nlink\nremoved\ntool\nshared",
            );
        }
    }
}

#[test]
fn a_subagent_shares_blocks_and_has_its_parents_changes() {
    let script = |model: &Model| {
        model.script("work", [task("child")]);
        model.script("child", [shell(LOOK)]);
    };
    if let Some(seen) = seen(Tier::Auto, "", script) {
        assert_contains(&seen, "new\n");
        assert_contains(seen, "?? staged\nshared");
    }
}
