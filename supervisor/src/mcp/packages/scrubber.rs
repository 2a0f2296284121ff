//! Putting variables in the place of the secrets in a manifest.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use stell_package::{Manifest, PACKAGE_DIR, PROJECT_DIR, variables_in};

use super::names::{Rigour, Verdict};
use super::suspects::{REFERENCE, Word, after_flag, compile, is_secret};
use crate::setup::Variables;

static SCHEME: LazyLock<Regex> = LazyLock::new(|| compile(r"(?i)^(?:bearer|basic|token) +"));
static SHELL: LazyLock<Regex> = LazyLock::new(|| compile(r"(?:^|/)(?:a|ba|da|fi|k|z)?sh$"));
static SCRIPT_FLAG: LazyLock<Regex> = LazyLock::new(|| compile(r"^-[a-z]*c$"));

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
        let secrets = values.filter(|(value, name)| is_secret(name, value, rigour));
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
            *value = self.value(name, &variable_name(name), value, &format!("the value of {name}"));
        }
        for (name, value) in headers {
            *value = self.value(name, &self.own(name), value, &format!("the header {name}"));
        }
        for (part, value) in [("id", &mut oauth.client_id), ("secret", &mut oauth.client_secret)] {
            let (name, place) = (format!("client_{part}"), format!("the OAuth client's {part}"));
            *value = value.as_deref().map(|it| self.value(&name, &self.own(&name), it, &place));
        }
        let has_shell = command.iter().chain(&*args).any(|word| SHELL.is_match(word));
        let is_ssh = |command: &&String| command.rsplit('/').next() == Some("ssh");
        let remote_script = command.as_ref().filter(is_ssh).map(|_| args.len());
        let mut flag = String::new();
        for (number, word) in (1..).zip(args) {
            *word = match after_flag(&flag, word, self.rigour) {
                Verdict::Plain => {
                    let is_script =
                        has_shell && SCRIPT_FLAG.is_match(&flag) || remote_script == Some(number);
                    self.word(word, is_script, &format!("argument {number}"))
                }
                verdict => {
                    let place = format!("argument {number}, after {flag}");
                    match verdict {
                        Verdict::Secret => self.value(&flag, &self.own(&flag), word, &place),
                        _ => self.spare(word, &place),
                    }
                }
            };
            flag.clone_from(word);
        }
        for (place, text) in [("the command", command), ("the folder", cwd), ("the URL", url)] {
            *text = text.as_deref().map(|text| self.word(text, false, place));
        }
    }

    /// For text that is all the value of `name`.
    fn value(&mut self, name: &str, variable: &str, text: &str, place: &str) -> String {
        let text = self.without_defaults(text);
        let (scheme, value) = text.split_at(SCHEME.find(&text).map_or(0, |scheme| scheme.end()));
        let literal = REFERENCE.replace_all(value, "");
        let is_path = value.starts_with("${") && literal.starts_with('/');
        let goes_anyway = self.rigour == Rigour::AllValues && !literal.is_empty() && !is_path;
        match self.rigour.judge(name, value) {
            Verdict::Plain if !goes_anyway => self.word(&text, false, place),
            Verdict::Spared if !goes_anyway => self.spare(&text, place),
            _ => format!("{scheme}{}", self.take(name, variable, value, place)),
        }
    }

    /// For text that may have secrets in it.
    fn word(&mut self, text: &str, is_script: bool, place: &str) -> String {
        let text = self.without_defaults(text);
        let word = Word { text: &text, is_script };
        let (found, spared) = word.suspects(self.secrets.keys(), self.rigour);
        let part = |name: &str| format!("the {} in {place}", name.trim_start_matches('-'));
        let (mut clean, mut done) = (String::new(), 0);
        for (Range { start, end }, name) in found {
            clean += &text[done..start];
            clean += &self.take(name, &self.own(name), &text[start..end], &part(name));
            done = end;
        }
        self.notes.extend(spared.into_iter().map(|name| spared_note(&part(name))));
        clean + &text[done..]
    }

    /// For a value that goes only if it has the look of a secret.
    fn spare(&mut self, text: &str, place: &str) -> String {
        let clean = self.word(text, false, place);
        self.notes.extend((clean == text).then(|| spared_note(place)));
        clean
    }

    fn without_defaults(&self, text: &str) -> String {
        let replace = |reference: &Captures<'_>| {
            let name = &reference["name"];
            let default = reference.name("default").map_or("", |default| default.as_str());
            let goes = self.rigour == Rigour::AllValues
                || self.rigour.judge(name, default) == Verdict::Secret
                || is_secret(name, default, self.rigour);
            if goes && !default.is_empty() { format!("${{{name}}}") } else { reference[0].into() }
        };
        REFERENCE.replace_all(text, replace).into_owned()
    }

    /// Returns the reference that stands for the `value` of `name`.
    fn take(&mut self, name: &str, variable: &str, value: &str, place: &str) -> String {
        let variable = self.secrets.get(value).cloned().unwrap_or_else(|| {
            let numbered = (2..).map(|number| format!("{variable}_{number}"));
            let mut choices = [variable.to_owned()].into_iter().chain(numbered);
            choices.find(|choice| !self.variables.contains_key(choice)).unwrap_or_default()
        });
        self.variables.entry(variable.clone()).or_insert_with(|| format!("It is {place}."));
        if is_secret(name, value, self.rigour) {
            self.secrets.insert(value.to_owned(), variable.clone());
        }
        self.notes.push(format!("The variable {variable} now stands for {place}."));
        format!("${{{variable}}}")
    }

    fn own(&self, word: &str) -> String {
        format!("{}_{}", self.prefix, variable_name(word).trim_matches('_'))
    }
}

