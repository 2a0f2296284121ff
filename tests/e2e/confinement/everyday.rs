//! What builds and test suites take for granted works at the default level.

use std::net::TcpListener;

use super::*;

/// Serves on the port that it is given, and fetches from itself as a test suite would.
const SELF_TEST: &str = r#"
import http.server, os, socketserver, subprocess, sys, threading, urllib.request

assert os.environ["http_proxy"]
address = ("127.0.0.1", int(sys.argv[1]))
server = socketserver.TCPServer(address, http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for host in ["127.0.0.1", "localhost"]:
    url = f"http://{host}:{server.server_address[1]}/README.md"
    assert urllib.request.urlopen(url).read() == b'# A project\n'
    assert subprocess.check_output(["curl", "-sSf", url]) == b'# A project\n'
"#;

in_every_sandbox!(ordinary_scripts_work, a_test_suite_reaches_its_own_server);

fn ordinary_scripts_work(world: World) {
    Trial::new()
        .allows("folder=$(mktemp -d) && touch \"$folder/file\" && mv \"$folder/file\" moved")
        .allows("tool=$(mktemp) && echo true >\"$tool\" && chmod +x \"$tool\" && \"$tool\"")
        .allows("echo quiet >/dev/null && head -c 8 /dev/urandom >/dev/stderr")
        // Bash puts a here-document that outgrows a pipe into a temp file.
        .allows("grep -q 99999 <<EOF\n$(seq 100000)\nEOF")
        .allows("diff <(echo same) <(echo same)")
        .allows("sleep 600 & kill $!")
        .allows("cp -p README.md copy && tar cf all.tar copy && tar xf all.tar")
        .allows("git status && git diff && git log")
        .allows("python3 -Sc 'import asyncio; asyncio.run(asyncio.to_thread(print))'")
        .allows("python3 -Sc 'import multiprocessing, os; multiprocessing.Lock(); os.openpty()'")
        .run(&world);
}

fn a_test_suite_reaches_its_own_server(world: World) {
    world.write("self_test.py", SELF_TEST);
    // Only the full tier has a loopback of its own, on which the kernel may pick the port.
    let mut port = 0;
    if world.tier != Tier::Full {
        port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        world.set("sandbox.allow_ports", [port]);
    }

    Trial::new().allows(format!("python3 -S self_test.py {port}")).run(&world);
}
