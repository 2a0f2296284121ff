//! Finding sessions: the index, which is only a cache of the logs, and ids.

use std::fs;

use crate::harness::*;

fn listed(world: &World) -> Vec<Value> {
    world.stell(["sessions", "--json"]).run().success().rows()
}

/// Makes three sessions, spoils the index with a shell command, and expects the same list.
#[track_caller]
fn assert_index_survives(damage: &str) {
    let world = World::new();
    world.model.script("lead", [task("help")]);
    world.model.script("help", []);
    world.model.script("fail", [error(400)]);
    world.exec("lead").success();
    world.stell(["stop"]).run().success();
    world.sh("cp ~/.stell/index.db ~/earlier.db");
    world.exec("fail").exits(1);
    let before = listed(&world);
    world.stell(["stop"]).run().success();

    world.sh(format!("cd ~/.stell; rm -f index.db-wal index.db-shm; {damage}"));

    assert_eq!(before.len(), 3);
    assert_eq!(listed(&world), before);
}

#[test]
fn a_deleted_index_is_rebuilt() {
    assert_index_survives("rm index.db");
}

#[test]
fn an_index_that_is_no_database_is_rebuilt() {
    assert_index_survives("yes rubbish | head -c 20000 >index.db");
}

#[test]
fn an_index_with_damaged_pages_is_rebuilt() {
    assert_index_survives("yes | head -c 16384 | dd of=index.db bs=4096 seek=1 conv=notrunc");
}

#[test]
fn an_index_that_is_behind_catches_up() {
    assert_index_survives("cp ~/earlier.db index.db");
}

#[test]
fn logs_that_change_after_a_clean_exit_are_noticed_by_the_first_listing() {
    let world = World::new();
    world.model.script("work", [say("Done.")]);
    let [edited, removed] = ["work a", "work b"].map(|prompt| {
        world.exec(prompt).success();
        world.session(prompt)
    });
    world.stell(["stop"]).run().success();
    assert!(world.exists(world.stell_home.join("supervisor.clean")));

    let (log, copy) = (world.read(&edited.log), world.session_by_id("abcdef012345"));
    world.write(&copy.log, log.replace(&edited.id, &copy.id).replace("work a", "copied"));
    world.write(&edited.log, log.replace("work a", "edited since"));
    fs::remove_dir_all(removed.log.parent().unwrap()).unwrap();

    let rows = listed(&world);
    let mut titles = Vec::from_iter(rows.iter().map(|row| row["title"].as_str().unwrap()));
    titles.sort_unstable();
    assert_eq!(titles, ["copied", "edited since"]);
}

#[test]
fn sessions_are_listed_newest_first_with_their_parent_and_state() {
    let world = World::new();
    world.model.script("lead", [task("fail")]);
    world.model.script("fail", [error(400)]);

    world.exec("lead").success();

    let (lead, child) = (world.session("lead").id, world.session("fail").id);
    let brief = |row: Value| json!([row["id"], row["parent"], row["title"], row["state"]]);
    assert_eq!(
        Vec::from_iter(listed(&world).into_iter().map(brief)),
        [json!([child, lead, "fail", "failed"]), json!([lead, null, "lead", "completed"])]
    );
}

#[test]
fn an_unknown_id_is_named_and_harms_nothing() {
    let world = World::new();
    listed(&world);
    let supervisor = world.supervisor();

    for id in ["abcdef012345", "../../outside"] {
        for command in ["log", "attach", "cancel", "resume", "fork", "approve", "diff", "undo"] {
            assert_contains(world.stell([command, id]).run().exits(1).stderr, id);
        }
        assert_contains(world.stell(["exec", "--session", id, "greet"]).run().exits(1).stderr, id);
    }

    assert_eq!(world.supervisor(), supervisor);
    assert!(world.sessions().is_empty());
}

#[test]
fn the_start_of_an_id_will_do_while_it_fits_only_one_session() {
    let world = World::new();
    world.model.script("greet", [say("Hello.")]);
    world.exec("greet").success();
    let session = world.session("greet");
    let start = &session.id[..4];
    assert_eq!(world.stell(["attach", start]).run().success().stdout, "Hello.\n");

    let (stem, last) = session.id.split_at(session.id.len() - 1);
    let twin = world.session_by_id(&format!("{stem}{}", if last == "0" { 1 } else { 0 }));
    world
        .write(&twin.log, fs::read_to_string(&session.log).unwrap().replace(&session.id, &twin.id));

    let refusal = world.stell(["attach", start]).run().exits(2).stderr;
    assert_contains(&refusal, &session.id);
    assert_contains(&refusal, &twin.id);
    world.stell(["attach", &session.id]).run().success();
}
