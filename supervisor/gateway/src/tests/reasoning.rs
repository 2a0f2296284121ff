//! Which reasoning goes back to a model.

use serde_json::json;

use super::samples::{SIGNATURE, THOUGHT, delta, finish, frame};
use super::*;

const SIGNING: [Api; 3] = [Api::OpenAiResponses, Api::Anthropic, Api::Gemini];

/// Takes one step, and returns the request of the next.
async fn step(bench: &Bench, request: ModelRequest) -> ModelRequest {
    let reply = bench.ask(&request).await.unwrap();
    extended(request, &reply)
}

fn signatures(body: &Value) -> usize {
    body.to_string().matches(SIGNATURE).count()
}

#[tokio::test]
async fn plain_reasoning_goes_back_under_its_own_name_unless_that_is_turned_off() {
    for (field, other) in [("reasoning_content", "reasoning"), ("reasoning", "reasoning_content")] {
        let events =
            [delta(json!({ field: "Hm." })), delta(json!({ "content": "Yes" })), finish("stop")];
        for (settings, expected) in [("", json!("Hm.")), ("replay_reasoning = false", json!(null))]
        {
            let answer = Answer::ok(frame(Api::OpenAiChat, &events));
            let bench = Bench::new(Api::OpenAiChat, settings, [answer]).await;
            let sent = bench.sent(&step(&bench, hello()).await).await;
            assert_eq!(
                (&sent["messages"][2][field], sent["messages"][2].get(other)),
                (&expected, None)
            );
        }
    }
}

#[tokio::test]
async fn signed_reasoning_goes_back_as_it_came() {
    let summary = json!([{ "type": "summary_text", "text": THOUGHT }]);
    let item = json!({
        "type": "reasoning",
        "id": "rs",
        "summary": summary,
        "encrypted_content": SIGNATURE,
    });
    let thinking = json!({ "type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE });
    for (api, place, expected) in [
        (Api::OpenAiResponses, "/input/1", item),
        (Api::OpenAiResponses, "/input/2/phase", json!("commentary")),
        (Api::Anthropic, "/messages/1/content/0", thinking),
        (
            Api::Anthropic,
            "/messages/1/content/1",
            json!({ "type": "redacted_thinking", "data": "b3BhcXVl" }),
        ),
        (Api::Gemini, "/contents/1/parts/1/thoughtSignature", json!(SIGNATURE)),
        (Api::Ollama, "/messages/2/thinking", json!(THOUGHT)),
    ] {
        let bench = Bench::sample(api, "").await;
        let sent = bench.sent(&step(&bench, hello()).await).await;
        assert_eq!(sent.pointer(place), Some(&expected), "{sent}");
    }
}

#[tokio::test]
async fn signatures_that_pass_through_a_chat_server_go_back_too() {
    let detail = |text, signature| {
        let detail =
            json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": signature });
        json!([detail])
    };
    let extra = json!({ "google": { "thought_signature": SIGNATURE } });
    let events = [
        delta(json!({ "reasoning_details": detail("H", None) })),
        delta(json!({ "reasoning_details": detail("m.", Some(SIGNATURE)) })),
        delta(
            json!({ "tool_calls": [{ "function": { "name": "read" }, "extra_content": extra }] }),
        ),
        finish("stop"),
    ];
    let bench =
        Bench::new(Api::OpenAiChat, "", [Answer::ok(frame(Api::OpenAiChat, &events))]).await;
    let sent = bench.sent(&step(&bench, hello()).await).await;
    assert_eq!(sent["messages"][2]["reasoning_details"], detail("Hm.", Some(SIGNATURE)));
    assert_eq!(sent["messages"][2]["tool_calls"][0]["extra_content"], extra);
}

#[tokio::test]
async fn another_model_gets_no_reasoning() {
    for api in samples::APIS {
        let bench = Bench::sample(api, "").await;
        let request = step(&bench, hello()).await;
        let other = resolve_as("local/m2", &table(api, &bench.server, ""), &[]).unwrap();
        bench.ask_along(&[other], &request).await.unwrap();
        let sent = bench.server.requests()[1].body.to_string();
        assert!(!sent.contains(SIGNATURE) && !sent.contains(THOUGHT), "{sent}");
    }
}

#[tokio::test]
async fn a_changed_prefix_voids_anthropics_earlier_signatures_but_not_later_ones() {
    let changes: [fn(&mut ModelRequest); 3] = [
        |request| request.messages[0] = user([text("A summary")]),
        |request| request.system.push('!'),
        |request| request.tools.push(tool("write", "{}")),
    ];
    for change in changes {
        let bench = Bench::sample(Api::Anthropic, "").await;
        let mut request = step(&bench, step(&bench, hello()).await).await;
        assert_eq!(signatures(&bench.sent(&request).await), 2);
        change(&mut request);
        assert_eq!(signatures(&bench.sent(&request).await), 0);
        assert_eq!(signatures(&bench.sent(&step(&bench, request).await).await), 1);
    }
}

#[tokio::test]
async fn refused_reasoning_is_stripped_and_stays_out() {
    for api in SIGNING {
        let refusal = Answer::new(400, json!({ "error": { "message": "Invalid signature" } }));
        let bench =
            Bench::new(api, "", [samples::answer(api), refusal, samples::answer(api)]).await;
        bench.ask(&step(&bench, step(&bench, hello()).await).await).await.unwrap();
        let counts: Vec<_> =
            bench.server.requests().iter().map(|sent| signatures(&sent.body)).collect();
        assert_eq!(counts, [0, 1, 0, 1], "{api:?}");
    }
}

#[tokio::test]
async fn a_second_refusal_is_the_end() {
    let api = Api::Anthropic;
    let bench =
        Bench::new(api, "", [samples::answer(api), Answer::new(400, "Invalid signature")]).await;
    assert_holds(bench.ask(&step(&bench, hello()).await).await.unwrap_err(), "Invalid signature");
    assert_eq!(bench.server.requests().len(), 3);
}
