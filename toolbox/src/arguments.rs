//! Turns the JSON that a model wrote into a tool's arguments, or into an error that it can mend.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{Error, schema, text};

/// Complaints quote the model's input, which may be of any length.
const PROBLEM_BYTES: usize = 2_000;

/// Parses the arguments of a call to `tool`.
///
/// Empty arguments are `{}`, and `null` for an optional field is absence. A field that the schema
/// of `T` does not name is an error, at any depth and without `deny_unknown_fields`.
pub fn parse_arguments<T>(tool: &str, arguments: &str) -> Result<T, Error>
where
    T: DeserializeOwned + JsonSchema + 'static,
{
    parse(arguments).map_err(|problem| Error::Arguments {
        tool: tool.to_owned(),
        problem: text::abridge(&problem, PROBLEM_BYTES).into_owned(),
    })
}

fn parse<T: DeserializeOwned + JsonSchema + 'static>(arguments: &str) -> Result<T, String> {
    let mut value = match arguments.trim() {
        "" | "null" => json!({}),
        text => serde_json::from_str(text).map_err(|error| {
            format!("they are not valid JSON ({error}); send one complete JSON object")
        })?,
    };
    if !value.is_object() {
        return Err("they must be one JSON object".to_owned());
    }
    conform(&mut value, &schema::of::<T>())?;
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

/// Drops null optional fields and rejects unknown ones. Following the schema spares free-form
/// values, such as the arguments of another tool, in which a null has a meaning.
fn conform(value: &mut Value, schema: &Value) -> Result<(), String> {
    match (value, &schema["properties"]) {
        (Value::Array(items), _) => {
            items.iter_mut().try_for_each(|item| conform(item, &schema["items"]))
        }
        (Value::Object(fields), Value::Object(known)) => {
            let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
            fields.retain(|name, field| !field.is_null() || required.iter().any(|it| it == name));
            fields.iter_mut().try_for_each(|(name, field)| match known.get(name) {
                Some(schema) => conform(field, schema),
                None if takes_other_fields(schema) => Ok(()),
                None => Err(unknown_field(name, known)),
            })
        }
        _ => Ok(()),
    }
}

fn takes_other_fields(schema: &Value) -> bool {
    ["additionalProperties", "anyOf", "oneOf", "allOf"]
        .iter()
        .any(|keyword| schema.get(keyword).is_some_and(|value| *value != false))
}

fn unknown_field(name: &str, known: &Map<String, Value>) -> String {
    if known.is_empty() {
        return format!("unknown field `{name}`; there are no fields");
    }
    let known: Vec<_> = known.keys().map(String::as_str).collect();
    format!("unknown field `{name}`; the fields are {}", known.join(", "))
}
