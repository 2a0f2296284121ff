//! The `[telemetry]` table. The comments on its fields go into docs/reference/settings.md.

use std::collections::BTreeMap;

use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The address of an OTLP collector, without `/v1/traces`. Without one, nothing is sent.
    pub(crate) endpoint: Option<Endpoint>,
    /// The form of OTLP that it takes.
    pub(crate) protocol: Protocol,
    /// The name of a variable that holds [headers](../telemetry.md#headers) for it.
    pub(crate) headers_env: Option<VariableName>,
    /// A shell command that prints them, if there is no such variable.
    pub(crate) headers_command: Option<String>,
    /// Whether spans are sent.
    pub(crate) traces: bool,
    /// Whether metrics are sent.
    pub(crate) metrics: bool,
    /// Whether spans hold [prompts, replies, arguments and results](../telemetry.md#content).
    pub(crate) content: bool,
    /// Attributes that say where all of it comes from, such as `"service.namespace" = "payments"`.
    pub(crate) resource: BTreeMap<String, String>,
}

impl Settings {
    /// The variable that holds the collector's key, which agents must not see.
    pub fn key_variable(&self) -> Option<&str> {
        self.headers_env.as_ref().map(|name| name.0.as_str())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            endpoint: None,
            protocol: Protocol::Http,
            headers_env: None,
            headers_command: None,
            traces: true,
            metrics: true,
            content: false,
            resource: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Protocol {
    #[serde(rename = "http/protobuf")]
    Http,
    #[serde(rename = "grpc")]
    Grpc,
}

/// It holds no secret, so errors may name it, and it does not end in a slash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct Endpoint(pub(crate) String);

impl TryFrom<String> for Endpoint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_plain = |url: &Url| {
            let has_login = !url.username().is_empty() || url.password().is_some();
            let has_tail = url.query().is_some() || url.fragment().is_some();
            matches!(url.scheme(), "http" | "https") && !has_login && !has_tail
        };
        let url = Url::parse(&text).ok().filter(is_plain).ok_or(
            "expected an http or https address without a login or a query, \
             such as \"http://127.0.0.1:4318\"",
        )?;
        let address = url.as_str().trim_end_matches('/');
        if address.ends_with("/v1/traces") || address.ends_with("/v1/metrics") {
            return Err("expected the address without /v1/traces or /v1/metrics, which are added");
        }
        Ok(Self(address.to_owned()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct VariableName(String);

impl TryFrom<String> for VariableName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then_some(Self(name)).ok_or(
            "expected the name of a variable, such as \"OTEL_EXPORTER_OTLP_HEADERS\", not its value",
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_is_a_plain_address_to_which_paths_can_be_added() {
        let read = |text: &str| Endpoint::try_from(text.to_owned()).map(|endpoint| endpoint.0);
        assert_eq!(read("HTTPS://otel.test/otlp/").unwrap(), "https://otel.test/otlp");
        for wrong in ["localhost:4317", "https://me:key@otel.test", "https://otel.test?key=1"] {
            assert!(read(wrong).unwrap_err().contains("http or https"), "{wrong}");
        }
        assert!(read("http://otel.test/v1/traces/").unwrap_err().contains("without /v1/traces"));
    }
}
