//! The command line, with its supervisor on another machine.

use stell_proto::Pin;

use super::*;

const PNG: &[u8] =
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89\
    \0\0\0\nIDATx\x9cc\0\x01\0\0\x05\0\x01\r\n-\xb4\0\0\0\0IEND\xaeB`\x82";

#[test]
fn a_command_works_with_the_servers_files_and_variables_and_this_machines_images() {
    let world = World::new();
    world.write("api/README.md", "");
    world.model.script("look", [shell("pwd; echo seen=$WHERE$STELL_REMOTE"), say("Looked.")]);
    let (server, address) = serve(serve_command(&world).env("WHERE", "server"));
    let laptop = laptop(&address);
    laptop.write("shot.png", PNG);

    let mut exec = laptop.stell(["exec", "-C", "api", "--image", "shot.png", "look"]);
    exec.env("STELL_REMOTE", address.reveal()).env("WHERE", "laptop").env(KEY_VARIABLE, "other");
    assert_eq!(exec.run().success().stdout, "Looked.\n");

    let expected = format!("{}\nseen=server", world.path("api").display());
    assert_contains(world.model.told("look", 0), expected);
    assert_eq!(world.model.requests("look")[0].key.as_deref(), Some(KEY));
    assert_eq!(
        world.session("look").only("user.message").data["images"].as_array().unwrap().len(),
        1
    );
    let resumed = remotely(&laptop, ["resume", "-C", "~/my project"]).run().success();
    assert_eq!(resumed.stdout, "Looked.\n");
    let status = remotely(&laptop, ["status", "--json"]).run().success().json();
    assert_eq!((&status["pid"], &status["socket"]), (&json!(server.pid()), &Value::Null));

    for local in
        [["sandbox", "true", "--"], ["plugin", "add", "."], ["serve", "--listen", "127.0.0.1:0"]]
    {
        assert_contains(remotely(&laptop, local).run().exits(2).stderr, "machine");
    }
    let login = remotely(&laptop, ["mcp", "login", "docs"]).run().exits(1);
    assert_contains(login.stderr, "only on the supervisor's machine");

    remotely(&laptop, ["stop"]).run().success();
    server.wait().success();
    assert_contains(remotely(&laptop, ["sessions"]).run().exits(1).stderr, "cannot reach");
    assert_eq!([world.supervisor(), laptop.supervisor()], [None, None]);
    assert!(laptop.sessions().is_empty());
}

/// `stell` runs a client with an address and these arguments.
pub(super) fn assert_each_refusal(
    world: &World,
    good: &Address,
    stell: impl Fn(&Address, [&str; 2]) -> Finished,
) {
    let (brief, watch) = (issue(world, ["--expires", "1s"]), issue(world, []));
    wait_until("the brief token's end", || knock(&dial(&brief)).is_err());
    let wrong_pin = Address { pin: Some(Pin::of(b"another")), ..good.clone() };
    let wrong_token = Address { token: format!("{}0", good.token), ..good.clone() };

    for (address, cause) in [
        (&wrong_pin, "does not match the pin"),
        (&wrong_token, "the token is missing or wrong"),
        (&brief, "has expired"),
        (&watch, "has the scope watch, and this needs full"),
    ] {
        let refused = stell(address, ["exec", "no"]).exits(1);
        assert_contains(&refused.stderr, cause);
        assert_lacks(&refused.stderr, &address.token);
    }
    stell(&watch, ["sessions", "--json"]).success();
    assert!(world.sessions().is_empty());
}

#[test]
fn each_refusal_says_its_own_cause_and_no_token() {
    let world = World::new();
    let (_server, good) = serve(&mut serve_command(&world));
    let laptop = laptop(&good);

    assert_each_refusal(&world, &good, |address, arguments| {
        laptop.stell(arguments).arg("--remote").arg(address.reveal()).run()
    });

    let wrong_pin = Address { pin: Some(Pin::of(b"another")), ..good.clone() };
    laptop.stell(["remote", "add", "big", &wrong_pin.reveal()]).run().exits(1);
    let listed = laptop.stell(["remote", "list", "--json"]).run().success().json();
    let pin = good.pin.unwrap().to_string();
    assert_eq!(listed, json!([{ "name": "big", "address": good.to_string(), "pin": pin }]));
    laptop.stell(["remote", "remove", "big"]).run().success();
    assert_contains(remotely(&laptop, ["sessions"]).run().exits(2).stderr, "no remote named");
}
