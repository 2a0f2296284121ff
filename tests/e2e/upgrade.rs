//! What one release has stored or is running, met by the next.

mod api;
mod stored;

use std::fs;

use nix::sys::signal::Signal;

use crate::harness::*;

#[test]
fn a_busy_supervisor_keeps_its_own_worker_when_the_executables_are_replaced() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [shell("echo once >>runs"), task("child").held(&gate)]);
    world.model.script("child", [shell("echo merged >file")]);
    let session = world.detach("work");
    gate.wait_for(1);
    let supervisor = world.supervisor();

    // A worker that this supervisor could not speak to.
    world.sh("cd ~/..; cp stell new; mv new stell; cp /bin/false new; mv new stell-worker");
    let worker = session.only("worker.started").data["pid"].as_u64().unwrap();
    signal(worker.try_into().unwrap(), Signal::SIGKILL);
    gate.open();

    assert_eq!(world.stell(["attach", &session.id]).run().success().stdout, "Done.\n");
    assert_eq!(world.supervisor(), supervisor);
    assert_eq!(world.read("runs") + &world.read("file"), "once\nmerged\n");
}

#[test]
fn settings_and_keys_from_a_newer_version_are_refused_untouched() {
    for (file, newer) in [("config.toml", "version = 2\n"), ("keys.json", r#"{"version":2}"#)] {
        let world = World::new();
        let path = world.stell_home.join(file);
        world.write(&path, newer);

        let refusal = world.stell(["login", "openai"]).input("sk-new").run();

        assert_ne!(refusal.code, Some(0));
        let said = refusal.printed().stderr;
        assert_contains(&said, file);
        assert_contains(&said, "version");
        assert_eq!(fs::read_to_string(path).unwrap(), newer);
    }
}
