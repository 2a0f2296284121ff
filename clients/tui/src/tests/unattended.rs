//! The inbox, schedules and goals.

use std::time::Duration;

use serde_json::json;
use stell_proto::Problem;
use stell_proto::v1::{
    Goal, GoalState, InboxItem, InboxKind, ListGoalsResponse, ListInboxResponse,
    ListSchedulesResponse, Overrides, Question, Schedule, ScheduleState, SessionState,
    TriggeredRun,
};
use tonic::Code;

use super::scene::{Scene, TOP};
use crate::Opening;
use crate::state::exchange::{Deed, Effect, Focus, Found, Heard, Input, Job, Lookup};
use crate::state::input::Key;

const HOSTILE: &str = "\x1b[2J\x1b]0;title\x07";

fn item(kind: InboxKind, id: &str, title: &str) -> InboxItem {
    let (id, title, directory) = (id.into(), title.into(), "/home/user/blog".into());
    InboxItem { kind: kind.into(), id, title, directory, ..Default::default() }
}

fn question(top: &str) -> InboxItem {
    let question =
        Some(Question { session: "child".into(), top: top.into(), ..Default::default() });
    InboxItem { question, ..item(InboxKind::Question, "child", "Tag the release") }
}

fn run(number: u32, state: SessionState, report: &str) -> TriggeredRun {
    let (session, report) = (format!("session{number}"), report.into());
    let ended = Some(Default::default());
    TriggeredRun { number, session, state: state.into(), report, ended, ..Default::default() }
}

impl Scene {
    #[track_caller]
    fn find(&mut self, lookup: Lookup, found: Found) {
        assert_eq!(self.jobs(), [Job::Look(lookup.clone())]);
        self.hear(Heard::Found(lookup, found));
    }

    #[track_caller]
    fn open_inbox(&mut self, items: Vec<InboxItem>) {
        self.write("/inbox\r");
        self.find(Lookup::Inbox, Found::Inbox(ListInboxResponse { items, warnings: vec![] }));
    }

    #[track_caller]
    fn pick(&mut self, label: &str) {
        let rows = self.app.menu.as_ref().unwrap().shown();
        let place = rows.iter().position(|row| row.label.starts_with(label)).unwrap();
        self.press(&vec![Key::Down; place]);
        self.press(&[Key::Enter]);
    }

    #[track_caller]
    fn assert_shows(&self, parts: &[&str]) {
        let screen = self.screen();
        for part in parts {
            assert!(screen.contains(part), "{part:?} in:\n{screen}");
        }
        assert!(!screen.contains('\x1b'), "{screen:?}");
    }

    fn counts_inbox(&mut self) -> bool {
        self.app.take_effects().contains(&Effect::Job(Job::CountInbox))
    }
}

#[test]
fn the_inbox_is_counted_after_the_start_and_not_at_every_glance() {
    let mut scene = Scene::starting(Opening::New);
    assert!(!scene.counts_inbox());
    scene.survey("local/coder", Default::default());
    assert!(scene.counts_inbox());

    scene.feed(Input::Focus(Focus::Here));
    assert!(!scene.counts_inbox());
    scene.wait(10_000);
    assert!(!scene.counts_inbox() && !scene.app.is_animated());
    scene.feed(Input::Focus(Focus::Here));
    assert!(scene.counts_inbox());
}

#[test]
fn the_count_leaves_out_what_this_session_shows_itself() {
    let mut scene = Scene::running();
    let own = [question(TOP), item(InboxKind::Branch, TOP, "Mend it")];
    scene.hear(Heard::Inbox(own.to_vec()));
    assert!(!scene.screen().contains("inbox"));

    let others = [question("other"), item(InboxKind::Goal, "9b1e", "Pass the corpus")];
    scene.hear(Heard::Inbox([own, others].concat()));
    scene.assert_shows(&["28% · inbox 2"]);
    scene.assert_fits_any_terminal();
}

#[test]
fn a_token_that_may_not_read_the_inbox_is_told_so_only_when_it_asks() {
    let mut scene = Scene::new();
    let denied = || Problem::new(Code::PermissionDenied, "this needs full");
    scene.hear(Heard::Failed(Job::CountInbox.into(), denied()));
    assert!(!scene.screen().contains("needs full"));

    scene.write("/inbox\r");
    scene.hear(Heard::Failed(Job::Look(Lookup::Inbox).into(), denied()));
    scene.assert_shows(&["✗ this needs full", "Ask for anything"]);
}

#[test]
fn a_question_has_its_deadline_and_opens_the_top_of_its_tree() {
    let mut scene = Scene::new();
    let deadline = Some((scene.app.now + Duration::from_secs(1800)).into());
    let branch = item(InboxKind::Branch, "night", &format!("Update {HOSTILE}them"));
    scene.open_inbox(vec![InboxItem { deadline, ..question("other") }, branch]);
    scene.assert_shows(&["Question: Tag the release", "denied in 30m · ~/blog", "Update them"]);
    scene.assert_fits_any_terminal();

    scene.pick("Question");

    let follow = Effect::Follow { session: "other".into(), after_seq: 0 };
    assert!(scene.app.take_effects().contains(&follow));
}

