//! Which of a client's variables go where. Secrets reach neither the disk nor the sandbox.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use stell_store::Environment;

use super::Setup;

pub(crate) type Variables = BTreeMap<String, String>;

pub(super) fn home_in(variables: &Variables) -> PathBuf {
    let given = variables.get("HOME").map(PathBuf::from).filter(|home| home.is_absolute());
    let home = given.or_else(env::home_dir).unwrap_or_else(|| "/nonexistent".into());
    home.canonicalize().unwrap_or(home)
}

/// Whether a value is a URL with a password, as a database's or a proxy's often is.
fn holds_password(value: &str) -> bool {
    let authority = value.split_once("://").and_then(|(_, rest)| rest.split('/').next());
    let login = authority.and_then(|authority| authority.rsplit_once('@'));
    login.is_some_and(|(login, _)| login.contains(':'))
}

impl Setup {
    /// All of them. They are for the supervisor's own use.
    pub(crate) fn variables(&self) -> &Variables {
        &self.variables
    }

    /// Those that hold the keys of models and of the search service, whatever they are called.
    fn key_variables(&self) -> Vec<String> {
        let mut names = stell_gateway::key_variables(&self.settings.providers);
        names.extend(self.settings.web.key_variable().map(String::from));
        names
    }

    pub(crate) fn stored_environment(&self) -> Environment {
        let keys = self.key_variables();
        let (secrets, variables): (Variables, _) =
            self.variables.clone().into_iter().partition(|(name, value)| {
                keys.contains(name)
                    || stell_sandbox::is_secret_variable(name)
                    || holds_password(value)
            });
        Environment { variables, withheld: secrets.into_keys().collect() }
    }

    /// For confined commands: no secrets, but for those that the settings pass on.
    pub(crate) fn confined_variables(&self) -> Variables {
        let allowed = self.settings.sandbox.allow_env.iter();
        let allowed =
            allowed.filter_map(|name| Some((name.clone(), self.variables.get(name)?.clone())));
        self.stored_environment().variables.into_iter().chain(allowed).collect()
    }

    /// For a command that the user has let out of the sandbox: all but the models' keys.
    pub(crate) fn escalated_variables(&self) -> Variables {
        let keys = self.key_variables();
        let mut variables = self.variables.clone();
        variables.retain(|name, _| !keys.contains(name));
        variables
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_secret_only_with_a_password() {
        assert!(holds_password("postgres://app:hunter2@db/main"));
        for plain in ["ssh://git@host:22/x", "http://host:80/a:b@c", "user:name@host"] {
            assert!(!holds_password(plain), "{plain}");
        }
    }
}
