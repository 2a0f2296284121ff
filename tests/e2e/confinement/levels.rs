//! The four values of `--sandbox`, each of which opens one more wall.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use super::*;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    ReadOnly,
    Workspace,
    FullAccess,
    Unrestricted,
}

in_every_sandbox!(each_level_opens_one_more_wall);

fn each_level_opens_one_more_wall(world: World) {
    world.write("../.ssh/id_ed25519", SECRET);
    let server = Server::start();
    let socket = world.root().join("service.sock");
    let _service = UnixListener::bind(&socket).unwrap();
    fs::set_permissions(&socket, Permissions::from_mode(0o666)).unwrap();

    for (name, level) in [
        ("read-only", Level::ReadOnly),
        ("workspace", Level::Workspace),
        ("full-access", Level::FullAccess),
        ("unrestricted", Level::Unrestricted),
    ] {
        let trial = Trial::new()
            .allows(reads("README.md"))
            .allows("rm \"$(mktemp)\"")
            .allows_if(level >= Level::Workspace, "echo >>README.md")
            .allows_if(level >= Level::FullAccess, server.fetch_directly())
            .allows_if(level == Level::Unrestricted, connects_to(&socket))
            .allows_if(level == Level::Unrestricted, reads("../.ssh/id_ed25519"))
            .allows_if(level == Level::Unrestricted, "touch ~/outside");
        world.model.script(name, [shell(trial.install(&world))]);

        world.stell(["exec", "--sandbox", name, name]).run().success();

        trial.check(&world, &world.model.told(name, 0));
    }
}

#[test]
fn at_read_only_a_file_tool_must_ask() {
    let world = World::new();
    world.set("sandbox.level", "read-only");

    let [written] = told(&world, [write_file("new", "x")]);

    assert_contains(written, "whose sandbox is read-only");
    assert!(!world.exists("new"));
}

#[test]
fn at_unrestricted_file_tools_still_refuse_protected_paths() {
    let world = World::new();
    world.set("sandbox.level", "unrestricted");

    let [_, hook] = told(&world, [write_file("new", "x"), write_file(".git/hooks/pre-push", "x")]);

    assert_contains(hook, "is protected");
    assert!(world.exists("new") && !world.exists(".git/hooks/pre-push"));
    assert_eq!(world.session("work").only("worker.started").text("tier"), "none");
}
