//! The providers that are known by name, and so need no settings.

use std::collections::{BTreeMap, BTreeSet};

use crate::Api::{self, Anthropic, Gemini, Ollama, OpenAiChat, OpenAiResponses};
use crate::ProviderSettings;

/// What a provider's table need not say.
pub(crate) struct Preset {
    name: &'static str,
    pub(crate) api: Api,
    pub(crate) base_url: &'static str,
    /// The first that is set holds the key.
    pub(crate) variables: &'static [&'static str],
}

#[rustfmt::skip]
const PRESETS: &[Preset] = &[
    Preset::new("anthropic", Anthropic, "https://api.anthropic.com/v1", &["ANTHROPIC_API_KEY"]),
    Preset::new("dashscope", OpenAiChat, "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", &["DASHSCOPE_API_KEY"]),
    Preset::new("deepseek", OpenAiChat, "https://api.deepseek.com/v1", &["DEEPSEEK_API_KEY"]),
    Preset::new("gemini", Gemini, "https://generativelanguage.googleapis.com/v1beta", &["GEMINI_API_KEY", "GOOGLE_API_KEY"]),
    Preset::new("llamacpp", OpenAiChat, "http://127.0.0.1:8080/v1", &[]),
    Preset::new("lmstudio", OpenAiChat, "http://127.0.0.1:1234/v1", &[]),
    Preset::new("ollama", Ollama, "http://127.0.0.1:11434", &[]),
    Preset::new("openai", OpenAiResponses, "https://api.openai.com/v1", &["OPENAI_API_KEY"]),
    Preset::new("openrouter", OpenAiChat, "https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"]),
    Preset::new("vllm", OpenAiChat, "http://127.0.0.1:8000/v1", &[]),
];

impl Preset {
    const fn new(
        name: &'static str,
        api: Api,
        base_url: &'static str,
        variables: &'static [&'static str],
    ) -> Self {
        Self { name, api, base_url, variables }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.name == name)
    }
}

/// Every variable that may hold a provider's key, in order and each once.
pub fn key_variables(providers: &BTreeMap<String, ProviderSettings>) -> Vec<String> {
    let known = PRESETS.iter().flat_map(|preset| preset.variables).copied();
    sorted(known.chain(providers.values().filter_map(|settings| settings.api_key_env.as_deref())))
}

/// The well-known providers whose usual variable is set.
pub fn presets_with_keys(environment: &BTreeMap<String, String>) -> Vec<String> {
    let is_set = |name: &&str| environment.get(*name).is_some_and(|key| !key.trim().is_empty());
    let keyed = PRESETS.iter().filter(|preset| preset.variables.iter().any(is_set));
    sorted(keyed.map(|preset| preset.name))
}

/// Every provider that a model's name may start with, in order and each once.
pub fn provider_names(providers: &BTreeMap<String, ProviderSettings>) -> Vec<String> {
    sorted(PRESETS.iter().map(|preset| preset.name).chain(providers.keys().map(String::as_str)))
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    BTreeSet::from_iter(names).into_iter().map(str::to_owned).collect()
}
