//! Replies and calls.

use insta::assert_snapshot;
use serde_json::json;

use super::scene::{Scene, TOP};
use crate::state::input::Key;

const MARKDOWN: &str = "\
# Rounding

The fault is in `dollars`, which pads with **nothing**. See [the manual](https://example.com/printf).

1. Pad the cents
   - with zeros
2. 日本語の長い文は、空白がなくても幅に合わせて折り返されます。絵文字 🦀 も二桁を占めます。

```rust
fn cents(amount: u32) -> String {
    format!(\"{:02}\", amount % 100) // padded
}
```

| Input | Output |
|---|--:|
| 305 | $3.05 |

> Quoted words.
";

#[test]
fn a_new_session() {
    assert_snapshot!(Scene::new().screen());
}

#[test]
fn markdown_with_highlighted_code() {
    let mut scene = Scene::running();
    scene.say(TOP, MARKDOWN);
    scene.top("turn.completed", json!({}));
    assert_snapshot!(scene.coloured());
}

#[test]
fn a_reply_looks_the_same_streamed_as_whole() {
    let code: String = (0..80).map(|it| format!("let value = {it};\n")).collect();
    let list: String = (1..80).map(|it| format!("{it}. An item of a list\n")).collect();
    let text = format!("{}```rust\n{code}```\n\n{list}\nThe end.", MARKDOWN.repeat(3));
    let (mut streamed, mut whole) = (Scene::running(), Scene::running());
    streamed.top("model.requested", json!({}));
    for piece in Vec::from_iter(text.chars()).chunks(7) {
        streamed.top("model.delta", json!({ "text": String::from_iter(piece) }));
    }
    assert!(streamed.screen().contains("let value = 0;"), "its start is in the scrollback already");

    streamed.say(TOP, &text);
    whole.say(TOP, &text);

    assert_eq!(streamed.coloured(), whole.coloured());
}

fn at_work() -> Scene {
    let mut scene = Scene::running();
    let thought = "The cents lose a digit.\nSo the format is wrong, and I should read it first.";
    scene.top(
        "model.completed",
        json!({ "parts": [{ "reasoning": thought }, { "text": "I will look." }] }),
    );
    scene.call(TOP, "read_file", "money.sh", json!({ "path": "money.sh" }));
    scene.result(TOP, "read_file", "1\tdollars() {");
    let steps = [("Find it", "completed"), ("Mend the format", "in_progress"), ("Test", "pending")];
    let steps = steps.map(|(text, status)| json!({ "text": text, "status": status }));
    scene.top("plan.updated", json!({ "steps": steps }));
    let edit = json!({ "old_string": "dollars() {\n  printf %d\n}", "new_string": "dollars() {\n  printf %02d\n}" });
    scene.call(TOP, "edit_file", "money.sh", edit);
    scene.result(TOP, "edit_file", "Edited.");
    scene.call(TOP, "run_shell", "seq 9; false", json!({ "command": "seq 9; false" }));
    scene.result(TOP, "run_shell", "1\n2\n3\n4\n5\n6\n7\n8\n9\n[exit status 1]");
    scene.call(TOP, "run_shell", "sh test.sh", json!({ "command": "sh test.sh" }));
    scene.top(
        "tool.delta",
        json!({ "call_id": "run_shell", "text": "\x1b[32mok\x1b[0m money\nok slug\n" }),
    );
    scene.top("user.message", json!({ "text": "Also the docs", "author": "user" }));
    scene.wait(12_000);
    scene
}

#[test]
fn calls_with_a_diff_a_checklist_and_live_output() {
    let mut scene = at_work();
    assert_snapshot!(scene.coloured());
    scene.assert_fits_any_terminal();
}

#[test]
fn the_reader_unfolds_reasoning_and_output() {
    let mut scene = at_work();
    scene.resize(80, 50);
    scene.press(&[Key::Ctrl('o')]);
    assert_snapshot!(scene.screen());
    scene.assert_fits_any_terminal();
}

#[test]
fn no_text_of_a_model_a_tool_or_a_task_brings_a_control_to_the_screen() {
    let text = "a\x1b[2J\x1b]0;title\x07b\u{9b}\r&#27;[1m";
    let mut scene = Scene::running();
    scene.say(TOP, &format!("{text}\n\n```{text}\n{text}\n```\n\n[{text}]({text})"));
    scene.call(TOP, text, text, json!({}));
    scene.result(TOP, text, text);
    scene.call(TOP, "write_file", text, json!({ "content": text }));
    scene.result(TOP, "write_file", text);
    scene.top("session.warning", json!({ "message": text }));
    scene.subagent(1, text);
    scene.top("user.asked", json!({ "call_id": "1", "text": text, "choices": [text] }));
    for key in [Key::Left, Key::Ctrl('t'), Key::Enter] {
        scene.press(&[key]);
        assert!(!scene.screen().replace('\n', "").contains(char::is_control));
    }
}

#[test]
fn the_users_own_commands_and_a_compaction() {
    let mut scene = Scene::running();
    for (status, rest) in [(0, "ls\nmoney.sh\n"), (2, "make\nNo rule\n")] {
        let text =
            format!("The user ran this command, which ended with status {status}:\n$ {rest}");
        scene.top("user.message", json!({ "text": text, "author": "stell", "purpose": "shell" }));
    }
    scene.top(
        "session.compacted",
        json!({ "summary": "s", "tokens_before": 9000, "tokens_after": 2000 }),
    );
    scene.top("turn.completed", json!({ "answer": "Compacted from about 9000 tokens to 2000." }));
    assert_snapshot!(scene.screen());
}

#[test]
fn only_a_screen_with_work_on_it_is_redrawn_unasked() {
    let mut scene = at_work();
    assert!(scene.app.is_animated());
    scene.top("turn.failed", json!({ "cause": "limit", "message": "out of steps" }));
    assert!(!scene.app.is_animated());
    assert!(scene.screen().contains("/retry"));
}
