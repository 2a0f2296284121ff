//! Settings, as users of three agents write them.

use serde_json::{Value, json};

use crate::{ServerSettings, Transport, UnsetVariable};

fn expanded(settings: &ServerSettings) -> Result<ServerSettings, UnsetVariable> {
    let known = [("TOKEN", "s3cret"), ("EMPTY", ""), ("NESTED", "${TOKEN}")];
    settings.expanded(|name| known.iter().find(|it| it.0 == name).map(|it| it.1.to_owned()))
}

fn argument(text: &str) -> Result<String, UnsetVariable> {
    let entry = json!({ "command": "x", "args": [text] });
    Ok(expanded(&ServerSettings::from_claude("s", &entry).unwrap())?.args.remove(0))
}

#[test]
fn variables_expand_once_and_all_else_stays_text() {
    for (text, expected) in [
        ("a${TOKEN}b${TOKEN}", "as3cretbs3cret"),
        ("${EMPTY}|${EMPTY:-d}|${UNSET:-}|${UNSET:-http://a:1}", "|d||http://a:1"),
        ("${NESTED}", "${TOKEN}"),
        (
            "$${TOKEN} $TOKEN $$ ${1} ${} ${a b} ${TOKEN",
            "${TOKEN} $TOKEN $$ ${1} ${} ${a b} ${TOKEN",
        ),
    ] {
        assert_eq!(argument(text).as_deref(), Ok(expected));
    }
    assert_eq!(argument("${UNSET}"), Err(UnsetVariable("UNSET".into())));
}

#[test]
fn claude_codes_entries_are_read_with_unquoted_values_and_unknown_keys() {
    let entry = json!({
        "type": "stdio", "command": "npx", "args": ["--port", 80], "env": { "DEBUG": true },
        "cwd": null, "alwaysAllow": [], "allow_hosts": ["a.test"],
    });
    let local = ServerSettings::from_claude("local", &entry).unwrap();
    assert_eq!((local.args[1].as_str(), local.env["DEBUG"].as_str()), ("80", "true"));
    assert_eq!(local.allow_hosts, ["a.test"]);

    let entry = json!({
        "type": "sse", "url": "${BASE:-https://a.test}/sse", "headers": { "Key": "${TOKEN}" },
        "oauth": { "clientId": "me", "callbackPort": 8080, "scopes": "read write" },
    });
    let remote = expanded(&ServerSettings::from_claude("remote", &entry).unwrap()).unwrap();
    assert_eq!(remote.transport, Some(Transport::Sse));
    assert_eq!(
        (remote.url.unwrap().as_str(), &*remote.headers["Key"]),
        ("https://a.test/sse", "s3cret")
    );
    assert_eq!((remote.oauth.callback_port, remote.oauth.scopes.len()), (Some(8080), 2));
}

#[test]
fn codexs_entries_keep_their_dollars_and_name_their_variables() {
    let entry = json!({
        "command": "sh", "args": ["-c", "echo ${HOME} $${X}"], "env_vars": ["A", { "name": "B" }],
        "startup_timeout_sec": 0.5, "tool_timeout_sec": 90, "enabled": false,
        "enabled_tools": ["a", "b"], "disabled_tools": ["b"],
    });
    let local = expanded(&ServerSettings::from_codex("local", &entry).unwrap()).unwrap();
    assert_eq!(local.args[1], "echo ${HOME} $${X}");
    assert_eq!(local.allow_env, ["A", "B"]);
    assert_eq!((local.start_timeout().as_secs(), local.call_timeout().as_secs()), (1, 90));
    assert_eq!(["a", "b", "c"].map(|tool| local.offers(tool)), [true, false, false]);
    assert!(local.disabled);

    let entry = json!({
        "url": "https://a.test", "bearer_token_env_var": "TOKEN",
        "env_http_headers": { "Set": "TOKEN", "Unset": "UNSET" },
    });
    let remote = expanded(&ServerSettings::from_codex("remote", &entry).unwrap()).unwrap();
    assert_eq!(json!(remote.headers), json!({ "Authorization": "Bearer s3cret", "Set": "s3cret" }));
}

#[test]
fn a_wrong_entry_is_refused_with_its_name_and_its_fault() {
    for (entry, fault) in [
        (json!("npx"), "is not a table"),
        (json!({}), "needs a command or a url"),
        (json!({ "command": "a", "url": "http://a" }), "keep one"),
        (json!({ "type": "http", "command": "a" }), "needs a url"),
        (json!({ "type": "ws", "url": "ws://a" }), "the type \"ws\""),
        (json!({ "url": "a.test" }), "not http://"),
        (json!({ "command": "a", "args": "-y" }), "wrong args"),
        (json!({ "command": "a", "env": { "A=B": "" } }), "variable's name"),
        (json!({ "command": "a", "allow_write": ["out/*"] }), "one file or folder"),
    ] {
        let error = ServerSettings::from_claude("mine", &entry).unwrap_err();
        assert!(error.contains("\"mine\"") && error.contains(fault), "{error}");
    }
}

#[test]
fn own_settings_are_written_as_they_were_given_and_checked_when_read() {
    let given =
        json!({ "name": "s", "command": "a", "readonly_tools": ["r"], "sandbox": "read-only" });
    let read = |entry: &Value| serde_json::from_value::<ServerSettings>(entry.clone());
    assert_eq!(json!(read(&given).unwrap()), given);
    for wrong in [json!({ "command": "a" }), json!({ "name": "s", "comand": "a" })] {
        assert!(read(&wrong).is_err(), "{wrong}");
    }
}
