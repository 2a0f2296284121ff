//! Watchers, however slow, get each numbered event once and hold up nobody.

use std::iter;

use stell_proto::v1::WatchRequest;
use stell_proto::v1::session_service_client::SessionServiceClient;

use super::client::Client;
use crate::harness::*;

/// A session's events with those of its subagents, which ran one at a time, where they happened.
fn with_descendants(world: &World, session: &Session) -> Vec<Event> {
    let expand = |event: Event| {
        let child =
            (event.kind == "task.started").then(|| world.session_by_id(event.text("child")));
        iter::once(event).chain(child.into_iter().flat_map(|it| with_descendants(world, &it)))
    };
    session.events().into_iter().flat_map(expand).collect()
}

#[test]
fn a_watcher_that_does_not_read_stalls_nothing_and_misses_no_numbered_event() {
    let (world, gate) = (World::new(), Gate::new());
    // Far more than the socket's buffers and the supervisor's queue hold.
    let flood = || iter::repeat_n(say("word ".repeat(1500)).and(shell("seq 9000")), 5);
    world.model.script("lead", iter::once(task("help").held(&gate)).chain(flood()));
    world.model.script("help", flood().chain([task("assist")]));
    world.model.script("assist", flood());
    let session = world.detach("lead");
    let client = Client::connect(&world);
    let watch = WatchRequest {
        session: session.id.clone(),
        follow: true,
        descendants: true,
        ..Default::default()
    };
    let mut sessions = SessionServiceClient::new(client.channel.clone());
    let mut stream = client.wait(sessions.watch(client.signed(watch))).unwrap().into_inner();

    gate.open();
    session.wait_for("turn.completed");

    let received = iter::from_fn(|| client.wait(stream.message()).unwrap()?.event);
    let mut numbered = received.filter(|event| event.seq > 0).map(|it| (it.session, it.seq));
    for logged in with_descendants(&world, &session) {
        assert_eq!(numbered.next(), Some((logged.session, logged.seq.unwrap())));
    }
}

#[test]
fn log_follow_starts_after_a_given_event_and_goes_on_into_the_next_turn() {
    let world = World::new();
    world.model.script("first", [say("One."), say("Two.")]);
    world.exec("first").success();
    let session = world.session("first");

    let follower = world.stell(["log", &session.id, "--json", "--follow", "--after", "2"]).start();
    wait_until("the first turn", || follower.stdout().contains("turn.completed"));
    world.stell(["exec", "--session", &session.id, "second"]).run().success();

    let followed = || Event::parse_lines(&follower.stdout());
    wait_until("the second turn", || followed().last() == session.events().last());
    assert_eq!(followed(), session.events()[2..]);
}
