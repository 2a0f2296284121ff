//! The public API, as another program meets it.

use futures::stream;
use stell_proto::v1::checkpoint_service_client::CheckpointServiceClient;
use stell_proto::v1::event::Data;
use stell_proto::v1::session_service_client::SessionServiceClient;
use stell_proto::v1::supervisor_service_client::SupervisorServiceClient;
use stell_proto::v1::{
    CreateSessionRequest, ListCheckpointsRequest, ListSessionsRequest, StopRequest, WatchRequest,
};
use tonic::{Code, Request};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;
use tonic_reflection::pb::v1::server_reflection_response::MessageResponse;

use super::client::{Client, creation, with_token};
use crate::harness::*;

#[test]
fn a_program_can_run_a_turn_and_watch_it() {
    let world = World::new();
    world.model.script("greet", [write_file("greeting", "hello"), say("Greeted.")]);
    let client = Client::connect(&world);
    let mut sessions = SessionServiceClient::new(client.channel.clone());

    let answer = client.wait(async {
        let created = sessions.create_session(client.signed(creation(&world, "greet"))).await;
        let session = created.unwrap().into_inner().session.unwrap().id;
        let watch = WatchRequest { session, follow: true, ..Default::default() };
        let mut stream = sessions.watch(client.signed(watch)).await.unwrap().into_inner();
        loop {
            let event = stream.message().await.unwrap().unwrap().event.unwrap();
            if let Some(Data::TurnCompleted(turn)) = event.data {
                break turn.answer;
            }
        }
    });

    assert_eq!(answer, "Greeted.");
    assert_eq!(world.read("greeting"), "hello");
}

#[test]
fn every_service_needs_the_whole_token() {
    let world = World::new();
    let client = Client::connect(&world);
    let mut sessions = SessionServiceClient::new(client.channel.clone());
    let mut supervisor = SupervisorServiceClient::new(client.channel.clone());
    let mut checkpoints = CheckpointServiceClient::new(client.channel.clone());
    let list = ListSessionsRequest::default;

    for wrong in ["", &client.token[1..], &client.token[..8], &format!("{}0", client.token)] {
        let of_checkpoints = with_token(wrong, ListCheckpointsRequest::default());
        for refusal in [
            client.wait(sessions.list_sessions(list())).unwrap_err(),
            client.wait(sessions.list_sessions(with_token(wrong, list()))).unwrap_err(),
            client.wait(supervisor.stop(with_token(wrong, StopRequest::default()))).unwrap_err(),
            client.wait(checkpoints.list_checkpoints(of_checkpoints)).unwrap_err(),
        ] {
            assert_eq!(refusal.code(), Code::Unauthenticated);
        }
    }

    client.wait(sessions.list_sessions(client.signed(list()))).unwrap();
    assert!(client.token.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it)));
}

#[test]
fn health_needs_no_token() {
    let world = World::new();
    let client = Client::connect(&world);

    let mut health = HealthClient::new(client.channel.clone());
    let reply = client.wait(health.check(HealthCheckRequest::default())).unwrap();

    assert_eq!(reply.get_ref().status(), ServingStatus::Serving);
}

#[test]
fn reflection_lists_the_public_services_to_those_with_the_token() {
    let world = World::new();
    let client = Client::connect(&world);
    let mut reflection = ServerReflectionClient::new(client.channel.clone());
    let question = || {
        let message_request = Some(MessageRequest::ListServices(String::new()));
        stream::iter([ServerReflectionRequest { message_request, ..Default::default() }])
    };

    let refusal = client.wait(reflection.server_reflection_info(Request::new(question())));
    let replies = client.wait(reflection.server_reflection_info(client.signed(question())));

    assert_eq!(refusal.unwrap_err().code(), Code::Unauthenticated);
    let reply = client.wait(replies.unwrap().get_mut().message()).unwrap().unwrap();
    let Some(MessageResponse::ListServicesResponse(list)) = reply.message_response else {
        panic!("not a list of services: {reply:?}");
    };
    let mut names: Vec<_> = list.service.into_iter().map(|service| service.name).collect();
    names.retain(|name| name.starts_with("stell."));
    names.sort();
    let protos = files_under(concat!(env!("CARGO_MANIFEST_DIR"), "/proto/stell/v1"));
    let text: String = protos.iter().map(|file| world.read(file)).collect();
    let declared = text.lines().filter_map(|line| line.strip_prefix("service ")?.split(' ').next());
    let mut public: Vec<_> = declared.map(|name| format!("stell.v1.{name}")).collect();
    public.sort();
    assert_eq!(names, public);
}

#[test]
fn a_request_that_the_command_line_would_never_send_is_refused() {
    let world = World::new();
    let client = Client::connect(&world);
    let mut sessions = SessionServiceClient::new(client.channel.clone());
    let mut relative = creation(&world, "greet");
    relative.caller.as_mut().unwrap().directory = ".".into();

    for request in [CreateSessionRequest::default(), creation(&world, " \n"), relative] {
        let refusal = client.wait(sessions.create_session(client.signed(request))).unwrap_err();
        assert_eq!(refusal.code(), Code::InvalidArgument, "{refusal}");
    }

    assert!(world.sessions().is_empty());
}

#[test]
fn pages_of_sessions_add_up_to_the_whole_list() {
    let world = World::new();
    let client = Client::connect(&world);
    let mut sessions = SessionServiceClient::new(client.channel.clone());
    for _ in 0..5 {
        let request = CreateSessionRequest { prompt: None, ..creation(&world, "") };
        client.wait(sessions.create_session(client.signed(request))).unwrap();
    }
    let mut page = |page_size, page_token: &str| {
        let request =
            ListSessionsRequest { page_size, page_token: page_token.into(), ..Default::default() };
        client.wait(sessions.list_sessions(client.signed(request))).unwrap().into_inner()
    };

    let first = page(3, "");
    let second = page(3, &first.next_page_token);

    assert_eq!((first.sessions.len(), second.sessions.len()), (3, 2));
    assert_eq!(second.next_page_token, "");
    assert_eq!([first.sessions, second.sessions].concat(), page(0, "").sessions);
}
