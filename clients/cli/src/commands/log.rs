//! `stell log`: one session's events, for people or as JSON.

use clap::Args;
use console::style;
use futures::TryStreamExt;
use serde_json::Value;
use stell_connection::{Extent, Update, Watch};
use stell_proto::v1::event::Data;
use stell_proto::v1::{Event, SessionCompacted};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::progress::checklist;
use crate::target::caller;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean, head};
use crate::turn::numbered;

/// Where a field's value is cut. `--json` has all of it.
const VALUE_WIDTH: usize = 80;
/// Fields that only tie events together, or that repeat another.
const UNSHOWN: [&str; 6] = ["call_id", "question", "arguments", "parts", "system", "through_seq"];

/// Print the events of one session
///
/// It prints those that have a number. Times are in UTC.
#[derive(Debug, Args)]
pub(crate) struct Log {
    /// The session
    id: String,
    /// Keep printing new events, until Ctrl-C
    #[arg(short, long)]
    follow: bool,
    /// Start after the event with this number
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    /// Print each event whole, as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Client for Log {
    async fn run(self) -> Outcome {
        let connection = connect().await?;
        let mut updates = connection.follow(Watch {
            session: connection.session(&self.id).await?.id,
            after_seq: self.after.unwrap_or_default(),
            descendants: false,
            extent: if self.follow { Extent::Live } else { Extent::Stored },
            caller: self.follow.then(|| caller(".".as_ref())).transpose()?,
        });
        while let Some(update) = updates.try_next().await? {
            match update {
                Update::Event(event) if event.seq == 0 => {}
                Update::Event(event) if self.json => {
                    output::line(output::harmless_json(event.to_json()))?;
                }
                Update::Event(event) => output::line(describe(&event))?,
                Update::Notice(notice) | Update::Lost(notice) => output::warn(&notice),
                Update::CaughtUp | Update::Reconnected(_) => {}
            }
        }
        Ok(())
    }
}

/// It works from the JSON form, so a type of event needs code here only to show a text whole.
fn describe(event: &Event) -> String {
    let json = serde_json::to_value(event).unwrap_or_default();
    let [time, kind] = ["time", "type"].map(|key| json[key].as_str().unwrap_or("unknown"));
    let start = style(format!("{:>4} {time}", event.seq)).dim();
    let words = match &event.data {
        Some(Data::UserMessage(message)) => indented(&message.text),
        Some(Data::TurnCompleted(turn)) => indented(&turn.answer),
        Some(Data::UserAsked(asked)) => {
            let choices = numbered(&asked.choices).map(|choice| indented(&choice));
            indented(&asked.text) + &choices.collect::<String>()
        }
        Some(Data::UserAnswered(answer)) => {
            fields(&serde_json::json!({ "token": answer.token })) + &indented(&answer.text)
        }
        Some(Data::PlanUpdated(plan)) => checklist(plan).map(|item| indented(&item)).collect(),
        Some(Data::SessionCompacted(compacted)) => {
            let figures = SessionCompacted { summary: String::new(), ..compacted.clone() };
            fields(&serde_json::to_value(figures).unwrap_or_default())
                + &indented(&compacted.summary)
        }
        _ => fields(&json["data"]),
    };
    format!("{start} {}{words}", style(kind).bold())
}

fn indented(text: &str) -> String {
    clean(text, Shape::Block).lines().flat_map(|line| ["\n     │ ", line]).collect()
}

/// The fields that say something, each as ` name=value`.
fn fields(object: &Value) -> String {
    let shown = object.as_object().into_iter().flatten();
    let shown = shown.filter(|(name, _)| !UNSHOWN.contains(&name.as_str()));
    let field = |(name, value): (&String, &Value)| {
        let text = match value {
            Value::Object(_) => return fields(value),
            Value::String(path) if name == "file" => clean(path, Shape::Exact),
            Value::String(text) if text != "unspecified" => head(text, VALUE_WIDTH),
            Value::Array(items) if !items.is_empty() => head(&value.to_string(), VALUE_WIDTH),
            Value::Number(number) if number.as_f64() != Some(0.0) => value.to_string(),
            Value::Bool(flag) => flag.to_string(),
            _ => String::new(),
        };
        if text.is_empty() { text } else { format!(" {}{text}", style(format!("{name}=")).dim()) }
    };
    shown.map(field).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn line(kind: &str, data: Value) -> String {
        let event = json!({"seq": 7, "time": "2026-12-25T10:00:00Z", "type": kind, "data": data});
        console::strip_ansi_codes(&describe(&serde_json::from_value(event).unwrap())).into_owned()
    }

    #[test]
    fn an_event_is_one_line_of_the_fields_that_say_something() {
        let data = json!({"call_id": "c", "tool": "grep", "output": "a\n\x07b"});
        let expected = "   7 2026-12-25T10:00:00.000Z tool.failed tool=grep output=a b";
        assert_eq!(line("tool.failed", data), expected);
    }

    #[test]
    fn a_plan_a_question_a_summary_and_the_path_of_a_result_are_shown_whole() {
        let steps = json!([{"text": "Read", "status": "completed"}, {"text": "Mend"}]);
        let file = "/long".repeat(30);
        for (kind, data, end) in [
            ("plan.updated", json!({"steps": steps}), "\n     │ [x] Read\n     │ [ ] Mend"),
            ("user.asked", json!({"text": "Which?", "choices": ["a"]}), "│ Which?\n     │ 1. a"),
            (
                "session.compacted",
                json!({"summary": "So far", "tokens_after": 9}),
                " tokens_after=9\n     │ So far",
            ),
            ("user.answered", json!({"text": "a", "token": "phone"}), " token=phone\n     │ a"),
            ("tool.completed", json!({"file": file}), &file),
        ] {
            let shown = line(kind, data);
            assert!(shown.ends_with(end), "{shown}");
        }
    }

    #[test]
    fn an_answer_is_shown_whole() {
        let shown = line("turn.completed", json!({"answer": "One\nTwo"}));
        assert!(shown.ends_with("turn.completed\n     │ One\n     │ Two"));
    }
}
