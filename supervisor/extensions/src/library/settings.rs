//! Takes hooks and permission rules from files of settings.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Loader;
use super::unread::{CLAUDE_PERMISSIONS, CLAUDE_SETTINGS};
use crate::disk::Extent;
use crate::hooks::Declared;
use crate::tool_names::{anchored, for_built_in_agent};
use crate::{Origin, Severity, Skipped};

/// A file with one of these words may restrict agents.
const GUARDS: [&str; 4] = ["deny", "\"ask\"", "PreToolUse", "UserPromptSubmit"];

/// A permission rule, for the permission engine to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub effect: Effect,
    pub text: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Deny,
    Ask,
    Allow,
}

struct Settings {
    fields: Value,
    hooks: Declared,
}

/// An empty file holds no settings.
pub(crate) fn json<T: DeserializeOwned + Default>(text: &str) -> Result<T, String> {
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    serde_json::from_str(text).map_err(|error| format!("its JSON cannot be read: {error}"))
}

impl Loader<'_> {
    /// Reads a JSON object that may hold rules or hooks. `parse` is cached, as in `Reader::read`.
    fn read_guards<T: Send + Sync + 'static>(
        &mut self,
        origin: &Origin,
        parse: impl FnOnce(Value) -> T,
    ) -> Option<Arc<T>> {
        let read = self.reader.read(origin, Extent::USUAL, |file| {
            let parsed = json(file.text).map(|fields| Arc::new(parse(Value::Object(fields))));
            Ok(parsed.map_err(|why| {
                // What a plugin lacks was shown before it was added.
                let is_a_guard = origin.level.plugin_root().is_none()
                    && GUARDS.iter().any(|word| file.text.contains(word));
                let severity = if is_a_guard { Severity::Error } else { Severity::Warning };
                Skipped { severity, ..origin.warning(why) }
            }))
        });
        read?.map_err(|skipped| self.reader.skipped.push(skipped)).ok()
    }

    /// Claude Code's `settings.json`.
    pub(super) fn add_settings(&mut self, origin: &Origin) {
        let settings = self.read_guards(origin, |fields| Settings {
            hooks: Declared::parse(&fields["hooks"], origin),
            fields,
        });
        let Some(settings) = settings else { return };
        if settings.fields["disableAllHooks"] == true {
            self.disable_claude_hooks(origin);
        } else {
            self.add_hooks(&settings.hooks);
        }
        let permissions = &settings.fields["permissions"];
        if !permissions.is_null() && !permissions.is_object() {
            let wrong = origin.warning("`permissions` must be an object");
            self.reader.skipped.push(Skipped { severity: Severity::Error, ..wrong });
        }
        for (key, effect) in
            [("deny", Effect::Deny), ("ask", Effect::Ask), ("allow", Effect::Allow)]
        {
            for text in self.strings(permissions, key, origin) {
                let texts = [anchored(text, origin)].into_iter();
                let texts = texts.chain(for_built_in_agent(text));
                let rules = texts.map(|text| Rule { effect, text, origin: origin.clone() });
                self.library.rules.extend(rules);
            }
        }
        self.note_unread_keys(origin, CLAUDE_PERMISSIONS, |key| !permissions[key].is_null());
        self.note_unread_keys(origin, CLAUDE_SETTINGS, |key| !settings.fields[key].is_null());
        let declined = self.strings(&settings.fields, "disabledMcpjsonServers", origin);
        self.declined_servers.extend(declined.into_iter().map(str::to_owned));
    }

    /// A file turns off the hooks of its own level only: a project cannot lift the user's guards.
    fn disable_claude_hooks(&mut self, origin: &Origin) {
        self.library.hooks.retain(|hook| hook.origin.path.parent() != origin.path.parent());
        self.reader.skipped.push(origin.note("`disableAllHooks` turns off this folder's hooks"));
    }

    /// A `hooks.json`.
    pub(crate) fn add_hooks_file(&mut self, origin: &Origin) {
        let declared = self.read_guards(origin, |fields| {
            Declared::parse(fields.get("hooks").unwrap_or(&fields), origin)
        });
        if let Some(declared) = declared {
            self.add_hooks(&declared);
        }
    }

    pub(crate) fn add_hooks(&mut self, declared: &Declared) {
        self.library.hooks.extend_from_slice(&declared.hooks);
        self.reader.skipped.extend_from_slice(&declared.skipped);
    }

    /// A list of strings, or one alone. Anything else in it is skipped.
    pub(crate) fn strings<'v>(
        &mut self,
        fields: &'v Value,
        key: &str,
        at: &Origin,
    ) -> Vec<&'v str> {
        let value = &fields[key];
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if items.iter().any(|item| !item.is_string() && !item.is_null()) {
            self.reader.skipped.push(at.warning(format!("`{key}` holds more than strings")));
        }
        items.iter().filter_map(Value::as_str).collect()
    }
}
