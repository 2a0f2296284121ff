//! Fallbacks, the breaker, the limit on concurrent requests, and connections.

use std::sync::Arc;

use tokio::sync::Notify;

use super::server::Ending;
use super::*;

const CHAT: Api = Api::OpenAiChat;

/// The bench's route, and after it one to a spare server.
async fn with_spare(bench: &Bench, answer: Answer) -> (Server, [Route; 2]) {
    let spare = Server::start([answer]).await;
    let route = resolve_as("spare/m", &table(Api::Anthropic, &spare, ""), &[]).unwrap();
    (spare, [bench.route.clone(), route])
}

#[tokio::test]
async fn a_fallback_takes_over_and_the_open_breaker_spares_the_next_request() {
    let answers =
        [Answer::brief(503), Answer::brief(503), Answer::brief(503), samples::answer(CHAT)];
    let bench = Bench::new(CHAT, "", answers).await;
    let (_spare, routes) = with_spare(&bench, samples::answer(Api::Anthropic)).await;
    for _ in 0..2 {
        assert_eq!(bench.ask_along(&routes, &hello()).await.unwrap().model, "spare/m");
        assert_eq!(bench.server.requests().len(), 3);
        assert_holds(bench.waits().pop().unwrap().0, "switching to spare/m");
    }

    // A request with no fallback still tries, and its success closes the breaker.
    bench.ask(&hello()).await.unwrap();
    assert_eq!(bench.ask_along(&routes, &hello()).await.unwrap().model, "local/m");
}

#[tokio::test]
async fn an_overflow_is_left_to_the_caller() {
    let bench = Bench::new(CHAT, "", [Answer::new(400, "prompt is too long")]).await;
    let (spare, routes) = with_spare(&bench, samples::answer(Api::Anthropic)).await;
    assert!(bench.ask_along(&routes, &hello()).await.unwrap_err().is_overflow());
    assert!(spare.requests().is_empty());
}

#[tokio::test]
async fn when_all_fail_each_failure_is_told() {
    let bench = Bench::new(CHAT, "", [Answer::new(402, "no credit")]).await;
    let (_spare, routes) = with_spare(&bench, Answer::new(404, "no such model")).await;
    let error = bench.ask_along(&routes, &hello()).await.unwrap_err();
    assert_holds(&error, "no credit");
    assert_holds(&error, "no such model");
}

/// Holds one request open, and checks that another queues until the first is cancelled.
async fn assert_one_at_a_time(bench: &Bench, requests_until_stall: usize) {
    let (request, routes, queued) = (hello(), [bench.route.clone()], Notify::new());
    let watcher = |progress| {
        if let Progress::Waiting { reason, .. } = progress
            && reason.contains("takes 1 at a time")
        {
            queued.notify_one();
        }
    };
    let mut first = Box::pin(bench.ask(&request));
    tokio::select! {
        _ = &mut first => panic!("the first request should stall"),
        () = bench.server.until(|seen| seen.requests.len() == requests_until_stall) => {}
    }
    let mut second = Box::pin(bench.gateway.generate(&routes, &request, &watcher));
    tokio::select! {
        _ = &mut second => panic!("the second request should queue"),
        () = queued.notified() => drop(first),
    }
    second.await.unwrap();
}

#[tokio::test]
async fn the_limit_in_the_settings_queues_requests() {
    let answers = [Answer::ok("").ending(Ending::Stall), samples::answer(CHAT)];
    assert_one_at_a_time(&Bench::new(CHAT, "max_concurrent_requests = 1", answers).await, 1).await;
}

#[tokio::test]
async fn a_429_brings_a_limit() {
    let answers = [Answer::brief(429), Answer::ok("").ending(Ending::Stall), samples::answer(CHAT)];
    assert_one_at_a_time(&Bench::new(CHAT, "", answers).await, 2).await;
}

#[tokio::test]
async fn requests_run_together_and_dropping_them_closes_their_connections() {
    let bench = Arc::new(Bench::new(CHAT, "", [Answer::ok(": hi\n").ending(Ending::Stall)]).await);
    let mut requests = tokio::task::JoinSet::new();
    for bench in std::iter::repeat_n(Arc::clone(&bench), 20) {
        requests.spawn(async move { bench.ask(&hello()).await });
    }
    bench.server.until(|seen| seen.requests.len() == 20).await;
    drop(requests);
    bench.server.until(|seen| seen.closed == 20).await;
}

#[tokio::test]
async fn connections_are_reused() {
    let bench = Bench::sample(CHAT, "").await;
    for _ in 0..10 {
        bench.ask(&hello()).await.unwrap();
    }
    // A request may start just before the last one's connection is free.
    assert!(bench.server.connections() <= 3, "{}", bench.server.connections());
}
