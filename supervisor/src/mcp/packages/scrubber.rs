//! Putting variables in the place of the secrets in a manifest.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use stell_package::{Manifest, PACKAGE_DIR, PROJECT_DIR, variables_in};

use super::suspects::{self, REFERENCE, Rigour, compile, is_secret, is_secret_flag};
use crate::setup::{Variables, names_secret};

static SCHEME: LazyLock<Regex> = LazyLock::new(|| compile(r"(?i)^(?:bearer|basic|token) +"));

pub(super) struct Scrubber {
    rigour: Rigour,
    /// What the names of new variables start with.
    prefix: String,
    /// Each with what it is for.
    variables: BTreeMap<String, String>,
    /// The variable of each value that is known to be a secret.
    secrets: BTreeMap<String, String>,
    pub(super) notes: Vec<String>,
}

impl Scrubber {
    /// Leaves `manifest` with a list of all the variables that it uses. `users` has their values.
    pub(super) fn scrub(manifest: &mut Manifest, rigour: Rigour, users: &Variables) -> Self {
        let mut variables = manifest.variables.clone();
        for name in manifest.texts().flat_map(|text| variables_in(text)) {
            variables.entry(name.to_owned()).or_default();
        }
        variables.retain(|name, _| ![PACKAGE_DIR, PROJECT_DIR].contains(&name.as_str()));
        let values = variables.keys().filter_map(|name| Some((users.get(name)?, name)));
        let secrets = values.filter(|(value, name)| is_secret(name, value));
        let secrets = secrets.map(|(value, name)| (value.clone(), name.clone())).collect();
        let prefix = variable_name(&manifest.name);
        let mut scrubber = Self { rigour, prefix, variables, secrets, notes: Vec::new() };
        scrubber.scrub_texts(manifest);
        manifest.variables.clone_from(&scrubber.variables);
        scrubber
    }

    /// The variable of a known secret that is in `text`.
    pub(super) fn secret_in(&self, text: &str) -> Option<&String> {
        self.secrets.iter().find(|(value, _)| text.contains(*value)).map(|(_, name)| name)
    }

    fn scrub_texts(&mut self, manifest: &mut Manifest) {
        let Manifest { command, args, cwd, env, url, headers, oauth, .. } = manifest;
        for (name, value) in env {
            *value = self.value(&variable_name(name), value, &format!("the value of {name}"));
        }
        for (name, value) in headers {
            *value = self.value(&self.own(name), value, &format!("the header {name}"));
        }
        for (name, value) in [("id", &mut oauth.client_id), ("secret", &mut oauth.client_secret)] {
            let (variable, place) =
                (format!("client_{name}"), format!("the OAuth client's {name}"));
            *value = value.as_deref().map(|value| self.value(&self.own(&variable), value, &place));
        }
        let mut flag = String::new();
        for (number, word) in (1..).zip(args) {
            let place = format!("argument {number}");
            let is_value = !word.starts_with(['-', '/', '.', '~']);
            *word = match is_value && is_secret_flag(&flag) {
                true => self.value(&self.own(&flag), word, &place),
                false => self.word(word, &place),
            };
            flag.clone_from(word);
        }
        for (place, text) in [("the command", command), ("the folder", cwd), ("the URL", url)] {
            *text = text.as_deref().map(|text| self.word(text, place));
        }
    }

    /// For text that is one value, whose variable would be `name`.
    fn value(&mut self, name: &str, text: &str, place: &str) -> String {
        let text = self.without_defaults(text);
        let (scheme, value) = text.split_at(SCHEME.find(&text).map_or(0, |scheme| scheme.end()));
        let literal = REFERENCE.replace_all(value, "");
        let is_path = value.starts_with("${") && literal.starts_with('/');
        let is_spared = self.rigour == Rigour::Suspects && !names_secret(name);
        if literal.is_empty() || is_path || is_spared {
            return self.word(&text, place);
        }
        format!("{scheme}{}", self.take(name, value, is_secret(name, value), place))
    }

    /// For text that may have secrets in it.
    fn word(&mut self, text: &str, place: &str) -> String {
        let text = self.without_defaults(text);
        let (mut clean, mut done, place) = (String::new(), 0, format!("part of {place}"));
        let found = suspects::find(&text, self.secrets.keys(), self.rigour);
        for (Range { start, end }, name) in found {
            let (name, value) = (self.own(name), &text[start..end]);
            clean += &text[done..start];
            clean += &self.take(&name, value, is_secret(&name, value), &place);
            done = end;
        }
        clean + &text[done..]
    }

