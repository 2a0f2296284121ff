//! Forwarding a job's port to the user.

use super::*;

#[test]
fn a_taken_port_gets_another_number_which_it_keeps_and_which_ends_with_the_job() {
    if !can_run(Tier::Full, User::current()) {
        return;
    }
    let world = World::with(Tier::Full, User::current());
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    world.model.script("serve", [start(server(port)), start(SLEEPER), output_until("Serving")]);
    world.exec("serve").success();
    let id = world.session("serve").id;

    world.stell(["jobs", "forward", &id, "j1", &port.to_string()]).run().success();
    let host_port = || jobs(&world)[0]["forwards"][0]["host_port"].as_u64().unwrap() as u16;
    let first = host_port();
    assert_ne!(first, port);
    assert_serves(first, "before");
    assert!(TcpListener::bind(("127.0.0.2", first)).is_ok(), "it listens beyond 127.0.0.1");

    drop(taken);
    world.kill_supervisor();
    assert_eq!(host_port(), first);
    assert_serves(first, "after");

    world.stell(["jobs", "kill", &id, "j1"]).run().success();
    assert!(TcpStream::connect(("127.0.0.1", first)).is_err());
}

#[test]
fn in_the_landlock_tier_a_port_must_be_granted() {
    let world = World::with(Tier::Landlock, User::current());
    let granted = grant_a_port(&world);
    world.model.script("serve", [start_server(granted - 1), start_server(granted)]);

    world.exec("serve").success();

    assert_contains(world.model.told("serve", 0), format!("allow_ports = [{}]", granted - 1));
    assert_eq!(jobs(&world).len(), 1);
}
