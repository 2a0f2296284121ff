//! npm: links to the user's copies of the archives that a lock file names.
//!
//! npm looks a locked package up by its digest alone. Its index is not borrowed: npm appends to
//! those files and fails if it cannot, and there are too many of them to copy.

mod npmrc;

use std::io;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

pub(crate) use self::npmrc::CARRIER;
use crate::receipt::{modified, unless_done};
use crate::{Project, Toolchain, User, Variables, borrow, text};

const LOCK_FILES: &[&str] = &["package-lock.json", "npm-shrinkwrap.json"];

pub(crate) struct Npm;

impl Toolchain for Npm {
    fn name(&self) -> &'static str {
        "npm"
    }

    fn variables(&self, caches: &Path, user: &User) -> Variables {
        let mut variables = vec![
            ("npm_config_cache", text(caches.join("npm"))),
            ("npm_config_logs_dir", text(caches.join("npm/_logs"))),
        ];
        let defaults = [
            ("npm_config_userconfig", text(caches.join(npmrc::STAND_IN))),
            // Either would ask for the registry's host when every package is at hand.
            ("npm_config_update_notifier", "false".to_owned()),
            ("npm_config_audit", "false".to_owned()),
        ];
        variables.extend(
            defaults
                .into_iter()
                .filter(|(name, value)| user.variable(name).is_none_or(|chosen| chosen == value)),
        );
        variables
    }

    fn prepare(&self, caches: &Path, user: &User, project: &Project) -> io::Result<()> {
        npmrc::stand_in(&caches.join(npmrc::STAND_IN), user)?;
        let chosen = user.folder("npm_config_cache").or_else(|| npmrc::cache(user));
        let theirs = chosen.unwrap_or_else(|| user.home.join(".npm")).join("_cacache");
        if !theirs.is_dir() {
            return Ok(());
        }
        let locks = project.read(|name| LOCK_FILES.contains(&name));
        if locks.is_empty() {
            return Ok(());
        }

        let own = caches.join("npm/_cacache");
        // Every download passes through `tmp`.
        unless_done(&own, (&theirs, modified(&theirs.join("tmp")), &locks), || {
            let words = locks.iter().flat_map(|lock| lock.split(['"', ' ']));
            let mut held = words.filter_map(content_path).filter(|p| theirs.join(p).is_file());
            held.try_for_each(|path| borrow::link(&theirs.join(&path), &own.join(&path)))
        })
    }

    fn public_settings(&self, user: &User) -> Variables {
        npmrc::public_settings(user)
    }
}

/// Where npm keeps the archive with an integrity such as `sha512-BASE64`.
fn content_path(integrity: &str) -> Option<PathBuf> {
    let (algorithm, digest) = integrity.split_once('-')?;
    ["sha512", "sha384", "sha256", "sha1"].contains(&algorithm).then_some(())?;
    let digest = hex::encode(STANDARD.decode(digest).ok()?);
    let parts = ["content-v2", algorithm, digest.get(..2)?, digest.get(2..4)?, digest.get(4..)?];
    Some(parts.iter().collect())
}

#[cfg(test)]
mod tests {
    use crate::scratch::Scratch;

    const LOCK: &str = r#"{"integrity": "sha1-AQIDBA== sha512-q83vAQ==", "name": "sha1-x"}"#;
    const ARCHIVE: &str = "_cacache/content-v2/sha512/ab/cd/ef01";

    #[test]
    fn only_locked_archives_that_the_user_has_are_linked() {
        let scratch = Scratch::new();
        scratch.write("work/web/package-lock.json", LOCK);
        scratch.write(&format!("home/.npm/{ARCHIVE}"), "archive");
        scratch.write("home/.npm/_cacache/content-v2/sha512/ab/cd/ef02", "another");
        scratch.prepare();
        assert!(scratch.is_link(&format!("caches/npm/{ARCHIVE}")));
        assert_eq!(crate::borrow::leaves(&scratch.path("caches/npm/_cacache/content-v2")).len(), 1);
    }

    #[test]
    fn what_the_user_installs_later_is_borrowed_too() {
        let scratch = Scratch::new();
        scratch.write("work/package-lock.json", LOCK);
        scratch.write("home/.npm/_cacache/tmp/first", "");
        scratch.age("home/.npm/_cacache/tmp");
        scratch.prepare();
        scratch.write("home/.npm/_cacache/tmp/second", "");
        scratch.write(&format!("home/.npm/{ARCHIVE}"), "archive");
        scratch.prepare();
        assert!(scratch.is_link(&format!("caches/npm/{ARCHIVE}")));
    }

    #[test]
    fn a_cache_named_in_capitals_is_replaced_and_borrowed_from() {
        let mut scratch = Scratch::new();
        scratch.write("work/package-lock.json", LOCK);
        scratch.write(&format!("home/moved/{ARCHIVE}"), "archive");
        scratch.set("NPM_CONFIG_CACHE", "~/moved");
        scratch.environment.extend(scratch.variables());
        scratch.prepare();
        assert_eq!(
            scratch.environment["NPM_CONFIG_CACHE"],
            crate::text(scratch.path("caches/npm"))
        );
        assert!(scratch.is_link(&format!("caches/npm/{ARCHIVE}")));
    }

    #[test]
    fn a_cache_named_in_the_hidden_settings_is_borrowed_from() {
        let mut scratch = Scratch::new();
        scratch.write("work/package-lock.json", LOCK);
        scratch.write(&format!("home/moved/{ARCHIVE}"), "archive");
        scratch.write("home/.npmrc", "cache=~/moved");
        scratch.environment.extend(scratch.public_settings());
        scratch.write("home/.npmrc", "");
        scratch.prepare();
        assert!(scratch.is_link(&format!("caches/npm/{ARCHIVE}")));
    }

    #[test]
    fn the_users_own_choice_beats_a_default() {
        let mut scratch = Scratch::new();
        assert_eq!(scratch.variables()["npm_config_audit"], "false");
        scratch.set("NPM_CONFIG_AUDIT", "true");
        assert!(!scratch.variables().contains_key("npm_config_audit"));
    }
}
