//! Package caches of a project's agents, which borrow from the user's.
//!
//! An agent may read the user's caches but not write them, and the Landlock tier has no mounts to
//! lay one folder over another. So [`variables`] points each tool at a folder of the project's
//! own, and [`prepare`] fills that folder with symlinks to what the user already has.

mod borrow;
mod cargo;
mod go;
mod npm;
mod pip;
mod project;
mod receipt;
mod redirected;
#[cfg(test)]
mod scratch;
mod user;
mod xdg;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, io};

use crate::npm::CARRIER;
use crate::project::Project;
use crate::user::User;

const TOOLCHAINS: &[&dyn Toolchain] =
    &[&cargo::Cargo, &npm::Npm, &pip::Pip, &go::Go, &xdg::Xdg, &redirected::Redirected];

type Variables = Vec<(&'static str, String)>;

trait Toolchain {
    fn name(&self) -> &'static str;

    /// Must not touch the disk.
    fn variables(&self, caches: &Path, user: &User) -> Variables;

    fn prepare(&self, _caches: &Path, _user: &User, _project: &Project) -> io::Result<()> {
        Ok(())
    }

    fn public_settings(&self, _user: &User) -> Variables {
        Vec::new()
    }
}

/// The harmless lines of the user's hidden settings files, as variables.
///
/// Call it outside the sandbox, and add the result to the worker's environment before
/// [`variables`] sees that.
pub fn public_settings(
    home: &Path,
    environment: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let user = User::new(home, environment);
    let settings = TOOLCHAINS.iter().flat_map(|toolchain| toolchain.public_settings(&user));
    settings.map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The variables that send each toolchain's writes into `caches`, to be laid over `environment`.
pub fn variables(
    caches: &Path,
    home: &Path,
    environment: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let user = User::new(home, environment).before_redirection_to(caches);
    let wanted = TOOLCHAINS.iter().flat_map(|toolchain| toolchain.variables(caches, &user));
    wanted.flat_map(|(name, value)| user.replace(name, &value)).collect()
}

/// Makes the user's cached packages usable from `caches`, and returns warnings.
///
/// Call it inside the sandbox, since agents can plant symlinks in `caches`. `environment` may be
/// from before or after [`variables`] was applied. Any number of calls may run at once, and one
/// that is killed leaves nothing that the next does not finish.
pub fn prepare(
    caches: &Path,
    workspace: &Path,
    home: &Path,
    environment: &BTreeMap<String, String>,
) -> Vec<String> {
    // The worker has the public settings even where `environment` is from before they were added.
    let mut environment = environment.clone();
    environment.entry(CARRIER.to_owned()).or_insert_with(|| env::var(CARRIER).unwrap_or_default());
    let user = User::new(home, &environment).before_redirection_to(caches);
    let project = Project::new(workspace);
    let warning = |toolchain: &&dyn Toolchain| {
        let error = toolchain.prepare(caches, &user, &project).err()?;
        Some(format!(
            "cannot borrow from your {} cache, so packages may be downloaded again: {error}\n\
             hint: check that the disk has room, or delete {}",
            toolchain.name(),
            caches.display(),
        ))
    };
    TOOLCHAINS.iter().filter_map(warning).collect()
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use crate::scratch::Scratch;

    #[test]
    fn redirecting_twice_changes_nothing() {
        let mut scratch = Scratch::new();
        scratch.set("CARGO_HOME", "/opt/cargo");
        scratch.set("GOPATH", "/opt/go");
        let first = scratch.variables();
        scratch.environment.extend(first.clone());
        assert_eq!(scratch.variables(), first);
    }

    #[test]
    fn a_user_without_caches_gets_no_files() {
        let scratch = Scratch::new();
        for manifest in ["Cargo.toml", "package-lock.json", "requirements.txt"] {
            scratch.write(&format!("work/{manifest}"), "");
        }
        scratch.prepare();
        assert_eq!(fs::read_dir(scratch.path("caches")).unwrap().count(), 0);
    }

    #[test]
    fn a_project_borrows_nothing_from_toolchains_that_it_does_not_use() {
        let scratch = Scratch::new();
        scratch.write("home/.cargo/registry/cache/r/a-1.0.0.crate", "a");
        scratch.write("home/.npm/_cacache/content-v2/sha512/00/00/00", "a");
        scratch.write("home/.cache/pip/http-v2/a/a", "a");
        scratch.prepare();
        assert_eq!(fs::read_dir(scratch.path("caches")).unwrap().count(), 0);
    }

    #[test]
    fn a_failure_is_a_warning_that_spares_the_other_toolchains() {
        let scratch = Scratch::new();
        scratch.write("work/Cargo.toml", "");
        scratch.write("home/.cargo/registry/cache/r/a-1.0.0.crate", "a");
        scratch.write("caches/cargo", "not a folder");
        scratch.write("home/.cache/ms-playwright/chromium-1/chrome", "b");

        let warnings = scratch.warnings();
        assert_eq!(warnings.len(), 1);
        assert!(warnings[0].contains("cargo cache") && warnings[0].contains("caches/cargo/"));
        assert_eq!(scratch.read("caches/xdg/ms-playwright/chromium-1/chrome"), "b");
    }
}
