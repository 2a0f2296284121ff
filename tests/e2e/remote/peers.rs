//! Clients that share no code with stell: the Python example, grpcurl, and curl for gRPC-web.

use super::*;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_python_example_starts_a_run_follows_it_and_answers_its_questions() {
    let world = World::new();
    world.set("mode", "ask");
    let ask = call("ask_user", json!({ "question": "Which colour?" }));
    world.model.script("paint", [ask, write_file("colour", "teal"), say("Painted.")]);
    let (_server, address) = serve(&mut serve_command(&world));
    let (python, stubs) = (test_python(), world.home.join("stubs"));
    let generate = r#"mkdir "$2"; "$0" -m grpc_tools.protoc -I "$1/proto" \
        --python_out="$2" --grpc_python_out="$2" "$1"/proto/stell/v1/*.proto"#;
    world
        .command("sh")
        .args(["-ec", generate])
        .arg(&python)
        .arg(REPOSITORY)
        .arg(&stubs)
        .run()
        .success();

    let mut example = world.command(&python);
    example.arg(format!("{REPOSITORY}/examples/run.py")).arg("paint");
    example.env("PYTHONPATH", &stubs).env("STELL_REMOTE", address.reveal());
    let run = example.input("teal\ny\n").run().success();

    assert_contains(&run.stdout, "Which colour?");
    assert!(run.stdout.ends_with("Painted.\n"), "{run:?}");
    assert_contains(world.model.told("paint", 0), "teal");
    assert_eq!(world.read("colour"), "teal");
    assert_eq!(world.session("paint").only("user.answered").text("token"), "serve");
}

#[test]
fn grpcurl_finds_the_api_by_reflection_and_is_held_to_its_token() {
    let world = World::new();
    let (_server, address) = serve(&mut serve_command(&world));
    let watch = issue(&world, []).token;
    let grpcurl = |token: &str, rpc: &str| {
        let mut grpcurl = world.command(test_tool("grpcurl"));
        grpcurl.arg("-cacert").arg(world.stell_home.join("tls/certificate.pem"));
        grpcurl.args(["-H", &format!("authorization: Bearer {token}"), &address.to_string()]);
        grpcurl.arg(format!("stell.v1.SessionService/{rpc}")).run()
    };

    let created = grpcurl(&address.token, "CreateSession").success().json();

    let listed = grpcurl(&watch, "ListSessions").success().json();
    assert_eq!(listed["sessions"][0]["id"], created["session"]["id"].as_str().unwrap());
    assert_contains(grpcurl(&watch, "CreateSession").printed().stderr, "PermissionDenied");
    assert_contains(grpcurl("wrong", "ListSessions").printed().stderr, "Unauthenticated");
    assert_eq!(world.sessions().len(), 1);
}

#[test]
fn a_page_of_another_origin_can_call_by_grpc_web() {
    let world = World::new();
    let (_server, address) = serve(&mut serve_command(&world));
    let curl = |token: &str, more: &[&str]| {
        let mut curl = world.command("curl");
        curl.args(["--silent", "--include", "--cacert"]);
        curl.arg(world.stell_home.join("tls/certificate.pem")).args(more);
        curl.args([
            "-H",
            "origin: https://page.invalid",
            "-H",
            "content-type: application/grpc-web",
        ]);
        curl.args(["-H", &format!("authorization: Bearer {token}"), "--data-binary", "@-"]);
        let url = format!("https://{address}/stell.v1.SessionService/CreateSession");
        // An empty message in its frame.
        curl.arg(url).input([0; 5]).run().success().stdout
    };

    let preflight =
        curl("", &["-X", "OPTIONS", "-H", "access-control-request-headers: authorization"]);
    assert_contains(preflight, "access-control-allow-headers: authorization");
    for version in ["--http1.1", "--http2"] {
        let answer = curl(&address.token, &[version]);
        for part in ["access-control-allow-origin: *", "my project", "grpc-status:0"] {
            assert_contains(&answer, part);
        }
    }
    assert_contains(curl("wrong", &["--http1.1"]), "grpc-status: 16");
    assert_eq!(world.sessions().len(), 2);
}
