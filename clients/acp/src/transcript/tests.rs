//! What the fold makes of sequences that real processes seldom produce.

use serde_json::Value;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{
    ModelCompleted, ModelDelta, ModelRequested, ModelToolCallRequested, ModelWaiting,
    PermissionRequested, PermissionResolved, ToolCompleted, ToolDelta, ToolStarted, TurnStarted,
};

use super::*;

struct Log(Transcript);

impl Log {
    fn live() -> Self {
        Self(Transcript { is_live: true, ..Transcript::new("top", Place::default(), true) })
    }

    /// Each update as its kind and its text or status.
    fn add(&mut self, events: impl IntoIterator<Item = Data>) -> Vec<String> {
        for data in events {
            let is_delta = matches!(data, Data::ModelDelta(_) | Data::ToolDelta(_));
            let seq = if is_delta { 0 } else { self.0.seq() + 1 };
            self.0.apply(&Event::new(&"top".parse().unwrap(), seq, data));
        }
        let line = |update: SessionUpdate| {
            let json = serde_json::to_value(update).unwrap();
            let fields = ["/content/text", "/content/0/content/text", "/title", "/status"];
            let text = fields.iter().find_map(|field| json.pointer(field)).and_then(Value::as_str);
            format!("{}: {}", json["sessionUpdate"].as_str().unwrap(), text.unwrap())
        };
        self.0.take_updates().into_iter().map(line).collect()
    }
}

fn request() -> Data {
    Data::ModelRequested(ModelRequested::default())
}

fn delta(text: &str) -> Data {
    Data::ModelDelta(ModelDelta { text: text.into(), ..Default::default() })
}

fn reply(text: &str) -> Data {
    let parts = vec![Kind::Text(text.into()).into()];
    Data::ModelCompleted(ModelCompleted { parts, ..Default::default() })
}

fn call(tool: &str) -> Data {
    let (call_id, tool, summary) = ("c".into(), tool.into(), "it".into());
    Data::ModelToolCallRequested(ModelToolCallRequested {
        call_id,
        tool,
        summary,
        ..Default::default()
    })
}

fn start() -> Data {
    Data::ToolStarted(ToolStarted { call_id: "c".into(), ..Default::default() })
}

#[test]
fn what_the_deltas_left_out_comes_with_the_whole_reply() {
    let shown = Log::live().add([request(), delta("One "), reply("One two.")]);
    assert_eq!(shown, ["agent_message_chunk: One ", "agent_message_chunk: two."]);
}

#[test]
fn a_reply_with_a_hole_is_given_again_whole() {
    let shown =
        Log::live().add([request(), delta("One "), delta("three."), reply("One two three.")]);
    assert_eq!(shown[2..], ["agent_message_chunk: \n\nOne two three."]);
}

#[test]
fn a_reply_that_was_joined_midway_is_not_streamed() {
    let mut log = Log(Transcript::new("top", Place::default(), true));
    log.add([request()]);
    log.0.is_live = true;
    assert_eq!(log.add([delta("two."), reply("One two.")]), ["agent_message_chunk: One two."]);
}

#[test]
fn a_second_try_is_shown_as_a_wait_and_then_a_new_message() {
    let retry = Data::ModelWaiting(ModelWaiting { reason: "cut off".into(), delay_ms: 1 });
    let shown = Log::live().add([request(), delta("On"), retry, delta("One."), reply("One.")]);
    assert_eq!(
        shown[1..],
        ["tool_call: Waiting: cut off", "tool_call_update: completed", "agent_message_chunk: One."]
    );
}

#[test]
fn a_call_that_ends_before_its_reply_is_shown_after_the_words() {
    let end = Data::ToolCompleted(ToolCompleted { call_id: "c".into(), ..Default::default() });
    let shown = Log::live().add([request(), call("read_file"), end, reply("Looking.")]);
    let expected =
        ["agent_message_chunk: Looking.", "tool_call: Read it", "tool_call_update: completed"];
    assert_eq!(shown, expected);
}

#[test]
fn live_output_is_bounded_and_cut_between_characters() {
    let output = Data::ToolDelta(ToolDelta { call_id: "c".into(), text: "€".repeat(9000) });
    let shown = Log::live().add([call("run_shell"), start(), output]);
    assert_eq!(shown[2], format!("tool_call_update: ```\n{}\n```", "€".repeat(1365)));
}

#[test]
fn a_question_of_a_running_command_has_a_card_of_its_own() {
    let (mut log, question) = (Log::live(), "q3".to_owned());
    log.add([call("run_shell"), start()]);
    let asked = PermissionRequested {
        question: question.clone(),
        call_id: "c".into(),
        subject: "example.invalid:443".into(),
        ..Default::default()
    };
    assert_eq!(
        log.add([Data::PermissionRequested(asked)]),
        ["tool_call: Allow example.invalid:443"]
    );
    assert_eq!(log.0.questions.len(), 1);

    let denied = Data::PermissionResolved(PermissionResolved { question, ..Default::default() });
    assert_eq!(log.add([denied]), ["tool_call_update: failed"]);
    assert!(log.0.questions.is_empty());
}

#[test]
fn a_refusal_and_a_reply_that_is_too_long_have_their_own_stop_reasons() {
    for (stop, reason) in
        [(Stop::Refused, StopReason::Refusal), (Stop::Truncated, StopReason::MaxTokens)]
    {
        let mut log = Log::live();
        let shown = log.add([
            Data::TurnStarted(TurnStarted::default()),
            Data::ModelCompleted(ModelCompleted { stop: stop.into(), ..Default::default() }),
            Data::TurnFailed(Problem::failed("no answer").into()),
        ]);
        assert_eq!(shown, ["agent_message_chunk: Stopped: no answer"]);
        assert_eq!(log.0.turn.ending, Some(Ok(reason)));
    }
}
