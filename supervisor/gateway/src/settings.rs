//! One `[providers.NAME]` table. Each value is checked while it is read, so that the parser can
//! point at the line of a wrong one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use stell_proto::v1::Usage;

use crate::Api;

/// The settings of one provider. All are optional, since a layer may give any one of them.
/// The comments on the fields go into docs/reference/settings.md.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderSettings {
    /// The API that the server speaks. Required, unless the provider is
    /// [well known](../models.md#setting-up-a-provider).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<Api>,
    /// The address, up to and including the version segment. For `ollama`, the server's root.
    /// Required, but for a well-known provider or a script.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::base_url")]
    pub base_url: Option<String>,
    /// The name of the variable that holds the [key](../models.md#keys).
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::variable")]
    pub api_key_env: Option<String>,
    /// A shell command that prints the key.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::command")]
    pub api_key_command: Option<String>,
    /// The absolute path of the [replies](../models.md#scripts), for `api = "script"`.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::absolute_path")]
    pub script: Option<PathBuf>,
    /// The model's window in tokens. Ollama is told to use it, and to fail a request that does not
    /// fit instead of dropping messages. Default: the server's; `32768` for `ollama`.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::positive")]
    pub context_window: Option<u32>,
    /// The limit on a reply, where the request sets none. `anthropic` requires one, and gets 32000
    /// or a quarter of `context_window`, whichever is less. Default: the server's.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::positive")]
    pub max_output_tokens: Option<u32>,
    /// [How hard](../models.md#reasoning-effort) a model thinks. Default: the server's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<Effort>,
    /// Whether a model gets its earlier reasoning back. Default: `true`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay_reasoning: Option<bool>,
    /// With `false`, a note takes the place of each image. Default: `true`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<bool>,
    /// The longest wait for a reply to begin. Default: `600`.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::positive")]
    pub first_byte_timeout_s: Option<u32>,
    /// The longest silence once it has begun. Default: `300`.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::positive")]
    pub idle_timeout_s: Option<u32>,
    /// [Retries](../models.md#retries) of one request after passing failures. Default: `6`.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::count")]
    pub max_retries: Option<u32>,
    /// Requests at once, over all agents. Default: no limit.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::positive")]
    pub max_concurrent_requests: Option<u32>,
    /// The absolute path of PEM certificates to trust as well as the system's.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::absolute_path")]
    pub ca_file: Option<PathBuf>,
    /// Headers for every request. They replace stell's own of the same name.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "checked::headers")]
    pub headers: Option<BTreeMap<String, String>>,
    /// Fields that are merged into the body of every request for a reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra_body: Option<Map<String, Value>>,
    /// What a million tokens of one model [cost](../models.md#cost). `MODEL` is its name without
    /// the provider's. Without prices, cost is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(title = "MODEL")]
    pub prices: Option<BTreeMap<String, Prices>>,
}

/// How hard a model thinks before it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

/// What a million tokens cost. Cached tokens cost as much as others unless they have a price.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    /// For tokens that are sent. Required.
    #[serde(deserialize_with = "checked::price")]
    pub input: f64,
    /// For tokens of the reply. Required.
    #[serde(deserialize_with = "checked::price")]
    pub output: f64,
    /// For tokens that are read from the provider's cache. Default: as `input`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "checked::price")]
    pub cache_read: Option<f64>,
    /// For tokens that are written to it. Default: as `input`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "checked::price")]
    pub cache_write: Option<f64>,
}

