//! The `paths` in a rule file's front matter.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use crate::front_matter::{self, Fields, is_comma};

pub(super) struct Scope(GlobSet);

impl Scope {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let fields = Fields::parse(front_matter::split(text).ok()?.0).ok()?;
        let patterns = fields.list("paths", is_comma).ok()??;
        let globs = patterns.iter().map(|pattern| {
            // A list of bare globs is no YAML, so its items still have their dashes.
            let pattern = pattern.trim_start_matches("- ").trim_matches(['"', '\'']);
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            GlobBuilder::new(pattern).literal_separator(true).build().ok()
        });
        let globs = GlobSet::new(globs.collect::<Option<Vec<_>>>()?).ok()?;
        (!globs.is_empty()).then_some(Self(globs))
    }

    /// A glob that names a folder covers what is in it. `path` starts at the workspace's root.
    pub(super) fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|it| !it.as_os_str().is_empty() && self.0.is_match(it))
    }
}
