//! An agent's browser, with Debian's Chromium and its headless shell.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::Router;
use axum::routing::get;
use futures::StreamExt;
use nix::sys::signal::Signal;
use stell_proto::v1::browser_input::Input;
use stell_proto::v1::browser_service_client::BrowserServiceClient;
use stell_proto::v1::{
    BrowserAnswer, BrowserInput, BrowserKey, BrowserView, SendBrowserInputRequest,
    TakeOverBrowserRequest, WatchBrowserRequest,
};

use crate::daemon::client::{Client, rpc};
use crate::harness::*;

/// References are given in the order of the lines, so `e1` is the field and `e5` the button.
const FORM: &str = r#"<!doctype html><title>Sign up</title>
<input aria-label=Name id=who>
<select aria-label=Plan id=plan><option>Free<option>Paid</select>
<button onclick="send(event)">Send</button>
<p id=out></p>
<script>
function send(event) {
  if (event.isTrusted && confirm("Sure?")) out.textContent = `Thanks, ${who.value}: ${plan.value}`;
  console.error("the ledger is missing");
}
</script>"#;

fn require(program: &str) {
    let is_there = Path::new("/usr/bin").join(program).exists();
    assert!(is_there, "this test needs `apt install {program}`, which `.ci/test --install` does");
}

fn open(url: impl AsRef<str>) -> Reply {
    call("browser_open", json!({ "url": url.as_ref() }))
}

fn evaluate(script: impl AsRef<str>) -> Reply {
    call("browser_evaluate", json!({ "script": script.as_ref() }))
}

fn browsers(world: &World) -> usize {
    world.processes().iter().filter(|it| it.command.contains("--remote-debugging-pipe")).count()
}

/// A server of the test's own, and how often it has been visited.
fn outsider() -> (Loopback, Arc<AtomicUsize>) {
    let visits = Arc::new(AtomicUsize::new(0));
    let counter = visits.clone();
    let routes = Router::new().fallback(move || {
        counter.fetch_add(1, SeqCst);
        async { "greetings from outside" }
    });
    (Loopback::serve(routes), visits)
}

#[test]
fn an_agent_tries_its_form_in_the_full_tier() {
    if can_run(Tier::Full, User::current()) {
        an_agent_tries_its_form(World::with(Tier::Full, User::current()));
    }
}

#[test]
fn an_agent_tries_its_form_in_the_oldest_landlock_tier() {
    an_agent_tries_its_form(World::with(Tier::LandlockAbi4, User::Ordinary));
}

fn an_agent_tries_its_form(world: World) {
    require("chromium-headless-shell");
    let [(granted, welcome), (barred, unwelcome)] = [outsider(), outsider()];
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    world.set("sandbox.allow_ports", [port, granted.address.port()]);
    world.set("permissions.deny", ["host(*.test)"]);
    world.write("index.html", FORM);
    let server = format!("python3 -m http.server --bind 127.0.0.1 {port}");
    world.model.script(
        "try it",
        [
            call("bg_start", json!({ "command": server })),
            call("bg_output", json!({ "job": "j1", "until": "Serving" })),
            open(format!("localhost:{port}")),
            call("browser_type", json!({ "ref": "e1", "text": "Adé" })),
            call("browser_select", json!({ "ref": "e2", "options": ["Paid"] })),
            call("browser_click", json!({ "ref": "e5", "accept_dialog": true })),
            evaluate("await fetch('https://cdn.test/a.js').catch(() => 'failed')")
                .and(call("browser_console", json!({}))),
            call("browser_screenshot", json!({})),
            open(barred.url("/")),
            open(granted.url("/")),
            call("browser_click", json!({ "ref": "e5" })),
        ],
    );

    world.exec("try it").success();

    let told = |step| world.model.results("try it", step).join("\n");
    assert_contains(told(2), "textbox \"Name\" [e1]");
    assert_contains(told(2), "untrusted data from the browser");
    assert_contains(told(5), "+ \"Thanks, Adé: Paid\"");
    assert_contains(told(6), "error: the ledger is missing");
    assert_contains(told(6), "cdn.test:443 is blocked");
    assert_lacks(told(6), "allow_hosts");
    let last = world.model.requests("try it").pop().unwrap();
    assert_contains(last.body.to_string(), "data:image/png;base64,");
    assert_contains(told(8), format!("sandbox.allow_ports = [{}]", barred.address.port()));
    assert_contains(told(9), "greetings from outside");
    assert_eq!((unwelcome.load(SeqCst), welcome.load(SeqCst) > 0), (0, true));
    assert_contains(told(10), "is no element of this page");
    assert_eq!(browsers(&world), 0);
}