    fn without_defaults(&self, text: &str) -> String {
        let replace = |reference: &Captures<'_>| {
            let name = &reference["name"];
            let default = reference.name("default").map_or("", |default| default.as_str());
            let goes = self.rigour == Rigour::AllValues || is_secret(name, default);
            if goes && !default.is_empty() { format!("${{{name}}}") } else { reference[0].into() }
        };
        REFERENCE.replace_all(text, replace).into_owned()
    }

    /// Returns the reference that stands for `value`.
    fn take(&mut self, name: &str, value: &str, is_secret: bool, place: &str) -> String {
        let name = self.secrets.get(value).cloned().unwrap_or_else(|| {
            let mut names =
                [name.to_owned()].into_iter().chain((2..).map(|n| format!("{name}_{n}")));
            names.find(|name| !self.variables.contains_key(name)).unwrap_or_default()
        });
        self.variables.entry(name.clone()).or_insert_with(|| format!("It is {place}."));
        if is_secret {
            self.secrets.insert(value.to_owned(), name.clone());
        }
        self.notes.push(format!("The variable {name} now stands for {place}."));
        format!("${{{name}}}")
    }

    fn own(&self, word: &str) -> String {
        format!("{}_{}", self.prefix, variable_name(word).trim_matches('_'))
    }
}

fn variable_name(text: &str) -> String {
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_ascii_uppercase();
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn scrubbed(rigour: Rigour, mut keys: Value) -> Value {
        (keys["version"], keys["name"]) = (json!(1), json!("db"));
        let mut manifest: Manifest = serde_json::from_value(keys).unwrap();
        Scrubber::scrub(&mut manifest, rigour, &Variables::new());
        let json = serde_json::to_vec(&manifest).unwrap();
        Manifest::parse(&json).expect("each variable is listed");
        serde_json::from_slice(&json).unwrap()
    }

    #[test]
    fn a_secret_goes_from_an_argument_however_it_is_written() {
        for (args, clean) in [
            (&["--password", "pw"][..], "--password ${DB_PASSWORD}"),
            (&["--api-key=sesame"], "--api-key=${DB_API_KEY}"),
            (&["-e", "A_TOKEN=sesame"], "-e A_TOKEN=${DB_A_TOKEN}"),
            (&["run --token sesame --fast"], "run --token ${DB_TOKEN} --fast"),
            (
                &["--header=Authorization: Bearer sesame"],
                "--header=Authorization: Bearer ${DB_AUTHORIZATION}",
            ),
            (&[r#"{"apiKey":"sesame","n":1}"#], r#"{"apiKey":"${DB_APIKEY}","n":1}"#),
            (&["postgres://me:pw@host/db"], "postgres://${DB_LOGIN_SECRET}@host/db"),
            (
                &["https://a.test/s/0123456789abcdef01234567/mcp"],
                "https://a.test/s/${DB_TOKEN}/mcp",
            ),
            (&["https://a.test/?k=sesame&u=${ME}"], "https://a.test/?k=${DB_K}&u=${ME}"),
            (&["-k", "AKIAABCDEFGHIJKLMNOP"], "-k ${DB_SECRET}"),
            (&["${KEY:-sesame}"], "${KEY}"),
        ] {
            let manifest = scrubbed(Rigour::AllValues, json!({ "command": "run", "args": args }));
            let args: Vec<String> = serde_json::from_value(manifest["args"].clone()).unwrap();
            assert_eq!(args.join(" "), clean);
        }
    }

    #[test]
    fn what_is_no_secret_stays() {
        let args = json!([
            "-y",
            "@modelcontextprotocol/server-github@2025.4.8",
            "git+ssh://git@a.test/b@0123456789abcdef0123456789abcdef01234567",
            "--no-auth",
            "server.py",
            "--token-file",
            "token.txt",
            "--token",
            "${MY_TOKEN}",
        ]);
        let manifest = scrubbed(Rigour::AllValues, json!({ "command": "npx", "args": args }));
        assert_eq!(
            (&manifest["args"], &manifest["variables"]),
            (&args, &json!({ "MY_TOKEN": "" }))
        );
    }

    #[test]
    fn all_values_of_settings_go_but_only_the_suspects_of_a_package() {
        let env = json!({ "REGION": "north", "KEY": "open-sesame", "DATA": "${HOME}/data" });
        let local = json!({ "command": "run", "args": ["open-sesame"], "env": env });
        let all = scrubbed(Rigour::AllValues, local.clone());
        assert_eq!(
            all["env"],
            json!({ "DATA": "${HOME}/data", "KEY": "${KEY}", "REGION": "${REGION}" })
        );
        assert_eq!(all["args"], json!(["${KEY}"]));
        let suspects = scrubbed(Rigour::Suspects, local);
        assert_eq!([&suspects["env"]["REGION"], &suspects["env"]["KEY"]], ["north", "${KEY}"]);

        let remote = scrubbed(
            Rigour::AllValues,
            json!({
                "url": "https://a.test/mcp",
                "headers": { "Authorization": "Bearer sesame" },
                "oauth": { "client_id": "me", "client_secret": "sesame" },
            }),
        );
        assert_eq!(remote["headers"]["Authorization"], "Bearer ${DB_AUTHORIZATION}");
        let oauth =
            json!({ "client_id": "${DB_CLIENT_ID}", "client_secret": "${DB_CLIENT_SECRET}" });
        assert_eq!(remote["oauth"], oauth);
    }
}
