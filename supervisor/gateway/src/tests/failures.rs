//! What follows each kind of failure.

use std::time::{Duration, SystemTime};

use serde_json::json;
use stell_proto::Problem;
use tokio::net::TcpSocket;

use super::samples::{APIS, TEXT};
use super::server::Ending;
use super::*;
use crate::ErrorKind;

const CHAT: Api = Api::OpenAiChat;

fn complaint(status: u16, error: Value) -> Answer {
    Answer::new(status, json!({ "error": error }))
}

/// The error that an answer ends in, and how many requests it took of the two allowed.
async fn failure(api: Api, answer: Answer) -> (Error, usize) {
    let bench = Bench::new(api, "max_retries = 1", [answer]).await;
    (bench.ask(&hello()).await.unwrap_err(), bench.server.requests().len())
}

#[tokio::test]
async fn a_complaint_after_status_200_is_an_error_in_the_servers_words() {
    let error = json!({ "error": { "message": "out of memory" } });
    let start = format!("data: {}\n\n", samples::delta(json!({ "content": "Hi" })));
    for (api, body) in [
        (CHAT, format!("{start}data: {error}\n\ndata: [DONE]\n\n")),
        (CHAT, format!("{start}error: {}\n\n", error["error"])),
        (CHAT, format!("{start}event: error\ndata: out of memory\n\n")),
        (CHAT, format!("{error:#}")),
        (
            Api::OpenAiResponses,
            format!("data: {}", json!({ "type": "error", "message": "out of memory" })),
        ),
        (
            Api::OpenAiResponses,
            format!("data: {}", json!({ "type": "response.failed", "response": error })),
        ),
        (Api::Gemini, format!("[{error:#}]")),
        (Api::Ollama, json!({ "error": "out of memory" }).to_string()),
    ] {
        let bench = Bench::new(api, "max_retries = 0", [Answer::ok(&body)]).await;
        let error = bench.ask(&hello()).await.unwrap_err();
        assert_eq!(error.to_string(), r#"provider "local" failed: out of memory"#, "{body}");
    }
}

#[tokio::test]
async fn a_stream_that_ends_early_is_retried_and_leaves_nothing_behind() {
    let mut trials = tokio::task::JoinSet::new();
    for (api, ending) in
        APIS.into_iter().flat_map(|api| [(api, Ending::Proper), (api, Ending::Cut)])
    {
        trials.spawn(async move {
            let half = Answer::ok(samples::frame(api, &samples::events(api)[..3])).ending(ending);
            let bench = Bench::new(api, "", [half, samples::answer(api)]).await;
            let reply = bench.ask(&hello()).await.unwrap();
            assert_eq!(Vec::from_iter(reply.parts.iter().filter_map(Part::as_text)), [TEXT]);
            assert_eq!((calls(&reply).len(), bench.server.requests().len()), (2, 2), "{api:?}");
        });
    }
    trials.join_all().await;
}

#[tokio::test]
async fn a_connection_that_breaks_after_the_finish_costs_nothing() {
    let answer = Answer::ok(format!("data: {}\n\n", samples::finish("stop"))).ending(Ending::Cut);
    Bench::new(CHAT, "max_retries = 0", [answer]).await.ask(&hello()).await.unwrap();
}

#[tokio::test]
async fn only_passing_failures_are_retried() {
    for status in [408, 409, 429, 500, 502, 503, 529] {
        assert_eq!(failure(CHAT, Answer::brief(status)).await.1, 2, "{status}");
    }
    for status in [307, 400, 401, 402, 403, 404, 422] {
        assert_eq!(failure(CHAT, Answer::brief(status)).await.1, 1, "{status}");
    }
    assert_eq!(failure(CHAT, Answer::brief(500).header("x-should-retry", "false")).await.1, 1);
    assert_eq!(failure(CHAT, Answer::brief(400).header("x-should-retry", "true")).await.1, 2);
}

#[tokio::test]
async fn the_servers_delay_is_the_one_that_is_waited() {
    let answers = [
        Answer::new(429, "").header("retry-after", "0.02"),
        Answer::new(429, "").header("retry-after", "9").header("retry-after-ms", "30"),
        complaint(429, json!({ "details": [{}, { "retryDelay": "0.040s" }] })),
        samples::answer(CHAT),
    ];
    let bench = Bench::new(CHAT, "", answers).await;
    bench.ask(&hello()).await.unwrap();
    let delays: Vec<_> =
        bench.waits().into_iter().map(|(_, delay)| delay.unwrap().as_millis()).collect();
    assert_eq!(delays, [20, 30, 40]);
}

#[tokio::test]
async fn a_delay_of_hours_is_reported_and_not_waited() {
    let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
    let (error, requests) =
        failure(CHAT, Answer::new(429, "").header("retry-after", &tomorrow)).await;
    assert_holds(error.hint().unwrap(), "try again in 8");
    assert_eq!(requests, 1);
}

#[tokio::test]
async fn an_empty_quota_fails_at_once() {
    for error in [
        json!({ "type": "insufficient_quota" }),
        json!({ "details": { "error_code": "enforced_spend_limit_reached" } }),
        json!({ "details": [{ "violations": [{ "quotaId": "RequestsPerDayPerProject" }] }] }),
    ] {
        let (error, requests) = failure(CHAT, complaint(429, error)).await;
        assert_holds(error, "has no quota left");
        assert_eq!(requests, 1);
    }
}

#[tokio::test]
async fn each_providers_overflow_is_recognised() {
    for answer in [
        complaint(400, json!({ "code": "context_length_exceeded" })),
        complaint(400, json!({ "type": "exceed_context_size_error" })),
        complaint(400, json!({ "message": "prompt is too long: 200001 tokens" })),
        complaint(
            400,
            json!({ "message": "The input exceeds the maximum number of tokens allowed" }),
        ),
        complaint(500, json!("the input length exceeds the context length")),
        complaint(200, json!({ "code": "context_length_exceeded" })),
    ] {
        let (error, requests) = failure(CHAT, answer).await;
        assert!(error.is_overflow() && requests == 1, "{error}");
    }
    assert!(!failure(CHAT, complaint(400, json!("no such field"))).await.0.is_overflow());
}

#[tokio::test]
async fn silence_is_shown_and_has_one_limit_before_the_first_byte_and_one_after() {
    let trial = async |setting: &str, body: &str| {
        let settings = format!("{setting} = 1\nmax_retries = 0");
        let bench = Bench::new(CHAT, &settings, [Answer::ok(body).ending(Ending::Stall)]).await;
        assert_holds(bench.ask(&hello()).await.unwrap_err().hint().unwrap(), setting);
        assert_eq!(bench.waits(), [("local/m is silent; waiting up to 1 s".to_owned(), None)]);
    };
    tokio::join!(trial("first_byte_timeout_s", ""), trial("idle_timeout_s", ": hello\n\n"));
}

#[tokio::test]
async fn an_endless_complaint_is_cut_to_one_safe_line() {
    let answer = Answer::new(400, "\u{1b}[2Jé\n".repeat(1000)).ending(Ending::Never);
    let message = failure(CHAT, answer).await.0.to_string();
    assert!(message.len() < 700 && !message.contains(char::is_control), "{message}");
}

#[tokio::test]
async fn a_web_page_points_at_the_address() {
    let (error, requests) = failure(CHAT, Answer::ok("<!doctype html>\n<p>Welcome")).await;
    assert_holds(error.hint().unwrap(), "providers.local.base_url");
    assert_eq!(requests, 1);
}

/// Bound but not listening, so that nobody else can take it.
fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let origin = format!("http://{}", socket.local_addr().unwrap());
    (socket, origin)
}

