//! The variables by which a user moves the files of Claude Code and of Codex.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{Level, Skipped};

/// Each variable, with the usual folder and any file beside that which moves into the new one.
const VARIABLES: [(&str, &str, Option<&str>); 2] =
    [("CLAUDE_CONFIG_DIR", ".claude", Some(".claude.json")), ("CODEX_HOME", ".codex", None)];

#[derive(Clone, Debug, Default)]
pub struct Relocations {
    /// From the usual path to the real one.
    moves: Vec<(PathBuf, PathBuf)>,
    pub(crate) refused: Vec<Skipped>,
}

impl Relocations {
    pub fn new(variables: &BTreeMap<String, String>, user_home: &Path, workspace: &Path) -> Self {
        // The user's files need no trust, and a project's come with a clone or from an agent.
        let is_the_projects =
            |path: &Path| path.starts_with(workspace) && !user_home.starts_with(workspace);
        let mut found = Self::default();
        for (variable, folder, file) in VARIABLES {
            let Some(value) = variables.get(variable).filter(|it| !it.is_empty()) else { continue };
            let given = value.strip_prefix("~/").map_or(value.into(), |rest| user_home.join(rest));
            let real = given.canonicalize().unwrap_or_else(|_| given.clone());
            if given.is_relative() || is_the_projects(&given) || is_the_projects(&real) {
                let reason =
                    format!("{variable} counts only as an absolute path outside the project");
                found.refused.push(Level::User.at(given).note(reason));
            } else {
                found.moves.extend(file.map(|file| (user_home.join(file), real.join(file))));
                found.moves.push((user_home.join(folder), real));
            }
        }
        found
    }

    /// Where the file is that is usually at this path.
    pub fn locate(&self, usual: PathBuf) -> PathBuf {
        let moved = self.moves.iter().find_map(|(from, to)| {
            Some(to.iter().chain(usual.strip_prefix(from).ok()?).collect::<PathBuf>())
        });
        moved.unwrap_or(usual)
    }
}
