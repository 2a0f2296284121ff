//! What a server offers.

use std::collections::HashSet;

use rmcp::model::{ProtocolVersion, ServerPeerInfo};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::Greeting;

const DIGEST_BYTES: usize = 12;
const LONGEST_NAME: usize = 128;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inventory {
    /// The version of the protocol.
    pub protocol: String,
    /// What the server tells models about its use.
    pub instructions: String,
    pub tools: Vec<Tool>,
    pub prompts: Vec<Prompt>,
    pub has_resources: bool,
    /// Why some tools are not in `tools`.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema of the arguments.
    pub schema: String,
    /// Changes with the name, the description, the schema or the annotations.
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    pub name: String,
    pub description: Option<String>,
    #[serde(default)]
    pub arguments: Vec<PromptArgument>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PromptArgument {
    pub name: String,
    #[serde(default)]
    pub required: bool,
}

impl Inventory {
    pub(crate) fn new(server: &ServerPeerInfo, listed: Vec<Value>, prompts: Vec<Value>) -> Self {
        let (mut tools, mut warnings, mut names) = (Vec::new(), Vec::new(), HashSet::new());
        for (number, tool) in (1..).zip(listed) {
            match Tool::read(&tool) {
                Some(tool) if names.insert(tool.name.clone()) => tools.push(tool),
                Some(tool) => warnings.push(format!("a second tool {:?} is left out", tool.name)),
                None => warnings.push(format!("tool {number} has no usable name, and is left out")),
            }
        }
        Self {
            protocol: server.protocol_version.to_string(),
            instructions: server.instructions.clone().unwrap_or_default(),
            tools,
            prompts: prompts.into_iter().filter_map(|it| serde_json::from_value(it).ok()).collect(),
            has_resources: server.capabilities.resources.is_some(),
            warnings,
        }
    }

    /// The one that has worked with this server.
    pub fn greeting(&self) -> Greeting {
        match self.protocol.as_str() < ProtocolVersion::NO_INITIALIZE.as_str() {
            true => Greeting::Initialize,
            false => Greeting::Discover,
        }
    }
}

impl Tool {
    fn read(tool: &Value) -> Option<Self> {
        let name = tool["name"].as_str().filter(|name| (1..=LONGEST_NAME).contains(&name.len()))?;
        let description = tool["description"].as_str().or(tool["title"].as_str());
        let schema = Some(&tool["inputSchema"]).filter(|schema| !schema.is_null());
        let mut definition = json!([name, description, schema, tool["annotations"]]);
        // Some servers give their keys in another order at each start.
        definition.sort_all_objects();
        Some(Self {
            name: name.to_owned(),
            description: description.unwrap_or_default().to_owned(),
            schema: schema.map_or_else(|| r#"{"type":"object"}"#.to_owned(), Value::to_string),
            digest: hex::encode(&Sha256::digest(definition.to_string())[..DIGEST_BYTES]),
        })
    }
}
