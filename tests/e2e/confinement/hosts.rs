//! The way out through the supervisor's proxy.
//!
//! A loopback address is dialled only if `allow_hosts` lists it. So to be asked about a host, these
//! tests list their server's address and then call it `localhost`.

use super::*;
use crate::permissions::Detached;

in_every_sandbox!(
    a_listed_host_is_reached_through_the_proxy_and_no_other_way,
    a_blocked_host_is_a_question_that_holds_the_request,
);

fn listed_server(world: &World) -> Server {
    let server = Server::start();
    world.set("sandbox.allow_hosts", [server.address.to_string()]);
    server
}

fn a_listed_host_is_reached_through_the_proxy_and_no_other_way(world: World) {
    let (listed, other) = (listed_server(&world), Server::start());
    let address = listed.address;

    Trial::new()
        .allows(format!("curl -sSf http://{address}/"))
        .allows(format!("curl -sSf --proxytunnel http://{address}/"))
        .refuses(listed.fetch_directly())
        .refuses(other.fetch_by_proxy("127.0.0.1"))
        .run(&world);
}

fn a_blocked_host_is_a_question_that_holds_the_request(world: World) {
    let server = listed_server(&world);
    let fetch = shell(server.fetch_by_proxy("localhost"));
    world.model.script("fetch", [fetch.clone(), fetch]);
    let run = Detached::start(&world, "fetch");

    assert_eq!(run.question().text("subject"), format!("localhost:{}", server.address.port()));
    run.answer(["deny", "--reason", "use the mirror"]);
    run.question();
    assert_eq!(server.visits(), 0);
    run.answer(["approve"]);
    run.finish();

    assert_contains(world.model.told("fetch", 0), "use the mirror");
    assert_contains(world.model.told("fetch", 1), Server::PAGE);
}

#[test]
fn a_host_that_is_approved_for_the_session_is_not_asked_about_again() {
    let world = World::new();
    let server = listed_server(&world);
    let fetch = shell(server.fetch_by_proxy("localhost"));
    world.model.script("fetch", [fetch.clone(), fetch.clone(), task("helper")]);
    world.model.script("helper", [fetch]);
    let run = Detached::start(&world, "fetch");

    run.answer(["approve", "--session"]);
    run.finish();

    assert_eq!(server.visits(), 3);
}

#[test]
fn with_nobody_to_ask_the_refusal_names_the_host_and_the_setting() {
    let world = World::new();
    let server = listed_server(&world);

    let [refusal] = told(&world, [shell(server.fetch_by_proxy("localhost"))]);

    assert_contains(&refusal, format!("localhost:{} is blocked", server.address.port()));
    assert_contains(&refusal, "sandbox.allow_hosts");
    assert_eq!(server.visits(), 0);
}

#[test]
fn a_deny_rule_outranks_the_list() {
    let world = World::new();
    let server = listed_server(&world);
    world.set("permissions.deny", ["host(127.0.0.1)"]);

    let [refusal] = told(&world, [shell(server.fetch_by_proxy("127.0.0.1"))]);

    assert_contains(refusal, "the rule `host(127.0.0.1)` denies");
    assert_eq!(server.visits(), 0);
}

#[test]
fn allowing_every_host_does_not_open_the_machines_own_servers() {
    let world = World::new();
    let server = Server::start();
    world.set("permissions.allow", ["host(*)"]);

    Trial::new()
        .refuses(server.fetch_by_proxy("localhost"))
        .refuses(server.fetch_by_proxy("127.0.0.1"))
        .run(&world);
}
