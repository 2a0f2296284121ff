//! The fold, fed with made-up logs.

mod compactions;
mod log;

use serde_json::{Value, json};
use stell_proto::v1::{
    CompactionCause, ContextBuilt, ContextSize, MemoryRecalled, Message, ModelToolCallRequested,
    ToolCompleted, TurnStarted, Usage,
};

use self::log::Log;
use super::*;

#[track_caller]
fn assert_fails(next: Next, part: &str) {
    assert!(matches!(&next, Next::End(Err(problem)) if problem.message.contains(part)), "{next:?}");
}

#[test]
fn a_turn_goes_from_the_prompt_through_its_calls_to_the_answer() {
    assert!(matches!(Log::default().create().next(), Next::End(Err(_))));
    let mut log = Log::new("go");
    assert_eq!(log.next(), Next::Generate);
    let next = log.call(&["a", "b"]).result("b").next();
    assert!(matches!(&next, Next::Run(calls) if calls.len() == 1 && calls[0].id == "a"));
    assert_eq!(log.result("a").next(), Next::Generate);
    assert_eq!(log.ask().answer("done").next(), Next::End(Ok("done".into())));
    assert_eq!(log.shown(), "go | a?, b? | a+, b+ | done");
}

#[test]
fn a_message_typed_during_a_step_follows_that_steps_results() {
    let mut log = Log::new("go");
    log.say(Author::User, "wait").call(&["a"]).result("a");
    assert_eq!(log.shown(), "go | a? | a+, wait");
    assert_eq!(log.ask().say(Author::User, "more").answer("done").next(), Next::Generate);
    assert_eq!(log.shown(), "go | a? | a+, wait | done | more");
}

#[test]
fn a_fork_in_mid_step_has_a_result_for_each_call() {
    let mut log = Log::new("go");
    log.call(&["a", "b"]).result("a").create().prompt("fork");
    assert_eq!((log.next(), log.shown().as_str()), (Next::Generate, "go | a?, b? | a+, b-, fork"));
}

