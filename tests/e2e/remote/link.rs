//! A connection that breaks: a cut link between two network namespaces, and an answer that is lost.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use nix::sched::{CloneFlags, unshare};

use super::clients::assert_each_refusal;
use super::*;

const IP: &str = "/usr/sbin/ip";

fn ip(arguments: &str) {
    Command::new(IP).args(arguments.split(' ')).run().success();
}

/// A second network namespace, joined to this thread's by the veth pair `near` and `far`.
struct Elsewhere<'a> {
    laptop: &'a World,
    holder: Running,
}

impl<'a> Elsewhere<'a> {
    fn new(laptop: &'a World) -> Self {
        let hold = ["--net", "sh", "-c", "echo ready; exec sleep 600"];
        let holder = laptop.command("unshare").args(hold).start();
        wait_until("a namespace", || !holder.stdout().is_empty());
        ip(&format!("link add near type veth peer name far netns {}", holder.pid()));
        ip("address add 192.0.2.1/24 dev near");
        ip("link set near up");
        let elsewhere = Self { laptop, holder };
        for step in ["address add 192.0.2.2/24 dev far", "link set far up"] {
            elsewhere.command().arg(IP).args(step.split(' ')).run().success();
        }
        elsewhere
    }

    fn command(&self) -> Command {
        let mut nsenter = self.laptop.command("nsenter");
        nsenter.arg(format!("--net=/proc/{}/ns/net", self.holder.pid()));
        nsenter
    }

    fn stell<const N: usize>(&self, address: &Address, arguments: [&str; N]) -> Running {
        let (mut command, stell) = (self.command(), self.laptop.root().join("stell"));
        command.arg(stell).args(arguments).env("STELL_REMOTE", address.reveal()).start()
    }
}

/// Most of its time is the half minute in which keep-alives find the link dead.
#[test]
fn a_link_that_is_cut_in_mid_run_costs_no_event_and_repeats_none() {
    // The namespace is this thread's alone, and that of the model and the supervisor that it starts.
    thread::scope(|scope| {
        scope.spawn(|| match unshare(CloneFlags::CLONE_NEWNET) {
            Ok(()) => cut_and_restore(),
            Err(_) => cannot_run("a thread needs root to make a network namespace"),
        });
    });
}

fn cut_and_restore() {
    ip("link set lo up");
    let (world, laptop, before, after) = (World::new(), World::new(), Gate::new(), Gate::new());
    world
        .model
        .script("Lead-1", [task("Help-2"), shell("echo led >>log"), say("Led.").held(&after)]);
    world.model.script("Help-2", [shell("echo helped >>log").held(&before)]);
    world.model.script("Other-3", [say("Went on.").held(&after)]);
    let elsewhere = Elsewhere::new(&laptop);
    let (_server, address) = serve(&mut world.stell(["serve", "--listen", "192.0.2.1:0"]));
    assert_each_refusal(&world, &address, |at, arguments| elsewhere.stell(at, arguments).wait());
    let [run, other] =
        ["Lead-1", "Other-3"].map(|it| elsewhere.stell(&address, ["exec", "--json", it]));
    before.wait_for(1);
    wait_until("both clients to follow", || {
        run.stdout().contains("task.started") && other.stdout().contains("turn.started")
    });

    ip("link set near down");
    before.open();
    after.wait_for(2);
    signal(other.pid(), Signal::SIGINT);
    assert_contains(other.wait().exits(130).stderr, "out of reach, so the turn goes on");
    wait_until("word of the outage", || run.stderr().contains("lost the connection"));
    assert_lacks(run.stdout(), "tool.completed");
    ip("link set near up");
    wait_until("word of its end", || run.stderr().contains("connected again"));
    after.open();

    let heard = run.wait().success().events();
    for session in [world.session("Lead-1"), world.session("Help-2")] {
        let numbered = heard.iter().filter(|it| it.session == session.id && it.seq.is_some());
        let mut logged = session.events();
        // What is logged after the turn's end is no longer followed.
        logged.truncate(session.only("turn.completed").seq.unwrap() as usize);
        assert_eq!(Vec::from_iter(numbered.take(logged.len()).cloned()), logged);
        session.only("turn.started");
    }
    assert_eq!(world.read("log"), "helped\nled\n");
    assert_eq!(world.session("Other-3").wait_for("turn.completed").text("answer"), "Went on.");
}

/// Passes one connection on, until the server sends something while `is_cut` holds.
fn relay(listener: &TcpListener, server: &Address, is_cut: impl Fn() -> bool) {
    let client = listener.accept().unwrap().0;
    let server = TcpStream::connect(server.to_string()).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut &client, &mut &server);
            let _ = server.shutdown(Shutdown::Both);
        });
        let mut piece = [0; 16 << 10];
        while let Ok(length @ 1..) = (&server).read(&mut piece)
            && !is_cut()
            && (&client).write_all(&piece[..length]).is_ok()
        {}
        let _ = client.shutdown(Shutdown::Both);
    });
}

#[test]
fn a_prompt_whose_answer_is_lost_starts_one_turn() {
    let (world, laptop) = (World::new(), World::new());
    world.model.script("once", [shell("echo ran >>log"), say("Once.")]);
    let (_server, address) = serve(&mut serve_command(&world));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let through = Address { port: listener.local_addr().unwrap().port(), ..address.clone() };
    let sessions = world.stell_home.join("sessions");
    let relaying = thread::spawn(move || {
        relay(&listener, &address, || !files_under(&sessions).is_empty());
        relay(&listener, &address, || false);
    });

    let run = laptop.stell(["exec", "once", "--remote", &through.reveal()]).run().success();

    wait_until("a second connection's end", || relaying.is_finished());
    assert_eq!((run.stdout.as_str(), world.sessions().len()), ("Once.\n", 1));
    assert_eq!(world.read("log"), "ran\n");
}

#[test]
fn a_change_that_only_a_killed_supervisor_knew_of_is_not_repeated() {
    let (world, laptop) = (World::new(), World::new());
    let (_first, address) = serve(&mut serve_command(&world));
    let (client, empty) = (dial(&address), CreateSessionRequest::default());
    let created = rpc!(client, SessionServiceClient.create_session(empty)).unwrap();
    let session = world.session_by_id(&created.session.unwrap().id);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let through = Address { port: listener.local_addr().unwrap().port(), ..address.clone() };
    let run = laptop.stell(["rename", &session.id, "New", "--remote", &through.reveal()]).start();

    relay(&listener, &address, || !session.all("session.renamed").is_empty());
    world.kill_supervisor();
    let _second = serve(&mut serve_command(&world));
    // The client may have given up on some connections meanwhile.
    thread::spawn(move || {
        loop {
            relay(&listener, &address, || false);
        }
    });

    let said = run.wait().exits(1).stderr;
    assert_contains(&said, "has been started again");
    assert_contains(&said, "may have had its effect");
    session.only("session.renamed");
}
