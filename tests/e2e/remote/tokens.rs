//! Who gets in, to do what, and for how long.

use stell_proto::v1::access_service_client::AccessServiceClient;
use stell_proto::v1::supervisor_service_client::SupervisorServiceClient;
use stell_proto::v1::{
    self, AnswerRequest, ListenRequest, ShowSettingsRequest, WatchSessionsRequest,
    WatchSessionsResponse,
};
use tonic::{Code, Streaming};

use super::*;

#[track_caller]
fn assert_refused<T>(outcome: Result<T, Status>, code: Code, why: &str) {
    let Err(refusal) = outcome else { panic!("it was not refused") };
    assert_eq!(refusal.code(), code, "{refusal}");
    assert_contains(refusal.message(), why);
}

/// A stream whose first response has come.
fn open_stream(client: &Client) -> Streaming<WatchSessionsResponse> {
    let opened = rpc!(client, SessionServiceClient.watch_sessions(WatchSessionsRequest {}));
    let mut stream = opened.unwrap();
    client.wait(stream.message()).unwrap().unwrap();
    stream
}

#[test]
fn each_scope_allows_its_part_and_the_log_names_the_token_that_answered() {
    let world = World::new();
    world.set("mode", "ask");
    world.model.script("work", [write_file("note", "allowed")]);
    let (_server, address) = serve(&mut serve_command(&world));
    let (full, watcher) = (dial(&address), dial(&issue(&world, [])));
    let phone = dial(&issue(&world, ["phone", "--scope", "answer"]));
    let create = |client: &Client| rpc!(client, SessionServiceClient.create_session(order("work")));
    let settings = |client: &Client| {
        rpc!(client, SupervisorServiceClient.show_settings(ShowSettingsRequest::default()))
    };

    for narrow in [&watcher, &phone] {
        knock(narrow).unwrap();
        assert_refused(create(narrow), Code::PermissionDenied, "this needs full");
        assert_refused(settings(narrow), Code::PermissionDenied, "this needs full");
    }
    settings(&full).unwrap();
    let moved = rpc!(full, AccessServiceClient.listen(ListenRequest::default()));
    assert_refused(moved, Code::PermissionDenied, "only on the supervisor's machine");

    let session = world.session_by_id(&create(&full).unwrap().session.unwrap().id);
    session.wait_for("permission.requested");
    let reply = v1::Reply::Once.into();
    let yes = || AnswerRequest { session: session.id.clone(), reply, ..Default::default() };
    let answered = rpc!(watcher, SessionServiceClient.answer(yes()));
    assert_refused(answered, Code::PermissionDenied, "this needs answer");
    rpc!(phone, SessionServiceClient.answer(yes())).unwrap();

    session.wait_for("turn.completed");
    assert_eq!(session.only("permission.resolved").text("token"), "phone");
    assert_eq!(world.read("note"), "allowed");
}

#[test]
fn revoking_and_expiring_end_a_tokens_streams_and_no_others() {
    let world = World::new();
    let (_server, address) = serve(&mut serve_command(&world));
    let (kept, lost) = (dial(&address), dial(&issue(&world, ["lost"])));
    let (mut kept_stream, mut lost_stream) = (open_stream(&kept), open_stream(&lost));

    world.stell(["token", "revoke", "lost"]).run().success();

    assert_refused(lost.wait(lost_stream.message()), Code::Unauthenticated, "has been revoked");
    assert_refused(knock(&lost), Code::Unauthenticated, "missing or wrong");
    assert_contains(world.stell(["token", "revoke", "lost"]).run().exits(1).stderr, "no token");

    let brief = dial(&issue(&world, ["brief", "--expires", "1s"]));
    // On a loaded machine it may have expired before its stream is open.
    let ended = rpc!(brief, SessionServiceClient.watch_sessions(WatchSessionsRequest {})).and_then(
        |mut stream| brief.wait(stream.message()).and_then(|_| brief.wait(stream.message())),
    );
    assert_refused(ended, Code::Unauthenticated, "has expired");
    assert_refused(knock(&brief), Code::Unauthenticated, "has expired");

    rpc!(kept, SessionServiceClient.create_session(CreateSessionRequest::default())).unwrap();
    assert_eq!(kept.wait(kept_stream.message()).unwrap().unwrap().sessions.len(), 1);
    let listed = world.stell(["token", "list"]).run().success().stdout;
    let ends = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace());
        format!("{} {} {}", words[0], words[1], words[words.len() - 1])
    };
    let rows = Vec::from_iter(listed.lines().skip(1).map(ends));
    assert_eq!(rows, ["serve full 89d", "brief watch expired"]);
}

#[test]
fn wrong_tokens_end_their_connection_and_shut_no_holder_out() {
    let world = World::new();
    let (_server, address) = serve(&mut serve_command(&world));
    let earlier = dial(&address);
    knock(&earlier).unwrap();
    let owners = world.read(world.stell_home.join("token"));
    let mut stranger = dial(&Address { token: owners, ..address.clone() });
    assert_refused(knock(&stranger), Code::Unauthenticated, "missing or wrong");

    stranger.token = "stell_wrong".into();
    let is_heard = |_: &u32| knock(&stranger).unwrap_err().code() == Code::Unauthenticated;
    let heard = (0..100).take_while(is_heard).count();

    assert!((10..100).contains(&heard), "{heard}");
    knock(&earlier).unwrap();
    knock(&dial(&address)).unwrap();
}

#[test]
fn a_token_is_held_to_its_limits_and_no_other_suffers() {
    let world = World::new();
    let (_server, address) = serve(&mut serve_command(&world));
    let (full, greedy) = (dial(&address), issue(&world, []));
    // One connection would hold the last call back.
    let (first, second) = (dial(&greedy), dial(&greedy));
    let _many = Vec::from_iter((1..128).map(|_| open_stream(&first)));
    let last = open_stream(&second);

    assert_refused(knock(&second), Code::ResourceExhausted, "at most 128 calls");
    knock(&full).unwrap();
    drop(last);
    wait_until("room for a call", || knock(&second).is_ok());

    let long = rpc!(full, SessionServiceClient.create_session(order(&"x".repeat(9 << 20))));
    assert_refused(long, Code::OutOfRange, "at most 8 MiB");
    knock(&full).unwrap();
    assert!(world.sessions().is_empty());
}