#[test]
fn a_branch_is_read_and_merged_and_a_second_enter_does_neither() {
    let mut scene = Scene::new();
    let branch =
        InboxItem { detail: "stell/night".into(), ..item(InboxKind::Branch, "night", "Tidy") };
    scene.open_inbox(vec![branch.clone()]);
    scene.write("\r\r");
    let again = ListInboxResponse { items: vec![branch], warnings: vec![] };
    scene.find(Lookup::Inbox, Found::Inbox(again));

    scene.pick("Branch");
    scene.pick("Show its changes");
    assert!(matches!(&scene.jobs()[..], [Job::Diff { session, .. }] if session == "night"));
    scene.hear(Heard::Diff { title: "Changes".into(), patch: "+tidy\n".into() });
    scene.press(&[Key::Esc]);
    scene.pick("Merge it");

    assert_eq!(scene.jobs(), [Job::Do(Deed::Merge("night".into()))]);
}

#[test]
fn a_memory_candidate_hides_nothing_and_is_accepted_in_its_own_project() {
    let mut scene = Scene::new();
    let detail = "+Prices are cents.\u{202e}\n".into();
    scene.open_inbox(vec![InboxItem { detail, ..item(InboxKind::Memory, "c1", "Prices") }]);
    scene.pick("Memory");
    scene.assert_shows(&["the memory of ~/blog", r"│ +Prices are cents.\u{202e}"]);

    scene.pick("Accept it");

    let accept = Deed::Accept { id: "c1".into(), directory: "/home/user/blog".into() };
    assert_eq!(scene.jobs(), [Job::Do(accept.clone())]);
    scene.hear(Heard::Did(accept));
    assert!(scene.counts_inbox());
}

#[test]
fn a_schedule_is_found_by_its_words_and_shows_its_runs() {
    let mut scene = Scene::new();
    let schedule = Schedule {
        id: "5d1e07ac".into(),
        state: ScheduleState::Waiting.into(),
        prompt: "Update the dependencies".into(),
        every_s: 5400,
        next: Some((scene.app.now + Duration::from_secs(600)).into()),
        runs: vec![run(2, SessionState::Failed, HOSTILE), run(1, SessionState::Completed, "Done.")],
        ..Default::default()
    };
    let other = Schedule { id: "other".into(), prompt: "Tidy".into(), ..schedule.clone() };
    let listed =
        ListSchedulesResponse { schedules: vec![other, schedule.clone()], warnings: vec![] };
    scene.write("/schedules\r");
    scene.find(Lookup::Schedules, Found::Schedules(listed));
    scene.assert_shows(&["in 10m · last run failed · every 1h30m"]);

    scene.write("depend\r");
    scene.find(Lookup::Schedule(schedule.id.clone()), Found::Schedule(schedule.into()));
    scene.assert_shows(&["Schedule 5d1e07ac is waiting.", "Dismiss its failure", "Open run 1"]);
    scene.assert_fits_any_terminal();
    scene.pick("Run it now");

    assert_eq!(scene.jobs(), [Job::Do(Deed::RunSchedule("5d1e07ac".into()))]);
}

#[test]
fn a_paused_goal_says_why_and_is_removed_only_after_a_yes() {
    let goal = Goal {
        id: "9b1e".into(),
        state: GoalState::Paused.into(),
        reason: "it has failed 8 times".into(),
        objective: "Pass the corpus".into(),
        overrides: Some(Overrides { max_tokens: 2_000_000, ..Default::default() }),
        evidence: format!("{HOSTILE}3 tests failed"),
        notes: "The lexer is fine.".into(),
        rounds: vec![run(8, SessionState::Failed, "")],
        ..Default::default()
    };
    let removal = || vec![Job::Do(Deed::RemoveGoal("9b1e".into()))];
    for (answer, jobs) in [("Keep it", vec![]), ("Remove it", removal())] {
        let mut scene = Scene::new();
        scene.write("/goals 9b\r");
        scene.find(Lookup::Goal("9b".into()), Found::Goal(goal.clone().into()));
        scene.assert_shows(&["paused: it has failed 8 times.", "2.0M tokens", "│ 3 tests failed"]);
        scene.assert_shows(&["│ The lexer is fine.", "Resume it", "Open round 8"]);
        assert!(!scene.screen().contains("Pause it"));

        scene.pick("Remove it");
        scene.pick(answer);

        assert_eq!(scene.jobs(), jobs);
    }
}

#[test]
fn an_empty_list_says_what_makes_one_unless_the_user_has_gone_on() {
    let mut scene = Scene::new();
    let none = || Found::Goals(ListGoalsResponse::default());
    scene.write("/goals\r");
    scene.press(&[Key::Esc]);
    scene.find(Lookup::Goals, none());
    assert!(!scene.screen().contains("goal add"));

    scene.write("/goals\r");
    scene.find(Lookup::Goals, none());
    scene.assert_shows(&["`stell goal add` makes one.", "Ask for anything"]);
}

#[test]
fn a_turn_says_what_has_started_it() {
    let mut scene = Scene::running();
    assert!(!scene.screen().contains("which /"));
    scene.top("turn.started", json!({ "trigger": { "schedule": "5d1e07ac", "number": 3 } }));
    scene.top("turn.started", json!({ "trigger": { "goal": "9b1e", "number": 2 } }));
    scene.assert_shows(&["Run 3 of a schedule, which /schedules 5d1e07ac", "Round 2 of a goal"]);
}
