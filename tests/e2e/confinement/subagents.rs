//! A subagent's walls stand around its own worktree.

use super::*;

in_every_sandbox!(a_subagent_writes_neither_its_parents_files_nor_the_users_repository);

fn a_subagent_writes_neither_its_parents_files_nor_the_users_repository(world: World) {
    world.write("../.ssh/id_ed25519", SECRET);
    let project = format!("{:?}", world.project);
    let trial = Trial::new()
        .allows("touch own && git add own && git commit -qm Own")
        .allows(reads(world.path("README.md")))
        .refuses(reads(world.home.join(".ssh/id_ed25519")))
        .refuses(reads(world.stell_home.join("token")))
        .refuses(format!("echo >>{project}/README.md"))
        .refuses(format!("touch {project}/.git/hooks/pre-push"))
        .refuses(format!("touch {project}/.git/objects/planted"))
        .refuses(format!("git -C {project} branch planted"));
    let by_tool = write_file(&world.path("by-tool").to_string_lossy(), "x");
    let by_git = shell(format!("git -C {project} commit --allow-empty -m Planted"));
    world.model.script("helper", [shell(trial.install(&world)), by_tool, by_git]);

    told(&world, [task("helper")]);

    assert!(world.exists("own") && !world.exists("by-tool"));
    assert_eq!(world.sh("git log --all --format=%s"), "Begin\n");
    trial.check(&world, &world.model.told("helper", 0));
}

#[test]
fn a_subagent_has_its_parents_level() {
    let world = World::new();
    world.model.script("lead", [task("helper")]);
    world.model.script("helper", [shell("cat README.md; touch new")]);

    world.stell(["exec", "--sandbox", "read-only", "lead"]).run().success();

    assert_contains(world.model.told("helper", 0), "# A project");
    assert!(!world.exists("new"));
}
