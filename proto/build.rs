//! Compiles the `.proto` files, and derives the JSON form of the public messages from them.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto};

const PUBLIC: &[&str] = &[
    "stell/v1/access.proto",
    "stell/v1/browser.proto",
    "stell/v1/checkpoints.proto",
    "stell/v1/commands.proto",
    "stell/v1/extensions.proto",
    "stell/v1/files.proto",
    "stell/v1/forge.proto",
    "stell/v1/gateway.proto",
    "stell/v1/goals.proto",
    "stell/v1/inbox.proto",
    "stell/v1/insight.proto",
    "stell/v1/jobs.proto",
    "stell/v1/mcp.proto",
    "stell/v1/mcp_packages.proto",
    "stell/v1/memory.proto",
    "stell/v1/plugins.proto",
    "stell/v1/providers.proto",
    "stell/v1/records.proto",
    "stell/v1/scenarios.proto",
    "stell/v1/schedules.proto",
    "stell/v1/sessions.proto",
    "stell/v1/supervisor.proto",
    "stell/v1/terminals.proto",
    "stell/v1/wiki.proto",
    "stell/v1/worktrees.proto",
];
const PRIVATE: [&str; 2] = ["stell/worker/v1/outpost.proto", "stell/worker/v1/worker.proto"];
const DERIVE: &str = "#[derive(serde::Serialize, serde::Deserialize)]";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=stell");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let public = protox::compile(PUBLIC, ["."])?;
    fs::write(out.join("public.bin"), public.encode_to_vec())?;

    let mut builder = tonic_prost_build::configure()
        .build_transport(false)
        .btree_map(".")
        // Services are written with plain `async fn`. Under `async_trait`'s bounds on lifetimes the
        // compiler caches no proof of `Send`, and repeats those of the whole daemon for each RPC.
        .trait_attribute(".", "#[trait_variant::make(Send)]")
        .message_attribute(".stell.v1", format!("{DERIVE} #[serde(default)]"))
        .enum_attribute(".stell.v1", format!(r#"{DERIVE} #[serde(rename_all = "snake_case")]"#))
        .enum_attribute(".stell.v1.Event.data", r#"#[serde(tag = "type", content = "data")]"#);
    let files = public.file.iter().filter(|file| file.package() == "stell.v1");
    for message in files.flat_map(|file| &file.message_type) {
        for (path, attribute) in json_attributes(message) {
            builder = builder.field_attribute(path, format!("#[serde({attribute})]"));
        }
    }
    builder.compile_fds(protox::compile(PUBLIC.iter().chain(&PRIVATE), ["."])?)?;
    Ok(())
}

/// The serde attribute of each field of a message that needs one, by the field's path.
fn json_attributes(message: &DescriptorProto) -> Vec<(String, String)> {
    let name = message.name();
    let mut attributes = Vec::new();
    for field in &message.field {
        let Some(index) = field.oneof_index.filter(|_| !field.proto3_optional()) else {
            let path = format!(".stell.v1.{name}.{}", field.name());
            attributes.extend(plain_attribute(name, field).map(|attribute| (path, attribute)));
            continue;
        };
        // A path without a leading dot is matched by its end, which spares the variants below it.
        let oneof = format!("stell.v1.{name}.{}", message.oneof_decl[index as usize].name());
        if name == "Event" {
            let rename = format!(r#"rename = "{}""#, field.name().replacen('_', ".", 1));
            attributes.push((format!(".{oneof}.{}", field.name()), rename));
        }
        let flatten = (oneof, "flatten".to_owned());
        if !attributes.contains(&flatten) {
            attributes.push(flatten);
        }
    }
    attributes
}

fn plain_attribute(message: &str, field: &FieldDescriptorProto) -> Option<String> {
    const SKIP_DEFAULT: &str = r#"skip_serializing_if = "crate::json::is_default""#;
    match (field.r#type(), field.type_name()) {
        (Type::Enum, name) => {
            let name = name.trim_start_matches(".stell.v1.");
            Some(format!(
                r#"serialize_with = "crate::json::write_enum::<{name}, _>",
                   deserialize_with = "crate::json::read_enum::<{name}, _>""#
            ))
        }
        (Type::Bytes, _) => Some(format!(r#"with = "crate::json::bytes", {SKIP_DEFAULT}"#)),
        (_, ".google.protobuf.Timestamp") if field.proto3_optional() => {
            Some(r#"with = "crate::json::optional_time""#.to_owned())
        }
        (_, ".google.protobuf.Timestamp") => Some(r#"with = "crate::json::time""#.to_owned()),
        (Type::Message, _) if field.label() != Label::Repeated => Some(SKIP_DEFAULT.to_owned()),
        _ if (message, field.name()) == ("Event", "seq") => Some(SKIP_DEFAULT.to_owned()),
        _ => None,
    }
}
