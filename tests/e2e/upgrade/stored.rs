//! Each release leaves a user's home in `homes/`, and every later one must open it whole.
//!
//! Never edit or replace an archive. What [`fill`] gains, [`check`] may ask only of later ones.

mod packages;
mod server;

use std::fs::{self, File};
use std::path::Path;

use crate::harness::*;
use crate::permissions::Detached;

const ARCHIVES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/upgrade");
/// Logs name their workspace, and a project's folder is named for its path, so this never changes.
const ROOT: &str = "/var/tmp/stell-stored";
const STORED_KEY: &str = "sk-stored-not-a-real-key";
const ALLOWED: &str = "touch allowed";

#[test]
fn the_home_of_every_release_opens_whole() {
    store_and_open("homes", fill, check);
}

/// Has `fill` make this version's archive if `folder` lacks it, and has `check` open each one there.
fn store_and_open(folder: &str, fill: fn(&World), check: fn(&World)) {
    let lock = File::create(format!("{ROOT}.lock")).unwrap();
    lock.lock().unwrap();
    let folder = Path::new(ARCHIVES).join(folder);
    let own = folder.join(concat!(env!("CARGO_PKG_VERSION"), ".tar.gz"));
    if !own.exists() {
        let world = world();
        fill(&world);
        fs::create_dir_all(&folder).unwrap();
        let mut tar = world.command("tar");
        tar.args(["-cz", "--owner=0", "--group=0", "--exclude=*.sample", "--exclude=supervisor.*"]);
        tar.arg("-f").arg(&own).arg("-C").arg(&world.home).arg(".").run().success();
        panic!("this version had stored no home: commit {}", own.display());
    }
    for archive in files_under(&folder) {
        let world = world();
        world.sh(format!("cd; rm -r 'my project'; tar -xz --no-same-owner -f {archive:?}"));
        world.set("providers.scripted.base_url", world.model.url.as_str());
        check(&world);
    }
}

fn world() -> World {
    let _ = fs::remove_dir_all(ROOT);
    let root = tempfile::Builder::new().prefix("stell-stored").rand_bytes(0).tempdir_in("/var/tmp");
    let world = World::within(root.unwrap(), Tier::Auto, User::current());
    let edit = [write_file("notes", "first\n"), task("helper"), say("Zebras."), say("Again.")];
    world.model.script("edit", edit);
    world.model.script("helper", [shell("seq 20000; echo helped >helped")]);
    world.model.script("apart", [write_file("branched", "apart\n")]);
    world.model.script("ask", [shell(ALLOWED)]);
    world
}

fn unfinished(world: &World, gate: &Gate) {
    world.model.script("unfinished", [shell("echo once >>runs"), say("Finished.").held(gate)]);
}

#[track_caller]
fn stell<const N: usize>(world: &World, arguments: [&str; N]) -> Printed {
    world.stell(arguments).run().success()
}

fn fill(world: &World) {
    world.write(".stell/config.toml", "agents.max_parallel = 77\n");
    stell(world, ["trust", "--yes"]);
    world.stell(["login"]).input(STORED_KEY).run().success();
    stell(world, ["memory", "add", "Deploys happen on Tuesdays"]);

    world.exec("edit").success();
    let edit = world.session("edit").id;
    stell(world, ["scenario", "record", &edit, "--name", "edit"]);
    stell(world, ["rename", &edit, "Renamed"]);
    stell(world, ["fork", &edit]);
    stell(world, ["exec", "--worktree", "apart"]);

    world.set("mode", "ask");
    let asking = Detached::start(world, "ask");
    asking.answer(["approve", "--always"]);
    asking.finish();
    world.set("mode", "auto");

    let gate = Gate::new();
    unfinished(world, &gate);
    world.detach("unfinished");
    gate.wait_for(1);
    stell(world, ["stop"]);
}

fn check(world: &World) {
    let stored = Vec::from_iter(world.sessions().into_iter().map(|it| (it.events(), it)));
    let [edit, apart, cut] = ["edit", "apart", "unfinished"].map(|it| world.session(it).id);
    let gate = Gate::new();
    gate.open();
    unfinished(world, &gate);

    assert_eq!(stell(world, ["attach", &cut]).stdout, "Finished.\n");
    assert_eq!(world.read("runs"), "once\n");
    for (events, session) in &stored {
        let read = stell(world, ["log", &session.id, "--json"]).events();
        assert!(read.len() >= events.len(), "{} has lost events", session.id);
        for (old, new) in events.iter().zip(read) {
            assert_eq!((&old.kind, old.seq, &old.time), (&new.kind, new.seq, &new.time));
            assert!(holds(&new.data, &old.data), "{old:?} is read as {new:?}");
        }
    }
    let listed = stell(world, ["sessions", "--json"]).rows();
    assert_eq!(listed.len(), stored.len());
    let fork = listed.iter().find(|it| it["title"] == "Renamed" && it["id"] != edit).unwrap();
    assert_contains(stell(world, ["sessions", "--search", "zebras"]).stdout, "Renamed");

    let mut again = world.stell(["exec", "--session", fork["id"].as_str().unwrap(), "more"]);
    assert_eq!(again.env_remove(KEY_VARIABLE).run().success().stdout, "Again.\n");
    assert_eq!(world.model.requests("edit")[0].key.as_deref(), Some(STORED_KEY));

    assert_contains(stell(world, ["config", "show"]).stdout, "77");
    assert_contains(stell(world, ["memory", "search", "deploys"]).stdout, "Tuesdays");
    stell(world, ["scenario", "run", "edit"]);

    assert_contains(stell(world, ["diff", &edit]).stdout, "+helped");
    stell(world, ["undo", &edit]);
    assert!(!world.exists("notes") && !world.exists("helped"));
    stell(world, ["merge", &apart]);
    assert_eq!(world.read("branched"), "apart\n");

    world.sh("rm allowed");
    stell(world, ["exec", "--mode", "ask", "ask"]);
    assert!(world.exists("allowed"));
}

/// Whether `new` is `old`, but for fields that were added.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(_), Value::Object(old)) => old.iter().all(|(key, it)| holds(&new[key], it)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}
