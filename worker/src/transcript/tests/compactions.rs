//! What a compaction keeps.

use stell_proto::v1::{
    CompactionRequested, Decider, InstructionsLoaded, PermissionRequested, PermissionResolved,
    PlanUpdated, SkillLoaded, UserAnswered, UserAsked,
};

use super::*;

impl Log {
    /// Compacts after enough steps that nothing earlier stays of itself.
    fn compact_later(&mut self) -> &mut Self {
        self.ask();
        ["w", "x", "y", "z"].iter().for_each(|id| _ = self.step(id, "grep", "."));
        self.compact()
    }

    /// How often the next request holds each text.
    fn counts<const N: usize>(&self, texts: [&str; N]) -> [usize; N] {
        let request = format!("{:?}", self.messages());
        texts.map(|text| request.matches(text).count())
    }

    fn question(&mut self, id: &str, question: &str, answer: &str) -> &mut Self {
        let asked = UserAsked { call_id: id.into(), text: question.into(), choices: vec![] };
        self.begin(id, "ask_user", &json!({})).add(Data::UserAsked(asked));
        self.add(Data::UserAnswered(UserAnswered {
            call_id: id.into(),
            text: answer.into(),
            ..Default::default()
        }));
        self.result(id).ask()
    }

    fn denial(&mut self, id: &str, subject: &str, by: Decider, reason: &str) -> &mut Self {
        self.begin(id, "run_shell", &json!({}));
        self.add(Data::PermissionRequested(PermissionRequested {
            question: "q".into(),
            subject: subject.into(),
            ..Default::default()
        }));
        self.add(Data::PermissionResolved(PermissionResolved {
            question: "q".into(),
            call_id: id.into(),
            decided_by: by.into(),
            reason: reason.into(),
            ..Default::default()
        }));
        self.result(id).ask()
    }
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
    let edit = json!({ "path": "edited.rs", "old_string": "a", "new_string": "b" });
    log.begin("f", "edit_file", &edit).result("f").ask().compact();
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
    log.step("a", "grep", ".").answer("done").start_turn();
    assert_eq!(log.add(Data::CompactionRequested(CompactionRequested {})).next(), Next::Compact);
    assert!(
        matches!(log.compact().next(), Next::End(Ok(report)) if report.starts_with("Compacted"))
    );
    assert_eq!(log.prompt("more").shown(), "go, S | done | more");
}

#[test]
fn a_request_that_had_stopped_goes_on_after_a_turn_that_only_compacted() {
    let mut log = Log::new("go");
    log.step("a", "grep", ".").call(&["b"]).result("b");
    log.start_turn().add(Data::CompactionRequested(CompactionRequested {})).compact();
    assert_eq!(log.start_turn().next(), Next::Generate);
    assert_eq!(log.compact_later().counts(["Text(\"go\")"]), [1]);
}

#[test]
fn a_patch_outdates_only_the_files_that_it_touched() {
    let mut log = Log::default();
    log.add(Data::SessionCreated(SessionCreated { directory: "/w".into(), ..Default::default() }));
    log.prompt("go").step("a", "read_file", "spared").step("b", "read_file", "./one");
    let patch = "*** Begin Patch\n*** Delete File: one\n*** Delete File: two\n*** End Patch";
    log.step("c", "read_file", "/w/two").begin("d", "apply_patch", &json!({ "patch": patch }));
    log.result("d").compact_later();
    assert_eq!(log.counts(["output of a", "output of b", "output of c"]), [1, 0, 0]);
}

#[test]
fn the_users_plan_answers_and_reasons_come_back_word_for_word() {
    let mut log = Log::new("go");
    for plan in ["OLD PLAN", "NEW PLAN"] {
        log.begin("p", "exit_plan_mode", &json!({ "plan": plan })).result("p").ask();
    }
    log.question("a", "WHICH?", "THE BLUE").denial("b", "rm -r x", Decider::User, "NEVER DELETE");
    log.denial("c", "curl", Decider::Nobody, "NOT THE USERS");
    let words = ["NEW PLAN", "WHICH?", "THE BLUE", "rm -r x", "NEVER DELETE"];
    assert_eq!(log.compact_later().counts(words), [1; 5]);
    assert_eq!(log.counts(["OLD PLAN", "NOT THE USERS"]), [0, 0]);
    assert_eq!(log.compact_later().counts(words), [1; 5]);
    assert_eq!(log.create().prompt("next").compact_later().counts(words), [1, 0, 0, 1, 1]);
}

#[test]
fn of_too_many_answers_the_newest_come_back_in_their_order_unless_they_stay_anyway() {
    let mut log = Log::new("go");
    for name in ["FIRST", "SECOND", "THIRD"] {
        log.question(name, "?", &format!("{name}:{}", "字".repeat(1000)));
    }
    ["a", "b", "c"].iter().for_each(|id| _ = log.step(id, "grep", "."));
    log.question("d", "?", "STAYS").compact();
    assert_eq!(log.counts(["FIRST:", "SECOND:", "THIRD:", "STAYS"]), [0, 1, 1, 0]);
    let request = format!("{:?}", log.messages());
    assert!(request.find("SECOND:") < request.find("THIRD:"));
}

#[test]
fn skills_and_deeper_instructions_come_back_once_and_those_that_do_not_fit_are_named() {
    let skill = |name: &str, call_id: &str| {
        let text = format!("TEXT OF {name}: {}", "字".repeat(1000));
        let (name, call_id) = (name.into(), call_id.into());
        Data::SkillLoaded(SkillLoaded { name, text, call_id, ..Default::default() })
    };
    let rules = InstructionsLoaded { path: "app/AGENTS.md".into(), text: "USE TABS".into() };
    let texts = ["USE TABS", "TEXT OF old", "TEXT OF typed", "TEXT OF called", "the skill old"];
    let mut log = Log::new("go");
    log.add(Data::InstructionsLoaded(rules)).add(skill("old", "")).add(skill("typed", "")).ask();
    log.begin("a", "load_skill", &json!({})).add(skill("called", "a")).result("a");
    assert_eq!(log.counts(texts), [1, 1, 1, 0, 0]);

    assert_eq!(log.compact_later().counts(texts), [1, 0, 1, 1, 1]);
    assert_eq!(log.compact_later().counts(texts), [1, 0, 1, 1, 1]);
}
