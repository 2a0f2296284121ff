//! Which of a client's variables go where. Those that look secret reach neither the disk nor the sandbox.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use stell_store::Environment;

use super::Setup;

pub(crate) type Variables = BTreeMap<String, String>;

pub(super) fn home_in(variables: &Variables) -> PathBuf {
    let given = variables.get("HOME").map(PathBuf::from).filter(|home| home.is_absolute());
    let home = given.or_else(env::home_dir).unwrap_or_else(|| "/nonexistent".into());
    home.canonicalize().unwrap_or(home)
}

/// Whether a value holds a login: in a URL, a connection string or a header.
fn holds_login(value: &str) -> bool {
    let value = value.to_lowercase();
    let in_url = value.match_indices("://").any(|(at, mark)| {
        let authority = value[at + mark.len()..].split(['/', ' ', ',']).next().unwrap_or_default();
        // Over HTTP a token may stand in place of the user's name.
        let is_http = value[..at].ends_with("http") || value[..at].ends_with("https");
        authority.rsplit_once('@').is_some_and(|(login, _)| is_http || login.contains(':'))
    });
    let marks =
        ["password=", "pwd=", "authorization:", "authorization=", "api-key=", "api_key=", "token="];
    in_url || marks.iter().any(|mark| value.contains(mark))
}

/// The folders of a PATH in which no agent of this project can put a program, and the others.
pub(super) fn split_path(path: &str, writable: &[PathBuf]) -> (String, String) {
    let is_writable = |folder: &Path| writable.iter().any(|root| folder.starts_with(root));
    let (safe, others): (Vec<_>, Vec<_>) = path.split(':').partition(|folder| {
        let folder = Path::new(folder);
        folder.is_absolute()
            && !folder.ancestors().any(|at| is_writable(&at.canonicalize().unwrap_or(at.into())))
    });
    (safe.join(":"), others.join(":"))
}

impl Setup {
    /// For the supervisor's own use: all of them, with a PATH that leads to no program of an agent's.
    pub(crate) fn variables(&self) -> &Variables {
        &self.variables
    }

    /// For a call that may do more than the agent: the user approves `git`, not `.venv/bin/git`.
    pub(crate) fn prefer_safe_path(&self, variables: &mut Variables) {
        let folders = self.variables.get("PATH").into_iter().chain([&self.agents_path]);
        let folders: Vec<_> = folders.filter(|folders| !folders.is_empty()).cloned().collect();
        variables.entry("PATH".to_owned()).and_modify(|path| *path = folders.join(":"));
    }

    /// Those that hold the keys of models and of other services, whatever they are called.
    fn key_variables(&self) -> Vec<String> {
        let mut names = stell_gateway::key_variables(&self.settings.providers);
        names.extend(self.settings.web.key_variable().map(String::from));
        names.extend(self.settings.telemetry.key_variable().map(String::from));
        names
    }

    pub(crate) fn stored_environment(&self) -> Environment {
        let keys = self.key_variables();
        let (secrets, variables): (Variables, _) =
            self.clients_variables.clone().into_iter().partition(|(name, value)| {
                keys.contains(name) || stell_sandbox::is_secret_variable(name) || holds_login(value)
            });
        Environment { variables, withheld: secrets.into_keys().collect() }
    }

    /// For confined commands: no secrets, but for those that the settings pass on.
    pub(crate) fn confined_variables(&self) -> Variables {
        let allowed = self.settings.sandbox.allow_env.iter();
        let allowed = allowed
            .filter_map(|name| Some((name.clone(), self.clients_variables.get(name)?.clone())));
        self.stored_environment().variables.into_iter().chain(allowed).collect()
    }

    /// For commands on another machine: only those that the settings pass on, and no model's key.
    pub(crate) fn exported_variables(&self) -> Variables {
        let mut variables = self.escalated_variables();
        variables.retain(|name, _| self.settings.sandbox.allow_env.contains(name));
        variables
    }

    /// For a command that the user has let out of the sandbox: all but the models' keys.
    pub(crate) fn escalated_variables(&self) -> Variables {
        let keys = self.key_variables();
        let mut variables = self.clients_variables.clone();
        variables.retain(|name, _| !keys.contains(name));
        variables
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_secret_only_with_a_login() {
        for secret in [
            "postgres://app:hunter2@db/main",
            "https://a/simple https://user:pw@b/simple",
            "https://ghp_token@github.com/x",
            "host=db Password=hunter2",
            "Authorization: Bearer abc",
        ] {
            assert!(holds_login(secret), "{secret}");
        }
        for plain in ["ssh://git@host:22/x", "http://host:80/a:b@c", "user:name@host"] {
            assert!(!holds_login(plain), "{plain}");
        }
    }
}
