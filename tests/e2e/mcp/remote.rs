//! Servers at a URL: both transports, headers, and the life of OAuth tokens.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;

/// A server in the background, and its origin. It prints its port first.
fn serve(mut command: std::process::Command) -> (Running, String) {
    let server = command.start();
    let port = wait_for("a port", || Some(server.stdout().split_once('\n')?.0.to_owned()));
    (server, format!("http://127.0.0.1:{port}"))
}

fn everything(world: &World, transport: &str, port: &str) -> (Running, String) {
    world.write(world.root().join("loopback.mjs"), include_str!("loopback.mjs"));
    let mut node = world.command(test_tool("node"));
    node.arg("--import").arg(world.root().join("loopback.mjs")).env("PORT", port);
    node.arg(test_tool("mcp-server-everything")).arg(transport);
    serve(node)
}

fn guarded(world: &World) -> (Running, String) {
    let mut python = world.command("python3");
    python.args(["-u", "-c", include_str!("guarded.py")]);
    serve(python)
}

#[test]
fn the_older_transport_is_found_out() {
    let world = World::new();
    let (_server, origin) = everything(&world, "sse", "0");
    declare(&world, "all", json!({ "url": format!("{origin}/sse"), "readonly_tools": ["echo"] }));

    let [echoed] = told(&world, "go", [echo("all", "over events")]);

    assert_contains(echoed, "Echo: over events");
}

#[test]
fn a_server_over_http_is_used_again_after_it_has_been_down() {
    let world = World::new();
    let (server, origin) = everything(&world, "streamableHttp", "0");
    declare(
        &world,
        "all",
        json!({ "url": format!("{origin}/mcp?key=hush"), "readonly_tools": ["echo"] }),
    );
    let [up] = told(&world, "up", [echo("all", "first")]);
    assert_contains(up, "Echo: first");

    drop(server);
    let port = origin.rsplit(':').next().unwrap();
    let forgetful = everything(&world, "streamableHttp", port);
    let [restarted] = told(&world, "restarted", [echo("all", "unnoticed")]);
    assert_contains(restarted, "Echo: unnoticed");

    drop(forgetful);
    let [down] = told(&world, "down", [echo("all", "second")]);
    assert_contains(&down, "cannot be reached");
    assert_lacks(down + &world.read(world.stell_home.join("supervisor.log")), "hush");

    let _server = everything(&world, "streamableHttp", port);
    let [back] = told(&world, "back", [echo("all", "third")]);
    assert_contains(back, "Echo: third");
}

#[test]
fn a_header_follows_a_redirect_within_its_origin_only() {
    let world = World::new();
    let (server, origin) = guarded(&world);
    for (name, path, key) in
        [("moved", "moved", "${A_KEY}"), ("away", "away", "${A_KEY}"), ("wrong", "mcp", "x")]
    {
        let headers = json!({ "Authorization": format!("Bearer {key}") });
        declare(&world, name, json!({ "url": format!("{origin}/{path}"), "headers": headers }));
    }

    let servers =
        world.stell(["mcp", "list", "--json"]).env("A_KEY", "fixed").run().success().rows();

    let server_named = |name| servers.iter().find(|server| server["name"] == name).unwrap();
    assert_eq!(server_named("moved")["state"], "ready");
    assert_contains(server_named("away")["problem"].to_string(), "307");
    assert_contains(server_named("wrong")["problem"].to_string(), "Authorization header");
    assert_lacks(server.stdout(), "elsewhere");
}

#[test]
fn tokens_are_kept_private_refreshed_by_a_later_supervisor_and_forgotten() {
    let world = World::new();
    let (server, origin) = guarded(&world);
    declare(&world, "s", json!({ "url": format!("{origin}/mcp"), "readonly_tools": ["echo"] }));
    let [before] = told(&world, "before", [echo("s", "hello")]);
    assert_contains(before, "stell mcp login s");

    let login = world.stell(["mcp", "login", "s"]).start();
    let url = wait_for("an address", || {
        Some(login.stderr().split_once(":\n")?.1.split_once('\n')?.0.to_owned())
    });
    // A visit that is not this login's neither ends it nor counts.
    assert_contains(
        world.sh(format!("curl -sL '{}'", url.replace("state=", "state=x"))),
        "not the login",
    );
    assert_contains(world.sh(format!("curl -sL '{url}'")), "You are logged in");
    assert_contains(login.wait().success().stdout, "s is ready");
    let file = fs::read_dir(world.stell_home.join("mcp-tokens")).unwrap().next().unwrap().unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_contains(world.read(file.path()), "\"version\": 1");

    world.stell(["stop"]).run().success();
    world.sh(format!("curl -s {origin}/expire"));
    let [after] = told(&world, "after", [echo("s", "hello")]);
    assert_contains(after, "echoed");
    assert_eq!(server.stdout().matches("granted refresh_token").count(), 1);

    world.stell(["mcp", "logout", "s"]).run().success();
    assert_eq!(start_all(&world)[0]["state"], "needs_login");
}
