//! Which variables of the environment are kept from an agent.

/// Whether a variable's name suggests a credential, or the address of a service that holds some.
pub fn is_secret_variable(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "BW_SESSION",
        "DBUS_SESSION_BUS_ADDRESS",
        "GPG_AGENT_INFO",
        "KRB5CCNAME",
        "MYSQL_PWD",
        "SSH_AGENT_PID",
    ];
    const WORDS: &[&str] =
        &["AUTH", "AUTHORIZATION", "COOKIE", "DSN", "JWT", "KEY", "KEYS", "PAT", "WEBHOOK"];
    // These also end run-together names, such as PGPASSWORD.
    const ENDINGS: &[&str] = &[
        "ACCESSKEY",
        "APIKEY",
        "CREDENTIAL",
        "CREDENTIALS",
        "PASSPHRASE",
        "PASSWD",
        "PASSWORD",
        "PRIVATEKEY",
        "SECRET",
        "SECRETKEY",
        "SECRETS",
        "TOKEN",
    ];
    let name = name.to_ascii_uppercase();
    // Git refuses to start if GIT_CONFIG_COUNT promises a key that is missing.
    if name.starts_with("GIT_CONFIG_KEY_") {
        return false;
    }
    NAMES.contains(&name.as_str())
        || name.ends_with("_PASS")
        || name.ends_with("_HEADERS")
        || name.starts_with("OP_SESSION_")
        || name
            .split(|character: char| !character.is_ascii_alphabetic())
            .any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|end| word.ends_with(end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_variables_are_told_by_whole_words() {
        for name in ["OPENAI_API_KEY", "GH_TOKEN", "PGPASSWORD", "SSH_AUTH_SOCK", "npm_authToken"] {
            assert!(is_secret_variable(name), "{name}");
        }
        for name in ["PATH", "PWD", "GIT_AUTHOR_NAME", "KEYMAP", "TOKENIZERS_PARALLELISM"] {
            assert!(!is_secret_variable(name), "{name}");
        }
    }
}
