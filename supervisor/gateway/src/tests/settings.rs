//! Settings and the routes that they give. No request is sent.

use stell_proto::Problem;
use stell_proto::v1::Usage;

use super::*;
use crate::{ProviderSettings, provider_names};

#[test]
fn a_wrong_value_is_pointed_at_with_what_would_be_right() {
    for (line, advice) in [
        ("api = 'openai'", "`openai-chat`"),
        ("base_url = 'localhost:8080'", "such as \"http://"),
        ("base_url = 'https://me:pw@model.test'", "without a login"),
        ("api_key_env = 'sk-123'", "the name of a variable"),
        ("api_key_command = ' '", "a command that prints"),
        ("script = 'replies.toml'", "an absolute path"),
        ("context_window = 0", "a whole number from 1"),
        ("context_window = '32k'", "a whole number from 1"),
        ("max_retries = -1", "a whole number from 0"),
        ("reasoning_effort = 'huge'", "`xhigh`"),
        ("headers = { 'X Team' = 'a' }", "\"X Team\" is not valid"),
        ("prices.m = { input = -1, output = 1 }", "a price of 0 or more"),
        ("api_key = 'sk-123'", "`api_key_env`"),
    ] {
        let before = "images = true\n";
        let error = toml::from_str::<ProviderSettings>(&format!("{before}{line}")).unwrap_err();
        assert_holds(error.message(), advice);
        assert!(error.span().unwrap().start >= before.len(), "{line}");
    }
}

#[test]
fn settings_are_written_back_as_they_were_given() {
    let given = "api = 'openai-responses'\nmax_retries = 0\nextra_body.top_k = 5\n\
                 prices.m = { input = 1.0, output = 2.5 }";
    let settings: ProviderSettings = toml::from_str(given).unwrap();
    assert_eq!(toml::Table::try_from(&settings).unwrap(), given.parse().unwrap());
}

#[test]
fn every_preset_resolves_and_a_name_may_hold_slashes() {
    let none = BTreeMap::new();
    for provider in provider_names(&none) {
        let route = Route::resolve(&format!("{provider}/a/b"), &none, &BTreeMap::new()).unwrap();
        assert_eq!((route.provider(), route.model()), (&*provider, "a/b"));
    }
}

#[test]
fn a_route_that_cannot_be_resolved_is_a_wrong_setting_with_a_hint() {
    let unknown = Route::resolve("nobody/m", &BTreeMap::new(), &BTreeMap::new());
    for (outcome, message, hint) in [
        (unknown, "there is no provider \"nobody\"", "[providers.nobody]"),
        (resolve_as("gpt", "", &[]), "is not PROVIDER/MODEL", "anthropic"),
        (resolve_as("openai/", "", &[]), "is not PROVIDER/MODEL", "anthropic"),
        (resolve("", &[]), "has no api", "providers.local.api"),
        (resolve("api = 'gemini'", &[]), "has no base_url", "providers.local.base_url"),
        (resolve("api = 'script'", &[]), "has no script", "providers.local.script"),
    ] {
        let problem = Problem::from(outcome.unwrap_err());
        assert_eq!(problem.code, Problem::invalid("").code);
        assert_holds(problem.message, message);
        assert_holds(problem.hint.unwrap(), hint);
    }
}

#[test]
fn cost_counts_cached_tokens_once_and_is_unknown_without_prices() {
    let table = "prices.priced = { input = 2, output = 10, cache_read = 0.5 }";
    let usage = Usage {
        input_tokens: 4_000_000,
        cache_read_tokens: 2_000_000,
        cache_write_tokens: 1_000_000,
        output_tokens: 500_000,
        reasoning_tokens: 100_000,
    };
    let cost = |model| resolve_as(model, table, &[]).unwrap().cost(&usage);
    assert_eq!((cost("openai/priced"), cost("openai/other")), (Some(10.0), None));
}
