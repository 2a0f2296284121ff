//! pip: links to the user's downloads and locally built wheels.
//!
//! pip replaces an entry by renaming over it, so every entry can be a link. Entries are named by
//! the hash of a URL, which a requirements file does not give, so the newest are taken.

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};

use crate::borrow::{self, counterpart, leaves, name};
use crate::receipt::{modified, unless_done};
use crate::{Project, Toolchain, User, Variables, text};

/// A link and the folders above it take about 10 kB of disk, in every project.
const MOST_FILES: usize = 4000;
/// pip 23.3 moved from `http` to `http-v2`, and a virtual environment may hold either.
const STORES: &[&str] = &["http", "http-v2", "wheels"];

pub(crate) struct Pip;

impl Toolchain for Pip {
    fn name(&self) -> &'static str {
        "pip"
    }

    fn variables(&self, caches: &Path, _: &User) -> Variables {
        vec![
            ("PIP_CACHE_DIR", text(caches.join("pip"))),
            ("PIP_DISABLE_PIP_VERSION_CHECK", "1".to_owned()),
        ]
    }

    fn prepare(&self, caches: &Path, user: &User, project: &Project) -> io::Result<()> {
        let theirs = user.folder("PIP_CACHE_DIR").unwrap_or_else(|| user.cache_home().join("pip"));
        if !theirs.is_dir() {
            return Ok(());
        }
        let manifests = project.read(is_manifest);
        if manifests.is_empty() {
            return Ok(());
        }
        let own = caches.join("pip");
        unless_done(&own, (&theirs, manifests), || link_newest(&theirs, &own, MOST_FILES))
    }
}

fn is_manifest(name: &str) -> bool {
    ["pyproject.toml", "pylock.toml", "setup.py", "setup.cfg", "Pipfile", "tox.ini"].contains(&name)
        || name.contains("requirements") && name.ends_with(".txt")
}

fn link_newest(theirs: &Path, own: &Path, most: usize) -> io::Result<()> {
    let files = STORES.iter().flat_map(|store| leaves(&theirs.join(store))).map(|(path, _)| path);
    // The one file that pip writes in place, and it can do without.
    let mut files: Vec<_> = files.filter(|file| name(file) != "origin.json").collect();
    if files.len() > most {
        // A body is no use without its headers, so the two share a date.
        files.sort_by_cached_key(|file| Reverse(modified(&entry_of(file))));
        files.truncate(most);
    }
    // A built wheel is chosen by its name, and pip fails if it then cannot be opened.
    borrow::drop_dangling(leaves(&own.join("wheels")));
    files.iter().try_for_each(|file| borrow::link(file, &counterpart(file, theirs, own)))
}

fn entry_of(file: &Path) -> PathBuf {
    file.with_file_name(name(file).trim_end_matches(".body"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn downloads_and_built_wheels_are_linked_from_the_users_cache_home() {
        let mut scratch = Scratch::new();
        scratch.write("work/requirements-dev.txt", "a");
        let linked = ["http/a/a", "http-v2/b/b", "http-v2/b/b.body", "wheels/c/c.whl"];
        let left = ["wheels/c/origin.json", "selfcheck/d"];
        for file in linked.iter().chain(&left) {
            scratch.write(&format!("home/moved/pip/{file}"), "");
        }
        scratch.set("XDG_CACHE_HOME", "~/moved");
        scratch.environment.extend(scratch.variables());
        scratch.prepare();
        assert!(linked.iter().all(|file| scratch.is_link(&format!("caches/pip/{file}"))));
        assert!(!left.iter().any(|file| scratch.is_link(&format!("caches/pip/{file}"))));
    }

    #[test]
    fn of_a_large_cache_the_newest_entries_are_linked_with_their_bodies() {
        let scratch = Scratch::new();
        for file in ["a", "a.body", "b", "b.body", "c", "c.body"] {
            scratch.write(&format!("home/http-v2/{file}"), "");
            if file != "b" {
                scratch.age(&format!("home/http-v2/{file}"));
            }
        }
        link_newest(&scratch.path("home"), &scratch.path("caches"), 2).unwrap();
        let linked = borrow::entries(&scratch.path("caches/http-v2"));
        assert_eq!(linked.iter().map(|(path, _)| name(path)).collect::<Vec<_>>(), ["b", "b.body"]);
    }
}
