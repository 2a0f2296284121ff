//! How a call of one of stell's tools looks in an editor: its title, kind, files and diffs.

use std::path::PathBuf;

use agent_client_protocol::v1::schema::{
    Diff, ToolCall, ToolCallContent, ToolCallId, ToolCallLocation, ToolKind,
};
use serde_json::Value;
use stell_proto::v1::ModelToolCallRequested;

use crate::patch::{self, Hunk};

/// Its kind, and the word before its summary.
fn look(tool: &str) -> (ToolKind, &str) {
    match tool {
        "read_file" | "read_notebook" => (ToolKind::Read, "Read"),
        "git_status" | "git_diff" | "git_log" | "bg_output" => (ToolKind::Read, tool),
        "list_dir" => (ToolKind::Search, "List"),
        "glob" => (ToolKind::Search, "Find"),
        "grep" => (ToolKind::Search, "Search for"),
        "tool_search" => (ToolKind::Search, "Find tools for"),
        "render_page" => (ToolKind::Read, "Render"),
        "write_file" | "create_document" => (ToolKind::Edit, "Write"),
        "edit_file" | "notebook_edit" => (ToolKind::Edit, "Edit"),
        "apply_patch" => (ToolKind::Edit, "Patch"),
        "run_shell" | "bg_start" => (ToolKind::Execute, ""),
        "git_add" | "git_branch" | "git_commit" | "bg_kill" => (ToolKind::Execute, tool),
        "web_fetch" => (ToolKind::Fetch, "Fetch"),
        "http_request" => (ToolKind::Fetch, ""),
        "web_search" => (ToolKind::Fetch, "Search the web for"),
        "exit_plan_mode" => (ToolKind::SwitchMode, "Plan:"),
        "ask_user" => (ToolKind::Other, "Question:"),
        "task" => (ToolKind::Other, "Delegate"),
        _ => (ToolKind::Other, tool),
    }
}

/// The call as its arguments foretell it. `locate` makes its paths absolute.
pub(crate) fn describe(
    id: ToolCallId,
    request: &ModelToolCallRequested,
    locate: impl Fn(&str) -> PathBuf,
) -> ToolCall {
    let (kind, verb) = look(&request.tool);
    let title = format!("{verb} {}", request.summary);
    let title = Some(title.trim()).filter(|title| !title.is_empty()).unwrap_or(&request.tool);
    let mut call = ToolCall::new(id, title).name(request.tool.as_str()).kind(kind);
    let Ok(arguments) = serde_json::from_str::<Value>(&request.arguments) else { return call };

    let text = |key: &str| arguments[key].as_str().map(str::to_owned);
    let hunk = |old, new| Some(Hunk { path: text("path")?, old, new: text(new)?, line: None });
    let hunks = match request.tool.as_str() {
        "write_file" => Vec::from_iter(hunk(None, "content")),
        "edit_file" => Vec::from_iter(hunk(text("old_string"), "new_string")),
        "apply_patch" => patch::hunks(&text("patch").unwrap_or_default()),
        _ => Vec::new(),
    };
    (call.content, call.locations) = changes(hunks, &locate);
    if let Some(path) =
        text("path").filter(|_| call.locations.is_empty() && kind != ToolKind::Other)
    {
        let offset = arguments["offset"].as_u64().filter(|_| request.tool == "read_file");
        let line = offset.and_then(|line| u32::try_from(line).ok());
        call.locations.push(ToolCallLocation::new(locate(&path)).line(line));
    }
    call.raw_input(arguments)
}

/// A diff for each hunk, and a location for each file.
pub(crate) fn changes(
    hunks: Vec<Hunk>,
    locate: impl Fn(&str) -> PathBuf,
) -> (Vec<ToolCallContent>, Vec<ToolCallLocation>) {
    let (diffs, mut locations): (_, Vec<_>) = hunks
        .into_iter()
        .map(|Hunk { path, old, new, line }| {
            let path = locate(&path);
            let diff = ToolCallContent::from(Diff::new(&path, new).old_text(old));
            (diff, ToolCallLocation::new(path).line(line))
        })
        .unzip();
    locations.dedup_by(|later, earlier| later.path == earlier.path);
    (diffs, locations)
}
