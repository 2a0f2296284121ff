//! Listing checkpoints, showing the way between them, and moving along it.

use super::files::{ASSORTMENT, UPHEAVAL};
use super::*;

/// Two turns, whose three changes leave `a`, `a b` and `a b c` in the file `steps`.
fn three_steps(world: &World) -> Chat<'_> {
    Chat::after(world, &[&["echo a >>steps", "cat steps", "echo b >>steps"], &["echo c >>steps"]])
}

/// Has git take the session's patch back. A patch need not be UTF-8, so it goes through a file.
fn apply_in_reverse(chat: &Chat) {
    let (stell, id) = (chat.world.root().join("stell"), &chat.session.id);
    chat.world.sh(format!("{} diff {id} >~/patch; git apply -R ~/patch", stell.display()));
}

#[test]
fn checkpoints_are_the_start_and_each_step_that_changed_files() {
    let world = World::new();
    world.model.script("child", [must("touch x y")]);
    let steps = [must("touch a"), must("ls"), task("child"), say("Done."), must("rm a")];
    let chat = Chat::begin(&world, steps);
    world.write("mine", "no step of the agent's\n");
    chat.prompt("turn 2");

    let rows = chat.ok("checkpoints --json").rows();

    let column = |name: &str| rows.iter().map(|row| row[name].clone()).collect::<Value>();
    assert_eq!(column("cause"), json!(["start", "call", "merge", "call"]));
    assert_eq!(column("changed"), json!([0, 1, 2, 1]));
    assert!(rows.is_sorted_by_key(|row| row["id"].as_u64()), "{rows:#?}");
    assert_contains(chat.ok("checkpoints").stdout, "task child");
}

#[test]
fn git_can_take_a_diff_back() {
    let world = World::new();
    world.sh(ASSORTMENT);
    world.write("latin 1", b"caf\xe9\n");
    let before = Snapshot::of(&world);
    // Git cannot reverse a change between a file and a folder or a link, even in its own patches.
    let lines = UPHEAVAL.lines().filter(|line| !line.contains("-folder") && !line.contains("dang"));
    let change = lines.chain(["echo more >>'latin 1'"]).collect::<Vec<_>>().join("\n");
    let chat = Chat::after_command(&world, &change);

    apply_in_reverse(&chat);

    before.assert_holds();
}

#[test]
fn a_diff_leaves_out_the_users_edits() {
    let world = World::new();
    world.sh("seq 30 >lines");
    let script = [must("sed -i '1s/$/agent/' lines"), say("Done."), must("echo agent >>lines")];
    let chat = Chat::begin(&world, script);
    world.sh("sed -i '15s/$/user/' lines; echo user >between");
    chat.prompt("turn 2");
    world.write("later", "user\n");

    assert_lacks(chat.ok("diff").stdout, "user");
    apply_in_reverse(&chat);

    assert_eq!(world.read("lines"), world.sh("seq 30 | sed '15s/$/user/'"));
}

#[test]
fn a_diff_can_be_narrowed_and_follows_an_undo() {
    let world = World::new();
    let chat = three_steps(&world);
    let ids = chat.checkpoint_ids();
    let added = |line: &str| -> String {
        let patch = chat.ok(line).stdout;
        patch.lines().filter_map(|line| line.strip_prefix('+').filter(|it| it.len() == 1)).collect()
    };

    assert_eq!(added("diff"), "abc");
    assert_eq!(added(&format!("diff --from {}", ids[1])), "bc");
    assert_eq!(added(&format!("diff --from {} --to {}", ids[1], ids[2])), "b");
    chat.ok("undo");
    assert_eq!(added("diff"), "ab");
}

#[test]
fn undo_and_redo_go_turn_by_turn_to_either_end() {
    let world = World::new();
    let chat = three_steps(&world);
    assert_contains(chat.run("redo").exits(1).stderr, "no undo");

    assert_contains(chat.ok("undo").stdout, "steps");
    assert_eq!(world.read("steps"), "a\nb\n");
    chat.ok("undo");
    assert!(!world.exists("steps"));
    assert_contains(chat.run("undo").exits(1).stderr, "no turn left");

    chat.ok("redo");
    assert_eq!(world.read("steps"), "a\nb\n");
    chat.ok("redo");
    assert_eq!(world.read("steps"), "a\nb\nc\n");
    chat.run("redo").exits(1);
}

#[test]
fn undo_goes_to_any_checkpoint_back_or_forth() {
    let world = World::new();
    let chat = three_steps(&world);
    let ids = chat.checkpoint_ids();

    for (index, steps) in [(1, "a\n"), (3, "a\nb\nc\n"), (2, "a\nb\n")] {
        chat.ok(&format!("undo --to {}", ids[index]));
        assert_eq!(world.read("steps"), steps);
    }
    chat.ok(&format!("undo --to {}", ids[0]));
    assert!(!world.exists("steps"));

    assert_contains(chat.run("undo --to 9999").exits(2).stderr, "stell checkpoints");
}

#[test]
fn a_turn_after_an_undo_ends_redo_and_is_undone_by_itself() {
    let world = World::new();
    let chat = three_steps(&world);
    chat.ok("undo");

    chat.prompt("turn 2, again");

    chat.run("redo").exits(1);
    assert_eq!(world.read("steps"), "a\nb\nc\n");
    chat.ok("undo");
    assert_eq!(world.read("steps"), "a\nb\n");
}

#[test]
fn undo_is_refused_in_mid_turn_and_takes_back_a_cancelled_one() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("turn", [must("touch new"), say("Done.").held(&gate)]);
    let chat = Chat { world: &world, session: world.detach("turn 1") };
    gate.wait_for(1);

    assert_contains(chat.run("undo").exits(1).stderr, "stell cancel");
    assert!(world.exists("new"));

    chat.ok("cancel");
    chat.ok("undo");
    assert!(!world.exists("new"));
}

#[test]
fn a_resumed_turn_is_undone_as_one() {
    let world = World::new();
    world.model.script("turn", [must("touch first"), must("touch second")]);
    world.stell(["exec", "--max-steps", "1", "turn 1"]).run().exits(3);
    world.stell(["resume"]).run().success();
    let chat = Chat { world: &world, session: world.session("turn 1") };
    assert_eq!(world.sh("ls"), "README.md\nfirst\nsecond\n");

    chat.ok("undo");

    assert_eq!(world.sh("ls"), "README.md\n");
}
