//! What a caller hears of a failure, and what a provider sees of a caller that leaves.

use stell_proto::v1::GatewayOutcome;

use super::*;
use crate::tests::server::Ending;

const API: Api = Api::OpenAiChat;

/// The start of a reply, and then silence.
fn stalled() -> Answer {
    let start = samples::delta(json!({ "content": "Once" }));
    Answer::ok(format!("data: {start}\n\n")).ending(Ending::Stall)
}

#[tokio::test]
async fn a_failure_before_the_first_byte_has_its_status_in_the_callers_format() {
    let complaint = |status, code: &str| Answer::new(status, json!({ "error": { "code": code } }));
    for (answer, (status, code), (their_status, kind), may_retry) in [
        (Answer::brief(429), (429, "rate_limit_exceeded"), (429, "rate_limit_error"), true),
        (Answer::brief(503), (502, "server_error"), (502, "api_error"), true),
        (
            complaint(429, "insufficient_quota"),
            (429, "insufficient_quota"),
            (402, "billing_error"),
            false,
        ),
        (complaint(401, KEY), (502, "server_error"), (502, "api_error"), false),
        (complaint(404, ""), (404, "model_not_found"), (404, "not_found_error"), false),
        (
            complaint(400, "exceed_context_size"),
            (400, "context_length_exceeded"),
            (400, "invalid_request_error"),
            false,
        ),
    ] {
        let local = Local::new(API, "max_retries = 0", [answer]).await;
        let heard = local.ask(RESPONSES, json!({ "stream": true })).await;
        assert_eq!(heard.json(status)["error"]["code"], code);
        assert_holds(&heard.head, &format!("x-should-retry: {may_retry}"));
        assert!(!heard.body.contains(KEY));
        assert_eq!(local.ask(MESSAGES, json!({})).await.json(their_status)["error"]["type"], kind);
        assert!(local.served(2).await.iter().all(|it| it.outcome() == GatewayOutcome::Failed));
    }
}

#[tokio::test]
async fn a_short_wait_is_taken_and_a_long_one_is_passed_on() {
    let later = Answer::new(429, "").header("retry-after", "42.5");
    let local = Local::new(API, "", [Answer::brief(503), samples::answer(API), later]).await;

    assert_holds(local.ask(CHAT, json!({ "stream": true })).await.body, "data: [DONE]");
    let heard = local.ask(CHAT, json!({})).await;

    assert_eq!(heard.status, 429);
    assert_holds(&heard.head, "retry-after: 43\r\nretry-after-ms: 42500");
}

#[tokio::test]
async fn a_stream_names_the_fallback_that_answers() {
    let models = [("local/m", API), ("spare/m", API)];
    let local = Local::with_models(&models, "", [Answer::new(404, ""), samples::answer(API)]).await;
    let events = local.ask(MESSAGES, json!({ "stream": true })).await.events();
    assert_eq!(events[0]["message"]["model"], "spare/m");
    assert_eq!(local.served(1).await[0].model, "spare/m");
}

#[tokio::test]
async fn images_that_a_provider_refuses_are_not_left_out() {
    let answers = [Answer::new(400, "image_url is not supported"), samples::answer(API)];
    let local = Local::new(API, "", answers).await;
    let part = json!({ "type": "input_image", "image_url": "data:image/png;base64,UE5H" });
    let input = json!({ "input": [{ "role": "user", "content": [part] }] });
    assert_holds(local.ask(RESPONSES, input).await.json(400), "image_url is not supported");
}

#[tokio::test]
async fn broken_arguments_are_never_passed_off_as_none() {
    let ending_in = |reason: &str| {
        let function = json!({ "name": "clean", "arguments": r#"{"only":b}"# });
        let call = samples::delta(json!({ "tool_calls": [{ "index": 0, "function": function }] }));
        [Answer::ok(samples::frame(API, &[call, samples::finish(reason)]))]
    };
    let local = Local::new(API, "", ending_in("stop")).await;
    assert_holds(local.ask(MESSAGES, json!({})).await.json(502), "no JSON object");
    assert_holds(local.ask(CHAT, json!({})).await.json(200), "only");

    let local = Local::new(API, "", ending_in("length")).await;
    assert_eq!(local.ask(MESSAGES, json!({})).await.json(200)["stop_reason"], "max_tokens");
}

#[tokio::test]
async fn a_stream_that_breaks_off_ends_in_its_formats_error_and_is_not_started_again() {
    let trial = async |path: &str, place: &str, expected: &str| {
        let local = Local::new(API, "idle_timeout_s = 1", [stalled(), samples::answer(API)]).await;
        let heard = local.ask(path, json!({ "stream": true })).await;
        assert_holds(&heard.body, "Once");
        assert_eq!(heard.events().last().unwrap().pointer(place).unwrap(), expected, "{heard:#?}");
        assert_eq!(local.upstream.requests().len(), 1);
        assert_eq!(local.served(1).await[0].outcome(), GatewayOutcome::Failed);
    };
    tokio::join!(
        trial(CHAT, "/error/type", "server_error"),
        trial(RESPONSES, "/type", "response.failed"),
        trial(MESSAGES, "/error/type", "api_error"),
    );
}

#[tokio::test]
async fn a_caller_that_hangs_up_cancels_the_request_upstream() {
    let silent = || Answer::ok("").ending(Ending::Stall);
    for (is_streamed, answer, has_begun) in
        [(true, stalled(), true), (true, silent(), false), (false, stalled(), false)]
    {
        let local = Local::new(API, "", [answer]).await;
        let mut socket = local.begin(CHAT, &greeting(CHAT, json!({ "stream": is_streamed }))).await;
        local.upstream.until(|seen| seen.requests.len() == 1 && seen.closed == 0).await;
        if has_begun {
            socket.read_u8().await.unwrap();
        }

        drop(socket);

        local.upstream.until(|seen| seen.closed == 1).await;
        assert_eq!(local.served(1).await[0].outcome(), GatewayOutcome::Cancelled);
    }
}

#[tokio::test]
async fn the_end_of_the_gateway_ends_its_requests() {
    let local = Local::new(API, "", [stalled()]).await;
    let _socket = local.begin(CHAT, &greeting(CHAT, json!({}))).await;
    local.upstream.until(|seen| seen.requests.len() == 1).await;

    local.task.abort();

    local.upstream.until(|seen| seen.closed == 1).await;
}
