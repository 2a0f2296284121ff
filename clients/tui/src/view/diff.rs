//! Changes to files, in colour. Their controls are spelled out, since the user may have to judge them.

use std::time::Duration;

use ratatui::style::Style;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::layout::{Lines, flow, hang, span, spelled};
use super::theme::{ACCENT, BAD, DIM, GOOD, PLAIN, STRONG};
use crate::state::conversation::Call;
use crate::wrap::Break;

const CONTEXT_LINES: usize = 3;
/// After this the diff is still right, and no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(20);

/// The lines of a patch for what a call does to files, if it is of that kind.
pub(super) fn of_call(call: &Call) -> Option<Vec<String>> {
    let arguments = || serde_json::from_str::<Value>(&call.arguments).ok();
    let text = |name: &str| Some(arguments()?[name].as_str()?.to_owned());
    Some(match call.tool.as_str() {
        "apply_patch" => text("patch")?.lines().map(str::to_owned).collect(),
        "write_file" => text("content")?.lines().map(|line| format!("+{line}")).collect(),
        "edit_file" => {
            let everywhere = arguments()?["replace_all"] == true;
            let heading = everywhere.then(|| "@@ wherever it occurs @@".to_owned());
            heading.into_iter().chain(between(&text("old_string")?, &text("new_string")?)).collect()
        }
        _ => return None,
    })
}

fn between(old: &str, new: &str) -> Vec<String> {
    let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(CONTEXT_LINES) {
        lines.extend((!lines.is_empty()).then(|| "@@".to_owned()));
        for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            lines.push(format!("{sign}{}", change.value()));
        }
    }
    lines
}

/// How many lines a patch adds, and how many it removes.
pub(super) fn counts(patch: &[String]) -> [usize; 2] {
    let changes = |sign| patch.iter().filter(|it| !is_heading(it) && it.starts_with(sign)).count();
    ['+', '-'].map(changes)
}

fn is_heading(line: &str) -> bool {
    ["+++ b/", "--- a/", "+++ /dev/null", "--- /dev/null"].iter().any(|it| line.starts_with(it))
}

fn style(line: &str) -> Style {
    match line.chars().next() {
        _ if is_heading(line) || line.starts_with("index ") => DIM,
        Some('+') => GOOD,
        Some('-') => BAD,
        Some('@') => ACCENT,
        Some(' ') | None => PLAIN,
        Some('▌' | '*') => STRONG,
        Some(_) => DIM,
    }
}

pub(super) fn paint(patch: &[String], width: usize) -> Lines {
    let paint = |line: &String| {
        let (style, text) = (style(line), spelled(line));
        match text.split_at_checked(1) {
            Some((sign @ ("+" | "-" | " "), rest)) if !is_heading(line) => {
                let rows = flow(&[span(rest, style)], width.saturating_sub(2), Break::Anywhere);
                hang(span(format!("{sign} "), style), rows)
            }
            _ => flow(&[span(text, style)], width, Break::Anywhere),
        }
    };
    patch.iter().flat_map(paint).collect()
}
