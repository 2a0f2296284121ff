use stell_proto::v1::{ContextBuilt, RestoreStarted, ToolCompleted, TurnStarted, UserMessage};

use super::*;

#[derive(Default)]
struct Log {
    transcript: Transcript,
    seq: u64,
}

impl Log {
    fn add(&mut self, data: Data) -> &mut Self {
        self.seq += 1;
        self.transcript.apply(Event { seq: self.seq, data: Some(data), ..Default::default() });
        self
    }

    fn create(&mut self) -> &mut Self {
        self.seq = 0;
        self.add(Data::SessionCreated(SessionCreated::default()))
    }

    fn say(&mut self, text: &str) -> &mut Self {
        self.add(Data::UserMessage(UserMessage { text: text.into(), ..Default::default() }))
    }

    fn prompt(&mut self, text: &str) -> &mut Self {
        self.add(Data::TurnStarted(TurnStarted::default())).say(text).ask()
    }

    fn ask(&mut self) -> &mut Self {
        self.add(Data::ContextBuilt(ContextBuilt { through_seq: self.seq, ..Default::default() }))
    }

    fn reply(&mut self, kinds: Vec<Kind>) -> &mut Self {
        let parts = kinds.into_iter().map(Part::from).collect();
        self.add(Data::ModelCompleted(ModelCompleted { parts, ..Default::default() }))
    }

    fn answer(&mut self, text: &str) -> &mut Self {
        self.reply(vec![Kind::Text(text.into())])
    }

    fn call(&mut self, ids: &[&str]) -> &mut Self {
        let call = |id: &&str| Kind::Call(ToolCall { id: id.to_string(), ..Default::default() });
        self.reply(ids.iter().map(call).collect())
    }

    fn result(&mut self, id: &str) -> &mut Self {
        self.add(Data::ToolCompleted(ToolCompleted { call_id: id.into(), ..Default::default() }))
    }

    fn restore(&mut self, seq: u64) -> &mut Self {
        let restore = RestoreStarted { conversation_seq: Some(seq), ..Default::default() };
        self.add(Data::RestoreStarted(restore))
    }

    fn shown(&self) -> String {
        let part = |part: &Part| match part.kind.as_ref().unwrap() {
            Kind::Text(text) => text.clone(),
            Kind::Call(call) => format!("{}?", call.id),
            Kind::Result(result) if result.failed => format!("{}-", result.call_id),
            Kind::Result(result) => format!("{}+", result.call_id),
            other => panic!("{other:?}"),
        };
        let message = |m: Message| m.parts.iter().map(part).collect::<Vec<_>>().join(" ");
        self.transcript.messages().into_iter().map(message).collect::<Vec<_>>().join(" | ")
    }
}

#[test]
fn a_turn_goes_from_the_prompt_through_its_calls_to_the_answer() {
    let mut log = Log::default();
    assert_eq!(log.create().transcript.next(), Next::Nothing);
    assert_eq!(log.prompt("go").transcript.next(), Next::Generate);
    let next = log.call(&["a", "b"]).result("b").transcript.next();
    assert!(matches!(&next, Next::Run(calls) if calls.len() == 1 && calls[0].id == "a"));
    assert_eq!(log.result("a").transcript.next(), Next::Generate);
    let next = log.ask().answer("done").transcript.next();
    assert_eq!(next, Next::Answer("done".into(), Stop::Unspecified));
    assert_eq!(log.shown(), "go | a? b? | a+ b+ | done");
}

#[test]
fn a_message_typed_during_a_step_follows_that_steps_results() {
    let mut log = Log::default();
    log.create().prompt("go").say("wait").call(&["a"]).result("a");
    assert_eq!(log.shown(), "go | a? | a+ wait");
    assert_eq!(log.ask().say("more").answer("done").transcript.next(), Next::Generate);
    assert_eq!(log.shown(), "go | a? | a+ wait | done | more");
}

#[test]
fn undo_takes_the_conversation_back_and_redo_brings_it_again() {
    let mut log = Log::default();
    let first = log.create().prompt("one").answer("1").seq;
    let second = log.prompt("two").answer("2").seq;
    assert_eq!(log.restore(first).shown(), "one | 1");
    assert_eq!(log.restore(second).shown(), "one | 1 | two | 2");
    assert_eq!(log.restore(1).prompt("anew").shown(), "anew");
}

#[test]
fn a_fork_in_mid_step_has_a_result_for_each_call_and_undoes_only_its_own_turns() {
    let mut log = Log::default();
    log.create().prompt("go").call(&["a", "b"]).result("a").create().prompt("fork");
    assert_eq!(log.transcript.next(), Next::Generate);
    assert_eq!(log.shown(), "go | a? b? | a+ b- fork");
    assert_eq!(log.restore(1).prompt("again").shown(), "go | a? b? | a+ b- again");
}

#[test]
fn a_result_whose_call_was_lost_to_damage_is_left_out() {
    let mut log = Log::default();
    log.create().prompt("go").result("lost").ask().answer("done");
    assert_eq!(log.shown(), "go | done");
}