#[test]
fn an_early_result_counts_only_for_the_stream_that_became_the_reply() {
    let mut log = Log::new("go");
    log.announce("void", "grep", ".")
        .result("void")
        .announce("again", "grep", "first")
        .result("again");
    log.announce("early", "grep", ".").result("early").announce("again", "grep", "second");
    let Next::Run(calls) = log.complete(&["early", "again"]).next() else { panic!() };
    assert_eq!(
        calls.iter().map(|call| &call.arguments).collect::<Vec<_>>(),
        [r#"{"path":"second"}"#]
    );
    assert_eq!(log.result("again").shown(), "go | early?, again? | early+, again+");
}

#[test]
fn a_reply_that_is_cut_off_is_continued_a_bounded_number_of_times() {
    let cut_off =
        |log: &mut Log, text: &str| _ = log.reply(vec![Kind::Text(text.into())], Stop::Truncated);
    let mut log = Log::new("go");
    cut_off(&mut log, "one, ");
    assert_eq!(log.nudge().answer("two").next(), Next::End(Ok("one, two".into())));

    cut_off(log.prompt("again"), "x");
    (0..3).for_each(|_| cut_off(log.nudge(), "x"));
    assert_fails(log.next(), "cut off 4 times");
}

#[test]
fn an_answer_that_a_check_sends_back_is_no_part_of_the_next_and_spends_none_of_its_retries() {
    let mut log = Log::new("go");
    for piece in ["a", "b"] {
        (0..3).for_each(|_| _ = log.reply(vec![Kind::Text(piece.into())], Stop::Truncated).nudge());
        assert_eq!(log.answer(piece).next(), Next::End(Ok(piece.repeat(4))));
        assert_eq!(log.say(Author::Stell, "the check has failed").next(), Next::Generate);
        log.ask();
    }
}

#[test]
fn replies_that_are_cut_off_in_a_call_are_bounded_too() {
    let cut_off = |log: &mut Log, id: &str| {
        let call = Kind::Call(ToolCall { id: id.into(), ..Default::default() });
        log.ask()
            .announce(id, "write_file", id)
            .reply(vec![call], Stop::Truncated)
            .result(id)
            .next()
    };
    let mut log = Log::new("go");
    ["a", "b", "c"].iter().for_each(|id| assert_eq!(cut_off(&mut log, id), Next::Generate));
    log.ask().step("whole", "grep", ".");
    ["d", "e", "f"].iter().for_each(|id| assert_eq!(cut_off(&mut log, id), Next::Generate));
    assert_fails(cut_off(&mut log, "g"), "cut off 4 times");
}

#[test]
fn an_empty_reply_is_asked_for_again_but_not_for_ever() {
    let muse = |log: &mut Log| _ = log.reply(vec![Kind::Reasoning("hm".into())], Stop::Finished);
    let mut log = Log::new("go");
    log.reply(vec![], Stop::Finished);
    assert_eq!(log.nudge().answer("done").next(), Next::End(Ok("done".into())));

    muse(log.prompt("again"));
    (0..3).for_each(|_| muse(log.nudge()));
    assert_fails(log.next(), "empty 4 times");
    assert_eq!(log.start_turn().next(), Next::Generate);

    assert_fails(log.ask().reply(vec![], Stop::Refused).next(), "refused");
}

#[test]
fn a_forked_subagents_first_request_extends_its_parents_last() {
    let mut log = Log::new("go");
    let system = "the system text".to_owned();
    log.add(Data::ContextBuilt(ContextBuilt { system: system.clone(), ..Default::default() }));
    let last_request = log.step("a", "grep", ".").messages();
    log.announce("b", "grep", ".").announce("c", "task", "").announce("d", "read_file", "file");
    log.complete(&["b", "c", "d"]).result("b").say(Author::User, "for the parent").seq = 0;
    log.add(Data::SessionCreated(SessionCreated {
        parent: "p".into(),
        forked_from: "p".into(),
        ..Default::default()
    }));

    assert_eq!(log.start_turn().say(Author::Agent, "task").next(), Next::Generate);
    assert_eq!(log.transcript.system, system);
    assert!(log.messages().starts_with(&last_request));
    assert_eq!(log.shown(), "go | a? | a+ | b?, c?, d? | b+, c+, d+, task");
    assert_eq!(format!("{:?}", log.messages().last()).matches(FORKED).count(), 2);
}

#[test]
fn recalled_memories_are_a_message_unless_there_are_none() {
    let recalled = |text: &str| {
        Data::MemoryRecalled(MemoryRecalled { text: text.into(), ..Default::default() })
    };
    assert_eq!(Log::new("go").add(recalled("")).add(recalled("tabs")).shown(), "go, tabs");
}

#[test]
fn memories_that_come_during_the_answer_cause_no_request() {
    let late = Data::MemoryRecalled(MemoryRecalled { text: "tabs".into(), ..Default::default() });
    let mut log = Log::new("go");
    log.ask().add(late).reply(vec![Kind::Text("Done.".into())], Stop::Finished);
    assert_eq!(log.next(), Next::End(Ok("Done.".into())));
    assert_eq!(log.say(Author::User, "more").next(), Next::Generate);
}

#[test]
fn a_fork_answers_a_prompt_that_has_the_number_of_its_origins_memories() {
    let recalled = MemoryRecalled { text: "tabs".into(), ..Default::default() };
    let mut log = Log::default();
    let number = log.create().start_turn().add(Data::MemoryRecalled(recalled)).seq;
    log.say(Author::User, "go").ask().answer("done");
    assert_eq!(log.create().start_turn().say(Author::User, "more").seq, number);
    assert_eq!(log.next(), Next::Generate);
}

#[test]
fn a_window_that_an_overflow_has_shown_holds_for_that_model_until_another_is_stated() {
    let turn =
        |model: &str| Data::TurnStarted(TurnStarted { model: model.into(), ..Default::default() });
    let mut log = Log::new("go");
    let mut compact = |window, cause: CompactionCause, tokens_before| {
        let size = Some(ContextSize { window, ..Default::default() });
        log.add(turn("small")).add(Data::ContextBuilt(ContextBuilt { size, ..Default::default() }));
        let compacted =
            SessionCompacted { cause: cause.into(), tokens_before, ..Default::default() };
        let windows = &log.add(Data::SessionCompacted(compacted)).transcript.windows;
        [0, 900, 2000].map(|stated| windows.correct(stated))
    };
    assert_eq!(compact(900, CompactionCause::Full, 800), [0, 900, 2000]);
    assert_eq!(compact(900, CompactionCause::Overflow, 500), [500, 500, 2000]);
    assert_eq!(compact(500, CompactionCause::Overflow, 400), [400, 400, 2000]);
    assert_eq!(log.add(turn("large")).transcript.windows.correct(0), 0);
    assert_eq!(log.add(turn("small")).transcript.windows.correct(0), 400);
}

#[test]
fn the_size_is_the_providers_count_and_an_estimate_of_what_has_come_since() {
    let mut log = Log::new(&"word ".repeat(500));
    let usage = Some(Usage { input_tokens: 900, output_tokens: 100, ..Default::default() });
    log.add(Data::ModelCompleted(ModelCompleted { usage, ..Default::default() }))
        .say(Author::User, &"字".repeat(95));
    let given = ContextSize { system: 50, ..Default::default() };
    let size = log.transcript.conversation.measure(&log.transcript.inbox, given);
    assert_eq!((size.total, size.system + size.prompts + size.results), (1100, 1100));
}
