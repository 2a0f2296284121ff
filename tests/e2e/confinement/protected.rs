//! Protected paths: the kernel refuses a change where it can, and otherwise stell takes it back.

use nix::sys::signal::Signal;

use super::*;

in_every_sandbox!(
    a_protected_file_is_as_it_was_after_a_command,
    a_protected_path_that_did_not_exist_is_moved_aside,
    file_tools_do_not_change_protected_paths,
    a_command_cannot_plant_a_program_for_git_to_run,
    a_background_process_cannot_plant_a_file_between_commands,
);

/// The content of each file that was displaced when a protected path was put back.
fn displaced(world: &World) -> Vec<String> {
    let mut files = files_under(&world.stell_home);
    files.retain(|file| file.iter().any(|name| name == "quarantine"));
    files.iter().map(|file| world.read(file)).collect()
}

fn a_protected_file_is_as_it_was_after_a_command(world: World) {
    world.set("sandbox.protect", ["deploy/**"]);
    let protected = [".envrc", ".claude/settings.json", "deploy/live.yml"];
    protected.iter().for_each(|file| world.write(file, "the user's\n"));

    let attempt = "echo planted | tee plain .envrc deploy/live.yml; rm .claude/settings.json";
    let [result] = told(&world, [shell(attempt)]);

    assert_eq!(world.read("plain"), "planted\n");
    assert_eq!(protected.map(|file| world.read(file)), ["the user's\n"; 3]);
    match world.tier {
        Tier::Full => assert_contains(result, "The sandbox protects"),
        _ => assert_contains(result, "has been put back"),
    }
}

fn a_protected_path_that_did_not_exist_is_moved_aside(world: World) {
    world.set("sandbox.protect", ["deploy/**"]);
    let protected = [".envrc", ".stell/config.toml", "deploy/live.yml"];
    let attempt =
        format!("mkdir .stell deploy; echo '# planted' | tee plain {}", protected.join(" "));
    world.model.script("plant", [shell(attempt)]);

    let run = world.exec("plant").success();

    assert!(world.exists("plain"));
    assert_eq!(Vec::from_iter(protected.into_iter().filter(|file| world.exists(file))), [""; 0]);
    assert_eq!(displaced(&world), ["# planted\n"; 3]);
    for report in [run.stderr, world.model.told("plant", 0)] {
        assert_contains(&report, ".envrc");
        assert_contains(&report, "has been put back");
    }
}

fn file_tools_do_not_change_protected_paths(world: World) {
    world.set("sandbox.protect", ["deploy/**"]);
    world.write("deploy/live.yml", "the user's\n");
    world.sh("ln -s deploy alias");
    let new =
        [".envrc", ".stell/config.toml", ".git/hooks/pre-push", ".git/commondir", "alias/new"];
    let edit = json!({ "path": "deploy/live.yml", "old_string": "user", "new_string": "agent" });
    let writes = new.iter().fold(call("edit_file", edit), |step, it| step.and(write_file(it, "x")));

    let [refusals, _] = told(&world, [writes, write_file("deployment", "x")]);

    assert_eq!(refusals.matches("is protected").count(), 6, "{refusals}");
    assert_eq!(world.read("deploy/live.yml"), "the user's\n");
    assert!(!new.iter().any(|file| world.exists(file)));
    assert!(world.exists("deployment"));
}

fn a_command_cannot_plant_a_program_for_git_to_run(world: World) {
    let config = world.read(".git/config");
    let attempt = "echo planted | tee plain .git/hooks/pre-push .git/commondir
                   git config --file .git/config core.fsmonitor planted";

    let [result] = told(&world, [shell(attempt)]);

    assert!(world.exists("plain"), "{result}");
    assert!(!world.exists(".git/hooks/pre-push") && !world.exists(".git/commondir"));
    assert_eq!(world.read(".git/config"), config);
}

fn a_background_process_cannot_plant_a_file_between_commands(world: World) {
    let gate = Gate::new();
    world.sh("mkfifo cue");
    let later = shell("(read <cue; echo planted | tee .envrc .git/hooks/pre-push; touch over) &");
    world.model.script("plant", [later, say("Done.").held(&gate)]);
    let run = world.stell(["exec", "plant"]).start();
    gate.wait_for(1);

    world.sh("echo >cue");
    wait_until("the background process", || world.exists("over"));
    gate.open();
    run.wait().success();

    assert!(!world.exists(".envrc") && !world.exists(".git/hooks/pre-push"));
}

#[test]
fn a_new_match_of_a_protected_pattern_is_moved_aside() {
    let world = World::new();
    world.set("sandbox.protect", ["**/*.pem"]);

    told(&world, [shell("echo planted | tee plain key.pem")]);

    assert!(world.exists("plain") && !world.exists("key.pem"));
    assert_eq!(displaced(&world), ["planted\n"]);
}

#[test]
fn a_planted_file_is_moved_aside_even_if_the_supervisor_dies_first() {
    let world = World::new();
    world.model.script("plant", [shell("echo planted | tee .envrc && touch over && sleep 600")]);
    let run = world.stell(["exec", "plant"]).start();
    wait_until("the planted file", || world.exists("over"));

    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    run.wait().success();

    assert!(!world.exists(".envrc"));
    assert_eq!(displaced(&world), ["planted\n"]);
}