#[tokio::test]
async fn an_unreachable_server_gets_all_retries_only_in_the_middle_of_a_turn() {
    let (_socket, origin) = closed_port();
    let table = format!("api = 'openai-chat'\nbase_url = '{origin}'\nmax_retries = 2");
    let retries = async |request| {
        let bench = Bench::sample(CHAT, "").await;
        bench.ask_along(&[resolve(&table, &[]).unwrap()], &request).await.unwrap_err();
        bench.waits().len()
    };
    let midway = request([user([text("Go")]), assistant([call("c", "")]), user([result("c", "")])]);
    let (at_start, midway) = tokio::join!(retries(hello()), retries(midway));
    assert!(at_start < 2 && midway == 2, "{at_start} {midway}");
}

#[tokio::test]
async fn an_unreachable_server_is_named_with_what_to_do() {
    let (_socket, origin) = closed_port();
    let route = resolve(&format!("api = 'openai-chat'\nbase_url = '{origin}/v1'"), &[]).unwrap();
    let error = Gateway::new().generate(&[route], &hello(), &|_| ()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Connection);
    let message = format!("cannot reach provider \"local\" at {origin}: connection refused");
    let hint = "start the server, or set providers.local.base_url in ~/.stell/config.toml";
    assert_eq!(Problem::from(error), Problem::failed(message).hint(hint));
}
