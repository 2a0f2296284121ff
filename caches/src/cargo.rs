//! Cargo: a `CARGO_HOME` of the project's own, with the user's crates, git dependencies, settings
//! and subcommands. Toolchains stay in rustup's home, which works read-only.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::borrow::{self, counterpart, entries, leaves, name};
use crate::receipt::{modified, unless_done};
use crate::{Project, Toolchain, User, Variables, text};

pub(crate) struct Cargo;

impl Toolchain for Cargo {
    fn name(&self) -> &'static str {
        "cargo"
    }

    fn variables(&self, caches: &Path, _: &User) -> Variables {
        vec![("CARGO_HOME", text(caches.join("cargo")))]
    }

    fn prepare(&self, caches: &Path, user: &User, project: &Project) -> io::Result<()> {
        let theirs = user.folder("CARGO_HOME").unwrap_or_else(|| user.home.join(".cargo"));
        let own = caches.join("cargo");
        if !theirs.is_dir() && !own.is_dir() {
            return Ok(());
        }
        // Also without a manifest: a project that the agent starts must use the user's mirror.
        link_settings(&theirs, &own, project.workspace)?;
        if !project.has("Cargo.toml") {
            return Ok(());
        }

        let locks = project.read(|name| name == "Cargo.lock");
        let registries = entries(&theirs.join("registry/cache")).into_iter().map(|(path, _)| path);
        let watched = registries.chain([theirs.join("bin"), theirs.join("git/db")]);
        let changes: Vec<_> = watched.map(|folder| (modified(&folder), folder)).collect();
        unless_done(&own.join("registry"), (&locks, changes), || {
            link_subcommands(&theirs.join("bin"), &own.join("bin"))?;
            link_crates(&theirs.join("registry/cache"), &own.join("registry/cache"))?;
            borrow_index(&theirs.join("registry/index"), &own.join("registry/index"), &locks)?;
            borrow_repositories(&theirs.join("git/db"), &own.join("git/db"), &locks)
        })
    }
}

fn link_settings(theirs: &Path, own: &Path, workspace: &Path) -> io::Result<()> {
    // Cargo reads `.cargo` in every folder above it, and would join each list to itself.
    if workspace.ancestors().any(|folder| folder.join(".cargo") == theirs) {
        return Ok(());
    }
    // With both, cargo takes the first.
    let file = ["config", "config.toml"].into_iter().find(|file| theirs.join(file).is_file());
    file.map_or(Ok(()), |file| borrow::link(&theirs.join(file), &own.join(file)))
}

/// Cargo looks for these in its home even when that is not on the `PATH`.
fn link_subcommands(theirs: &Path, own: &Path) -> io::Result<()> {
    borrow::drop_dangling(entries(own));
    let mut subcommands =
        entries(theirs).into_iter().filter(|(p, _)| name(p).starts_with("cargo-"));
    subcommands.try_for_each(|(path, _)| borrow::link(&path, &own.join(name(&path))))
}

/// Only the archives: some build scripts write beside their sources, so cargo unpacks its own.
fn link_crates(theirs: &Path, own: &Path) -> io::Result<()> {
    borrow::drop_dangling(leaves(own));
    for (archive, _) in leaves(theirs) {
        // An empty archive is an interrupted download, which cargo would finish in place.
        if fs::metadata(&archive).is_ok_and(|archive| archive.len() > 0) {
            borrow::link(&archive, &counterpart(&archive, theirs, own))?;
        }
    }
    Ok(())
}

/// Cargo rewrites an index entry in place, and carries on if it cannot. The entries add up to
/// hundreds of megabytes, so only those that the project depends on are copied.
fn borrow_index(theirs: &Path, own: &Path, locks: &[String]) -> io::Result<()> {
    let locked: HashSet<_> = values(locks, "name").map(str::to_lowercase).collect();
    borrow::drop_dangling(leaves(own));
    for (registry, _) in entries(theirs) {
        let settings = registry.join("config.json");
        borrow::copy(&settings, &counterpart(&settings, theirs, own))?;
        for (entry, _) in leaves(&registry.join(".cache")) {
            let take = if locked.contains(name(&entry)) { borrow::copy } else { borrow::link };
            take(&entry, &counterpart(&entry, theirs, own))?;
        }
    }
    Ok(())
}

/// Makes a repository that shares the user's objects for each locked git dependency. The lock
/// file names the commit, so the repository needs no branches.
fn borrow_repositories(theirs: &Path, own: &Path, locks: &[String]) -> io::Result<()> {
    let urls = values(locks, "source").filter(|source| source.starts_with("git+"));
    let locked: HashSet<_> = urls.filter_map(repository_name).collect();
    for (repository, _) in entries(theirs) {
        let stem = name(&repository).rsplit_once('-').map(|(stem, _hash)| stem.to_lowercase());
        let copy = own.join(name(&repository));
        if !stem.is_some_and(|stem| locked.contains(&stem)) {
            continue;
        }
        let objects = repository.join("objects");
        borrow::write(&copy.join("objects/info/alternates"), objects.as_os_str().as_bytes())?;
        fs::create_dir_all(copy.join("refs"))?;
        // HEAD comes last, since it is what makes the folder a repository.
        for file in ["config", "HEAD"] {
            borrow::copy(&repository.join(file), &copy.join(file))?;
        }
    }
    Ok(())
}

fn repository_name(source: &str) -> Option<String> {
    let url = source.split(['?', '#']).next()?.trim_end_matches('/');
    Some(url.rsplit('/').next()?.trim_end_matches(".git").to_lowercase())
}

fn values<'a>(locks: &'a [String], key: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = locks.iter().flat_map(|lock| lock.lines());
    lines.filter_map(move |line| line.strip_prefix(key)?.strip_prefix(" = \"")?.strip_suffix('"'))
}

#[cfg(test)]
mod tests;
