//! Claude Code's names for tools, and the tools of stell that they stand for.

use std::path::Path;

use crate::{Level, Origin};

/// A hook is told the first name here that stands for a tool.
const NAMES: &[(&str, &[&str])] = &[
    ("Bash", &["run_shell", "bg_start", "git_add", "git_commit", "git_branch"]),
    ("Read", &["read_file", "read_notebook", "render_page"]),
    ("Edit", &["edit_file", "apply_patch"]),
    ("MultiEdit", &["edit_file", "apply_patch"]),
    ("Write", &["write_file", "create_document"]),
    ("NotebookRead", &["read_notebook"]),
    ("NotebookEdit", &["notebook_edit"]),
    ("LS", &["list_dir"]),
    ("Glob", &["glob"]),
    ("Grep", &["grep"]),
    ("WebFetch", &["web_fetch"]),
    ("WebSearch", &["web_search"]),
    ("TodoWrite", &["update_plan"]),
    ("Skill", &["load_skill"]),
    ("Agent", &["task"]),
    ("Task", &["task"]),
    ("AskUserQuestion", &["ask_user"]),
    ("ExitPlanMode", &["exit_plan_mode"]),
    ("ToolSearch", &["tool_search"]),
    ("BashOutput", &["bg_output"]),
    ("KillShell", &["bg_kill"]),
];

/// What else a name takes in, in an agent's list of tools.
const COMPANIONS: &[(&str, &[&str])] = &[
    ("Grep", &["wiki_search"]),
    ("Bash", &["bg_output", "bg_kill", "git_status", "git_diff", "git_log"]),
    ("Read", &["list_dir"]),
];

/// Other ways to do the same, which go when a tool is taken away.
const STAND_INS: &[(&str, &[&str])] = &[
    ("Write", &["apply_patch"]),
    ("write_file", &["apply_patch", "create_document"]),
    ("edit_file", &["apply_patch"]),
    ("run_shell", &["bg_start"]),
    ("Read", &["browser_open"]),
    ("read_file", &["browser_open"]),
    ("WebFetch", &["http_request", "browser_open"]),
    ("web_fetch", &["http_request", "browser_open"]),
];

/// Claude Code's names for one of stell's tools.
pub fn claude_names(tool: &str) -> impl Iterator<Item = &'static str> {
    NAMES.iter().filter(move |(_, tools)| tools.contains(&tool)).map(|(name, _)| *name)
}

/// Claude Code's name for a tool, if `name` is that in the wrong case.
pub(crate) fn meant_by(name: &str) -> Option<&'static str> {
    let (known, tools) = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    (*known != name && !tools.contains(&name)).then_some(known)
}

/// Whether an entry of a tool list, in either spelling, gives `tool`.
pub(crate) fn gives(name: &str, tool: &str) -> bool {
    let is_its_server = name.starts_with("mcp__")
        && tool.strip_prefix(name).is_some_and(|rest| rest.starts_with("__"));
    name == tool
        || is_its_server
        || name.strip_suffix('*').is_some_and(|prefix| tool.starts_with(prefix))
        || lists(NAMES, name, tool)
        || lists(COMPANIONS, name, tool)
}

/// Whether an entry of a list of forbidden tools takes `tool` away.
pub(crate) fn takes(name: &str, tool: &str) -> bool {
    gives(name, tool) || lists(STAND_INS, name, tool)
}

fn lists(table: &[(&str, &[&str])], name: &str, tool: &str) -> bool {
    table.iter().any(|(known, tools)| known.eq_ignore_ascii_case(name) && tools.contains(&tool))
}

/// Splits `Tool` or `Tool(pattern)`.
pub(crate) fn split_rule(rule: &str) -> Option<(&str, Option<&str>)> {
    let (name, pattern) = match rule.split_once('(') {
        Some((name, rest)) => (name, Some(rest.strip_suffix(')')?)),
        None => (rule, None),
    };
    let is_a_name = name.starts_with(|c: char| c.is_alphabetic() || c == '*')
        && name.chars().all(|c| c.is_alphanumeric() || "_-.*".contains(c));
    is_a_name.then_some((name, pattern))
}

/// The same rule for stell's agent, if it is about one of Claude Code's built-in ones.
pub(crate) fn for_built_in_agent(rule: &str) -> Option<String> {
    let name = match split_rule(rule.trim())? {
        ("Agent" | "Task", Some("Explore")) => "explore",
        ("Agent" | "Task", Some("Plan")) => "plan",
        ("Agent" | "Task", Some("general-purpose")) => "general",
        _ => return None,
    };
    Some(format!("task({name})"))
}

/// Claude Code starts `/x` in the user's settings at their folder. Elsewhere it starts at the
/// workspace, which is how the permission engine reads it, in whichever worktree.
pub(crate) fn anchored(rule: &str, file: &Origin) -> String {
    const WITH_PATHS: [&str; 9] = [
        "Read",
        "Edit",
        "MultiEdit",
        "Write",
        "NotebookRead",
        "NotebookEdit",
        "LS",
        "Glob",
        "Grep",
    ];
    match split_rule(rule.trim()).map(|(tool, path)| (tool, path.unwrap_or_default().trim())) {
        Some((tool, path))
            if file.level == Level::User
                && WITH_PATHS.contains(&tool)
                && path.starts_with('/')
                && !path.starts_with("//") =>
        {
            format!("{tool}(/{}{path})", as_glob(file.path.parent().unwrap_or(&file.path)))
        }
        _ => rule.to_owned(),
    }
}

fn as_glob(path: &Path) -> String {
    let mut glob = String::new();
    for character in path.to_string_lossy().chars() {
        glob.extend(r"*?[]{}\".contains(character).then_some('\\'));
        glob.push(character);
    }
    glob
}
