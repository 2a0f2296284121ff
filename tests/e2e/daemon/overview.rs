//! Keeping an eye on all sessions: their changes, and their open questions.

use stell_proto::v1::session_service_client::SessionServiceClient;
use stell_proto::v1::{
    ListQuestionsRequest, SessionState, WatchSessionsRequest, WatchSessionsResponse,
};

use super::client::{Client, creation, rpc};
use crate::harness::*;

#[test]
fn one_stream_and_one_list_show_what_waits_anywhere_until_another_client_answers() {
    let world = World::new();
    let beyond = call("run_shell", json!({ "command": "true", "escalate": "It must." }));
    world.model.script("parent", [task("child")]);
    world.model.script("child", [beyond]);
    world.model.script("curious", [call("ask_user", json!({ "question": "Which?" }))]);
    let client = Client::connect(&world);
    let mut stream =
        rpc!(client, SessionServiceClient.watch_sessions(WatchSessionsRequest {})).unwrap();
    let mut until = |holds: &dyn Fn(&WatchSessionsResponse) -> bool| {
        while !holds(&client.wait(stream.message()).unwrap().unwrap()) {}
    };
    let is = |title: &'static str, state| {
        move |it: &WatchSessionsResponse| {
            it.sessions.iter().any(|it| it.title == title && it.state() == state)
        }
    };
    let open = |session: &str| {
        let request = ListQuestionsRequest { session: session.into() };
        rpc!(client, SessionServiceClient.list_questions(request)).unwrap().questions
    };
    until(&|first| *first == WatchSessionsResponse::default());

    for (prompt, asker) in [("parent", "child"), ("curious", "curious")] {
        rpc!(client, SessionServiceClient.create_session(creation(&world, prompt))).unwrap();
        until(&is(asker, SessionState::Waiting));
    }

    let (parent, child, all) = (world.session("parent").id, world.session("child").id, open(""));
    assert_eq!((all.len(), &all[0].session, &all[0].top), (2, &child, &parent));
    assert_eq!(all[0].permission.as_ref().unwrap().subject, "true");
    assert_eq!(all[1].asked.as_ref().unwrap().text, "Which?");
    assert_eq!(open(&parent), all[..1]);

    world.stell(["deny", &parent]).run().success();
    until(&is("parent", SessionState::Completed));
    assert_eq!(open(""), all[1..]);
    world.stell(["delete", &parent]).run().success();
    until(&|it| it.deleted.contains(&parent));
}
