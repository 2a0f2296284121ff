//! When the supervisor listens, with which certificate, and where remote callers work.

use std::io::{Read, Write};
use std::net::TcpStream;

use stell_proto::Pin;
use stell_proto::v1::Caller;

use super::*;

#[test]
fn a_remote_caller_has_the_servers_directories_environment_and_keys() {
    let world = World::new();
    world.write("inner/file", "");
    let (_server, address) = serve(serve_command(&world).env("WHOSE", "the server's"));
    let client = dial(&address);

    for (prompt, directory) in [("first", ""), ("second", "inner")] {
        world.model.script(prompt, [shell("echo $WHOSE in $PWD.")]);
        let theirs = [("WHOSE", "the client's"), (KEY_VARIABLE, "sk-of-the-client")];
        let environment = theirs.map(|(name, value)| (name.into(), value.into())).into();
        let caller = Caller { directory: directory.into(), environment, ..Caller::default() };
        let request = CreateSessionRequest { caller: Some(caller), ..order(prompt) };
        rpc!(client, SessionServiceClient.create_session(request)).unwrap();
        world.session(prompt).wait_for("turn.completed");
        assert_eq!(world.model.requests(prompt)[0].key.as_deref(), Some(KEY));
    }

    let project = world.project.display();
    assert_contains(world.model.told("first", 0), format!("the server's in {project}."));
    assert_contains(world.model.told("second", 0), format!("the server's in {project}/inner."));
    for file in files_under(&world.stell_home) {
        let text = String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned();
        assert!(!text.contains(KEY) && !text.contains(&address.token), "{text}");
    }
}

#[test]
fn nothing_is_served_in_plain_text_and_another_certificate_is_refused() {
    let world = World::new();
    let (_server, address) = serve(&mut serve_command(&world));
    knock(&dial(&address)).unwrap();

    let pinned_otherwise = Address { pin: Some(Pin::of(b"another")), ..address.clone() };
    let unpinned = Address { pin: None, ..address.clone() };
    assert_contains(
        Client::dial(&pinned_otherwise).err().unwrap().message,
        "does not match the pin",
    );
    assert_contains(Client::dial(&unpinned).err().unwrap().message, "cannot trust");

    let (mut plain, mut answer) = (TcpStream::connect(address.to_string()).unwrap(), Vec::new());
    plain.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
    let _ = plain.read_to_end(&mut answer);
    assert!(!answer.starts_with(b"HTTP"), "{answer:?}");
}

#[test]
fn a_busy_supervisor_begins_to_listen_and_so_does_the_next_unless_it_was_stopped() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [say("Finished.").held(&gate)]);
    let session = world.detach("work");
    gate.wait_for(1);
    let busy = world.supervisor();
    assert_eq!(port_in_status(&world), None);

    let printed = serve_command(&world).run().success().stdout;
    let address: Address = printed.parse().unwrap();
    knock(&dial(&address)).unwrap();
    assert_eq!(world.supervisor(), busy);
    let elsewhere = world.stell(["serve", "--listen", "127.0.0.1:1"]).run().exits(1);
    assert_contains(elsewhere.stderr, format!("already listens on {address}"));

    world.kill_supervisor();
    world.stell(["sessions"]).run().success();
    let lacks_key = |event: &Event| event.text("reason").contains(KEY_VARIABLE);
    wait_until("the wait for a key", || session.all("model.waiting").iter().any(lacks_key));
    knock(&dial(&address)).unwrap();
    gate.open();
    // It brings the key that was lost with the first supervisor.
    assert_eq!(serve_command(&world).run().success().stdout, printed);
    session.wait_for("turn.completed");

    world.stell(["stop"]).run().success();
    assert!(!world.stell_home.join("listener.json").exists());
    world.stell(["sessions"]).run().success();
    assert_eq!(port_in_status(&world), None);
}

#[test]
fn the_settings_open_the_port_with_the_users_certificate_whose_key_no_agent_reads() {
    let world = World::new();
    let (_first, made) = serve(&mut serve_command(&world));
    world.stell(["stop"]).run().success();
    world.sh("mv ~/.stell/tls ~/mine");
    world.set("serve.listen", "127.0.0.1:0");
    world.set("serve.certificate", "~/mine/certificate.pem");
    world.set("serve.key", "~/mine/key.pem");

    world.stell(["sessions"]).run().success();

    let port = wait_for("the listener", || port_in_status(&world));
    knock(&dial(&Address { port, ..made })).unwrap();
    assert!(!world.stell_home.join("tls").exists());
    let script = "cat ~/mine/certificate.pem ~/mine/key.pem";
    let read = world.stell(["sandbox", "--", "sh", "-c", script]).run().printed().stdout;
    assert_contains(&read, "BEGIN CERTIFICATE");
    assert_lacks(&read, "PRIVATE KEY");
}

#[test]
fn an_address_that_cannot_be_listened_on_is_explained() {
    let world = World::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let serve = |address: &str| world.stell(["serve", "--listen", address]).run();

    assert_contains(serve("7836").exits(2).stderr, "give HOST:PORT");
    assert_contains(
        serve(&taken.local_addr().unwrap().to_string()).exits(1).stderr,
        "another port",
    );
    assert_eq!(world.supervisor(), None);
}
