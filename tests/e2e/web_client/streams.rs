//! Events as SSE: none is lost or repeated, whichever end goes away.

use nix::sys::signal::Signal;

use super::http::{Message, Web};
use crate::harness::*;

type Place = (String, u64);

fn events(message: &Message) -> impl Iterator<Item = &Value> {
    message.data.as_array().into_iter().flatten()
}

fn numbered(messages: &[Message]) -> Vec<Place> {
    let place = |event: &Value| Some((event["session"].as_str()?.into(), event["seq"].as_u64()?));
    messages.iter().flat_map(events).filter_map(place).collect()
}

/// Reads up to the first message of which `is_last` holds, and that too.
fn until(
    stream: &mut impl Iterator<Item = Message>,
    is_last: impl Fn(&Message) -> bool,
) -> Vec<Message> {
    let mut messages = Vec::new();
    while !messages.last().is_some_and(&is_last) {
        messages.push(stream.next().expect("the stream goes on"));
    }
    messages
}

fn ends(session: &Session) -> impl Fn(&Message) -> bool {
    |it| events(it).any(|event| event["type"] == "turn.completed" && event["session"] == session.id)
}

/// Each event of each log has come once and in order, up to the end of its turn at least.
#[track_caller]
fn assert_whole(world: &World, seen: &[Place]) {
    for session in world.sessions() {
        let seqs = Vec::from_iter(seen.iter().filter(|it| it.0 == session.id).map(|it| it.1));
        assert_eq!(seqs, Vec::from_iter(1..=seqs.len() as u64));
        assert!(seqs.last().copied() >= session.only("turn.completed").seq);
    }
}

/// A lead whose two subagents wait at the gate.
fn held_tree(world: &World, web: &Web, gate: &Gate) -> Session {
    world.model.script("lead", [tasks(["one", "two"]), say("Both done.")]);
    for name in ["one", "two"] {
        world.model.script(name, [shell("true"), say("Done.").held(gate)]);
    }
    let session = web.create(world, "lead");
    gate.wait_for(2);
    session
}

#[test]
fn a_stream_is_resumed_by_its_last_id_in_the_middle_of_the_subagents_work() {
    let (world, gate) = (World::new(), Gate::new());
    let web = Web::start(&world);
    let session = held_tree(&world, &web, &gate);
    let path = format!("/api/sessions/{}/events?after=0", session.id);
    let past = until(&mut web.get(&path).messages(), |it| it.name == "caught_up");
    let id = past.iter().rev().find_map(|it| it.id.clone()).unwrap();

    let headers = [&*web.bearer(), &format!("Last-Event-ID: {id}")];
    let mut resumed = web.send(&format!("GET {path}"), &headers, "").messages();
    let mut rest = until(&mut resumed, |it| it.name == "caught_up");
    gate.open();
    rest.extend(until(&mut resumed, ends(&session)));

    assert_whole(&world, &[numbered(&past), numbered(&rest)].concat());
    assert!(rest.iter().flat_map(events).any(|event| event["type"] == "model.delta"));
    assert_lacks(rest.last().unwrap().id.as_ref().unwrap(), ",");
    // The same cursor serves once the subagents have ended.
    let late = format!("/api/sessions/{}/events?follow=false&after={id}", session.id);
    let late = Vec::from_iter(web.get(&late).messages());
    assert_whole(&world, &[numbered(&past), numbered(&late)].concat());
    assert_eq!(late.last().unwrap().name, "end");
}

#[test]
fn a_stream_goes_on_when_the_supervisor_is_killed_and_so_does_the_turn() {
    let (world, gate) = (World::new(), Gate::new());
    let web = Web::start(&world);
    let session = held_tree(&world, &web, &gate);
    let mut stream = web.get(&format!("/api/sessions/{}/events", session.id)).messages();
    let mut seen = until(&mut stream, |it| it.name == "caught_up");

    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    seen.extend(until(&mut stream, |it| it.name == "reconnected"));
    gate.open();
    seen.extend(until(&mut stream, ends(&session)));

    assert_whole(&world, &numbered(&seen));
}

#[test]
fn a_stream_says_that_the_supervisor_was_stopped_and_starts_no_other() {
    let world = World::new();
    world.model.script("greet", [say("Hello.")]);
    let web = Web::start(&world);
    let session = web.create(&world, "greet");
    let mut stream = web.get(&format!("/api/sessions/{}/events", session.id)).messages();
    until(&mut stream, |it| it.name == "caught_up");
    session.wait_for("turn.completed");
    // Once this has come, the stream is surely a live one.
    web.call(&format!("POST /api/sessions/{}/compact", session.id), "").json(200);
    until(&mut stream, |it| events(it).any(|event| event["type"] == "compaction.requested"));

    world.stell(["stop"]).run().success();

    let last = stream.last().unwrap();
    assert_eq!((&*last.name, &last.data["code"]), ("problem", &json!("aborted")));
    assert_eq!(world.supervisor(), None);
}

#[test]
fn text_that_looks_like_the_protocol_stays_text_and_subagents_can_be_left_out() {
    let world = World::new();
    let answer = "a\r\n\nevent: end\ndata: {}\n\n\u{2028}b";
    world.model.script("lead", [task("help"), say(answer)]);
    world.model.script("help", [say("Done.")]);
    world.exec("lead").success();
    let (web, session) = (Web::start(&world), world.session("lead"));

    let path = format!("/api/sessions/{}/events?follow=false&descendants=false", &session.id[..8]);
    let messages = Vec::from_iter(web.get(&path).messages());

    assert!(numbered(&messages).iter().all(|it| it.0 == session.id));
    assert!(messages.iter().flat_map(events).any(|event| event["data"]["answer"] == answer));
    assert_eq!(messages.iter().filter(|it| it.name == "end").count(), 1);
}

#[test]
fn the_list_of_sessions_is_live_and_its_stream_breaks_off_with_the_supervisor() {
    let world = World::new();
    let web = Web::start(&world);
    let mut stream = web.get("/api/session-updates").messages();
    assert_eq!(stream.next().unwrap().data, json!({"sessions": [], "deleted": []}));

    let id = web.call("POST /api/sessions", "").json(200)["session"]["id"].take();
    let at = format!("/api/sessions/{}", id.as_str().unwrap());
    web.call(&format!("PATCH {at}"), json!({"title": "Named"})).json(200);
    until(&mut stream, |it| it.data["sessions"][0]["title"] == "Named");
    web.call(&format!("DELETE {at}"), "").json(200);
    until(&mut stream, |it| it.data["deleted"][0] == id);

    // With no last event, a browser connects again.
    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    assert!(stream.all(|it| it.name.is_empty()));
}
