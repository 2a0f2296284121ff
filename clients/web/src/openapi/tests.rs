//! The description is current, complete, and true of the JSON that is really sent.

use std::collections::BTreeSet;

use axum::body::Bytes;
use expect_test::expect_file;

use super::*;
use crate::descriptors::RPCS;

const EVENTS: &str = include_str!("../../../../proto/tests/events.jsonl");

#[test]
fn the_committed_description_is_current() {
    expect_file!["../../openapi.json"].assert_eq(&format!("{:#}\n", document()));
}

#[test]
fn every_rpc_has_one_route_or_a_reason_to_have_none() {
    let served_otherwise = ["Watch", "WriteTerminal", "ResizeTerminal"];
    // A gateway lasts as long as its call. The next request would start another supervisor.
    let left_out = ["OpenGateway", "Stop"];
    // These are for letting another machine in, and for bringing work to one.
    let remote = ["Listen", "CreateToken", "ListTokens", "RevokeToken", "Pull"];
    let left_out = [&left_out[..], &remote].concat();
    let routed = Vec::from_iter(ROUTES.iter().map(|route| route.rpc().name()));
    let covered = BTreeSet::from_iter([&routed[..], &served_otherwise, &left_out].concat());
    assert_eq!(covered.len(), routed.len() + served_otherwise.len() + left_out.len());
    assert_eq!(RPCS.len(), POOL.services().map(|service| service.methods().len()).sum::<usize>());
    assert_eq!(Vec::from_iter(RPCS.keys().filter(|it| !covered.contains(it.as_str()))), [""; 0]);
}

#[test]
fn every_parameter_of_a_path_is_a_field_of_its_request() {
    for route in ROUTES {
        for name in route.parameters() {
            assert!(route.rpc().input().get_field_by_name(name).is_some(), "{}", route.path);
        }
    }
}

#[test]
fn every_empty_response_and_every_event_fits_its_schema() {
    let schemas = &document()["components"]["schemas"];
    let is_fit = |name: &str, json: &str| {
        fits(&serde_json::from_str(json).unwrap(), &schemas[name], schemas)
    };
    for route in ROUTES.iter().filter(|route| route.form == Form::Json) {
        let json = (route.decode)(Bytes::new()).unwrap();
        assert!(is_fit(route.rpc().output().name(), &json), "{}: {json}", route.path);
    }
    for event in EVENTS.lines() {
        let event = serde_json::from_str::<stell_proto::v1::Event>(event).unwrap().to_json();
        assert!(is_fit("Event", &event), "{event}");
        assert!(!is_fit("Event", &event.replacen(r#""type":""#, r#""type":"x"#, 1)));
    }
    assert!(!is_fit("ListSessionsResponse", r#"{"sessions":[]}"#));
    assert!(!is_fit("SetModeResponse", r#"{"changed":1}"#));
}

/// As much of JSON Schema as the description uses. Unlike there, an unknown field does not fit.
fn fits(value: &Value, schema: &Value, schemas: &Value) -> bool {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
        return fits(value, &schemas[name], schemas);
    }
    if let [base, variants] = &list(&schema["allOf"])[..] {
        return list(&variants["oneOf"]).into_iter().any(|mut whole| {
            whole["required"] = [list(&whole["required"]), list(&base["required"])].concat().into();
            let properties = base["properties"].as_object().unwrap().clone();
            whole["properties"].as_object_mut().unwrap().extend(properties);
            fits(value, &whole, schemas)
        });
    }
    let is = |name: &str| schema["type"] == name || list(&schema["type"]).contains(&name.into());
    match value {
        Value::Null => is("null"),
        Value::Bool(_) => is("boolean"),
        Value::Number(number) => is("number") || (is("integer") && !number.is_f64()),
        Value::String(_) if schema["enum"].is_array() => list(&schema["enum"]).contains(value),
        Value::String(_) => is("string") || schema["const"] == *value,
        Value::Array(items) => {
            is("array") && items.iter().all(|item| fits(item, &schema["items"], schemas))
        }
        Value::Object(fields) => {
            let of =
                |name| schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
            is("object")
                && list(&schema["required"])
                    .iter()
                    .all(|it| fields.contains_key(it.as_str().unwrap()))
                && fields.iter().all(|(name, value)| fits(value, of(name), schemas))
        }
    }
}
