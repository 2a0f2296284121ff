//! Carries the harmless lines of the hidden `~/.npmrc` into the sandbox.
//!
//! They travel in one variable and become a file again. As `npm_config_*` variables they would
//! outrank the project's `.npmrc`, and send the names of its private packages to the wrong registry.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::{User, Variables, borrow};

pub(super) const STAND_IN: &str = "npm/npmrc";
pub(crate) const CARRIER: &str = "STELL_NPMRC";

/// A list of what may pass, since a key that is new to us may hold a credential.
const PUBLIC: &[&str] = &[
    "before",
    "cache",
    "cafile",
    "engine-strict",
    "fund",
    "ignore-scripts",
    "install-strategy",
    "legacy-peer-deps",
    "min-release-age",
    "package-lock",
    "prefer-offline",
    "save-exact",
    "save-prefix",
    "strict-ssl",
];

pub(super) fn public_settings(user: &User) -> Variables {
    let file = fs::read_to_string(user.home.join(".npmrc")).unwrap_or_default();
    let public = settings(&file).filter(|(key, value)| is_public(key, value));
    let lines: String = public.map(|(key, value)| format!("{key}={value}\n")).collect();
    if lines.is_empty() { Vec::new() } else { vec![(CARRIER, lines)] }
}

/// Makes `own` the file that npm reads in place of `~/.npmrc`.
pub(super) fn stand_in(own: &Path, user: &User) -> io::Result<()> {
    let theirs = user.home.join(".npmrc");
    // It can be read only if the user has granted it, which they do for the tokens' sake.
    if fs::read(&theirs).is_ok_and(|content| !content.is_empty()) {
        if !own.is_symlink() {
            fs::remove_file(own).ok();
        }
        return borrow::link(&theirs, own);
    }
    let lines = user.variable(CARRIER).unwrap_or_default();
    let current = match fs::symlink_metadata(own) {
        Ok(file) => file.is_file() && fs::read(own)? == lines.as_bytes(),
        Err(_) => lines.is_empty(),
    };
    if current { Ok(()) } else { borrow::write(own, lines.as_bytes()) }
}

pub(super) fn cache(user: &User) -> Option<PathBuf> {
    let (_, folder) =
        settings(user.variable(CARRIER)?).filter(|(key, _)| *key == "cache").last()?;
    user.resolve(folder)
}

fn settings(file: &str) -> impl Iterator<Item = (&str, &str)> {
    // What follows a `[section]` is no setting of npm's.
    let lines = file.lines().map(str::trim).take_while(|line| !line.starts_with('['));
    lines.filter_map(|line| {
        // Cutting at a mark within a word could leave half a password that looks like a port.
        let (key, value) = line.split(" ;").next()?.split(" #").next()?.split_once('=')?;
        Some((key.trim(), value.trim().trim_matches(['"', '\''])))
    })
}

fn is_public(key: &str, value: &str) -> bool {
    let is_registry = key == "registry" || key.starts_with('@') && key.ends_with(":registry");
    if is_registry { is_plain_url(value) } else { PUBLIC.contains(&key) && !value.contains('\0') }
}

/// Whether a URL has no user, password or query, and nothing in its path that looks like a token,
/// which is where some hosted registries put theirs.
fn is_plain_url(url: &str) -> bool {
    let Some(rest) = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://")) else {
        return false;
    };
    let is_token = |part: &str| {
        let has = |class: fn(&u8) -> bool| part.as_bytes().iter().any(class);
        part.len() >= 16 && (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase))
    };
    rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~:/[]".contains(&byte))
        && !rest.split('/').skip(1).any(is_token)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    fn passed_on(file: &str) -> String {
        let scratch = Scratch::new();
        scratch.write("home/.npmrc", file);
        scratch.public_settings().into_values().collect()
    }

    #[test]
    fn registries_and_harmless_settings_are_passed_on() {
        let file = "registry = \"https://r.test:8443/api/npm/\" ; note\r\n\
                    @corp:registry=http://c.test\n# fund=false\nignore-scripts=true\n";
        let lines = "registry=https://r.test:8443/api/npm/\n\
                     @corp:registry=http://c.test\nignore-scripts=true\n";
        assert_eq!(passed_on(file), lines);
    }

    #[test]
    fn nothing_that_may_be_a_credential_is_passed_on() {
        for line in [
            "//r.test/:_authToken=secret",
            "_auth=secret",
            "key=secret",
            "unheard-of=secret",
            "https-proxy=http://me:secret@p.test",
            "registry=https://me:secret@r.test/",
            "registry=https://me:sec#ret@r.test/",
            "registry=\"https://me:1234;ret@r.test/\"",
            "@corp:registry=https://secret@r.test/",
            "registry=https://r.test/?token=secret",
            "registry=https://r.test/x9Yq2LmZ8pRt4VbN1sKd/corp/",
            "[other]\nregistry=https://r.test/",
        ] {
            assert_eq!(passed_on(line), "", "{line}");
        }
    }

    #[test]
    fn the_stand_in_follows_the_users_file_and_never_holds_its_tokens() {
        let mut scratch = Scratch::new();
        scratch.write("home/.npmrc", "registry=https://r.test/\n_auth=secret\n");
        scratch.environment.extend(scratch.public_settings());
        scratch.prepare();
        assert!(scratch.is_link("caches/npm/npmrc"), "a granted file is used whole");

        // This is how the full tier shows a hidden file.
        scratch.write("home/.npmrc", "");
        scratch.prepare();
        assert_eq!(scratch.read("caches/npm/npmrc"), "registry=https://r.test/\n");
        assert_eq!(scratch.read("home/.npmrc"), "");

        scratch.environment.remove(CARRIER);
        scratch.prepare();
        assert_eq!(scratch.read("caches/npm/npmrc"), "");
    }
}