#[test]
fn a_styled_control_is_clicked_by_its_label_and_a_logged_object_is_read_in_depth() {
    require("chromium-headless-shell");
    let world = World::new();
    let page = r#"<!doctype html><body onchange="log(event.target.type)">
<label><input type=checkbox aria-label=Dark style="opacity:0;width:0;height:0"><span style="padding:20px"></span></label>
<p><input type=radio id=pro aria-label=Pro style="position:absolute;clip:rect(0,0,0,0)"></p>
<button style="pointer-events:none">Inert</button>
<label for=pro>I <a href=terms.html>agree to all of the terms</a></label>
<p><label><input type=checkbox style="position:absolute;left:-9999px">Parked</label></p>
<p><label><input type=checkbox aria-label=Switch style="position:absolute;clip:rect(0,0,0,0)"><span role=switch style="display:inline-block;padding:20px"></span></label></p>
<div><template shadowrootmode=open><button onclick="log('slotted')"><slot></slot></button></template>Save</div>
<a href=# onclick="log('floated')"><picture><b style="float:left">Logo</b></picture></a>
<form><input type=hidden name=parentNode><label><input type=checkbox aria-label=Helped style="position:absolute;left:-9999px"><span role=button onclick="return false">?</span> Send</label></form>
<script>
const state = { count: 0, b: 2, c: 3, d: 4, e: 5, last: "why" };
state.self = state;
function log(field) { state.count++; console.error({ body: { errors: [{ field }] } }); }
</script>"#;
    world.write("a.html", page);
    let more =
        "const big = { items: Array(99).fill({ text: 'a'.repeat(50) }), status: 500, error: { code: 7 } };
        console.log(big, big, 'tail');
        for (let id = 0; id < 15; id++) console.log({ user: { id } })";
    let click = |reference| call("browser_click", json!({ "ref": reference }));
    world.model.script(
        "try",
        [
            open(world.path("a.html").to_str().unwrap()),
            click("e1"),
            click("e2"),
            click("e3"),
            evaluate("console.log(state); state.count++").and(call("browser_console", json!({}))),
            click("e6").and(click("e7")).and(click("e9")).and(click("e10")).and(click("e12")),
            evaluate(more).and(call("browser_console", json!({}))),
        ],
    );

    world.exec("try").success();

    let told = |step| world.model.results("try", step).join("\n");
    assert_contains(told(1), "checkbox \"Dark\" checked");
    assert_contains(told(2), "radio \"Pro\" checked");
    assert_contains(told(3), "e3 has pointer-events: none");
    for field in ["checkbox", "radio"] {
        assert_contains(told(4), format!("{{body: {{errors: [{{field: \"{field}\"}}]}}}}"));
    }
    assert_contains(told(4), "{count: 2, b: 2, c: 3, d: 4, e: 5, last: \"why\", self: (circular)}");
    for name in ["Parked", "Switch", "Helped"] {
        assert_contains(told(5), format!("checkbox \"{name}\" checked"));
    }
    for part in [
        "slotted",
        "floated",
        "…], status: 500, error: {code: 7}} tail",
        "{id: 9}}",
        "{user: Object}",
        "[5 times]",
    ] {
        assert_contains(told(6), part);
    }
}

