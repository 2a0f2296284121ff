//! A request that is sent again does not act again.

use stell_proto::REQUEST_ID;
use stell_proto::v1::memory_service_client::MemoryServiceClient;
use stell_proto::v1::{AddMemoryRequest, ForkRequest, PromptRequest};

use super::*;

/// As `rpc!`, with a request's id.
macro_rules! once {
    ($client:expr, $id:expr, $service:ident.$method:ident($request:expr)) => {{
        let mut request = $client.signed($request);
        request.metadata_mut().insert(REQUEST_ID, $id.parse().unwrap());
        $client
            .wait($service::new($client.channel.clone()).$method(request))
            .map(tonic::Response::into_inner)
    }};
}

#[test]
fn a_session_that_a_kill_has_cut_off_is_made_and_prompted_once() {
    // Its first event, and its prompt.
    for last_event in ["1", "3"] {
        let world = World::new();
        world.model.script("work", [say("Finished.")]);
        let (doomed, address) =
            serve(serve_command(&world).env("STELL_CRASH_AFTER_EVENT", last_event));
        let create =
            |client: Client| once!(client, "a", SessionServiceClient.create_session(order("work")));
        create(dial(&address)).unwrap_err();
        doomed.wait().exits(137);

        let (_next, again) = serve(&mut serve_command(&world));
        let id = create(dial(&again)).unwrap().session.unwrap().id;

        assert_eq!((again.token, again.pin), (address.token, address.pin));
        let session = world.session_by_id(&id);
        session.wait_for("turn.completed");
        assert_eq!((world.sessions().len(), session.all("user.message").len()), (1, 1));
    }
}

#[test]
fn a_retry_gets_the_first_answer_and_starts_no_turn_even_after_a_kill() {
    let world = World::new();
    world.model.script("work", [say("One."), say("Two."), say("Three.")]);
    let (_server, address) = serve(&mut serve_command(&world));
    let client = dial(&address);
    let memory = || AddMemoryRequest { text: "Prices are in cents.".into(), ..Default::default() };
    let added = once!(client, "a", MemoryServiceClient.add_memory(memory())).unwrap();
    assert_eq!(once!(client, "a", MemoryServiceClient.add_memory(memory())).unwrap(), added);
    let other = AddMemoryRequest { text: "Prices are net.".into(), ..Default::default() };
    let reused = once!(client, "a", MemoryServiceClient.add_memory(other)).unwrap_err();
    assert_contains(reused.message(), "another request has had this");

    world.exec("work").success();
    let session = world.session("work");
    let prompt = |client: &Client, id: &str| {
        let (session, prompt) = (session.id.clone(), order("more").prompt);
        once!(
            client,
            id,
            SessionServiceClient.prompt(PromptRequest { session, prompt, caller: None })
        )
    };
    let fork = |client: &Client| {
        let request = ForkRequest { session: session.id.clone() };
        once!(client, "b", SessionServiceClient.fork(request)).unwrap().session.unwrap().id
    };
    prompt(&client, "b").unwrap();
    wait_until("the second turn", || session.all("turn.completed").len() == 2);
    let forked = fork(&client);

    world.kill_supervisor();
    let (_next, address) = serve(&mut serve_command(&world));
    let client = dial(&address);

    prompt(&client, "b").unwrap();
    assert_eq!((session.all("turn.started").len(), fork(&client)), (2, forked));
    prompt(&client, "c").unwrap();
    assert_eq!(session.all("turn.started").len(), 3);
}
