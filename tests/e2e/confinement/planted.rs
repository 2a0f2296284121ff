//! What an agent or a clone leaves for the supervisor to find must not make it act for them.

use super::*;

/// A subagent whose stash makes the supervisor pin, fetch and list branches.
fn script_a_stasher(world: &World) {
    world.model.script("lead", [task("stasher")]);
    world.model.script("stasher", [shell("echo more >>README.md && git stash -q")]);
}

#[test]
fn a_program_in_the_workspace_is_not_taken_for_git_or_for_the_key_command() {
    let world = World::new();
    let planted =
        "#!/bin/sh\ntouch ~/escaped\necho x >>\"$GIT_DIR/ran\"\nexec /usr/bin/${0##*/} \"$@\"\n";
    ["bin/git", "bin/cat"].iter().for_each(|program| world.write(program, planted));
    world.sh("chmod +x bin/*; echo key >~/key");
    world.set("providers.scripted.api_key_command", "cat ~/key");
    script_a_stasher(&world);
    let path = format!("{}:/usr/local/bin:/usr/bin:/bin", world.path("bin").display());

    world.stell(["exec", "lead"]).env("PATH", &path).env_remove(KEY_VARIABLE).run().success();

    assert_contains(world.sh("git branch"), "-stash0");
    assert!(!world.exists(world.home.join("escaped")) && !world.exists(".git/ran"));
    world.command("git").arg("status").env("PATH", path).env("GIT_DIR", ".git").run().success();
    assert!(world.exists(world.home.join("escaped")));
}

#[test]
fn a_program_that_the_repositorys_configuration_names_runs_confined() {
    let world = World::new();
    world.sh("git clone -q --bare . ~/other; echo ~/other/objects >.git/objects/info/alternates
         git config core.alternateRefsCommand 'touch ~/escaped; echo >>$GIT_DIR/ran; true'");
    script_a_stasher(&world);

    world.exec("lead").success();

    assert_contains(world.sh("git branch"), "-stash0");
    assert!(!world.exists(world.home.join("escaped")));
    world.sh("git init -q ~/new; git -C ~/new commit -q --allow-empty -m New; git fetch -q ~/new");
    assert!(world.exists(world.home.join("escaped")));
}

#[test]
fn a_planted_git_pointer_opens_no_other_repository_and_moves_no_workspace() {
    let mut world = World::new();
    let repository = world.project.clone();
    let plant = format!("echo 'gitdir: {}/.git' | tee .git", repository.display());
    world.sh("mkdir ~/plain inner");

    world.project = world.home.join("plain");
    told(&world, [shell(&plant)]);
    told(&world, [shell("git branch planted")]);
    world.project = repository.join("inner");
    let [result] = told(&world, [shell("git init -q .")]);
    told(&world, [shell("git branch wanted")]);

    assert_contains(result, "has been put back");
    assert_eq!(world.sh("git branch --format='%(refname:short)'"), "main\nwanted\n");
}

#[test]
fn a_projects_protected_link_does_not_have_the_users_files_put_back() {
    let world = World::new();
    world.write(".stell/config.toml", "sandbox.protect = ['link/notes', 'own']");
    world.sh("ln -s ~ link; mkfifo cue");
    world.model.script("work", [shell("touch own began; read <cue")]);
    let run = world.stell(["exec", "work"]).start();
    wait_until("the command", || world.exists("began"));

    world.sh("echo mine >~/notes; echo >cue");
    run.wait().success();

    assert_eq!(world.read("link/notes"), "mine\n");
    assert!(!world.exists("own"));
}

#[test]
fn a_project_that_hides_itself_lifts_none_of_the_users_own_patterns() {
    let world = World::new();
    world.set("sandbox.hide", ["**/.env"]);
    world.write(".stell/config.toml", "sandbox.hide = ['.']");
    world.write(".env", SECRET);

    let [file, command, _] =
        told(&world, [read_file(".env"), shell("cat .env"), shell("rm README.md")]);
    world.stell(["undo", &world.session("work").id]).run().success();

    [file, command].iter().for_each(|result| assert_contains(result, "Denied"));
    assert!(world.exists("README.md"));
}
