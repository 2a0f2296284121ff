//! The OpenAPI description, derived from the table of routes and the `.proto` files.

mod schemas;
#[cfg(test)]
mod tests;

use prost_reflect::MessageDescriptor;
use serde_json::{Value, json};

use self::schemas::{Schemas, Side, described};
use crate::descriptors::{CALLER, POOL, comment};
use crate::input::inner_message;
use crate::routes::{Form, ROUTES, Route};

/// What no RPC describes.
const BASE: &str = include_str!("openapi/base.json");

pub(crate) fn document() -> Value {
    let mut document: Value = serde_json::from_str(BASE).expect("a test reads it");
    let mut schemas = Schemas::default();
    for route in ROUTES {
        let (path, method) = (format!("/api{}", route.path), route.method.as_str().to_lowercase());
        document["paths"][path][method] = operation(route, &mut schemas);
    }
    let event = POOL.get_message_by_name("stell.v1.Event").expect("it is in the public API");
    schemas.message(&event, Side::Output, &[]);
    for (name, schema) in schemas.0 {
        document["components"]["schemas"][name] = schema;
    }
    document
}

fn operation(route: &Route, schemas: &mut Schemas) -> Value {
    let (rpc, request) = (route.rpc(), route.rpc().input());
    let elsewhere = Vec::from_iter(route.parameters().chain([CALLER]));
    let mut parameters = Vec::new();
    for (name, schema) in flat_fields(&request, schemas) {
        if route.parameters().any(|parameter| parameter == name) {
            parameters
                .push(json!({"name": name, "in": "path", "required": true, "schema": schema}));
        } else if !route.has_body() {
            parameters.push(json!({"name": name, "in": "query", "schema": schema}));
        }
    }
    if request.get_field_by_name(CALLER).is_some() {
        parameters.push(json!({"$ref": "#/components/parameters/directory"}));
    }
    let mut operation = json!({
        "operationId": rpc.name(),
        "tags": [rpc.parent_service().name()],
        "parameters": parameters,
        "responses": responses(route, schemas),
    });
    if route.has_body() {
        let schema = schemas.message(&request, Side::Input, &elsewhere);
        operation["requestBody"] = json!({"content": {"application/json": {"schema": schema}}});
    }
    described(operation, comment(&rpc.parent_file(), rpc.path()))
}

/// The fields as a query names them, with dots.
fn flat_fields(message: &MessageDescriptor, schemas: &mut Schemas) -> Vec<(String, Value)> {
    let mut flat = Vec::new();
    for field in message.fields().filter(|field| field.name() != CALLER) {
        match inner_message(&field) {
            Some(inner) => {
                let inner = flat_fields(&inner, schemas).into_iter();
                flat.extend(inner.map(|(name, it)| (format!("{}.{name}", field.name()), it)));
            }
            None => flat.push((field.name().to_owned(), schemas.field(&field, Side::Input))),
        }
    }
    flat
}

fn responses(route: &Route, schemas: &mut Schemas) -> Value {
    let rpc = route.rpc();
    let mut response = || schemas.message(&rpc.output(), Side::Output, &[]);
    let ok = |description: &str, media_type: &str, schema: Value| json!({"200": {"description": description, "content": {media_type: {"schema": schema}}}});
    let mut responses = match route.form {
        Form::Json if rpc.is_server_streaming() => {
            let description = "A message for each response, and then the event `end` or `problem`.";
            ok(description, "text/event-stream", response())
        }
        Form::Json => ok("The response.", "application/json", response()),
        Form::Patch => ok("The whole patch.", "text/plain", json!({"type": "string"})),
        Form::Image => ok("The image.", "image/*", json!({})),
        Form::Terminal => json!({"101": {"$ref": "#/components/responses/Terminal"}}),
    };
    responses["default"] = json!({"$ref": "#/components/responses/Problem"});
    responses
}
