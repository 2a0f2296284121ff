//! JSON Schemas of the JSON form that `proto/build.rs` gives the messages.

use std::collections::BTreeMap;

use prost_reflect::{EnumDescriptor, FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

use crate::descriptors::{PACKAGE, comment};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    /// Any field may be left out.
    Input,
    Output,
}

/// By name. A method adds what it needs, and returns a reference to it.
#[derive(Default)]
pub(super) struct Schemas(pub(super) BTreeMap<String, Value>);

impl Schemas {
    pub(super) fn message(
        &mut self,
        message: &MessageDescriptor,
        side: Side,
        skip: &[&str],
    ) -> Value {
        let name = format!("{}{}", message.name(), if side == Side::Input { "Input" } else { "" });
        if !self.0.contains_key(&name) {
            // In case it holds itself.
            self.0.insert(name.clone(), Value::Null);
            let schema = self.object(message, side, skip);
            let comment = comment(&message.parent_file(), message.path());
            self.0.insert(name.clone(), described(schema, comment));
        }
        reference(&name)
    }

    fn object(&mut self, message: &MessageDescriptor, side: Side, skip: &[&str]) -> Value {
        let (mut properties, mut required, mut variants) = (Map::new(), Vec::new(), Vec::new());
        for field in message.fields().filter(|field| !skip.contains(&field.name())) {
            let (name, mut schema) = (field.name().to_owned(), self.field(&field, side));
            let is_optional = field.field_descriptor_proto().proto3_optional();
            if field.containing_oneof().is_some() && !is_optional {
                variants.push(variant(message, &name, schema));
                continue;
            }
            if is_optional && schema["type"].is_string() {
                schema["type"] = json!([schema["type"], "null"]);
            }
            required.extend((side == Side::Output && !may_be_absent(&field)).then(|| name.clone()));
            properties.insert(name, schema);
        }
        // Generators take an object without properties for one that may have none.
        if properties.is_empty() && !variants.is_empty() {
            return json!({"oneOf": variants});
        }
        let mut object = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            object["required"] = required.into();
        }
        if variants.is_empty() { object } else { json!({"allOf": [object, {"oneOf": variants}]}) }
    }

    pub(super) fn field(&mut self, field: &FieldDescriptor, side: Side) -> Value {
        let schema = match field.kind() {
            Kind::Message(entry) if field.is_map() => {
                let values = self.value(entry.map_entry_value_field().kind(), side);
                json!({"type": "object", "additionalProperties": values})
            }
            kind if field.is_list() => json!({"type": "array", "items": self.value(kind, side)}),
            kind => self.value(kind, side),
        };
        described(schema, comment(&field.parent_file(), field.path()))
    }

    fn value(&mut self, kind: Kind, side: Side) -> Value {
        match kind {
            Kind::Message(it) if it.package_name() == PACKAGE => self.message(&it, side, &[]),
            Kind::Message(_) => json!({"type": "string", "format": "date-time"}),
            Kind::Enum(it) => {
                self.0.entry(it.name().to_owned()).or_insert_with(|| enumeration(&it));
                reference(it.name())
            }
            Kind::String => json!({"type": "string"}),
            Kind::Bytes => json!({"type": "string", "contentEncoding": "base64"}),
            Kind::Bool => json!({"type": "boolean"}),
            Kind::Double | Kind::Float => json!({"type": "number"}),
            _ => json!({"type": "integer"}),
        }
    }
}

fn may_be_absent(field: &FieldDescriptor) -> bool {
    match field.kind() {
        Kind::Bytes => true,
        Kind::Message(it) => it.package_name() == PACKAGE && !field.is_list() && !field.is_map(),
        _ => field.full_name() == "stell.v1.Event.seq",
    }
}

fn variant(message: &MessageDescriptor, name: &str, schema: Value) -> Value {
    let properties = match message.name() {
        "Event" => json!({"type": {"const": name.replacen('_', ".", 1)}, "data": schema}),
        _ => json!({name: schema}),
    };
    let required = Vec::from_iter(properties.as_object().into_iter().flat_map(Map::keys));
    json!({"type": "object", "properties": properties, "required": required})
}

fn enumeration(it: &EnumDescriptor) -> Value {
    let (file, zero) = (it.parent_file(), it.default_value());
    let prefix = zero.name().trim_end_matches("UNSPECIFIED");
    let (mut names, mut description) = (Vec::new(), comment(&file, it.path()));
    for value in it.values() {
        let name = value.name().strip_prefix(prefix).unwrap_or(value.name()).to_lowercase();
        let meaning = comment(&file, value.path());
        if !meaning.is_empty() {
            description += &format!("\n- `{name}`: {meaning}");
        }
        names.push(name);
    }
    described(json!({"type": "string", "enum": names}), description)
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

pub(super) fn described(mut object: Value, description: String) -> Value {
    if !description.is_empty() {
        object["description"] = description.trim_start().into();
    }
    object
}
