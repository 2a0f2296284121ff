//! Who gets in, and where the server listens.

use std::net::TcpListener;

use super::http::Web;
use crate::harness::*;

const INDEX: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/clients/web/page/dist/index.html");

#[test]
fn nothing_is_served_without_the_token() {
    let world = World::new();
    let web = Web::start(&world);
    let supervisors = format!("Authorization: Bearer {}", world.read("../.stell/token"));
    let as_cookie = format!("Cookie: stell-{}={}", web.port, web.token);

    for path in ["/", "/static/index.js", "/api/sessions", "/api/openapi.json"] {
        let line = format!("GET {path}");
        for wrong in
            ["Accept: */*", "Authorization: Bearer ", "Cookie: a=", &supervisors, &as_cookie]
        {
            assert_contains(web.send(&line, &[wrong], "").text(401), "stell web");
        }
        web.send(&format!("{line}?token=wrong"), &[], "").text(401);
        web.get(path).text(200);
    }
    web.send("POST /api/sessions", &[], "{}").json(401);
    assert!(world.sessions().is_empty());
}

#[test]
fn the_token_is_exchanged_for_a_cookie_that_scripts_and_other_sites_cannot_use() {
    let world = World::new();
    let web = Web::start(&world);

    let welcome = web.send(&format!("GET /?token={}", web.token), &[], "");

    assert_eq!((welcome.status, welcome.header("location")), (303, "/"));
    assert_lacks(&welcome.head, &web.token);
    let (cookie, flags) = welcome.header("set-cookie").split_once("; ").unwrap();
    assert_eq!(flags, "HttpOnly; SameSite=Strict; Path=/");
    let cookies = format!("Cookie: other=é; {cookie}; last=1");
    for path in ["/", "/api/client", "/api/settings", "/api/openapi.json"] {
        let text = web.send(&format!("GET {path}"), &[&cookies], "").text(200);
        for secret in [&web.token, &world.read("../.stell/token"), KEY] {
            assert_lacks(&text, secret);
        }
    }
    let odd = web.send(&format!("GET //stell.invalid/a?tab=%0A&token={}", web.token), &[], "");
    assert_eq!(odd.header("location"), "/stell.invalid/a?tab=%0A");
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let world = World::new();
    let web = Web::start(&world);
    let (port, bearer) = (web.port, web.bearer());
    let foreign = [
        format!("Host: stell.invalid:{port}"),
        format!("Host: localhost.stell.invalid:{port}"),
        format!("Host: stell.invalid@localhost:{port}"),
        "Origin: http://stell.invalid".into(),
        "Origin: null".into(),
        format!("Origin: http://127.0.0.1:{}", port - 1),
        format!("Origin: https://127.0.0.1:{port}"),
    ];

    for header in &foreign {
        for line in ["GET /", &format!("GET /?token={}", web.token), "POST /api/sessions"] {
            assert_eq!(
                web.send(line, &[&bearer, header], "").json(403)["code"],
                "permission_denied"
            );
        }
    }
    web.send("GET /api/sessions", &[&bearer, "Sec-Fetch-Site: same-site"], "").json(403);

    assert!(world.sessions().is_empty());
    let own =
        [&bearer, "Host: localhost:9", "Origin: http://localhost:9", "Sec-Fetch-Site: same-origin"];
    web.send("POST /api/sessions", &own, "").json(200);
}

#[test]
fn the_page_comes_with_its_policy_and_no_path_leads_out_of_it() {
    let world = World::new();
    let web = Web::start(&world);

    for path in ["/", "/sessions/abc", "/../package.json", "/%2e%2e/package.json"] {
        let page = web.get(path);
        let policy = page.header("content-security-policy");
        assert_contains(policy, "default-src 'none'; script-src 'self'; ");
        assert_contains(policy, "img-src 'self' data: blob:; ");
        assert_eq!(page.header("x-content-type-options"), "nosniff");
        assert_eq!(page.header("cache-control"), "no-store");
        assert_eq!(page.text(200), world.read(INDEX));
    }
    assert_eq!(web.get("/static/index.js").header("content-type"), "text/javascript");
    web.get("/static/missing.js").text(404);
    web.get("/static/../../package.json").text(404);
}

#[test]
fn the_browser_is_given_an_address_that_works_once() {
    let world = World::new();
    world.write("browser.sh", "echo \"$1\" > opening && mv opening opened");
    let web = Web::of(world.stell(["web", "--port", "0"]).env("BROWSER", "sh browser.sh").start());

    wait_until("the browser", || world.exists("opened"));

    let address = world.read("opened");
    assert_lacks(&address, &web.token);
    let path = address.trim().strip_prefix(&format!("http://127.0.0.1:{}", web.port)).unwrap();
    web.send(&format!("GET {path}"), &[], "").text(303);
    web.send(&format!("GET {path}"), &[], "").text(401);
}

#[test]
fn a_busy_default_port_gives_way_to_another_which_is_recorded() {
    let world = World::new();
    // If the first does not get the default, that is busy already.
    let [first, second] = [(); 2].map(|()| Web::of(world.stell(["web", "--no-open"]).start()));

    assert_ne!(first.port, second.port);
    second.get("/api/status").json(200);
    let record: Value = serde_json::from_str(&world.read("../.stell/web.json")).unwrap();
    assert_eq!(record, json!({"v": 1, "pid": second.process.pid(), "port": second.port}));
    // The table of listening sockets, where this is 127.0.0.1.
    assert_contains(
        world.read("/proc/net/tcp"),
        format!("0100007F:{:04X} 00000000:0000", second.port),
    );
}

#[test]
fn a_busy_port_that_was_asked_for_is_an_error() {
    let (world, busy) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = busy.local_addr().unwrap().port().to_string();

    let run = world.stell(["web", "--no-open", "--port", &port]).run().exits(1);

    assert_contains(run.stderr, format!("cannot listen on 127.0.0.1:{port}"));
    assert_eq!(run.stdout, "");
}
