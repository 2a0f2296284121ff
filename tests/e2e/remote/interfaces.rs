//! The terminal interface, an editor and the web page, with their supervisor on another machine.

use super::*;
use crate::acp::editor::Editor;
use crate::tui::screen::Screen;

#[test]
fn the_terminal_interface_names_the_host_and_completes_its_files() {
    let world = World::new();
    world.write("deep/only-there.txt", "");
    world.model.script("Talk", [write_file("made", "there"), say("Made it.")]);
    let (_server, address) = serve(&mut serve_command(&world));
    let laptop = laptop(&address);

    let screen = Screen::open(&laptop, "--remote big");
    screen.shows("127.0.0.1:~/my project");
    screen.enter("Talk");
    screen.answers("Made it.");
    screen.enter("/schedules");
    screen.shows("`stell --remote big schedule add`");
    screen.write("@only");

    screen.shows("deep/only-there.txt");
    assert!(world.exists("made") && !laptop.exists("made"));
}

#[test]
fn the_terminal_interface_outlasts_its_supervisor_and_answers_with_a_narrow_token() {
    let world = World::new();
    world.set("mode", "ask");
    world.model.script("Talk", [say("Ready."), shell("touch made"), say("Made it.")]);
    let _first = serve(&mut serve_command(&world));
    let laptop = laptop(&issue(&world, ["desk", "--scope", "answer"]));
    world.exec("Talk").success();
    let session = world.session("Talk");
    let screen = Screen::open(&laptop, &format!("resume {} --remote big", session.id));
    screen.shows("Ready.");

    world.kill_supervisor();
    screen.shows("lost the connection");
    let _second = serve(&mut serve_command(&world));
    screen.shows("Connected again.");
    world.stell(["exec", "--detach", "--session", &session.id, "More"]).run().success();
    screen.shows("enter answers");
    let follower = remotely(&laptop, ["attach", &session.id]).start();
    let directions = format!("`stell --remote big approve {}`", session.id);
    wait_until("directions that lead there", || follower.stderr().contains(&directions));
    screen.enter("1");

    screen.answers("Made it.");
    assert_eq!(session.only("permission.resolved").text("token"), "desk");
}

#[test]
fn an_editors_folder_stands_for_the_servers() {
    let world = World::new();
    world.model.script("Read", [write_file("made", "there"), say("Made it.")]);
    let (_server, address) = serve(&mut serve_command(&world));
    let laptop = laptop(&address);
    let mut editor = Editor::start(&laptop, &["--remote", "big"]);
    let uri = format!("file://{}", laptop.path("README.md").display()).replace(' ', "%20");
    let link = json!({ "type": "resource_link", "name": "it", "uri": uri });

    let prompt = json!({ "prompt": [{ "type": "text", "text": "Read" }, link] });
    let sent = editor.send("session/prompt", prompt);

    editor.ends(sent, "end_turn");
    let asked = world.session_by_id(editor.id()).only("user.message");
    assert_eq!(asked.text("text"), format!("Read `{}`", world.path("README.md").display()));
    assert_eq!(editor.calls()[0]["locations"][0]["path"], json!(laptop.path("made")));
    assert_contains(&editor.thread()[0], "`stell pull ");
    assert!(world.exists("made") && !laptop.exists("made"));
    editor.leave();
}

/// It prints the response's head too.
fn curl(world: &World, url: &str, arguments: &[&str]) -> Command {
    let mut curl = world.command("curl");
    curl.args(["--silent", "--include", "--no-buffer", "--cacert"]);
    curl.arg(world.stell_home.join("tls/certificate.pem")).args(arguments).arg(url);
    curl
}

#[track_caller]
fn answered(mut curl: Command, status: u16) -> String {
    let response = curl.run().success().stdout;
    assert_eq!(response.split(' ').nth(1), Some(status.to_string().as_str()), "{response}");
    response
}

#[test]
fn the_page_over_tls_is_bound_by_its_token() {
    let world = World::new();
    let (_server, full) = serve(&mut serve_command(&world));
    let made = world.stell(["token", "create", "phone", "--qr"]).run().success();
    let link = made.stdout.lines().nth(1).unwrap();
    assert_contains(&made.stderr, "█ ▄▄▄▄▄ █");
    let page = |path: &str, given: &[&str]| curl(&world, &format!("https://{full}{path}"), given);

    let welcome = answered(curl(&world, link, &[]), 303);
    let cookie = welcome.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
    assert_contains(cookie, "; Secure; HttpOnly;");
    let (phone, owner) =
        (cookie.split(';').next().unwrap(), format!("Authorization: Bearer {}", full.token));
    let own = format!("Origin: https://{full}");

    answered(page("/", &[]), 401);
    answered(page("/", &["-b", phone]), 200);
    answered(page("/api/client", &["-b", phone, "-H", &own]), 200);
    for foreign in
        ["Origin: https://stell.invalid", &own.replace("https", "http"), "Host: stell.invalid"]
    {
        answered(page("/api/client", &["-b", phone, "-H", foreign]), 403);
    }
    let narrow = answered(page("/api/sessions", &["-b", phone, "-d", "{}"]), 403);
    assert_contains(narrow, "has the scope watch");
    for _ in 0..2 {
        answered(
            page("/api/sessions", &["-H", &owner, "-H", "stell-request-id: 1", "-d", "{}"]),
            200,
        );
    }
    let [session] = &world.sessions()[..] else { panic!("expected one session") };

    let upgrade = "--http1.1 -H Connection:Upgrade -H Upgrade:websocket -H Sec-WebSocket-Version:13 \
                   -H Sec-WebSocket-Key:c2l4dGVlbiBsZXR0ZXJzIQ==";
    let mut terminal = page(&format!("/api/sessions/{}/terminal", session.id), &["-H", &owner]);
    let terminal = terminal.args(upgrade.split(' ')).start();
    let events = page(&format!("/api/sessions/{}/events", session.id), &["-b", phone]).start();
    wait_until("a shell's first output", || {
        terminal.stdout().split_once("\r\n\r\n").is_some_and(|(_, frames)| !frames.is_empty())
    });
    assert!(terminal.stdout().starts_with("HTTP/1.1 101"), "{}", terminal.stdout());
    assert_lacks(terminal.stdout(), "problem");
    wait_until("the stored events", || events.stdout().contains("caught_up"));

    world.stell(["token", "revoke", "phone"]).run().success();

    assert_contains(events.wait().success().stdout, "has been revoked");
    answered(page("/", &["-b", phone]), 401);
}

#[test]
fn stell_web_serves_a_remote_supervisor_and_keeps_its_token() {
    let world = World::new();
    world.write("api/README.md", "");
    let (_server, address) = serve(&mut serve_command(&world));
    let laptop = laptop(&address);
    let web = remotely(&laptop, ["web", "--no-open", "--port", "0"]).start();
    let line = wait_for("an address", || Some(web.stdout().split_once('\n')?.0.to_owned()));
    let (origin, token) = line.split_once("/?token=").unwrap();
    let bearer = format!("Authorization: Bearer {token}");
    let call = |path: &str, method: &str| {
        answered(curl(&world, &format!("{origin}{path}"), &["-H", &bearer, "-X", method]), 200)
    };

    let client = call("/api/client", "GET");
    call("/api/sessions?directory=api", "POST");

    assert_contains(&client, format!(r#""directory":{}"#, json!(world.project)));
    assert_lacks(client + &line, &address.token);
    let created = world.sessions()[0].only("session.created");
    assert_eq!(created.data["directory"], json!(world.path("api")));
}
