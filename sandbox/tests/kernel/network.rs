//! Which sockets can be reached. Every listener here is the test's own.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use stell_sandbox::Level;
use tokio::io::AsyncReadExt;

use crate::scene::{Running, Scene};

crate::tests![
    the_machines_ports_cannot_be_reached,
    multipath_and_fast_open_are_no_way_round,
    the_machines_unix_sockets_cannot_be_reached_at_any_confined_level,
    full_access_reaches_the_network_and_still_hides_secrets,
    a_narrower_policy_loses_the_network_of_its_pen,
    the_proxy_is_the_one_way_out,
    a_granted_port_reaches_the_machines_server,
    a_test_can_run_a_server_of_its_own,
];

fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

async fn first_message(listener: TcpListener) -> String {
    listener.set_nonblocking(true).unwrap();
    let (mut stream, _) =
        tokio::net::TcpListener::from_std(listener).unwrap().accept().await.unwrap();
    let mut message = String::new();
    stream.read_to_string(&mut message).await.unwrap();
    message
}

async fn the_machines_ports_cannot_be_reached(mut scene: Scene) {
    let (_tcp, port) = listener();
    scene.stops(&format!("tcp {port}")).await;
    let udp = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    scene.stops(&format!("udp {}", udp.local_addr().unwrap().port())).await;
    if !scene.is_full() && scene.open().await.landlock_abi() < Some(9) {
        scene.stops("listen-unbound").await;
    }
}

async fn multipath_and_fast_open_are_no_way_round(mut scene: Scene) {
    let (_tcp, port) = listener();
    scene.stops(&format!("fast-open {port}")).await;
    if std::fs::read_to_string("/proc/sys/net/mptcp/enabled").is_ok_and(|on| on.trim() == "1") {
        scene.stops(&format!("mptcp {port}")).await;
    } else if !scene.is_full() {
        // A kernel without MPTCP would say EPROTONOSUPPORT, so this is the filter's answer.
        assert!(scene.act(&format!("mptcp {port}")).await.output.contains("not permitted"));
    }
}

async fn the_machines_unix_sockets_cannot_be_reached_at_any_confined_level(scene: Scene) {
    for (parent, level) in [("/tmp", Level::Workspace), ("/var/tmp", Level::FullAccess)] {
        let mut scene = Scene::new(parent, scene.options);
        scene.set_level(level);
        let name = format!("stell-test-{}", std::process::id());
        let _stream = UnixListener::bind(scene.path("stream")).unwrap();
        let _datagram = UnixDatagram::bind(scene.path("datagram")).unwrap();
        let _abstract = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap());
        scene.stops("unix ../stream").await;
        scene.stops("datagram-pair ../datagram").await;
        scene.stops(&format!("abstract {name}")).await;
    }
}

async fn full_access_reaches_the_network_and_still_hides_secrets(mut scene: Scene) {
    scene.set_level(Level::FullAccess);
    let (_tcp, port) = listener();
    assert!(scene.act(&format!("tcp {port}")).await.succeeded);
    scene.refuses("cat ~/.ssh/key").await;
    scene.refuses("touch ~/new").await;
}

async fn a_narrower_policy_loses_the_network_of_its_pen(mut scene: Scene) {
    scene.options.level = Level::FullAccess;
    let (_tcp, port) = listener();
    scene.stops(&format!("tcp {port}")).await;
}

async fn the_proxy_is_the_one_way_out(mut scene: Scene) {
    scene.options.proxy = true;
    let pen = scene.open().await;
    let (_other, other_port) = listener();
    let proxy = pen.proxy_listener().unwrap().try_clone().unwrap();
    for (port, expected) in [(pen.proxy_port().unwrap(), true), (other_port, false)] {
        let running = Running::start(&pen, scene.worker(&pen, &format!("tcp {port}"))).await;
        assert_eq!(running.finish().await.succeeded, expected);
    }
    assert_eq!(first_message(proxy).await, "hello");
}

async fn a_granted_port_reaches_the_machines_server(mut scene: Scene) {
    let (server, port) = listener();
    scene.policy.ports.push(port);
    let pen = scene.open().await;
    let running = Running::start(&pen, scene.worker(&pen, &format!("tcp {port}"))).await;
    assert!(running.finish().await.succeeded);
    assert_eq!(first_message(server).await, "hello");
}

async fn a_test_can_run_a_server_of_its_own(mut scene: Scene) {
    // Bound and not listening, a socket keeps the port from other tests and leaves it to this one.
    let reservation = tokio::net::TcpSocket::new_v4().unwrap();
    reservation.set_reuseaddr(true).unwrap();
    reservation.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let port = reservation.local_addr().unwrap().port();
    assert_eq!(scene.act(&format!("serve {port}")).await.succeeded, scene.is_full());
    scene.policy.ports.push(port);
    assert!(scene.act(&format!("serve {port}")).await.succeeded);
}
