//! Where the wiki is, and the names of the files in it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::files::is_within;
use crate::plan::is_name;

pub(crate) const PLAN: &str = "plan.toml";
/// The name of the page that GitHub shows for a folder.
pub(crate) const INDEX: &str = "README";
/// With a dot in front, many a `.gitignore` would leave it out.
const RECORDS: &str = "_records";

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where its pages are, from the project's root.
    pub folder: Folder,
}

/// A folder within the project, as names with `/` between them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Folder(String);

impl Default for Folder {
    fn default() -> Self {
        Self("docs/wiki".to_owned())
    }
}

impl TryFrom<String> for Folder {
    type Error = String;

    fn try_from(given: String) -> Result<Self, String> {
        let path = given.trim_start_matches("./").trim_end_matches('/');
        let is_odd = |name: &str| {
            ["", ".", "..", "~", ".git"].iter().any(|odd| name.eq_ignore_ascii_case(odd))
                || name.contains(char::is_control)
        };
        match path.split('/').any(is_odd) {
            true => Err(format!("{given:?} is not a folder within the project, such as docs/wiki")),
            false => Ok(Self(path.to_owned())),
        }
    }
}

impl Folder {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A path of each kind that it holds.
    pub fn samples(&self) -> [String; 3] {
        [self.plan(), self.index(), self.record_of(&self.plan())]
    }

    pub(crate) fn plan(&self) -> String {
        self.file(PLAN)
    }

    pub(crate) fn index(&self) -> String {
        self.page(INDEX)
    }

    pub(crate) fn file(&self, name: &str) -> String {
        format!("{self}/{name}")
    }

    pub(crate) fn page(&self, name: &str) -> String {
        format!("{self}/{name}.md")
    }

    /// The name of the page at this path.
    pub(crate) fn name_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(&self.0)?.strip_prefix('/')?.strip_suffix(".md")
    }

    /// Where the record of the plan or of a page is, given where that is.
    pub(crate) fn record_of(&self, path: &str) -> String {
        format!("{self}/{RECORDS}{}.txt", path.strip_prefix(&self.0).unwrap_or_default())
    }

    /// The name of the page whose record is at this path. A record can have its page removed, so
    /// none counts for a file that no plan could have named.
    pub(crate) fn recorded_in<'a>(&self, path: &'a str) -> Option<&'a str> {
        let file = path.strip_prefix(&self.file(RECORDS))?.strip_prefix('/')?;
        file.strip_suffix(".md.txt").filter(|name| is_name(name))
    }

    pub(crate) fn holds(&self, path: &str) -> bool {
        is_within(path, &self.0)
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
