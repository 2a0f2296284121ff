use stell_proto::v1::{
    CompactionRequested, ContextBuilt, ContextSize, Message, ModelToolCallRequested, PlanUpdated,
    ToolCompleted, TurnStarted, Usage,
};

use super::*;

#[derive(Default)]
struct Log {
    transcript: Transcript,
    seq: u64,
}

impl Log {
    fn new(prompt: &str) -> Self {
        let mut log = Self::default();
        log.create().prompt(prompt);
        log
    }

    fn add(&mut self, data: Data) -> &mut Self {
        self.seq += 1;
        self.transcript.apply(Event { seq: self.seq, data: Some(data), ..Default::default() });
        self
    }

    fn create(&mut self) -> &mut Self {
        self.seq = 0;
        self.add(Data::SessionCreated(SessionCreated::default()))
    }

    fn say(&mut self, author: Author, text: &str) -> &mut Self {
        self.add(Data::UserMessage(UserMessage {
            text: text.into(),
            author: author.into(),
            images: vec![],
        }))
    }

    fn prompt(&mut self, text: &str) -> &mut Self {
        self.add(Data::TurnStarted(TurnStarted::default())).say(Author::User, text).ask()
    }

    fn ask(&mut self) -> &mut Self {
        self.add(Data::ContextBuilt(ContextBuilt { through_seq: self.seq, ..Default::default() }))
    }

    fn reply(&mut self, kinds: Vec<Kind>, stop: Stop) -> &mut Self {
        let parts = kinds.into_iter().map(Part::from).collect();
        self.add(Data::ModelCompleted(ModelCompleted {
            parts,
            stop: stop.into(),
            ..Default::default()
        }))
    }

    fn answer(&mut self, text: &str) -> &mut Self {
        self.reply(vec![Kind::Text(text.into())], Stop::Finished)
    }

    fn announce(&mut self, id: &str, tool: &str, path: &str) -> &mut Self {
        let (call_id, tool, arguments) =
            (id.into(), tool.into(), format!(r#"{{"path":"{path}"}}"#));
        self.add(Data::ModelToolCallRequested(ModelToolCallRequested {
            call_id,
            tool,
            arguments,
            summary: String::new(),
        }))
    }

    fn complete(&mut self, ids: &[&str]) -> &mut Self {
        let call = |id: &&str| Kind::Call(ToolCall { id: id.to_string(), ..Default::default() });
        self.reply(ids.iter().map(call).collect(), Stop::Finished)
    }

    fn call(&mut self, ids: &[&str]) -> &mut Self {
        ids.iter().for_each(|id| _ = self.announce(id, "grep", "."));
        self.complete(ids)
    }

    fn result(&mut self, id: &str) -> &mut Self {
        let output = format!("output of {id}");
        self.add(Data::ToolCompleted(ToolCompleted {
            call_id: id.into(),
            output,
            ..Default::default()
        }))
    }

    fn step(&mut self, id: &str, tool: &str, path: &str) -> &mut Self {
        self.announce(id, tool, path).complete(&[id]).result(id).ask()
    }

    fn nudge(&mut self) -> &mut Self {
        let Next::Nudge(text) = self.next() else { panic!("{:?}", self.next()) };
        self.say(Author::Stell, text).ask()
    }

    fn compact(&mut self) -> &mut Self {
        let cut = compaction::choose(&self.transcript, 10_000).unwrap();
        let (kept_from_seq, recalled_seqs) = (cut.kept_from_seq, cut.recalled_seqs);
        self.add(Data::SessionCompacted(SessionCompacted {
            summary: "S".into(),
            kept_from_seq,
            recalled_seqs,
            ..Default::default()
        }))
    }

    fn next(&self) -> Next {
        self.transcript.next()
    }

    fn messages(&self) -> Vec<Message> {
        self.transcript.conversation.messages(&self.transcript.inbox)
    }

    /// Each message with its parts; a text by its last line.
    fn shown(&self) -> String {
        let part = |part: &Part| match part.kind.as_ref().unwrap() {
            Kind::Text(text) => text.lines().last().unwrap().to_owned(),
            Kind::Call(call) => format!("{}?", call.id),
            Kind::Result(result) if result.failed => format!("{}-", result.call_id),
            Kind::Result(result) => format!("{}+", result.call_id),
            other => panic!("{other:?}"),
        };
        let message =
            |message: Message| message.parts.iter().map(part).collect::<Vec<_>>().join(", ");
        self.messages().into_iter().map(message).collect::<Vec<_>>().join(" | ")
    }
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
    assert!(
        matches!(log.next(), Next::End(Err(problem)) if problem.message.contains("cut off 4 times"))
    );
}

#[test]
fn a_compaction_keeps_the_request_the_plan_fresh_files_and_whole_steps() {
    let mut log = Log::new("old");
    log.answer("ok").prompt("request");
    log.add(Data::PlanUpdated(PlanUpdated {
        steps: vec![PlanStep { text: "mend".into(), status: 2 }],
    }));
    log.step("a", "read_file", "kept.rs").step("b", "read_file", "edited.rs");
    log.say(Author::User, "also this").ask();
    ["c", "d", "e"].iter().for_each(|id| _ = log.step(id, "grep", "."));
    log.step("f", "edit_file", "edited.rs").compact();
    let opening = "request, also this, - [in_progress] mend, output of a";
    assert_eq!(log.shown(), format!("{opening} | c? | c+ | d? | d+ | e? | e+ | f? | f+"));

    assert_eq!(log.compact().shown(), "request, also this, - [in_progress] mend | f? | f+");
    assert_eq!(log.compact().shown(), "request, also this, - [in_progress] mend");
    assert!(!compaction::has_attempts_left(&log.transcript));
}

#[test]
fn a_turn_that_is_started_to_compact_ends_without_a_request() {
    let mut log = Log::new("go");
    assert!(compaction::choose(&log.transcript, 10_000).is_none());
    log.step("a", "grep", ".").answer("done").add(Data::TurnStarted(TurnStarted::default()));
    assert_eq!(log.add(Data::CompactionRequested(CompactionRequested {})).next(), Next::Compact);
    assert!(
        matches!(log.compact().next(), Next::End(Ok(report)) if report.starts_with("Compacted"))
    );
    assert_eq!(log.prompt("more").shown(), "go, S | done | more");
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
