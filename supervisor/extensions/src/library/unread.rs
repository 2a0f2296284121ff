//! Names what is set up for Claude Code or Codex and does not count here, with what to use instead.

use super::Loader;
use crate::Origin;

pub(super) const CLAUDE_SETTINGS: &[(&str, &str)] = &[
    ("sandbox", "`[sandbox]` in its own settings"),
    ("env", "`sandbox.allow_env`"),
    ("enabledPlugins", "`stell plugin add`"),
];
pub(super) const CLAUDE_PERMISSIONS: &[(&str, &str)] =
    &[("defaultMode", "`mode`"), ("additionalDirectories", "`sandbox.allow_write`")];
pub(super) const CODEX_CONFIG: &[(&str, &str)] = &[
    ("hooks", "`.stell/hooks.json`"),
    ("agents", "`.stell/agents/*.md`"),
    ("approval_policy", "`mode`"),
    ("sandbox_mode", "`sandbox.level`"),
    ("sandbox_workspace_write", "`[sandbox]` in its own settings"),
];
const CODEX_FILES: [(&str, &str); 3] = [
    ("rules", "Codex's rules are not read; put what they forbid in `permissions.deny`"),
    ("hooks.json", "Codex's hooks are not read; put them in `.stell/hooks.json`"),
    ("agents", "Codex's agents are not read; write them as `.stell/agents/*.md`"),
];

impl Loader<'_> {
    pub(super) fn note_unread_keys(
        &mut self,
        origin: &Origin,
        keys: &[(&str, &str)],
        is_set: impl Fn(&str) -> bool,
    ) {
        for (key, instead) in keys.iter().filter(|(key, _)| is_set(key)) {
            let reason = format!("`{key}` has no effect in stell, which has {instead}");
            self.reader.skipped.push(origin.note(reason));
        }
    }

    pub(super) fn note_unread_in_codex(&mut self, folder: &Origin) {
        for (name, reason) in CODEX_FILES {
            let origin = folder.level.at(folder.path.join(name));
            self.reader.skipped.extend(origin.path.exists().then(|| origin.note(reason)));
        }
    }
}