impl Prices {
    pub(crate) fn cost(&self, usage: &Usage) -> f64 {
        let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
        let items = [
            (usage.input_tokens.saturating_sub(cached), self.input),
            (usage.cache_read_tokens, self.cache_read.unwrap_or(self.input)),
            (usage.cache_write_tokens, self.cache_write.unwrap_or(self.input)),
            (usage.output_tokens, self.output),
        ];
        items.iter().map(|&(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6
    }
}

/// Readers that refuse a wrong value and say what would be right.
mod checked {
    use std::collections::BTreeMap;
    use std::fmt;
    use std::path::PathBuf;

    use reqwest::Url;
    use reqwest::header::{HeaderName, HeaderValue};
    use serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};

    type Checked<'de, T, D> = Result<Option<T>, <D as Deserializer<'de>>::Error>;

    /// The message leaves the value out, because a key is sometimes pasted in the wrong place.
    fn text<'de, D: Deserializer<'de>>(
        from: D,
        is_right: fn(&str) -> bool,
        expected: &str,
    ) -> Checked<'de, String, D> {
        let text = String::deserialize(from)?;
        if is_right(&text) { Ok(Some(text)) } else { Err(Error::custom(expected)) }
    }

    pub(super) fn base_url<'de, D: Deserializer<'de>>(from: D) -> Checked<'de, String, D> {
        let is_plain = |text: &str| {
            Url::parse(text).is_ok_and(|url| {
                let has_login = !url.username().is_empty() || url.password().is_some();
                let has_tail = url.query().is_some() || url.fragment().is_some();
                matches!(url.scheme(), "http" | "https") && !has_login && !has_tail
            })
        };
        let expected = "expected an http or https address without a login or a query, \
                        such as \"http://127.0.0.1:8080/v1\"";
        text(from, is_plain, expected)
    }

    pub(super) fn variable<'de, D: Deserializer<'de>>(from: D) -> Checked<'de, String, D> {
        let is_name = |text: &str| {
            text.starts_with(|first: char| !first.is_ascii_digit())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        text(from, is_name, "expected the name of a variable, such as \"LOCAL_KEY\", not its value")
    }

    pub(super) fn command<'de, D: Deserializer<'de>>(from: D) -> Checked<'de, String, D> {
        let expected = "expected a command that prints the key, such as \"pass show llm\"";
        text(from, |text| !text.trim().is_empty(), expected)
    }

    pub(super) fn absolute_path<'de, D: Deserializer<'de>>(from: D) -> Checked<'de, PathBuf, D> {
        let expected = "expected an absolute path, one that starts with \"/\"";
        Ok(text(from, |text| text.starts_with('/'), expected)?.map(PathBuf::from))
    }

    pub(super) fn headers<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Checked<'de, BTreeMap<String, String>, D> {
        let headers = BTreeMap::<String, String>::deserialize(from)?;
        for (name, value) in &headers {
            if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
                return Err(Error::custom(format_args!(
                    "the header {name:?} is not valid: expected a name of letters, digits and \
                     hyphens, and a value of one line in ASCII"
                )));
            }
        }
        Ok(Some(headers))
    }

    pub(super) fn price<'de, D: Deserializer<'de>, T: From<f64>>(from: D) -> Result<T, D::Error> {
        match f64::deserialize(from)? {
            price if (0.0..f64::INFINITY).contains(&price) => Ok(price.into()),
            price => Err(Error::invalid_value(Unexpected::Float(price), &"a price of 0 or more")),
        }
    }

    pub(super) fn positive<'de, D: Deserializer<'de>>(from: D) -> Checked<'de, u32, D> {
        from.deserialize_u32(AtLeast(1)).map(Some)
    }

    pub(super) fn count<'de, D: Deserializer<'de>>(from: D) -> Checked<'de, u32, D> {
        from.deserialize_u32(AtLeast(0)).map(Some)
    }

    struct AtLeast(u32);

    impl Visitor<'_> for AtLeast {
        type Value = u32;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "a whole number from {} to {}", self.0, u32::MAX)
        }

        fn visit_i64<E: Error>(self, number: i64) -> Result<u32, E> {
            let fitting = u32::try_from(number).ok().filter(|&number| number >= self.0);
            fitting.ok_or_else(|| E::invalid_value(Unexpected::Signed(number), &self))
        }

        fn visit_u64<E: Error>(self, number: u64) -> Result<u32, E> {
            self.visit_i64(number.try_into().unwrap_or(i64::MAX))
        }
    }
}