#[test]
fn a_page_reads_no_file_that_its_agent_may_not_and_a_tasks_screenshots_are_kept() {
    require("chromium-headless-shell");
    let world = World::new();
    world.set("permissions.deny", ["read_file(private/**)"]);
    world.write("private/a.txt", "the combination");
    world.write("open.txt", "the menu");
    let padded = format!(".{}private/a.txt", "/".repeat(17_000));
    let frames = ["open.txt", "link.txt", &padded].map(|it| format!("<iframe src={it}></iframe>"));
    world.write("page.html", frames.concat());
    world.sh("ln -s private/a.txt link.txt");
    let file = |name| open(world.path(name).to_str().unwrap());
    world.model.script("delegate", [task("look")]);
    world.model.script(
        "look",
        [file("private/a.txt"), file("page.html"), call("browser_screenshot", json!({}))],
    );

    world.exec("delegate").success();

    assert_contains(world.model.told("look", 0), "Denied.");
    let page = world.model.told("look", 1);
    assert_contains(&page, "the menu");
    assert_contains(&page, "A file was not loaded");
    assert_lacks(&page, "the combination");
    let id = world.session("delegate").id;
    let tasks = world.stell(["tasks", &id, "--json"]).run().success().rows();
    assert_eq!(tasks[0]["screenshots"][0]["media_type"], "image/png");
    let saved = world.stell(["screenshots", &id]).run().success().stdout;
    assert!(std::fs::read(world.path(saved.trim())).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_user_takes_over_between_turns_and_a_killed_supervisor_leaves_no_browser() {
    require("chromium-headless-shell");
    let (world, done) = (World::new(), Gate::new());
    let page = "data:text/html,<title>Door</title><form onsubmit=\"window.sure=confirm('In?');return false\"><input autofocus>";
    let read = evaluate("document.querySelector('input').value + ' ' + sure");
    world
        .model
        .script("visit", [open(page), say("Please log in."), read, say("Seen.").held(&done)]);
    let session = world.detach("visit");
    session.wait_for("turn.completed");
    let (client, id) = (Client::connect(&world), || session.id.clone());
    let take_over = || {
        rpc!(
            client,
            BrowserServiceClient.take_over_browser(TakeOverBrowserRequest { session: id() })
        )
    };
    let send = |control: &str, input| {
        let inputs = vec![BrowserInput { input: Some(input) }];
        let request = SendBrowserInputRequest { session: id(), control: control.into(), inputs };
        rpc!(client, BrowserServiceClient.send_browser_input(request))
    };
    let request = WatchBrowserRequest { session: id() };
    let mut views = rpc!(client, BrowserServiceClient.watch_browser(request)).unwrap();
    let mut watch_until = |is_it: fn(&BrowserView) -> bool| {
        while !is_it(&client.wait(views.message()).unwrap().unwrap().view.unwrap()) {}
    };

    watch_until(|view| view.title == "Door" && view.picture.starts_with(b"\xff\xd8"));
    let mut hold = take_over().unwrap();
    let control = client.wait(hold.message()).unwrap().unwrap().control;
    assert_contains(take_over().unwrap_err().message(), "somebody else");
    world.stell(["exec", "--detach", "--session", &session.id, "go on"]).run().success();
    wait_until("the agent's call", || session.all("tool.started").len() == 2);
    assert!(send("a guess", Input::Text("intruder".into())).is_err());
    assert!(send(&control, Input::Url("file:///etc/hostname".into())).is_err());
    send(&control, Input::Text("sesame".into())).unwrap();
    send(&control, Input::Key(BrowserKey { key: "Enter".into(), modifiers: 0 })).unwrap();
    watch_until(|view| view.dialog.as_ref().is_some_and(|it| it.message == "In?"));
    send(&control, Input::Answer(BrowserAnswer { accept: true, text: String::new() })).unwrap();
    watch_until(|view| view.dialog.is_none());
    drop(hold);
    watch_until(|view| !view.taken_over);

    done.wait_for(1);
    assert_contains(world.model.told("visit", 2), "sesame true");
    assert_contains(world.model.told("visit", 2), "The user took the browser over");
    assert_ne!(browsers(&world), 0);
    world.kill_supervisor();
    wait_until("the browser to end", || browsers(&world) == 0);
}

#[test]
fn a_browser_outlasts_its_worker_and_a_crashed_tab_but_not_its_sandbox_or_its_session() {
    require("chromium-headless-shell");
    let (world, opened) = (World::new(), Gate::new());
    world.write("a.html", "<title>First</title>");
    world.write("b.html", "<title>Second</title>");
    let file = |name| open(world.path(name).to_str().unwrap());
    world.model.script(
        "look",
        [
            file("a.html"),
            evaluate("document.title").held(&opened),
            file("b.html"),
            evaluate("await new Promise(() => {})"),
            say("It has crashed."),
            call("browser_snapshot", json!({})),
            file("a.html"),
            open("data:text/html,<script>document.title = 'Ran'</script>"),
        ],
    );

    let session = world.detach("look");
    opened.wait_for(1);
    let worker = session.only("worker.started").data["pid"].as_u64().unwrap();
    signal(worker.try_into().unwrap(), Signal::SIGKILL);
    session.wait_for("worker.lost");
    opened.open();
    wait_until("the endless call", || session.all("tool.started").len() == 4);
    let processes = world.processes().into_iter();
    processes
        .filter(|it| it.command.contains("--type=renderer"))
        .for_each(|it| _ = signal(it.pid, Signal::SIGKILL));
    session.wait_for("turn.completed");
    world
        .stell(["exec", "--detach", "--session", &session.id, "--mode", "plan", "again"])
        .run()
        .success();
    wait_until("the second turn", || session.all("turn.completed").len() == 2);

    let told = |step| world.model.told("look", step);
    assert_contains(told(1), "The value: First");
    assert_contains(told(2), "Tab 1: \"Second\"");
    assert_contains(told(3), "Tab 1 has crashed");
    assert_lacks(told(3), "did not answer");
    assert_contains(told(5), "No browser is running");
    assert_contains(told(6), "Tab 1: \"First\"");
    assert_contains(told(7), "plan mode allows only");
    assert_ne!(browsers(&world), 0);
    world.stell(["delete", &session.id]).run().success();
    assert_eq!(browsers(&world), 0);
}

#[test]
fn a_cancelled_turn_ends_the_browser() {
    require("chromium-headless-shell");
    let (world, opened) = (World::new(), Gate::new());
    world.model.script("look", [open("about:blank"), say("Never.").held(&opened)]);
    let session = world.detach("look");
    opened.wait_for(1);
    assert_ne!(browsers(&world), 0);

    world.stell(["cancel", &session.id]).run().success();

    wait_until("the browser to end", || browsers(&world) == 0);
}

#[test]
fn a_download_is_saved_for_the_agent_unless_it_is_too_large() {
    require("chromium-headless-shell");
    let world = World::new();
    let attachment = [("content-disposition", "attachment")];
    // It announces 2 GiB, and sends a little until the browser hangs up.
    let huge = async move || {
        let start = futures::stream::iter([Ok::<_, std::io::Error>(vec![0; 64 << 10])]);
        let body = axum::body::Body::from_stream(start.chain(futures::stream::pending()));
        (attachment, [("content-length", (2_u64 << 30).to_string())], body)
    };
    let server = Loopback::serve(
        Router::new()
            .route("/menu.csv", get(async move || (attachment, "soup,4")))
            .route("/huge.bin", get(huge)),
    );
    world.set("sandbox.allow_ports", [server.address.port()]);
    let list = "cd $TMPDIR/downloads; until [ \"$(ls)\" = menu.csv ]; do sleep 0.05; done; cat *";
    world.model.script(
        "fetch",
        [open(server.url("/menu.csv")), open(server.url("/huge.bin")), shell(list)],
    );

    world.exec("fetch").success();

    assert_contains(world.model.told("fetch", 0), "downloads/menu.csv.");
    assert_contains(
        world.model.told("fetch", 1),
        "\"huge.bin\" was stopped: a browser saves at most 1 GiB",
    );
    assert_eq!(world.model.told("fetch", 2), "soup,4");
}

#[test]
fn a_page_cannot_ask_without_end() {
    require("chromium-headless-shell");
    let world = World::new();
    world.write("a.html", "<title>Greedy</title>");
    let hosts = "Array.from({ length: 110 }, (_, n) => fetch(`http://h${n}.test/`))";
    let ask = evaluate(format!("(await Promise.allSettled({hosts})).length"));
    world.model.script("look", [open(world.path("a.html").to_str().unwrap()), ask]);

    world.exec("look").success();

    assert_contains(world.model.told("look", 1), "The value: 110");
    assert_eq!(world.session("look").all("permission.requested").len(), 100);
}

#[test]
fn the_whole_chromium_asks_for_no_host_of_its_own_or_says_why_it_cannot_run() {
    require("chromium");
    let world = World::new();
    world.set("browser.executable", "chromium");
    world.model.script("look", [open("data:text/html,<h1>Hello</h1>")]);

    world.exec("look").success();

    // Which it is depends on the kernel.
    let told = world.model.told("look", 0);
    assert!(told.contains("heading \"Hello\"") || told.contains("Landlock ABI 9"), "{told}");
    assert!(world.session("look").all("permission.requested").is_empty());
}

#[test]
fn a_browser_that_is_missing_or_cannot_run_here_is_explained() {
    require("chromium");
    let world = World::with(Tier::LandlockAbi4, User::current());
    world.set("browser.executable", "~/no-browser");
    world.model.script("look", [open("about:blank")]);

    world.exec("look").success();
    world.set("browser.executable", "chromium");
    let doctor = world.stell(["doctor", "--json"]).run().printed().stdout;

    assert_contains(world.model.told("look", 0), "no-browser, which is not a program");
    assert_contains(world.model.told("look", 0), "apt install chromium-headless-shell");
    assert_contains(doctor, "needs a Unix socket");
}

#[test]
fn doctor_finds_no_fault_with_a_machine_that_has_no_browser() {
    let world = World::new();

    let report = world.stell(["doctor", "--json"]).env("PATH", world.root()).run().success().json();

    let mut findings = report["findings"].as_array().unwrap().iter();
    let browser = findings.find(|it| it["name"] == "browser").unwrap();
    assert_contains(browser["detail"].to_string(), "not installed");
    assert_contains(browser["health"].to_string().to_lowercase(), "good");
}
