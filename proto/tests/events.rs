//! Every public type of event has an example, which this build reads, and a row in the manual.

#![cfg(test)]

use prost::Message;
use prost_types::FileDescriptorSet;
use serde_json::Value;
use stell_proto::v1::{DESCRIPTORS, Event};

const EXAMPLES: &str = include_str!("events.jsonl");
const MANUAL: &str = include_str!("../../docs/events.md");

fn sorted(types: impl Iterator<Item = String>) -> Vec<String> {
    let mut types = Vec::from_iter(types);
    types.sort();
    types
}

#[track_caller]
fn assert_all_types(found: impl Iterator<Item = String>, place: &str) {
    let files = FileDescriptorSet::decode(DESCRIPTORS).unwrap().file;
    let event = files.iter().flat_map(|file| &file.message_type).find(|it| it.name() == "Event");
    let fields = event.unwrap().field.iter().filter(|field| field.oneof_index.is_some());
    let (types, found) = (sorted(fields.map(|it| it.name().replacen('_', ".", 1))), sorted(found));
    let missing = Vec::from_iter(types.iter().filter(|name| !found.contains(name)));
    assert!(missing.is_empty(), "{place} lacks {missing:?}");
    assert_eq!(found, types, "{place} has too many");
}

fn examples() -> impl Iterator<Item = Value> {
    EXAMPLES.lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn every_type_has_one_example() {
    let types = examples().map(|example| example["type"].as_str().unwrap().to_owned());
    assert_all_types(types, "proto/tests/events.jsonl");
}

#[test]
fn every_type_has_one_row_in_the_manual() {
    let rows = MANUAL.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | "));
    assert_all_types(rows.map(|(name, _)| name.to_owned()), "docs/events.md");
}

/// Logs hold such lines, so a field may be added and none may be renamed or retyped.
#[test]
fn every_example_is_read_and_written_again_without_loss() {
    for example in examples() {
        let event: Event = serde_json::from_value(example.clone()).unwrap();
        let written: Value = serde_json::from_str(&event.to_json()).unwrap();
        assert!(holds(&written, &example), "{example}\nbecame\n{written}");
    }
}

fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(name, part)| whole.get(name).is_some_and(|it| holds(it, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(it, part)| holds(it, part))
        }
        _ => whole == part,
    }
}
