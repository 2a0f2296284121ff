//! `gc` reclaims what no recent session needs, and never any work.

use std::fs;

use super::*;

const MEGABYTE: u64 = 1 << 20;

fn stored_bytes(world: &World) -> u64 {
    let files = files_under(world.stell_home.join("projects"));
    files.iter().flat_map(fs::metadata).map(|file| file.len()).sum()
}

/// A turn that puts a megabyte into checkpoints, which no compression shrinks.
fn write_noise<'a>(world: &'a World, file: &str) -> Chat<'a> {
    Chat::after_command(world, &format!("head -c {MEGABYTE} /dev/urandom >{file}"))
}

/// Moves a session's events far into the past.
fn age(chat: &Chat) {
    chat.world.stell(["stop"]).run().success();
    let log = chat.session.log.display();
    chat.world.sh(format!(r#"sed -i 's/"time":"..../"time":"2001/' {log}; rm ~/.stell/index.db*"#));
}

fn collect_everything(world: &World) -> String {
    world.stell(["gc", "--keep-days", "0"]).run().success().stdout
}

#[test]
fn gc_reclaims_an_old_sessions_checkpoints_and_keeps_a_recent_ones() {
    let world = World::new();
    let old = write_noise(&world, "old");
    age(&old);
    world.sh("rm old");
    let log = old.session.events();

    assert_round_trip(&world, || {
        let recent = write_noise(&world, "recent");
        assert_eq!(stored_bytes(&world) / MEGABYTE, 2);

        assert_contains(world.stell(["gc"]).run().success().stdout, "Freed 1.0");

        assert_eq!(stored_bytes(&world) / MEGABYTE, 1);
        recent
    });
    assert_eq!(old.session.events(), log);
}

#[test]
fn a_session_whose_checkpoints_are_gone_says_so_and_goes_on() {
    let world = World::new();
    let chat = Chat::begin(&world, [must("touch first"), say("Done."), must("touch second")]);

    collect_everything(&world);

    for command in ["undo", "diff"] {
        assert_contains(chat.run(command).exits(1).stderr, "stell gc");
    }
    assert_round_trip(&world, || {
        chat.prompt("turn 2");
        chat
    });
}

#[test]
fn gc_keeps_unmerged_work() {
    let world = World::new();
    world.model.script("child", [must("echo half >partial"), error(400)]);
    Chat::begin(&world, [task("child")]);

    collect_everything(&world);

    let branch = format!("stell/{}", world.session("child").id);
    assert_eq!(world.sh(format!("git gc -q --prune=now; git show {branch}:partial")), "half\n");
}

#[test]
fn gc_keeps_all_that_an_open_turn_needs_even_while_it_waits_for_a_key() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("turn", [must("echo parent >first"), task("child")]);
    world.model.script("child", [must("echo child >second"), say("Done.").held(&gate)]);
    let chat = Chat { world: &world, session: world.detach("turn 1") };
    gate.wait_for(1);

    collect_everything(&world);
    world.stell(["stop"]).run().success();
    collect_everything(&world);

    gate.open();
    chat.ok("attach");
    assert_eq!(world.sh("cat first second"), "parent\nchild\n");
    chat.ok("undo");
    assert_eq!(world.sh("ls"), "README.md\n");
}
