//! A server's questions, as a user meets them.

use std::collections::VecDeque;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::{User, form, lock};

/// Gives its answers in order, and then is gone.
pub(super) struct Typist {
    answers: Mutex<VecDeque<&'static str>>,
    pub(super) asked: Mutex<Vec<String>>,
}

impl Typist {
    pub(super) fn new(answers: &[&'static str]) -> Self {
        Self { answers: Mutex::new(answers.iter().copied().collect()), asked: Mutex::default() }
    }
}

impl User for Typist {
    async fn ask(&self, text: String, choices: Vec<String>) -> Option<String> {
        lock(&self.asked).push(format!("{text} {choices:?}"));
        lock(&self.answers).pop_front().map(str::to_owned)
    }
}

async fn put(properties: Value, required: &[&str], user: &Typist) -> Value {
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    let question = json!({ "message": "Tell me", "requestedSchema": schema });
    json!(form::put(serde_json::from_value(question).unwrap(), user).await)
}

#[tokio::test]
async fn each_kind_of_field_gets_a_value_of_its_type() {
    let properties = json!({
        "name": { "type": "string" },
        "age": { "type": "integer" },
        "score": { "type": "number", "default": 1.5 },
        "agrees": { "type": "boolean" },
        "pet": { "type": "string", "oneOf": [{ "const": "p1", "title": "Cat" }] },
        "tags": { "type": "array", "items": { "type": "string", "enum": ["a", "b", "c"] } },
        "note": { "type": "string" },
    });
    let user = Typist::new(&["Answer", "-", "42", "-", "yes", "cat", "a, c", "-"]);
    let content = json!({
        "name": "-", "age": 42, "score": 1.5, "agrees": true, "pet": "p1", "tags": ["a", "c"],
    });
    assert_eq!(
        put(properties, &["name"], &user).await,
        json!({ "action": "accept", "content": content })
    );
}

#[tokio::test]
async fn a_wrong_answer_is_asked_again_with_what_was_wanted() {
    let user = Typist::new(&["Answer", "many", "11", "10"]);
    let answer = put(json!({ "count": { "type": "integer", "maximum": 10 } }), &[], &user).await;
    assert_eq!(answer["content"], json!({ "count": 10 }));
    let asked = lock(&user.asked);
    assert!(
        asked[2].contains("not a whole number") && asked[3].contains("not at most 10"),
        "{asked:?}"
    );
}

#[tokio::test]
async fn nothing_is_sent_unless_the_user_finishes_the_form() {
    for answers in [&[][..], &["Decline"], &["what?"], &["Answer", "typed"], &["Send the defaults"]]
    {
        let properties =
            json!({ "a": { "type": "string", "default": "x" }, "b": { "type": "string" } });
        let answer = put(properties, &["b"], &Typist::new(answers)).await;
        assert_eq!(answer, json!({ "action": "decline" }), "{answers:?}");
    }
}
