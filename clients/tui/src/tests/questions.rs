//! Questions, and which keys answer them.

use insta::assert_snapshot;
use serde_json::json;
use stell_proto::v1::Reply;

use super::scene::{Scene, TOP};
use crate::state::exchange::Job;
use crate::state::input::Key;

fn ask(scene: &mut Scene, session: &str, tool: &str, subject: &str, rules: &[&str]) {
    let request = json!({
        "question": "q1", "call_id": tool, "tool": tool, "subject": subject,
        "reason": "the mode is ask", "rules": rules,
    });
    scene.event(session, "permission.requested", request);
}

fn two_askers() -> Scene {
    let mut scene = Scene::running();
    for (task, name) in [(1, "money"), (2, "slug")] {
        scene.subagent(task, name);
        scene.request(name, "run_shell", "npm install", json!({}));
        ask(
            &mut scene,
            name,
            "run_shell",
            "npm install \x1b[8mleft-pad",
            &["run_shell(npm install *)"],
        );
    }
    scene
}

fn answers(scene: &mut Scene) -> Vec<(String, Reply)> {
    let answer = |job| match job {
        Job::Answer(question, answer) => Some((question.session, answer.reply)),
        _ => None,
    };
    scene.jobs().into_iter().filter_map(answer).collect()
}

#[test]
fn a_command_with_its_asker_reason_and_rule() {
    let mut scene = two_askers();
    scene.wait(500);
    assert_snapshot!(scene.screen());
    scene.assert_fits_any_terminal();
}

#[test]
fn a_long_diff_is_paged_and_the_reason_and_rule_stay_in_sight() {
    let mut scene = Scene::running();
    let content: String = (1..=40).map(|it| format!("line {it}\n")).collect();
    scene.request(TOP, "write_file", "notes", json!({ "content": content }));
    ask(&mut scene, TOP, "write_file", "/home/user/shop/notes", &["write_file(notes)"]);
    scene.wait(500);
    assert_snapshot!(scene.screen());

    scene.press(&[Key::PageDown; 9]);
    assert!(scene.screen().contains("+ line 40"));
}

#[test]
fn a_plan() {
    let mut scene = Scene::running();
    ask(&mut scene, TOP, "exit_plan_mode", "## Steps\n\n1. Pad the cents\n2. Run `test.sh`", &[]);
    scene.wait(500);
    assert_snapshot!(scene.screen());
}

#[test]
fn a_question_in_words() {
    let mut scene = Scene::running();
    let choices = ["Round half up", "Round to even"];
    scene.top(
        "user.asked",
        json!({ "call_id": "1", "text": "How do I round?", "choices": choices }),
    );
    scene.wait(500);
    assert_snapshot!(scene.screen());
}

#[test]
fn a_key_answers_only_a_question_that_has_stood_before_a_still_keyboard() {
    let mut scene = two_askers();
    for _ in 0..20 {
        scene.wait(100);
        scene.press(&[Key::Enter]);
    }
    assert_eq!(answers(&mut scene), []);

    scene.wait(500);
    scene.press(&[Key::Enter, Key::Enter]);
    assert_eq!(answers(&mut scene), [("money".into(), Reply::Once)]);

    scene.wait(500);
    scene.write("3\r");
    assert_eq!(answers(&mut scene), [("slug".into(), Reply::Always)]);
}

#[test]
fn a_choice_made_for_a_question_that_another_client_has_answered_does_not_pass_to_the_next() {
    let mut scene = two_askers();
    scene.wait(500);
    scene.write("3");

    scene.event("money", "permission.resolved", json!({ "question": "q1", "allowed": true }));
    scene.press(&[Key::Enter]);

    assert_eq!(scene.jobs(), []);
    assert!(scene.screen().contains("Subagent slug asks"));
}

#[test]
fn a_question_behind_a_page_takes_no_key_as_the_page_closes() {
    let mut scene = two_askers();
    scene.press(&[Key::Ctrl('t')]);
    scene.wait(5000);
    assert!(scene.screen().contains("2 questions"));
    scene.press(&[Key::Esc]);
    scene.wait(10);
    scene.press(&[Key::Enter]);
    assert_eq!(answers(&mut scene), []);
}

#[test]
fn a_question_is_answered_only_with_its_subject_in_sight() {
    for (height, is_answered) in [(12, true), (6, false)] {
        let mut scene = two_askers();
        scene.resize(80, height);
        scene.wait(500);
        let live =
            Vec::from_iter(crate::view::frame(&scene.app).lines.iter().map(ToString::to_string));

        scene.write("\r");

        assert_eq!(!answers(&mut scene).is_empty(), is_answered);
        assert!(
            !is_answered
                || live.concat().contains("Subagent money") && live.concat().contains("left-pad")
        );
    }
}

#[test]
fn a_number_that_is_a_choice_is_that_choice_and_a_command_is_no_answer() {
    let mut scene = Scene::running();
    scene.top(
        "user.asked",
        json!({ "call_id": "c", "text": "How many?", "choices": ["4", "2", "1"] }),
    );
    scene.wait(500);

    scene.write("/mode ask\r");
    assert!(matches!(scene.jobs()[..], [Job::SetMode(..)]));
    scene.write("1\r");

    let jobs = scene.jobs();
    assert!(matches!(&jobs[..], [Job::Answer(_, answer)] if answer.text == "1"), "{jobs:?}");
}
