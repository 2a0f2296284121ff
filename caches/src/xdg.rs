//! `XDG_CACHE_HOME`, for every tool that has no file here, with links to the large downloads that
//! tools keep there and cannot run without.

use std::io;
use std::path::Path;

use crate::borrow::{self, entries, name};
use crate::{Project, Toolchain, User, Variables, text};

/// Folders with one entry for each browser, program or model. The entries are linked and not the
/// folder, so that others can be installed beside them.
const DOWNLOADS: &[&str] = &[
    "Cypress",
    "huggingface/hub",
    "ms-playwright",
    "node-gyp",
    "node/corepack/v1/pnpm",
    "node/corepack/v1/yarn",
    "torch/hub/checkpoints",
];

/// Small files that say which of the user's downloads to use.
const CATALOGUES: &[&str] = &["node/corepack/lastKnownGood.json", "pre-commit/db.db"];

pub(crate) struct Xdg;

impl Toolchain for Xdg {
    fn name(&self) -> &'static str {
        "XDG"
    }

    fn variables(&self, caches: &Path, _: &User) -> Variables {
        vec![("XDG_CACHE_HOME", text(caches.join("xdg")))]
    }

    fn prepare(&self, caches: &Path, user: &User, _: &Project) -> io::Result<()> {
        let (theirs, own) = (user.cache_home(), caches.join("xdg"));
        for folder in DOWNLOADS {
            borrow::drop_dangling(entries(&own.join(folder)));
            // Names with a dot in front are locks and book-keeping, which the tool must write.
            for (download, _) in entries(&theirs.join(folder)) {
                if !name(&download).starts_with('.') {
                    borrow::link(&download, &borrow::counterpart(&download, &theirs, &own))?;
                }
            }
        }
        CATALOGUES.iter().try_for_each(|file| borrow::copy(&theirs.join(file), &own.join(file)))
    }
}

#[cfg(test)]
mod tests {
    use crate::scratch::Scratch;

    #[test]
    fn downloads_stay_usable_and_new_ones_can_go_beside_them() {
        let scratch = Scratch::new();
        scratch.write("home/.cache/huggingface/hub/models--a/weights", "weights");
        scratch.write("home/.cache/huggingface/hub/.locks/a", "");
        scratch.write("home/.cache/huggingface/token", "secret");
        scratch.prepare();
        assert_eq!(scratch.read("caches/xdg/huggingface/hub/models--a/weights"), "weights");
        assert!(!scratch.is_link("caches/xdg/huggingface/hub"));
        assert!(!scratch.path("caches/xdg/huggingface/hub/.locks").exists());
        assert!(!scratch.path("caches/xdg/huggingface/token").exists());
    }
}