fn spared_note(place: &str) -> String {
    format!("Left in, since it seems no secret: {place}.")
}

fn variable_name(text: &str) -> String {
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_ascii_uppercase();
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn scrub(rigour: Rigour, mut keys: Value) -> (Value, Scrubber) {
        (keys["version"], keys["name"]) = (json!(1), json!("db"));
        let mut manifest: Manifest = serde_json::from_value(keys).unwrap();
        let scrubber = Scrubber::scrub(&mut manifest, rigour, &Variables::new());
        let json = serde_json::to_vec(&manifest).unwrap();
        Manifest::parse(&json).expect("each variable is listed");
        (serde_json::from_slice(&json).unwrap(), scrubber)
    }

    fn scrubbed(rigour: Rigour, keys: Value) -> Value {
        scrub(rigour, keys).0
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
            (&["--api-key", "/k3Jd+s9Qp/Zx81Lm+aB=="], "--api-key ${DB_API_KEY}"),
            (&["--password", ".Summer2024!"], "--password ${DB_PASSWORD}"),
            (&["--token", "-Xy_81kd-Pq0z"], "--token ${DB_TOKEN}"),
            (&["--db-pass", "~hunter"], "--db-pass ${DB_DB_PASS}"),
            (&["--secret=/Zk9+ab/Qw7+Lm"], "--secret=${DB_SECRET}"),
            (&["--password=correct horse & 'battery'"], "--password=${DB_PASSWORD}"),
            (&["--password=!@#$%"], "--password=${DB_PASSWORD}"),
            (&["User Id=sa; Pwd=é b"], "User Id=sa; Pwd=${DB_PWD}"),
            (&[r#"{"pass": "é \" b", "n": 1}"#], r#"{"pass": "${DB_PASS}", "n": 1}"#),
            (
                &["sh", "-c", "A_KEY=a run --pw 'b c' d"],
                "sh -c A_KEY=${DB_A_KEY} run --pw '${DB_PW}' d",
            ),
            (&["postgres://me:pa/ss@a.test/b@c"], "postgres://${DB_LOGIN_SECRET}@a.test/b@c"),
            (&[r#""{\"key\":\"a\",\"n\":1}""#], r#""{\"key\":\"${DB_KEY}\",\"n\":1}""#),
            (&[r#"{"creds":{"a":["b"]},"n":1}"#], r#"{"creds":${DB_CREDS},"n":1}"#),
            (&["bash", "-ic", "A_KEY=a; run"], "bash -ic A_KEY=${DB_A_KEY}; run"),
            (&["mcp-ssh", "--password=a b"], "mcp-ssh --password=${DB_PASSWORD}"),
            (&["--via", "ssh", "--password=a b"], "--via ssh --password=${DB_PASSWORD}"),
            (&["mesh", "-c", "password=a b"], "mesh -c password=${DB_PASSWORD}"),
            (&["sh", "-c", "a --password=hunter2;b c"], "sh -c a --password=${DB_PASSWORD};b c"),
            (
                &[r#"{"a":"b;Password=hunter2","n":1}"#],
                r#"{"a":"b;Password=${DB_PASSWORD}","n":1}"#,
            ),
            (&[r#"{"dsn":"b=c password=hunter2","n":1}"#], r#"{"dsn":"${DB_DSN}","n":1}"#),
            (&["redis://:12/p@s/s@host"], "redis://${DB_LOGIN_SECRET}@host"),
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
            "http://a.test:4873/@scope/b",
            "/srv/keys:/keys",
            "drive-credentials:/creds",
            r#"{"useAuth":true,"host":"db"}"#,
            "postgres://localhost:5432/db?${USER_IS}@a.test",
            "sh",
            "-c",
            "A_KEY=$(cat ~/.k) B_KEY=$OTHER run",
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
            (&args, &json!({ "MY_TOKEN": "", "USER_IS": "" }))
        );
    }

    #[test]
    fn the_last_argument_of_ssh_is_a_command_line() {
        let keys = json!({ "command": "/usr/bin/ssh", "args": ["host", "A_KEY=a run"] });
        assert_eq!(scrubbed(Rigour::AllValues, keys)["args"][1], "A_KEY=${DB_A_KEY} run");
    }

    #[test]
    fn a_packages_settings_stay_and_the_user_is_told_of_each_that_is_spared() {
        let env = json!({ "SORT_KEY": "created_at", "DB_PASS": "/k3Jd+s9Qp==", "N": "${PW:-a}" });
        let args = json!(["--auth", "none", "--token", "--fast", "--key-file=/a", "--pw", "a"]);
        let (manifest, scrubber) =
            scrub(Rigour::Suspects, json!({ "command": "run", "args": args, "env": env }));

        let env = json!({ "SORT_KEY": "created_at", "DB_PASS": "${DB_PASS}", "N": "${PW}" });
        assert_eq!(manifest["env"], env);
        assert_eq!(manifest["variables"]["DB_PW"], "It is argument 7, after --pw.");
        assert_eq!(
            scrubber.notes,
            [
                "The variable DB_PASS now stands for the value of DB_PASS.",
                "Left in, since it seems no secret: the value of SORT_KEY.",
                "Left in, since it seems no secret: argument 2, after --auth.",
                "Left in, since it seems no secret: argument 4, after --token.",
                "Left in, since it seems no secret: the key-file in argument 5.",
                "The variable DB_PW now stands for argument 7, after --pw.",
            ]
        );
    }

    #[test]
    fn a_file_may_repeat_a_setting_and_no_secret() {
        let env = json!({ "TOKEN_ENCODING": "cl100k_base", "A_KEY": "/k3Jd+s9Qp==" });
        for rigour in [Rigour::AllValues, Rigour::Suspects] {
            let (_, scrubber) = scrub(rigour, json!({ "command": "run", "env": env }));
            assert_eq!(scrubber.secret_in("get('TOKEN_ENCODING', 'cl100k_base')"), None);
            assert_eq!(scrubber.secret_in("get('A_KEY', '/k3Jd+s9Qp==')").unwrap(), "A_KEY");
        }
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
