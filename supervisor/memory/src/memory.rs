//! A memory, and what names it.

use std::fmt;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    pub id: MemoryId,
    pub kind: Kind,
    /// With a mark in the place of any secret that the file holds.
    pub text: String,
    pub path: PathBuf,
    pub updated: SystemTime,
}

/// Shown as `user/NAME` or `project/NAME`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryId {
    pub(crate) scope: Scope,
    pub(crate) file: String,
}

/// Where a memory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    User,
    Project,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Who the user is.
    User,
    /// How the user wants an agent to work.
    Feedback,
    /// A fact about the project that its files do not tell.
    Project,
    /// Where something outside the project is found.
    Reference,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Feedback => "feedback",
            Self::Project => "project",
            Self::Reference => "reference",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::User, Self::Feedback, Self::Project, Self::Reference];
        all.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// Where a new memory of this kind is put.
    pub fn scope(self) -> Scope {
        match self {
            Self::User | Self::Feedback => Scope::User,
            Self::Project | Self::Reference => Scope::Project,
        }
    }
}

impl Scope {
    /// The kind of a file that states none.
    pub(crate) fn plain_kind(self) -> Kind {
        match self {
            Self::User => Kind::User,
            Self::Project => Kind::Project,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.plain_kind().name()
    }

    pub(crate) fn id(self, file: &str) -> MemoryId {
        MemoryId { scope: self, file: file.to_owned() }
    }
}

impl fmt::Display for MemoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.scope.name(), stem(&self.file))
    }
}

pub(crate) fn stem(file: &str) -> &str {
    file.strip_suffix(".md").unwrap_or(file)
}
