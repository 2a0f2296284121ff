//! Only the agent's changes go. The user's stay, and a clash is shown and never overwritten.

use super::*;

/// The agent changes the first of the user's twenty lines, and makes the file `new`.
fn edit_the_first_line(world: &World) -> Chat<'_> {
    world.sh("seq 20 >lines");
    Chat::after_command(world, "sed -i '1s/$/agent/' lines; echo agent >new")
}

#[track_caller]
fn assert_clash(chat: &Chat, command: &str, path: &str) {
    let (before, log) = (Snapshot::of(chat.world), chat.session.all("restore.started"));
    let refusal = chat.run(command).exits(1).stderr;
    assert_contains(&refusal, format!("\n  {path}"));
    assert_contains(&refusal, "--keep-clashes");
    before.assert_holds();
    assert_eq!(chat.session.all("restore.started"), log);
}

#[test]
fn undo_and_redo_keep_the_users_edits_to_other_files_and_other_lines() {
    let world = World::new();
    let chat = edit_the_first_line(&world);
    world.sh("echo user >>lines; echo user >mine; rm README.md");
    let mixed = Snapshot::of(&world);

    chat.ok("undo");

    assert_eq!(world.read("lines"), world.sh("seq 20; echo user"));
    assert_eq!(world.sh("ls"), "lines\nmine\n");
    chat.ok("redo");
    mixed.assert_holds();
}

#[test]
fn undo_keeps_what_the_user_changed_while_the_model_was_thinking() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("turn", [must("touch first"), must("touch second").held(&gate)]);
    let chat = Chat { world: &world, session: world.detach("turn 1") };
    gate.wait_for(1);
    world.sh("echo user >>README.md; touch mine");
    gate.open();
    chat.ok("attach");

    chat.ok("undo");

    assert_eq!(world.sh("ls; tail -1 README.md"), "README.md\nmine\nuser\n");
}

#[test]
fn undo_keeps_what_the_user_changed_while_a_call_waited_for_approval() {
    let world = World::new();
    world.set("permissions.ask", ["run_shell(touch second)"]);
    world.model.script("turn", [must("touch first"), must("touch second")]);
    let chat = Chat { world: &world, session: world.detach("turn 1") };
    chat.session.wait_for("permission.requested");
    world.sh("echo user >>README.md; touch mine");
    chat.ok("approve");
    chat.ok("attach");

    chat.ok("undo");

    assert_eq!(world.sh("ls; tail -1 README.md"), "README.md\nmine\nuser\n");
}

#[test]
fn a_clash_is_shown_and_nothing_is_changed() {
    for (edit, path) in
        [("sed -i '1s/$/user/' lines", "lines"), ("rm lines", "lines"), ("echo user >>new", "new")]
    {
        eprintln!("=== {edit}");
        let world = World::new();
        let chat = edit_the_first_line(&world);
        world.sh(edit);

        assert_clash(&chat, "undo", path);
    }
}

#[test]
fn keep_clashes_leaves_those_files_and_restores_the_rest() {
    let world = World::new();
    let chat = edit_the_first_line(&world);
    world.sh("sed -i '1s/$/user/' lines");
    let clashing = Snapshot::of(&world);

    let report = chat.ok("undo --keep-clashes").stdout;

    assert_contains(report, "clash:\n  lines");
    assert_eq!(world.sh("head -1 lines; ls"), "1agentuser\nREADME.md\nlines\n");
    chat.ok("redo --keep-clashes");
    clashing.assert_holds();
}

#[test]
fn redo_does_not_overwrite_what_the_user_made_after_the_undo() {
    let world = World::new();
    let chat = edit_the_first_line(&world);
    chat.ok("undo");
    world.write("new", "user\n");

    assert_clash(&chat, "redo", "new");
}

#[test]
fn undo_does_not_overwrite_a_file_that_the_user_made_and_git_ignores() {
    let world = World::new();
    world.write("notes", "old\n");
    let chat = Chat::after_command(&world, "rm notes");
    world.sh("echo notes >.gitignore; echo user >notes");

    assert_clash(&chat, "undo", "notes");
}

#[test]
fn undo_keeps_the_users_file_in_a_folder_that_the_agent_made() {
    let world = World::new();
    let chat = Chat::after_command(&world, "mkdir made; touch made/agent");
    world.write("made/user", "");

    chat.ok("undo");

    assert_eq!(world.sh("ls made"), "user\n");
}

#[test]
fn undo_does_not_write_through_a_link_that_the_user_put_in_a_folders_place() {
    let world = World::new();
    world.write("folder/file", "old\n");
    let chat = Chat::after_command(&world, "echo agent >folder/file");
    world.sh("mv folder ~/outside; ln -s ~/outside folder");

    chat.run("undo").exits(1);

    assert_eq!(world.read(world.home.join("outside/file")), "agent\n");
}

#[test]
fn undo_keeps_the_users_commit_and_index() {
    let world = World::new();
    let chat = edit_the_first_line(&world);
    world.sh("git add lines; git commit -qm Lines; git add new");
    let git = Snapshot::of_folder(world.path(".git"));

    chat.ok("undo");

    git.assert_holds();
    assert_eq!(world.sh("git status --short"), " M lines\nAD new\n");
}

#[test]
fn a_change_to_gitignore_never_makes_undo_delete_the_users_file() {
    for commands in [
        &["rm .gitignore"][..],
        &[": >.gitignore", "touch new"],
        &["echo '*' >.gitignore", "true", "rm .gitignore"],
        &["echo '!local' >>.gitignore; echo '!*.log' >logs/.gitignore"],
    ] {
        eprintln!("=== {commands:?}");
        let world = World::new();
        world.write(".gitignore", "local\nbuild/\n*.log\n");
        for file in ["local", "build/deep/output", "logs/old.log", "untracked"] {
            world.write(file, "user\n");
        }

        assert_round_trip(&world, || Chat::after(&world, &[commands]));
    }
}

#[test]
fn a_file_that_the_user_stops_ignoring_is_not_taken_for_the_agents() {
    let world = World::new();
    world.sh("echo local >.gitignore; echo user >local");
    let chat = Chat::begin(&world, [must("touch first"), say("Done."), must("touch second")]);
    world.sh("rm .gitignore");
    chat.prompt("turn 2");

    chat.ok("undo");
    chat.ok("undo");

    assert_eq!(world.sh("ls"), "README.md\nlocal\n");
}
