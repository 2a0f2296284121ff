//! A tool call in Claude Code's words, and back.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::Session;
use crate::tool_names::claude_names;

#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub id: &'a str,
    /// stell's name for the tool.
    pub tool: &'a str,
    pub arguments: &'a Value,
    /// For `apply_patch`: the absolute paths that it changes. A hook hears of each as an `Edit`.
    pub patched: &'a [PathBuf],
    /// For a git tool that writes: the command line that it stands for. A hook sees it as `Bash`.
    pub command: Option<&'a str>,
}

impl<'a> Call<'a> {
    pub(super) fn claude_name(&self) -> &'a str {
        claude_names(self.tool).next().unwrap_or(self.tool)
    }

    /// Its `tool_input`: one, or one for each file of a patch.
    pub(super) fn inputs(&self, session: &Session<'_>) -> Vec<Value> {
        let mut input = Map::new();
        for (key, value) in self.arguments.as_object().into_iter().flatten() {
            let renamed = self.renamings().iter().find(|(ours, _)| ours == key);
            let value = match (key.as_str(), value) {
                _ if renamed.is_none() => value.clone(),
                ("path", Value::String(path)) => shown(&absolute(path, session)),
                ("timeout_s", Value::Number(seconds)) => {
                    seconds.as_f64().map(|seconds| (seconds * 1000.0) as u64).into()
                }
                _ => value.clone(),
            };
            // An argument that the tool does not have must not pass for one that it has.
            if renamed.is_some() || self.renamings().iter().all(|(_, theirs)| theirs != key) {
                input.insert(renamed.map_or(key.as_str(), |(_, theirs)| theirs).to_owned(), value);
            }
        }
        if let Some(command) = self.command {
            input.insert("command".into(), command.into());
        }
        if self.tool == "bg_start" {
            input.insert("run_in_background".into(), true.into());
        }
        if self.tool == "create_document" {
            input.insert("content".into(), self.document_text().into());
        }
        if self.tool != "apply_patch" || self.patched.is_empty() {
            return vec![input.into()];
        }
        let for_file = |path: &PathBuf| {
            let mut input = input.clone();
            input.insert("file_path".into(), shown(path));
            // A guard that looks at what is written finds it here, among the rest of the patch.
            input.insert("new_string".into(), self.arguments["patch"].clone());
            input.into()
        };
        self.patched.iter().map(for_file).collect()
    }

    /// What a guard that looks at what is written is to see of a new document.
    fn document_text(&self) -> String {
        let given = ["markdown", "html", "sheets"].map(|key| match &self.arguments[key] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            tables => tables.to_string(),
        });
        given.concat()
    }

    /// stell's arguments for a hook's `updatedInput`, which replaces the whole input.
    pub fn arguments_from(&self, updated: &Value) -> Result<Value, String> {
        let updated = updated.as_object().ok_or("its `updatedInput` is not an object")?;
        let is_shell = self.claude_name() == "Bash";
        if self.tool == "apply_patch" || (is_shell && self.tool.starts_with("git_")) {
            let instead = if is_shell { "run_shell" } else { "edit_file or write_file" };
            return Err(format!("it cannot change a call of {}; use {instead}", self.tool));
        }
        let is_document = self.tool == "create_document";
        if is_document && updated.get("content").is_some_and(|it| *it != self.document_text()) {
            return Err("it cannot change a document's `content`, only its own arguments".into());
        }
        let mut arguments = Map::new();
        for (key, value) in updated {
            match self.renamings().iter().find(|(_, theirs)| theirs == key) {
                Some(("timeout_s", _)) => {
                    let seconds = value.as_f64().map(|milliseconds| milliseconds / 1000.0);
                    arguments.insert("timeout_s".into(), seconds.into())
                }
                Some((ours, _)) => arguments.insert((*ours).into(), value.clone()),
                None if is_shell && matches!(&**key, "description" | "run_in_background") => None,
                None if is_document && key == "content" => None,
                None => arguments.insert(key.clone(), value.clone()),
            };
        }
        Ok(arguments.into())
    }

    /// Arguments by stell's name and Claude Code's. Paths are all listed, as they are made absolute.
    fn renamings(&self) -> &'static [(&'static str, &'static str)] {
        match self.claude_name() {
            "Read" | "Write" | "Edit" => &[("path", "file_path")],
            "LS" | "Glob" | "Grep" => &[("path", "path")],
            "NotebookEdit" => {
                &[("path", "notebook_path"), ("source", "new_source"), ("action", "edit_mode")]
            }
            "Bash" if self.tool == "run_shell" => &[("timeout_s", "timeout")],
            "Agent" => &[("agent", "subagent_type")],
            "Skill" => &[("name", "skill")],
            _ => &[],
        }
    }
}

/// Without `.` and `..`, which would slip past a hook that compares the start of a path.
fn absolute(path: &str, session: &Session<'_>) -> PathBuf {
    let joined = match path.strip_prefix("~/") {
        Some(rest) => session.user_home.join(rest),
        None => session.directory.join(path),
    };
    joined.components().fold(PathBuf::new(), |mut path, component| {
        if component == std::path::Component::ParentDir {
            path.pop();
        } else {
            path.push(component);
        }
        path
    })
}

fn shown(path: &Path) -> Value {
    path.to_string_lossy().into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_documents_text_is_its_content_which_a_hook_cannot_change_unheeded() {
        let arguments = &json!({ "path": "a.pdf", "markdown": "# Keys", "html": null });
        let call = Call { id: "", tool: "create_document", arguments, patched: &[], command: None };
        assert_eq!(call.document_text(), "# Keys");
        let updated =
            |content| json!({ "file_path": "b.pdf", "markdown": "#", "content": content });
        let moved = call.arguments_from(&updated("# Keys"));
        assert_eq!(moved, Ok(json!({ "path": "b.pdf", "markdown": "#" })));
        assert!(call.arguments_from(&updated("# Other")).is_err());
    }
}
