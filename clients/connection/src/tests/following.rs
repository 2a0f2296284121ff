//! Following events across breaks.

use std::collections::BTreeMap;

use futures::StreamExt;
use futures::stream::BoxStream;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Caller, Event, ModelDelta, TaskEnded, TaskStarted};
use tonic::{Code, Status};

use super::fake::{Fake, Then};
use crate::follow::{MAX_BREAKS, MAX_FRUITLESS_BREAKS};
use crate::{Extent, Update, Watch};

type Updates = BoxStream<'static, Result<Update, Problem>>;

fn event(session: &str, seq: u64) -> Event {
    Event::new(&session.parse().unwrap(), seq, Data::ModelDelta(ModelDelta::default()))
}

fn started(seq: u64, child: &str) -> Event {
    let task = TaskStarted { child: child.to_owned(), ..Default::default() };
    Event { data: Some(Data::TaskStarted(task)), ..event("top", seq) }
}

fn ended(seq: u64, child: &str) -> Event {
    let task = TaskEnded { child: child.to_owned(), ..Default::default() };
    Event { data: Some(Data::TaskEnded(task)), ..event("top", seq) }
}

async fn follow(extent: Extent, streams: Vec<(Vec<Event>, Then)>) -> (Fake, Updates) {
    let fake = Fake::new();
    fake.listen("supervisor.sock");
    fake.state.lock().unwrap().streams = streams.into();
    let connection = fake.connector("exit 1").connect().await.unwrap();
    let caller = Some(Caller::default());
    let watch = Watch { session: "top".into(), after_seq: 0, descendants: true, extent, caller };
    (fake, connection.follow(watch))
}

async fn hear(updates: &mut Updates, count: usize) -> String {
    let describe = |update: Result<Update, Problem>| match update {
        Ok(Update::Event(event)) => format!("{}{}", event.session, event.seq),
        Ok(Update::Notice(notice) | Update::Lost(notice)) => notice,
        Ok(Update::CaughtUp) => "caught-up".to_owned(),
        Ok(Update::Reconnected(_)) => "reconnected".to_owned(),
        Err(problem) => format!("{:?}", problem.code),
    };
    updates.take(count).map(describe).collect::<Vec<_>>().await.join(" ")
}

#[tokio::test]
async fn after_a_kill_each_session_goes_on_from_its_last_event() {
    let before =
        vec![started(1, "a"), started(2, "b"), event("a", 1), event("b", 1), ended(3, "a")];
    let after = vec![ended(3, "a"), event("b", 1), event("b", 0), event("b", 2), event("top", 4)];
    let streams = vec![(before, Then::Wait), (after, Then::Wait)];
    let (fake, mut updates) = follow(Extent::Live, streams).await;
    assert_eq!(hear(&mut updates, 5).await, "top1 top2 a1 b1 top3");

    fake.die();
    assert_eq!(hear(&mut updates, 4).await, "reconnected b0 b2 top4");
    let again = fake.state.lock().unwrap().watches.remove(1);
    assert_eq!(again.after_seq, 3);
    assert_eq!(again.descendants_after_seq, BTreeMap::from([("b".to_owned(), 1)]));
    assert!(again.caller.is_some());
}

#[tokio::test]
async fn a_supervisor_that_was_told_to_stop_is_not_started_again() {
    let streams = vec![(vec![], Then::Fail(Status::aborted("stopped")))];
    let (_fake, mut updates) = follow(Extent::Live, streams).await;
    assert_eq!(hear(&mut updates, 9).await, "Aborted");
}

#[tokio::test]
async fn breaks_without_progress_end_in_an_error() {
    let streams = (0..MAX_BREAKS).map(|_| (vec![], Then::Fail(Status::unavailable("gone"))));
    let (fake, updates) = follow(Extent::Live, streams.collect()).await;
    let problem = updates.collect::<Vec<_>>().await.pop().unwrap().unwrap_err();
    assert_eq!(problem.code, Code::Unavailable);
    assert!(problem.hint.unwrap().contains("stell attach top"));
    assert_eq!(fake.state.lock().unwrap().watches.len(), MAX_BREAKS as usize);
}

#[tokio::test]
async fn breaks_with_progress_between_them_are_all_survived() {
    let count = 2 * MAX_BREAKS as usize;
    let streams = (1..=count).map(|seq| (vec![event("top", seq as u64)], Then::End));
    let (_fake, mut updates) = follow(Extent::Live, streams.collect()).await;
    assert!(hear(&mut updates, 2 * count - 1).await.ends_with(&format!("top{count}")));
}

#[tokio::test]
async fn recoveries_that_log_events_and_never_get_a_reply_end_in_an_error() {
    let limit = u64::from(MAX_FRUITLESS_BREAKS);
    let reply =
        Event { data: Some(Data::ModelCompleted(Default::default())), ..event("top", limit) };
    let events =
        (1..3 * limit).map(|seq| if seq == limit { reply.clone() } else { event("top", seq) });
    let (fake, updates) =
        follow(Extent::Live, events.map(|it| (vec![it], Then::End)).collect()).await;
    let problem = updates.collect::<Vec<_>>().await.pop().unwrap().unwrap_err();
    assert!(problem.message.contains("20 times in a row"), "{problem}");
    assert_eq!(fake.state.lock().unwrap().watches.len() as u64, 2 * limit - 1);
}

#[tokio::test]
async fn the_past_is_told_from_the_present() {
    let streams = vec![(vec![event("top", 1)], Then::End), (vec![event("top", 2)], Then::Wait)];
    let (fake, mut updates) = follow(Extent::StoredThenLive, streams).await;
    assert_eq!(hear(&mut updates, 3).await, "top1 caught-up top2");
    let watches = &fake.state.lock().unwrap().watches;
    let asked: Vec<_> = watches.iter().map(|watch| (watch.after_seq, watch.follow)).collect();
    assert_eq!(asked, [(0, false), (1, true)]);
}

#[tokio::test]
async fn a_stored_log_is_followed_to_its_end_and_no_further() {
    let (_fake, mut updates) =
        follow(Extent::Stored, vec![(vec![event("top", 1)], Then::End)]).await;
    assert_eq!(hear(&mut updates, 9).await, "top1");
}
