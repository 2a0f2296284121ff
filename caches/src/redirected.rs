//! Tools that get an empty cache in the project's folder and borrow nothing.

use std::path::Path;

use crate::{Toolchain, User, Variables, text};

const FOLDERS: &[(&str, &str)] = &[
    ("CCACHE_DIR", "ccache"),
    ("CCACHE_TEMPDIR", "ccache/tmp"),
    ("GRADLE_USER_HOME", "gradle"),
    // The store lies in here. Naming it by `npm_config_store_dir` makes npm warn at every run.
    ("PNPM_HOME", "pnpm"),
    ("UV_CACHE_DIR", "uv"),
    // Not `YARN_CACHE_FOLDER`, which would displace a cache that the project has checked in.
    ("YARN_GLOBAL_FOLDER", "yarn"),
];

pub(crate) struct Redirected;

impl Toolchain for Redirected {
    fn name(&self) -> &'static str {
        "build"
    }

    fn variables(&self, caches: &Path, _: &User) -> Variables {
        FOLDERS.iter().map(|(name, folder)| (*name, text(caches.join(folder)))).collect()
    }
}
