//! `stell pull` and `stell diff`, into a checkout on another machine.

use super::*;

/// Every file's kind, mode and bytes, as git sees them.
const TREE: &str = "git add -A && git write-tree && git reset -q";

#[test]
fn a_patch_and_a_pull_bring_the_same_files_and_a_later_pull_spares_the_users_own() {
    let world = World::new();
    let first = r"seq 9 >list; printf '\0\1\377' >blob; mkdir bin; echo run >bin/go; chmod +x bin/go
                  ln -s list link; rm README.md";
    let (second, third) = ("sed -i s/9/nine/ list", "sed -i s/2/two/ list; echo new >new");
    let steps = [first, second, third].map(|command| [shell(command), say("Done.")]);
    world.model.script("work", steps.into_iter().flatten());
    let (_server, _) = serve(&mut serve_command(&world));
    let laptop = laptop(&issue(&world, []));
    world.exec("work").success();
    let id = world.session("work").id;
    let go_on = || world.stell(["exec", "--session", &id, "more"]).run().success();
    let pull = || remotely(&laptop, ["pull", &id]);

    let patch = remotely(&laptop, ["diff", &id]).run().success().stdout;
    laptop.command("git").arg("apply").input(patch).run().success();
    assert_eq!(laptop.sh(TREE), world.sh(TREE));
    laptop.sh("git clean -fdq && git checkout -q .");
    assert_contains(pull().arg("--dry-run").run().success().stdout, "  D README.md\n");
    assert!(laptop.exists("README.md"));
    pull().run().success();
    assert_eq!(laptop.sh(TREE), world.sh(TREE));

    laptop.sh("sed -i s/2/mine/ list");
    go_on();
    pull().current_dir(laptop.path("bin")).run().success();
    let merged = "1\nmine\n3\n4\n5\n6\n7\n8\nnine\n";
    assert_eq!(laptop.read("list"), merged);

    go_on();
    assert_contains(pull().run().exits(1).stderr, "conflicts with your files:\n  list");
    assert_eq!((laptop.read("list").as_str(), laptop.exists("new")), (merged, false));
    pull().arg("--keep-both").run().exits(1);
    assert_contains(laptop.read("list"), "<<<<<<< yours\nmine\n=======\ntwo\n>>>>>>> pulled\n3\n");
    assert_eq!(laptop.read("new"), "new\n");
    assert_contains(pull().run().success().stdout, "Nothing is new");
}

#[test]
fn a_protected_path_is_pulled_only_by_force() {
    let world = World::new();
    world.set("sandbox.protect", json!(["deploy/**"]));
    world.model.script("work", [shell("d=deploy; mkdir $d; printf go >$d/run")]);
    let (_server, address) = serve(&mut serve_command(&world));
    let laptop = laptop(&address);
    world.stell(["exec", "--worktree", "work"]).run().success();
    let id = world.session("work").id;

    assert_contains(remotely(&laptop, ["pull", &id]).run().exits(1).stderr, "protected paths");
    assert!(!laptop.exists("deploy"));
    remotely(&laptop, ["pull", &id, "--force"]).run().success();
    assert_eq!(laptop.read("deploy/run"), "go");
}
