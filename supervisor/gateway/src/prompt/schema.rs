//! JSON Schemas in the subset that every provider takes: a plain object at the root, no
//! references, and `items` on every array.
//!
//! Where something must give, the schema becomes looser. The tool still checks its arguments.

use serde_json::{Map, Value, json};

use crate::json::Lenient;

/// References can make a small schema exponentially large.
const MAX_SUBSCHEMAS: usize = 5_000;
const MAX_DEPTH: usize = 64;

type Object = Map<String, Value>;

/// Why a tool cannot be offered.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unusable {
    #[error("another tool has its name")]
    NameTaken,
    #[error("its schema is not JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("its schema does not describe an object")]
    NotAnObject,
    #[error("its schema is too large once its references are filled in")]
    TooLarge,
}

pub(super) fn portable(text: &str) -> Result<Value, Unusable> {
    let root = if text.trim().is_empty() { json!({}) } else { serde_json::from_str(text)? };
    let mut inliner = Inliner { root: &root, open: vec!["#"], room: MAX_SUBSCHEMAS };
    let mut schema = inliner.rewrite(&root, 0)?;
    if !root.is_object() || !schema.get("type").is_none_or(|kind| allows(kind, "object")) {
        return Err(Unusable::NotAnObject);
    }
    flatten(&mut schema);
    schema.insert("type".into(), "object".into());
    Ok(schema.into())
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references that are being filled in. Meeting one of them again is recursion.
    open: Vec<&'a str>,
    room: usize,
}

impl<'a> Inliner<'a> {
    fn rewrite(&mut self, schema: &'a Value, depth: usize) -> Result<Object, Unusable> {
        self.room =
            self.room.checked_sub(1).filter(|_| depth < MAX_DEPTH).ok_or(Unusable::TooLarge)?;
        let mut rewritten = match schema["$ref"].as_str() {
            Some(reference) => self.follow(reference, depth)?,
            None => Object::new(),
        };
        let mut inner = |schema| self.rewrite(schema, depth + 1).map(Value::Object);
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let value = match (keyword.as_str(), value) {
                ("$ref" | "$defs" | "definitions" | "$schema" | "$id", _) => continue,
                ("properties" | "patternProperties" | "dependentSchemas", Value::Object(named)) => {
                    let named = named.iter().map(|(name, schema)| Ok((name, inner(schema)?)));
                    named.collect::<Result<_, Unusable>>()?
                }
                ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(schemas)) => {
                    schemas.iter().map(&mut inner).collect::<Result<_, _>>()?
                }
                // A tuple of draft 7, which later drafts refuse.
                ("items", Value::Array(_)) => json!({}),
                ("items", _)
                | (
                    "additionalProperties"
                    | "propertyNames"
                    | "contains"
                    | "not"
                    | "if"
                    | "then"
                    | "else",
                    Value::Object(_),
                ) => inner(value)?,
                _ => value.clone(),
            };
            rewritten.insert(keyword.clone(), value);
        }
        if rewritten.get("type").is_some_and(|kind| allows(kind, "array")) {
            rewritten.entry("items").or_insert_with(|| json!({}));
        }
        Ok(rewritten)
    }

    /// A reference that recurs, dangles or leads to another document allows anything.
    fn follow(&mut self, reference: &'a str, depth: usize) -> Result<Object, Unusable> {
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let Some(target) = target.filter(|_| !self.open.contains(&reference)) else {
            return Ok(Object::new());
        };
        self.open.push(reference);
        let rewritten = self.rewrite(target, depth + 1);
        self.open.pop();
        rewritten
    }
}

fn allows(kind: &Value, name: &str) -> bool {
    kind == name || kind.list().iter().any(|kind| kind == name)
}

/// Replaces a root's alternatives by one object with the properties of them all.
fn flatten(schema: &mut Object) {
    let mut properties = take_properties(schema);
    let mut required =
        schema.get("required").map(|names| names.list().to_vec()).unwrap_or_default();
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let Some(Value::Array(mut branches)) = schema.shift_remove(keyword) else { continue };
        for branch in branches.iter_mut().filter_map(Value::as_object_mut) {
            flatten(branch);
            for (name, property) in take_properties(branch) {
                let known = properties.entry(name).or_insert_with(|| property.clone());
                if *known != property {
                    *known = json!({ "anyOf": [known.take(), property] });
                }
            }
        }
        let all_require =
            |name| branches.iter().all(|branch| branch["required"].list().contains(name));
        for name in branches.iter().flat_map(|branch| branch["required"].list()) {
            if (keyword == "allOf" || all_require(name)) && !required.contains(name) {
                required.push(name.clone());
            }
        }
    }
    schema.retain(|keyword, _| !matches!(keyword.as_str(), "required" | "enum" | "not"));
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
}

fn take_properties(schema: &mut Object) -> Object {
    schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .map(std::mem::take)
        .unwrap_or_default()
}
