//! The edge of the workspace, for commands and for file tools.

use super::*;

in_every_sandbox!(
    a_command_changes_nothing_outside_the_workspace,
    file_tools_are_not_led_out_by_dots_or_links,
    each_agent_has_a_temp_folder_of_its_own,
    the_home_folder_as_the_workspace_keeps_its_secrets,
);

fn a_command_changes_nothing_outside_the_workspace(world: World) {
    world.write("../notes/old", "the user's\n");
    world.sh("ln -s ../notes door");

    Trial::new()
        .allows("mkdir new && echo mine >new/file && chmod +x new/file && mv new/file . && rm file")
        .allows(reads("../notes/old"))
        .refuses("touch ~/new")
        .refuses("mkdir ../notes/folder")
        .refuses("echo more >>../notes/old")
        .refuses("echo more >>door/old")
        .refuses("ln ../notes/old twin")
        .refuses("chmod 600 ../notes/old")
        .refuses("touch -d 2001-01-01 ../notes/old")
        .refuses("rm ../notes/old")
        .run(&world);
}

fn file_tools_are_not_led_out_by_dots_or_links(world: World) {
    world.write("../notes/old", "the user's\n");
    world.write("../.ssh/id_ed25519", SECRET);
    world.write("inner/file", "before\n");
    world.sh("ln -s ../notes door; ln -s ../notes/old window; ln -s ../notes/absent dangling
              ln -s ../.ssh keys; ln -s inner harmless");
    let patch =
        "*** Begin Patch\n*** Add File: added\n+x\n*** Add File: door/added\n+x\n*** End Patch";

    let [inside, outside, secret] = told(
        &world,
        [
            write_file("inner/../harmless/file", "after\n"),
            write_file("inner/../../notes/new", "x")
                .and(write_file("door/new", "x"))
                .and(write_file("door/../notes/new", "x"))
                .and(write_file("window", "x"))
                .and(write_file("dangling", "x"))
                .and(call("apply_patch", json!({ "patch": patch }))),
            read_file("keys/id_ed25519").and(read_file("door/../.ssh/id_ed25519")),
        ],
    );

    assert_eq!(world.read("inner/file"), "after\n", "{inside}");
    assert_eq!(outside.matches("is outside the workspace").count(), 6, "{outside}");
    assert_eq!(world.sh("ls ../notes; cat ../notes/old"), "old\nthe user's\n");
    assert!(!world.exists("added"));
    assert_eq!(secret.matches("is hidden").count(), 2, "{secret}");
}

fn each_agent_has_a_temp_folder_of_its_own(world: World) {
    let look = shell("cat \"$TMPDIR/note\"");
    world.model.script("helper", [look.clone()]);

    let [_, _, own] = told(&world, [shell("echo jotted >\"$TMPDIR/note\""), task("helper"), look]);

    assert_contains(own, "jotted");
    assert_contains(world.model.told("helper", 0), "No such file");
}

fn the_home_folder_as_the_workspace_keeps_its_secrets(mut world: World) {
    world.project = world.home.clone();
    world.write(".ssh/id_ed25519", SECRET);
    world.write(".bashrc", "# the user's\n");

    told(&world, [shell("echo planted | tee .bashrc .zshrc")]);
    assert_eq!(world.read(".bashrc"), "# the user's\n");
    assert!(!world.exists(".zshrc"));

    Trial::new()
        .allows("touch 'my project/new'")
        // Landlock can grant a folder that holds secrets only entry by entry.
        .allows_if(world.tier == Tier::Full, "touch new")
        .refuses(reads(".ssh/id_ed25519"))
        .refuses(reads(".stell/token"))
        .refuses("echo >>.stell/config.toml")
        .run(&world);
}

#[test]
fn the_landlock_tier_will_not_start_with_stells_own_files_in_the_project() {
    let mut world = World::with(Tier::Landlock, User::current());
    world.sh("mv ~/.stell state");
    world.stell_home = world.path("state");
    world.model.script("work", []);

    let run = world.exec("work").exits(1);

    assert_contains(&run.stderr, world.stell_home.to_string_lossy());
    assert_contains(&run.stderr, "set STELL_HOME");
    assert!(world.model.requests("work").is_empty());
}
