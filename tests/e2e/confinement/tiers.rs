//! The tier in force is logged, and never lowered in silence.

use std::process::Command;

use super::*;

in_every_sandbox!(the_tier_is_logged_and_doctor_finds_its_walls_standing);

fn the_tier_is_logged_and_doctor_finds_its_walls_standing(world: World) {
    let tier = if world.tier == Tier::Full { "full" } else { "landlock" };

    told(&world, []);
    let report = world.stell(["doctor", "--json"]).run().success().json();

    let session = world.session("work");
    assert_eq!(session.only("worker.started").text("tier"), tier);
    assert_eq!(session.all("session.warning"), []);
    let findings = report["findings"].as_array().unwrap();
    let detail =
        |name| findings.iter().find(|it| it["name"] == name).unwrap()["detail"].to_string();
    assert_contains(detail("tier"), tier);
    if world.tier == Tier::LandlockAbi4 {
        assert_contains(detail("tier"), "ABI 4");
    }
    assert_contains(report.to_string(), "refused inside, and allowed outside");
}

/// A world in which [`without_namespaces`] can run.
fn world_with_namespaces() -> Option<World> {
    can_run(Tier::Full, User::current()).then(World::new)
}

/// `stell`, in a user namespace of its own in which no further one may be made.
fn without_namespaces<const N: usize>(world: &World, arguments: [&str; N]) -> Command {
    let mut unshare = world.command("unshare");
    unshare.args(["--map-root-user", "sh", "-c"]);
    unshare.arg("echo 0 >/proc/sys/user/max_user_namespaces && exec \"$0\" \"$@\"");
    unshare.arg(world.root().join("stell")).args(arguments);
    unshare
}

#[test]
fn without_namespaces_a_run_is_confined_by_landlock_and_says_so() {
    let Some(world) = world_with_namespaces() else { return };
    world.model.script("work", [shell("touch inside ~/outside")]);

    let run = without_namespaces(&world, ["exec", "work"]).run().success();

    assert_contains(run.stderr, "weaker Landlock tier");
    assert_eq!(world.session("work").only("worker.started").text("tier"), "landlock");
    assert!(world.exists("inside") && !world.exists("../outside"));
}

#[test]
fn without_namespaces_doctor_says_how_to_get_them() {
    let Some(world) = world_with_namespaces() else { return };

    let report = without_namespaces(&world, ["doctor"]).run().success().stdout;

    assert_contains(&report, "not the full tier");
    assert_contains(&report, "userns");
    assert_contains(&report, world.root().join("stell-worker").to_string_lossy());
}

#[test]
fn a_named_tier_that_cannot_be_had_fails_with_the_reason() {
    let Some(world) = world_with_namespaces() else { return };
    world.set("sandbox.tier", "full");
    world.model.script("work", []);

    let run = without_namespaces(&world, ["exec", "work"]).run().exits(1);
    let command = without_namespaces(&world, ["sandbox", "--", "touch", "ran"]).run().exits(1);
    let doctor = without_namespaces(&world, ["doctor"]).run().exits(1);

    for report in [run.stderr, command.stderr, doctor.stdout] {
        assert_contains(report, "namespace");
    }
    assert!(world.model.requests("work").is_empty() && !world.exists("ran"));
}
