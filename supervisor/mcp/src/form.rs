//! Elicitation: a server's form, put to the user as one plain question after another.

use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::{Map, Value};

const ANSWER: &str = "Answer";
const ACCEPT: &str = "Accept";
const DEFAULTS: &str = "Send the defaults";
const DONE: &str = "Done";
const DECLINE: &str = "Decline";
/// Typed for a field that is to keep its default, or to stay empty.
const SKIP: &str = "-";
/// For each field, before the form is given up.
const ATTEMPTS: usize = 5;

/// Whoever answers a server's questions.
pub trait User: Sync {
    /// One of the `choices`, or any other text. `None` if nobody is there.
    fn ask(
        &self,
        text: String,
        choices: Vec<String>,
    ) -> impl Future<Output = Option<String>> + Send;
}

/// Declines every question.
#[derive(Debug)]
pub struct Nobody;

impl User for Nobody {
    async fn ask(&self, _: String, _: Vec<String>) -> Option<String> {
        None
    }
}

pub(crate) async fn put(question: ElicitRequestParams, user: &impl User) -> ElicitResult {
    let accepted = ElicitResult::new(ElicitationAction::Accept);
    let answer = match question {
        ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } => {
            let schema = serde_json::to_value(requested_schema).unwrap_or_default();
            fill(message, &schema, user).await.map(|values| accepted.with_content(values.into()))
        }
        ElicitRequestParams::UrlElicitationParams { message, url, .. } => {
            let text = format!("{message}\nIf you trust it, open this in your browser: {url}");
            choose(user, text, &[DONE]).await.map(|_| accepted)
        }
        _ => None,
    };
    answer.unwrap_or_else(|| ElicitResult::new(ElicitationAction::Decline))
}

/// Whatever is not one of the `ways` declines.
async fn choose(user: &impl User, text: String, ways: &[&'static str]) -> Option<&'static str> {
    let choices = ways.iter().chain([&DECLINE]).map(|&way| way.to_owned()).collect();
    let answer = user.ask(text, choices).await?;
    ways.iter().copied().find(|way| way.eq_ignore_ascii_case(&answer))
}

async fn fill(message: String, schema: &Value, user: &impl User) -> Option<Map<String, Value>> {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let fields: Vec<_> = (schema["properties"].as_object()?.iter())
        .map(|(name, schema)| Field {
            name,
            schema,
            is_required: required.iter().any(|it| it == name),
        })
        .collect();
    let defaults = fields.iter().filter_map(|it| Some((it.name.to_owned(), it.default()?.clone())));
    let mut values: Map<_, _> = defaults.collect();
    let ways: &[_] = match fields.iter().all(Field::can_be_skipped) {
        _ if fields.is_empty() => &[ACCEPT],
        true if !values.is_empty() => &[ANSWER, DEFAULTS],
        _ => &[ANSWER],
    };
    let text = fields.iter().fold(message, |text, field| format!("{text}\n- {}", field.heading()));
    if choose(user, text, ways).await? == ANSWER {
        for field in &fields {
            values.extend(field.ask(user).await?.map(|value| (field.name.to_owned(), value)));
        }
    }
    Some(values)
}

struct Field<'a> {
    name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

impl Field<'_> {
    fn default(&self) -> Option<&Value> {
        self.schema.get("default")
    }

    fn can_be_skipped(&self) -> bool {
        !self.is_required || self.default().is_some()
    }

    fn heading(&self) -> String {
        let title = self.schema["title"].as_str().unwrap_or(self.name);
        self.default()
            .map_or_else(|| title.to_owned(), |value| format!("{title} (default: {value})"))
    }

    /// The outer `None` gives up the form, and the inner one skips the field.
    async fn ask(&self, user: &impl User) -> Option<Option<Value>> {
        let labels = |schema| options(schema).into_iter().map(|(label, _)| label.to_owned());
        let mut lines = vec![self.heading()];
        lines.extend(self.schema["description"].as_str().map(str::to_owned));
        if let Some(items) = self.schema.get("items") {
            lines.push(format!(
                "Any of these, with commas: {}",
                Vec::from_iter(labels(items)).join(", ")
            ));
        }
        lines.extend(self.can_be_skipped().then(|| format!("To skip it, answer {SKIP}")));

        let mut complaint = String::new();
        for _ in 0..ATTEMPTS {
            let text = complaint + &lines.join("\n");
            let answer = user.ask(text, labels(self.schema).collect()).await?;
            complaint = match read(self.schema, &answer) {
                _ if answer == SKIP && self.can_be_skipped() => return Some(None),
                Ok(value) => return Some(Some(value)),
                Err(wanted) => format!("That is not {wanted}.\n"),
            };
        }
        None
    }
}

/// The values that a field may have, each with its label. Empty if it is free.
fn options(schema: &Value) -> Vec<(&str, Value)> {
    if schema["type"] == "boolean" {
        return vec![("yes", true.into()), ("no", false.into())];
    }
    let each = |key| schema[key].as_array().into_iter().flatten();
    let plain = each("enum").enumerate().map(|(at, value)| (&schema["enumNames"][at], value));
    let titled = each("oneOf").chain(each("anyOf")).map(|it| (&it["title"], &it["const"]));
    let all = plain.chain(titled);
    all.filter_map(|(title, value)| Some((title.as_str().or(value.as_str())?, value.clone())))
        .collect()
}

/// The value that an answer stands for, or what was wanted.
fn read(schema: &Value, answer: &str) -> Result<Value, String> {
    let within = |measure: f64, [least, most]: [&str; 2], what: &str| match (
        schema[least].as_f64(),
        schema[most].as_f64(),
    ) {
        (Some(least), _) if measure < least => Err(format!("at least {least}{what}")),
        (_, Some(most)) if measure > most => Err(format!("at most {most}{what}")),
        _ => Ok(()),
    };
    let mut options = options(schema).into_iter().peekable();
    match schema["type"].as_str() {
        _ if options.peek().is_some() => options
            .find(|(label, value)| label.eq_ignore_ascii_case(answer) || value == answer)
            .map(|(_, value)| value)
            .ok_or_else(|| "one of the choices".into()),
        Some("array") => {
            let items = answer.split(',').map(|item| read(&schema["items"], item.trim()));
            let items = items.collect::<Result<Vec<_>, _>>()?;
            within(items.len() as f64, ["minItems", "maxItems"], " of them").map(|()| items.into())
        }
        Some("integer") => {
            let number: i64 = answer.parse().map_err(|_| "a whole number")?;
            within(number as f64, ["minimum", "maximum"], "").map(|()| number.into())
        }
        Some("number") => {
            let number = answer.parse().ok().filter(|it: &f64| it.is_finite()).ok_or("a number")?;
            within(number, ["minimum", "maximum"], "").map(|()| number.into())
        }
        _ => within(answer.chars().count() as f64, ["minLength", "maxLength"], " characters")
            .map(|()| answer.into()),
    }
}
