//! Finds where a path really leads, also when nothing is there yet.

use std::path::{Component, Path, PathBuf};

/// Linux's own limit.
const MAX_LINKS: u32 = 40;

/// The absolute `path` without symlinks, `.` or `..`.
///
/// A link that cannot be resolved, as in a loop, stays in the result, where it makes
/// [`nofollow`](super::nofollow) fail.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    follow(&mut real, path, &mut { MAX_LINKS });
    real
}

fn follow(real: &mut PathBuf, path: &Path, links_left: &mut u32) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::RootDir | Component::Prefix(_) => real.push(component),
            Component::Normal(name) => {
                real.push(name);
                if *links_left > 0
                    && let Ok(destination) = real.read_link()
                {
                    *links_left -= 1;
                    real.pop();
                    follow(real, &destination, links_left);
                }
            }
        }
    }
}
